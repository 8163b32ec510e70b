//! Sets up a model service by asking, for someone who has none.

use std::io;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use helve_gate::printable;
use helve_host::{AgentOptions, Host, ProviderEntry, TriedProvider};
use helve_providers::{PRESETS, Preset, ProviderError};

use super::{note, style, warn, write_note};

/// A local port that is closed says so at once, so this matters only if some other program has one of them.
const PROBE_TIME: Duration = Duration::from_secs(3);
const MAX_LISTED_MODELS: usize = 30;
const GATEWAY: &str = "A company gateway, or another OpenAI-compatible service";

/// Settings that cannot be read are left for the chat to report.
pub(crate) async fn is_needed(host: &Host, options: &AgentOptions) -> bool {
    let Ok(config) = host.config(&drop) else { return false };
    if !host.select(&config, options).is_ok_and(|selection| selection.provider.is_none()) {
        return false;
    }
    tokio::time::timeout(PROBE_TIME, Host::has_local_model()).await != Ok(true)
}

/// Returns whether a provider was saved. Nothing is saved until it has answered a test request.
pub(crate) async fn run(host: &Host) -> Result<bool> {
    note("Helve needs a model. No service is set, and none with a chat model is running on this machine.");
    let mut base_url = String::new();
    loop {
        note("");
        list([GATEWAY].into_iter().chain(PRESETS.iter().map(|preset| preset.title)));
        let preset = loop {
            let Some(typed) = ask("Service (a number, or Enter to skip)", "")?.filter(|typed| !typed.is_empty()) else {
                return Ok(false);
            };
            match typed.parse::<usize>() {
                Ok(1) => break None,
                Ok(number @ 2..) if number - 2 < PRESETS.len() => break Some(&PRESETS[number - 2]),
                _ => warn(format!("Type a number from 1 to {}.", PRESETS.len() + 1)),
            }
        };
        match set_up(host, preset, &mut base_url).await {
            Ok(()) => return Ok(true),
            Err(error) => warn(format!("{error:#}\nNothing was saved.")),
        }
    }
}

/// `base_url` is the last that was typed, which is offered again after a failure.
async fn set_up(host: &Host, preset: Option<&Preset>, base_url: &mut String) -> Result<()> {
    let (name, own_url) = preset.map_or(("", ""), |preset| (preset.name, preset.base_url));
    let key_variable = preset.and_then(|preset| preset.key_variable);
    let mut wanted = ProviderEntry { name: name.to_owned(), ..ProviderEntry::default() };
    if key_variable.is_none() || own_url.is_empty() {
        *base_url = ask_for("Base URL", if own_url.is_empty() { base_url } else { own_url })?;
        wanted.base_url = Some(base_url.clone()).filter(|typed| typed != own_url);
    }
    let otherwise = key_variable.map_or("if it needs none".to_owned(), |variable| format!("to use {variable}"));
    let key = rpassword::prompt_password(format!("API key (hidden, and kept in the keychain; Enter {otherwise}): "))?;

    note("Asking for its models…");
    let TriedProvider { provider, found } = try_until_trusted(host, wanted, &key).await?;
    match found.error {
        Some(ProviderError::Refused { status: 401, .. }) if key.trim().is_empty() => {
            bail!("{} needs a key.", found.name)
        }
        Some(ProviderError::Refused { status: 401, message, .. }) => {
            bail!("{} refused this key: {message}", found.name)
        }
        Some(error @ (ProviderError::Unreachable { .. } | ProviderError::Setup { .. })) => bail!(error),
        // Many gateways have no list, or forbid it, and work all the same.
        Some(error) => {
            note(&printable(error.to_string().lines().next().unwrap_or_default()));
            note("Helve got no list of models, so type the name that the service's documentation gives.");
        }
        None => {}
    }
    let model = choose_model(&found.models.iter().map(|model| model.name.as_str()).collect::<Vec<_>>())?;

    note("Sending a test request…");
    host.test_model(&provider, &key, &model, &warn).await?;
    let warning = host.add_provider(&provider, &key, &model).await?;
    note(&printable(&format!("{model} answers. It is saved in {}.", host.home.config_file().display())));
    if let Some(warning) = warning {
        // The chat is about to cover the screen.
        warn(warning);
        ask("Press Enter to start", "")?;
    }
    Ok(())
}

/// Company gateways often have a certificate from the company's own authority.
async fn try_until_trusted(host: &Host, mut wanted: ProviderEntry, key: &str) -> Result<TriedProvider> {
    loop {
        let tried = host.try_provider(wanted.clone(), key).await?;
        let Some(ProviderError::Certificate { provider, cause }) = &tried.found.error else { return Ok(tried) };
        warn(format!("The certificate of {provider} is not trusted ({cause})."));
        let typed = ask("PEM file of your organisation's certificate authority (Enter if there is none)", "")?;
        let typed =
            typed.filter(|typed| !typed.is_empty()).context("Check the address, or ask who runs the service.")?;
        let file = if typed.starts_with("~/") { typed } else { std::path::absolute(typed)?.display().to_string() };
        wanted.others.insert("caFile".to_owned(), file.into());
    }
}

fn choose_model(names: &[&str]) -> Result<String> {
    let listed = &names[..names.len().min(MAX_LISTED_MODELS)];
    list(listed.iter().copied());
    if listed.len() < names.len() {
        note(&format!("      and {} more", names.len() - listed.len()));
    }
    let typed = match names {
        [] => ask_for("Model", "")?,
        [only] => ask_for("Model", only)?,
        _ => ask_for("Model (a number or a name)", "")?,
    };
    let numbered = typed.parse::<usize>().ok().and_then(|number| listed.get(number.checked_sub(1)?));
    Ok(numbered.map_or(typed, ToString::to_string))
}

fn list<'a>(choices: impl Iterator<Item = &'a str>) {
    for (number, choice) in (1..).zip(choices) {
        note(&format!("{}  {}", style::paint(style::QUIET, &format!("{number:4}")), printable(choice)));
    }
}

fn ask_for(question: &str, default: &str) -> Result<String> {
    loop {
        let typed = ask(question, default)?.context("The set-up was ended.")?;
        if !typed.is_empty() {
            return Ok(typed);
        }
    }
}

/// `None` at the end of input.
fn ask(question: &str, default: &str) -> io::Result<Option<String>> {
    let offer = if default.is_empty() { String::new() } else { format!(" [{}]", printable(default)) };
    write_note(&format!("{question}{offer}: "));
    let line = io::stdin().lines().next().transpose()?;
    Ok(line.map(|line| if line.trim().is_empty() { default } else { line.trim() }.to_owned()))
}
