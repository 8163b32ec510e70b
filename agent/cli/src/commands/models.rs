use anyhow::{Result, bail};
use helve_gate::printable;
use helve_host::Host;
use helve_host::config::Config;
use helve_providers::{ModelInfo, Provider, ProviderError, Service};
use serde_json::json;

use crate::arguments::ServiceChoice;
use crate::exit::Exit;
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
    let answers = ask_providers(host, &config, &arguments.service).await?;
    if answers.is_empty() {
        bail!(ProviderError::NoneFound);
    }
    let (mut listed, mut exit) = (Vec::new(), Exit::Success);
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

/// The models of the chosen provider, or else of all that are set, or else of the local services that answer.
pub(super) async fn ask_providers(
    host: &Host,
    config: &Config,
    choice: &ServiceChoice,
) -> Result<Vec<(Provider, Result<Vec<ModelInfo>, ProviderError>)>> {
    let options = choice.options()?;
    let mut providers: Vec<Provider> =
        if options.provider.is_some() || options.base_url.is_some() || config.user.providers.is_empty() {
            host.select(config, &options)?.provider.into_iter().collect()
        } else {
            config
                .user
                .providers
                .iter()
                .map(|provider| host.provider_named(config, &provider.name))
                .collect::<Result<_>>()?
        };
    let is_guessing = providers.is_empty();
    if is_guessing {
        providers = Host::local_providers();
    }
    let mut answers = futures::future::join_all(providers.into_iter().map(ask)).await;
    answers.retain(|(_, answer)| !is_guessing || answer.is_ok());
    Ok(answers)
}

async fn ask(provider: Provider) -> (Provider, Result<Vec<ModelInfo>, ProviderError>) {
    (provider.clone(), async { Service::connect(provider).await?.models().await }.await)
}
