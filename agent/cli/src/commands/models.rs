use anyhow::{Result, bail};
use helve_gate::printable;
use helve_host::Host;
use helve_providers::{ModelInfo, ProviderError};
use serde_json::json;

use crate::exit::Exit;
use crate::flags::ServiceChoice;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    service: ServiceChoice,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(host: &Host, arguments: Arguments) -> Result<Exit> {
    let config = host.config(&terminal::warn)?;
    let answers = host.ask_providers(&config, &arguments.service.options()?).await?;
    if answers.is_empty() {
        bail!(ProviderError::NoneFound);
    }
    let mut listed = Vec::new();
    let mut exit = Exit::Success;
    for (provider, answer) in answers {
        match answer {
            Ok(models) => listed.extend(models.into_iter().map(|model| (provider.name.clone(), model))),
            Err(error) => {
                terminal::warn(format!("{error}\nYou can still name a model of {} with --model.", provider.name));
                exit = Exit::Failed;
            }
        }
    }
    if arguments.json {
        let describe = |(provider, model): &(String, ModelInfo)| {
            let ModelInfo { name, context_size, .. } = model;
            json!({ "provider": provider, "model": name, "contextSize": context_size })
        };
        terminal::print_json(&listed.iter().map(describe).collect::<Vec<_>>())?;
        return Ok(exit);
    }
    let width = listed.iter().map(|(provider, _)| provider.chars().count()).max().unwrap_or_default();
    for (provider, model) in listed {
        let size = model.context_size.map(|tokens| format!("  ({tokens} tokens)")).unwrap_or_default();
        terminal::print(&printable(&format!("{provider:width$}  {}{size}", model.name)))?;
    }
    Ok(exit)
}
