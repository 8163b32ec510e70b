use std::io;

use anyhow::Result;
use helve_gate::SandboxMode;
use helve_host::config::Config;
use helve_host::{AgentOptions, Host};
use helve_providers::{ModelProfile, ProviderError};
use helve_tools::skills::Catalog;
use parking_lot::Mutex;

use crate::exit::Exit;
use crate::flags::ServiceChoice;
use crate::terminal;
use crate::terminal::style::{BAD, CAUTION, GOOD, PLAIN, QUIET, STRONG, paint};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    service: ServiceChoice,
    /// The model to look at [default: the one that `helve run` would use]
    #[arg(long)]
    model: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Finding {
    Good,
    Neutral,
    Warning,
    Problem,
}

#[derive(Default)]
struct Report {
    has_problem: bool,
    warnings: Mutex<Vec<String>>,
}

pub(crate) async fn run(host: &Host, arguments: Arguments) -> Result<Exit> {
    let mut report = Report::default();
    let options = AgentOptions { model: arguments.model, ..arguments.service.options()? };
    Report::heading("Settings")?;
    let config = match host.config(&|warning| report.warnings.lock().push(warning)) {
        Ok(config) => {
            report.settings(host, &config, &options)?;
            report.services(host, &config, &options).await?;
            config
        }
        Err(error) => {
            report
                .add(Finding::Problem, &format!("{error:#}\nProviders are looked at once the settings can be read."))?;
            Config::default()
        }
    };
    report.surroundings(host, &config)?;
    Ok(if report.has_problem { Exit::Failed } else { Exit::Success })
}

impl Report {
    fn settings(&mut self, host: &Host, config: &Config, options: &AgentOptions) -> io::Result<()> {
        let user_file = host.home.config_file();
        if !config.files.contains(&user_file) {
            self.add(Finding::Neutral, &format!("There is no {}, so the defaults hold.", user_file.display()))?;
        }
        config.files.iter().try_for_each(|file| self.add(Finding::Good, &file.display().to_string()))?;
        self.add_warnings()?;
        let user = &config.user;
        let limits = options.limits(config);
        let permissions = config.permissions();
        let helve_conversation::Check { command, unapproved } = host.check(config);
        let checks = command.into_iter().chain(unapproved.map(|command| command + " (not yet approved)"));
        let check = checks.reduce(|users, projects| format!("{users}, or {projects}"));
        let lines = [
            format!(
                "maxToolSteps {}, tokenBudget {}, reasoningLimit {}",
                limits.max_steps, limits.token_budget, limits.reasoning_limit
            ),
            format!(
                "autoApproveWrites {}, mcp.autoApproveWrites {}",
                user.auto_approve_writes, user.mcp.auto_approve_writes
            ),
            format!(
                "permissions: {} allow, {} ask, {} deny",
                permissions.allow.len(),
                permissions.ask.len(),
                permissions.deny.len()
            ),
            format!("effort: {}", user.effort.as_ref().map_or("the model's own".to_owned(), ToString::to_string)),
            format!("checkCommand: {}", check.as_deref().unwrap_or("none")),
            format!("Data: {}", host.home.data.display()),
            format!("Log: {}", host.home.log_file().display()),
        ];
        lines.iter().try_for_each(|line| self.add(Finding::Neutral, line))
    }

    async fn services(&mut self, host: &Host, config: &Config, options: &AgentOptions) -> io::Result<()> {
        Self::heading("\nProviders")?;
        match host.ask_providers(config, options).await {
            Err(error) => return self.add(Finding::Problem, &error.to_string()),
            Ok(answers) if answers.is_empty() => {
                return self.add(Finding::Problem, &ProviderError::NoneFound.to_string());
            }
            Ok(answers) => answers.into_iter().try_for_each(|(provider, answer)| {
                let reached = format!("{} at {}", provider.name, provider.address());
                match answer {
                    Ok(models) => self.add(Finding::Good, &format!("{reached}, models: {}", models.len())),
                    Err(ProviderError::Refused { status: 404 | 405, .. }) => self.add(
                        Finding::Warning,
                        &format!("{reached} lists no models. Check the URL, or name one with `model`."),
                    ),
                    Err(error) => self.add(Finding::Problem, &error.to_string()),
                }
            })?,
        }
        Self::heading("\nModel")?;
        let warn = |warning| self.warnings.lock().push(warning);
        match async { anyhow::Ok(host.select(config, options)?.open(&warn).await?) }.await {
            Ok(model) => {
                let provider = &model.service().provider().name;
                let tokens = model.context_size().tokens;
                self.add(Finding::Good, &format!("{} on {provider}, with a context of {tokens} tokens", model.name()))?;
                if model.profile() == ModelProfile::Small {
                    self.add(Finding::Neutral, "It has the profile for small models. `modelProfiles` changes that.")?;
                }
            }
            Err(error) => self.add(Finding::Problem, &error.to_string())?,
        }
        self.add_warnings()
    }

    fn surroundings(&mut self, host: &Host, config: &Config) -> io::Result<()> {
        Self::heading("\nSandbox")?;
        let sandbox = config.sandbox();
        let finding = if sandbox.mechanism().is_some() { Finding::Good } else { Finding::Warning };
        self.add(finding, &sandbox.describe())?;
        if sandbox.mode != SandboxMode::Off && sandbox.mechanism().is_some() {
            self.add(
                Finding::Neutral,
                if sandbox.network {
                    "It allows the network."
                } else {
                    "It blocks the network. `sandbox.network` allows it."
                },
            )?;
        }

        Self::heading("\nSkills")?;
        let skills = Catalog::read(host.workspace(), host.gate_under(config).policy());
        let names: Vec<&str> = skills.skills.iter().map(|skill| skill.name.as_str()).collect();
        self.add(
            Finding::Neutral,
            &if names.is_empty() { "None in .agents/skills or ~/.agents/skills.".to_owned() } else { names.join(", ") },
        )?;
        skills.warnings.iter().try_for_each(|warning| self.add(Finding::Warning, warning))?;

        Self::heading("\nAgents")?;
        let agents = host.agents(config, &|warning| self.warnings.lock().push(warning));
        self.add(Finding::Neutral, &agents.all().map(|agent| agent.name.as_str()).collect::<Vec<_>>().join(", "))?;
        self.add_warnings()?;
        host.other_set_ups(config).iter().try_for_each(|notice| self.add(Finding::Neutral, notice))?;

        Self::heading("\nOther MCP servers")?;
        let of_projects = config.projects.iter().flat_map(|project| project.mcp_servers.keys());
        let names: Vec<&str> = config.user.mcp_servers.keys().chain(of_projects).map(String::as_str).collect();
        let servers = match &names[..] {
            [] => "None. `helve servers add` adds one.".to_owned(),
            _ => format!("{}. `helve servers list` says more.", names.join(", ")),
        };
        self.add(Finding::Neutral, &servers)?;

        Self::heading("\nDebuggers")?;
        for (name, adapter) in &config.user.debug_adapters {
            let program = adapter.command.first().map_or("", String::as_str);
            self.add(Finding::Neutral, &format!("{name}: {program}, from `debugAdapters`"))?;
        }
        helve_debugger::survey().iter().try_for_each(|(language, found)| match found {
            Ok(program) => self.add(Finding::Good, &format!("{language}: {}", program.display())),
            Err(advice) => self.add(Finding::Neutral, &format!("{language}: none found. {advice}")),
        })
    }

    fn heading(text: &str) -> io::Result<()> {
        terminal::print_styled(&paint(STRONG, text))
    }

    fn add_warnings(&mut self) -> io::Result<()> {
        std::mem::take(self.warnings.get_mut()).iter().try_for_each(|warning| self.add(Finding::Warning, warning))
    }

    fn add(&mut self, finding: Finding, text: &str) -> io::Result<()> {
        self.has_problem |= finding == Finding::Problem;
        let mark = match finding {
            Finding::Good => paint(GOOD, "✓"),
            Finding::Neutral => paint(QUIET, "·"),
            Finding::Warning => paint(CAUTION, "!"),
            Finding::Problem => paint(BAD, "✗"),
        };
        terminal::print_styled(&format!("  {mark} {}", paint(PLAIN, &text.replace('\n', "\n    "))))
    }
}
