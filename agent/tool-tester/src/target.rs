//! The tools under test: Helve's, or one MCP server's.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use helve_client::{Definition, Entry, Observer, Servers};
use helve_endpoint::Detail;
use helve_gate::{Gate, Registry};
use helve_host::Host;
use helve_tools::for_outsiders;
use tokio_util::sync::CancellationToken;

use crate::exceptions::Exceptions;
use crate::tool::Tool;

const UNNAMED: &str = "under-test";

pub struct Target {
    pub gate: Gate,
    pub(crate) server: Option<Server>,
    pub(crate) warn: fn(String),
}

pub(crate) struct Server {
    definition: Definition,
    servers: Arc<Servers>,
    pub(crate) observer: Arc<Observer>,
    pub(crate) exceptions: Exceptions,
    /// The user has typed its command.
    is_typed: bool,
}

impl Server {
    /// The next call starts it again, or opens a new session.
    pub(crate) fn stop(&self) {
        self.servers.disconnect();
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.servers.is_connected()
    }

    pub(crate) fn time_limit(&self) -> Duration {
        self.definition.entry.timeout()
    }
}

impl Target {
    /// Listing and testing work even while the settings are broken.
    pub fn helve(host: &Host, needs_settings: bool, warn: fn(String)) -> Result<Self> {
        let config = if needs_settings { host.config(&warn)? } else { host.config_or_default() };
        Ok(Self { gate: for_outsiders(&host.gate_under(&config)), server: None, warn })
    }

    /// `given` is a name in the settings, an address or a command line. Only a server that `is_tested` gets hooks.
    pub fn server(
        host: &Host,
        given: &str,
        timeout_seconds: Option<NonZeroU32>,
        is_tested: bool,
        warn: fn(String),
    ) -> Result<Self> {
        let policy = host.gate_under(&host.config(&warn)?).policy().clone();
        let (mut definition, is_typed) = find_server(host, given)?;
        if definition.entry.is_disabled() {
            bail!("{} is disabled. Enable it in the settings first.", definition.name);
        } else if !host.servers.is_approved(&definition) {
            bail!(
                "{0} is {1}\nApprove that first, with `helve servers add {0}`.",
                definition.name,
                definition.entry.describe()
            );
        }
        definition.entry.timeout_seconds = timeout_seconds.or(definition.entry.timeout_seconds);
        let exceptions = Exceptions::new().context("Cannot create a temporary folder")?;
        let install = is_tested.then(|| exceptions.installer());
        let observer = Arc::new(Observer::new(move |variables| install.iter().for_each(|install| install(variables))));
        let servers = Arc::new(host.servers.testing(definition.clone(), Arc::clone(&observer)));
        let tools = Registry::default().with_source(Arc::clone(&servers) as _);
        let gate = Gate::new(host.workspace().clone(), tools).with_policy(policy);
        Ok(Self { gate, server: Some(Server { definition, servers, observer, exceptions, is_typed }), warn })
    }

    /// To type a server's command is to allow it, and so its calls.
    pub fn is_allowed(&self) -> bool {
        self.server.as_ref().is_some_and(|server| server.is_typed)
    }

    /// `detail` is for Helve's own.
    pub async fn tools(&self, detail: Detail, cancel: &CancellationToken) -> Result<Vec<Tool>> {
        let (tools, problems) = self.gate.list(cancel).await;
        let Some(server) = &self.server else {
            problems.into_iter().for_each(self.warn);
            let listed = |spec| helve_endpoint::tool_object(spec, detail.in_registry(self.gate.registry(), spec));
            return Ok(tools.iter().map(|tool| Tool::new(tool.spec.name.clone(), listed(&tool.spec))).collect());
        };
        if let Some(problem) = problems.first() {
            bail!("{}", self.shown(problem.clone()));
        }
        Ok(server.observer.tools().into_iter().map(|(name, listed)| Tool::new(name, listed)).collect())
    }

    /// The gate's name for a tool that the user has named.
    pub fn full_name(&self, name: &str) -> String {
        let Some(Server { definition, .. }) = &self.server else { return name.to_owned() };
        definition.tool_name(name.strip_prefix(&definition.tool_name("")).unwrap_or(name))
    }

    /// What a server has said, without Helve's secrets or its own. Reports end up in CI logs.
    pub(crate) fn shown(&self, mut text: String) -> String {
        self.gate.policy().tokens.hide(&mut text);
        if let Some(server) = &self.server {
            server.observer.hide_secrets(&mut text);
        }
        text.trim_end().to_owned()
    }

    pub(crate) fn find<'t>(&self, tools: &'t [Tool], name: &str) -> Option<&'t Tool> {
        let full_name = self.full_name(name);
        tools.iter().find(|tool| tool.name == name).or_else(|| tools.iter().find(|tool| tool.full_name == full_name))
    }
}

/// Also returns whether it is a command line.
fn find_server(host: &Host, given: &str) -> Result<(Definition, bool)> {
    let is_one_word = !given.contains(char::is_whitespace);
    if is_one_word && given.contains("://") {
        let url = url::Url::parse(given).ok();
        let name = url.as_ref().and_then(url::Url::domain).unwrap_or(UNNAMED);
        return Ok((Definition::new(name, Entry::at(given), false), false));
    }
    match host.servers.named(given) {
        Ok(named) if !given.contains(['/', '\\']) => return Ok((named, false)),
        Err(missing) if is_one_word && !given.contains(['/', '\\']) && helve_process::find_program(given).is_none() => {
            bail!("{missing} Or give its address, or its command line.")
        }
        _ => {}
    }
    // A backslash is part of a path on Windows.
    let line = if cfg!(windows) { given.replace('\\', "/") } else { given.to_owned() };
    let words = shlex::split(&line).ok_or_else(|| anyhow!("The server's command has a quote that is not closed."))?;
    let as_variable = |word: &String| {
        let (name, value) = word.split_once('=')?;
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then(|| (name.to_owned(), value.to_owned()))
    };
    let variables: Vec<_> = words.iter().map_while(as_variable).collect();
    let command = Entry::running(&words[variables.len()..]);
    Ok((Definition::new(UNNAMED, Entry { env: variables.into_iter().collect(), ..command }, false), true))
}
