use serde::Serialize;
use toolsweep_datasets::DataFolder;
use toolsweep_model::Observe;
use toolsweep_sandbox::{Engine, Image};

use super::Context;
use crate::{exit::Exit, output};

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    detail: String,
}

fn check(name: &str, outcome: Result<String, String>) -> Check {
    Check {
        name: name.to_owned(),
        ok: outcome.is_ok(),
        detail: outcome.unwrap_or_else(|problem| problem),
    }
}

pub async fn run(context: &Context<'_>) -> anyhow::Result<Exit> {
    let mut checks = vec![check("data folder", data_folder(context))];
    if let Err(error) = docker(context, &mut checks).await {
        checks.push(check("docker", Err(error.to_string())));
    }
    let line = |check: &Check| {
        format!(
            "{:8}{:15}{}",
            if check.ok { "ok" } else { "PROBLEM" },
            check.name,
            check.detail
        )
    };
    output::print(context, &serde_json::json!({ "checks": checks }), || {
        checks.iter().map(line).collect()
    })?;
    Ok(Exit::Failed.when(checks.iter().any(|check| !check.ok)))
}

fn data_folder(context: &Context) -> Result<String, String> {
    let path = context.global.data();
    if path
        .read_dir()
        .map_or(!path.exists(), |mut entries| entries.next().is_none())
    {
        return Ok(format!(
            "{} will be made by the first sweep",
            path.display()
        ));
    }
    let folder = DataFolder::open(path).map_err(|error| error.to_string())?;
    let snapshots = folder.snapshots().map_err(|error| error.to_string())?;
    let summary = format!(
        "{} has {}",
        path.display(),
        output::count(snapshots.len(), "snapshot")
    );
    folder.damage().into_iter().next().map_or(Ok(summary), Err)
}

async fn docker(context: &Context<'_>, checks: &mut Vec<Check>) -> anyhow::Result<()> {
    let settings = context.harness.settings();
    let engine = Engine::connect().await?;
    checks.push(check("docker", Ok(format!("engine {}", engine.version()))));
    let name = settings.image.clone().unwrap_or_else(Image::default_name);
    let Some(image) = engine.find_image(&name).await? else {
        checks.push(check(
            "image",
            Err(format!(
                "{name} is not built yet. Run: toolsweep image build"
            )),
        ));
        return Ok(());
    };
    checks.push(check("image", Ok(name)));
    let confined = match settings.sandbox.allow_unconfined {
        true => "not checked (--allow-unconfined)",
        false => "the limits hold, and a package has no network",
    };
    let opened = context.harness.sandbox().await;
    checks.push(check(
        "confinement",
        opened
            .map(|_| confined.into())
            .map_err(|error| error.to_string()),
    ));
    if settings.observe != Observe::Off {
        let outcome = match engine.problem_observing(&image, &settings.sandbox).await? {
            None => Ok("files, processes and the network can be watched".into()),
            Some(problem) => Err(format!(
                "this engine cannot observe ({problem}), so no package would be clear. Use another \
                    runtime, or pass --observe off"
            )),
        };
        checks.push(check("observer", outcome));
    }

    let chosen = settings.sandbox.fetch_network.as_str();
    let other = if chosen == "host" { "bridge" } else { "host" };
    for &ecosystem in toolsweep_model::Ecosystem::ALL {
        let Some(registry) = context.harness.registries(ecosystem).await?.of(ecosystem) else {
            checks.push(check(
                ecosystem.as_str(),
                Err("no address is known: pass --npm-registry or --pypi-index".into()),
            ));
            continue;
        };
        let url = registry.url.as_str();
        let outcome = match engine.problem_reaching(&image, chosen, url).await? {
            None => Ok(format!("{url} answers on the {chosen} network")),
            Some(problem) => Err(match engine.problem_reaching(&image, other, url).await {
                Ok(None) => {
                    format!(
                        "{url} answers only on the {other} network. Pass --fetch-network {other}"
                    )
                }
                _ => format!(
                    "{url} does not answer a container ({problem}). Check the address, HTTPS_PROXY \
                        and SSL_CERT_FILE"
                ),
            }),
        };
        checks.push(check(ecosystem.as_str(), outcome));
    }
    Ok(())
}
