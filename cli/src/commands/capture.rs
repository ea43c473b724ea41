use serde::Serialize;
use toolsweep_analysis::alerts::says_cut;
use toolsweep_model::{Behaviour, Capture, Offer, Provenance, Raw, text::shorten};

use super::{Context, launch_args::LaunchArgs, target_args::resolve_servers};
use crate::{
    exit::Exit,
    output::{
        self, outcome,
        server::{Server, finding_line},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// npm:NAME[@VERSION], pypi:NAME[@VERSION], an https:// address, or a saved tool list (- for
    /// stdin)
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    target: Option<String>,
    #[command(flatten)]
    launch: LaunchArgs,
    /// Your own server, run on this machine with no sandbox
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Serialize)]
struct Printed<'a> {
    servers: Vec<Captured<'a>>,
}

#[derive(Serialize)]
struct Captured<'a> {
    #[serde(flatten)]
    server: Server<'a>,
    captured_at: jiff::Timestamp,
    instructions: Option<String>,
    handshake: Option<&'a Raw>,
    tools: &'a [Raw],
    relisted_tools: Option<&'a [Raw]>,
    prompts: &'a [Raw],
    resources: &'a [Raw],
    resource_templates: &'a [Raw],
    unread: &'a std::collections::BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    known_fields: Option<&'a [String]>,
    provenance: Option<&'a Provenance>,
    behaviour: Option<&'a Raw>,
}

pub async fn run(args: Args, context: &Context<'_>) -> anyhow::Result<Exit> {
    let captures =
        resolve_servers(args.target.as_slice(), &args.command, &args.launch, context).await?;
    let nothing = Offer::default();
    let offers = || {
        captures
            .iter()
            .map(|capture| (capture, capture.reading.offer.as_ref().unwrap_or(&nothing)))
    };
    let printed = Printed {
        servers: offers()
            .map(|(capture, offer)| Captured::new(capture, offer))
            .collect(),
    };
    let text = || {
        let each = offers().zip(&printed.servers);
        each.flat_map(|((capture, offer), captured)| lines(capture, offer, &captured.server))
            .collect()
    };
    output::print(context, &printed, text)?;
    let is_cut = printed
        .servers
        .iter()
        .flat_map(|captured| captured.server.findings.iter().flatten())
        .any(says_cut);
    Ok(captures
        .iter()
        .map(|capture| Exit::of_reading(&capture.reading))
        .fold(Exit::Incomplete.when(is_cut), Exit::max))
}

impl<'a> Captured<'a> {
    fn new(capture: &'a Capture, offer: &'a Offer) -> Self {
        Self {
            server: Server::from(capture),
            captured_at: capture.captured_at,
            instructions: offer.instructions(),
            handshake: offer.handshake.as_ref(),
            tools: &offer.tools,
            relisted_tools: offer.relisted_tools.as_deref(),
            prompts: &offer.prompts,
            resources: &offer.resources,
            resource_templates: &offer.resource_templates,
            unread: &offer.unread,
            known_fields: offer.known_fields.as_deref(),
            provenance: capture.provenance.as_ref(),
            behaviour: capture.parts.get(Behaviour::PART),
        }
    }
}

fn lines(capture: &Capture, offer: &Offer, server: &Server) -> Vec<String> {
    let mut lines = vec![format!(
        "{}  {}",
        server.target,
        outcome(server.status, server.tool_count, server.reason)
    )];
    if !server.missing_env.is_empty() {
        lines.push(format!("  it asks for {}", server.missing_env.join(", ")));
    }
    if let Some(launch) = capture
        .provenance
        .as_ref()
        .and_then(|found| found.launch.as_ref())
        .filter(|found| !found.args.is_empty())
    {
        lines.push(format!("  it started with {}", launch.args.join(" ")));
    }
    lines.extend(
        offer
            .unread
            .iter()
            .map(|(list, why)| format!("  its {list} were not read in full: {why}")),
    );
    for tool in offer.parsed_tools() {
        let description = tool
            .description()
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        lines.push(format!(
            "  {:30}  {}",
            shorten(tool.name().unwrap_or("(no name)"), 64),
            shorten(&description, 74)
        ));
    }
    lines.extend(
        capture
            .behaviour()
            .iter()
            .flat_map(toolsweep_report::deed_lines),
    );
    lines.extend(server.findings.iter().flatten().map(finding_line));
    lines
}
