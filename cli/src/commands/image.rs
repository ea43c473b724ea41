use serde_json::json;
use toolsweep_sandbox::{Engine, Image};

use super::Context;
use crate::{exit::Exit, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build the runtime image, unless it is there. --image gives it another name
    Build {
        /// Build it again from nothing, to take in updates
        #[arg(long)]
        force: bool,
    },
}

pub async fn run(Command::Build { force }: Command, context: &Context<'_>) -> anyhow::Result<Exit> {
    let settings = context.harness.settings();
    let name = settings.image.clone().unwrap_or_else(Image::default_name);
    let engine = Engine::connect().await?;
    let image = match engine.find_image(&name).await? {
        Some(image) if !force => image,
        _ => {
            engine
                .build_image(&name, &settings.base, force, &|line| {
                    context.reporter.line(line)
                })
                .await?
        }
    };
    let text = || vec![format!("{} is ready ({})", image.name, image.digest)];
    output::print(
        context,
        &json!({ "image": image.name, "digest": image.digest }),
        text,
    )?;
    Ok(Exit::Clean)
}
