//! Looks through a program that only relays, to the server behind it.

use toolsweep_model::{Endpoint, text::words};

use super::command::program_name;

/// Bridges, by the last part of their package's, program's or image's name. Their own code is not
/// checked, so a name that merely sounds like one does not count.
const BRIDGES: [&str; 7] = [
    "mcp-remote",
    "supergateway",
    "mcp-proxy",
    "mcp-proxy-for-aws",
    "mcp-proxy-for-aws-cli",
    "mcp-streamablehttp-proxy",
    "fastmcp",
];
/// It runs a server of its own registry, which has no address in the config.
const LAUNCHER: &str = "@smithery/cli";

pub enum Behind {
    Address {
        address: String,
        headers: Vec<(String, String)>,
    },
    Command(Vec<String>),
    Unknown,
}

/// `None` if `name` is no bridge.
pub fn behind(name: &str, args: &[String]) -> Option<Behind> {
    if name != LAUNCHER && !BRIDGES.contains(&name) {
        return None;
    }
    let after = |flag: &str| args.get(args.iter().position(|arg| arg == flag)? + 1..);
    let command = after("--stdio")
        .and_then(|rest| shlex::split(rest.first()?))
        .or_else(|| after("--").map(<[_]>::to_vec));
    Some(match (command, address_among(args, |_| true)) {
        (Some(command), _) => Behind::Command(command),
        (None, Some(address)) => Behind::Address {
            address,
            headers: headers(args),
        },
        // With a file, it is the user's own server.
        (None, None) if name == "fastmcp" => return None,
        (None, None) => Behind::Unknown,
    })
}

/// Of a local command, which may start a bridge by itself, as an image or as a module.
pub fn behind_local(command: &[String]) -> Option<Behind> {
    let takes_value = |flag: &str| {
        [
            "-e",
            "--env",
            "--env-file",
            "-v",
            "--volume",
            "-p",
            "--name",
            "--network",
        ]
        .contains(&flag)
    };
    let is_image = |at: &usize| !command[*at].starts_with('-') && !takes_value(&command[at - 1]);
    let at = match (
        program_name(command.first()?).as_str(),
        command.get(1).map(String::as_str),
    ) {
        ("docker" | "podman", Some("run")) => (2..command.len()).find(is_image)?,
        ("uv", Some("run")) => 2,
        (python, Some("-m")) if python.starts_with("python") => 2,
        _ => 0,
    };
    let name = program_name(command.get(at)?.split('@').next()?);
    behind(
        &name.split(':').next()?.replace('_', "-"),
        &command[at + 1..],
    )
}

/// The hosted server that any other package seems to relay to.
pub fn relayed_by<'a>(
    name: &str,
    args: &[String],
    mut values: impl Iterator<Item = &'a String>,
) -> Option<Behind> {
    let relays = words(name)
        .iter()
        .any(|word| ["proxy", "bridge", "gateway", "remote", "relay"].contains(&word.as_str()));
    let address = address_among(args, |address| relays || is_mcp_address(address))
        .or_else(|| values.find(|value| is_mcp_address(value)).cloned())?;
    Some(Behind::Address {
        address,
        headers: headers(args),
    })
}

pub fn is_mcp_address(text: &str) -> bool {
    Endpoint::parse(text).is_ok_and(|endpoint| {
        let path = endpoint.url().path().trim_end_matches('/');
        path.ends_with("/mcp") || path.ends_with("/sse") || endpoint.host().starts_with("mcp.")
    })
}

fn address_among(args: &[String], counts: impl Fn(&str) -> bool) -> Option<String> {
    let flags = [""].into_iter().chain(args.iter().map(String::as_str));
    let mut pairs = flags.zip(args).map(|(flag, arg)| {
        arg.split_once('=')
            .filter(|_| arg.starts_with("--"))
            .unwrap_or((flag, arg))
    });
    let is_another = |flag: &str| {
        let others = [
            "resource", "base", "cors", "origin", "proxy", "issuer", "token", "callback",
        ];
        flag.starts_with("--")
            && words(flag)
                .iter()
                .any(|word| others.contains(&word.as_str()))
    };
    let is_address = |text: &str| text.starts_with("http://") || text.starts_with("https://");
    let found = pairs.find(|(flag, value)| is_address(value) && !is_another(flag) && counts(value));
    found.map(|(_, address)| address.to_owned())
}

/// Written as `Name: value`, as `Name=value`, or as two words.
pub fn headers(args: &[String]) -> Vec<(String, String)> {
    let header = |at: usize| {
        let first = match args[at].strip_prefix("--header=") {
            Some(joined) => joined,
            None if ["--header", "--headers", "-H"].contains(&args[at].as_str()) => {
                args.get(at + 1)?
            }
            None => return None,
        };
        let (name, value) = first
            .split_once([':', '='])
            .or_else(|| Some((first, args.get(at + 2)?)))?;
        Some((name.trim().to_owned(), value.trim().to_owned()))
    };
    (0..args.len()).filter_map(header).collect()
}
