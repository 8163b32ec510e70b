use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use helve_client::{Definition, Entry, OAuthOptions, project_file};
use helve_gate::{Approver, AskedFor, Caller, Detail, Effect, Question, ServerLocation, ToolError, printable};
use helve_host::Host;
use helve_process::{Interrupts, find_program, platform};
use helve_wording::count;
use helve_workspace::{FileChange, MIB};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::exit::{Exit, UsageError};
use crate::terminal::approver::TerminalApprover;
use crate::{input, terminal};

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// List the servers in the settings, starting none
    List {
        /// Print a JSON list
        #[arg(long)]
        json: bool,
    },
    /// Search the catalog and the MCP Registry
    Search {
        /// With none, the catalog is listed
        words: Vec<String>,
    },
    /// Check that a server answers, and add it to helve.jsonc; for one that is there, approve it
    Add(Add),
    /// Take a server out of helve.jsonc, and forget its login
    Remove {
        /// One of `helve servers list`
        name: String,
    },
    /// Log in by OAuth or with a token, which is kept in the system's keychain
    Login(Login),
    /// Forget a server's login
    Logout {
        /// One of `helve servers list`
        name: String,
    },
}

#[derive(clap::Args)]
pub(crate) struct Add {
    /// Its name in the catalog or the registry, or else a name for it
    name: String,
    /// Its Streamable HTTP endpoint
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// Pass it this variable of Helve's environment; the value is never saved
    #[arg(long = "env", value_name = "NAME")]
    variables: Vec<String>,
    /// Its program and arguments, after --; for a package in the registry, only its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct Login {
    /// One of `helve servers list`
    name: String,
    /// Read a token from stdin, in place of OAuth
    #[arg(long, conflicts_with_all = ["client_id", "scopes"])]
    token: bool,
    /// Read the value of this variable of its entry from stdin, in place of OAuth
    #[arg(long = "env", value_name = "NAME", conflicts_with_all = ["token", "client_id", "scopes"])]
    variable: Option<String>,
    /// An OAuth client that is registered already; its secret, if any, is in `HELVE_CLIENT_SECRET`
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Ask for these scopes too
    #[arg(long = "scope", value_name = "SCOPES", value_delimiter = ' ')]
    scopes: Vec<String>,
    /// The port that the browser returns to, at `http://127.0.0.1:PORT/callback` [default: any]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
}

pub(crate) async fn run(host: &Host, action: Action) -> Result<Exit> {
    host.config(&terminal::warn)?;
    let mut interrupts = Interrupts::listen()?;
    tokio::select! {
        said = carry_out(host, action) => terminal::print(&printable(&said?))?,
        () = interrupts.next() => return Ok(Exit::Interrupted),
    }
    Ok(Exit::Success)
}

async fn carry_out(host: &Host, action: Action) -> Result<String> {
    let servers = &host.servers;
    match action {
        Action::List { json } => Ok(list(host, json)),
        Action::Search { words } if words.is_empty() => Ok(servers.search_catalog("")),
        Action::Search { words } => {
            terminal::print(&format!("{}\n", servers.search_catalog(&words.join(" "))))?;
            servers.search_registry(&words.join(" ")).await.map_err(Error::msg)
        }
        Action::Add(wish) => add(host, wish).await,
        Action::Remove { name } => remove(host, &servers.named(&name).map_err(Error::msg)?).await,
        Action::Login(wish) => log_in(host, wish).await,
        Action::Logout { name } => {
            let server = servers.named(&name).map_err(Error::msg)?;
            let had_login = servers.has_login(&server).await;
            servers.log_out(&server).await.map_err(Error::msg)?;
            Ok(if had_login { format!("Logged out of {name}.") } else { format!("There was no login for {name}.") })
        }
    }
}

fn list(host: &Host, as_json: bool) -> String {
    let describe = |server: &Definition| {
        let state = match location_of(host, server) {
            _ if server.entry.is_disabled() => "disabled",
            Err(problem) => {
                terminal::warn(problem.to_string());
                "unusable"
            }
            _ if host.servers.is_approved(server) => "enabled",
            _ => "unapproved",
        };
        (server.name.clone(), if server.is_from_project { "project" } else { "user" }, state, server.entry.place())
    };
    let rows: Vec<_> = host.servers.definitions().iter().map(describe).collect();
    let width = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or_default();
    if as_json {
        let object =
            |(name, source, state, place)| json!({ "name": name, "source": source, "state": state, "place": place });
        rows.into_iter().map(object).collect::<serde_json::Value>().to_string()
    } else if rows.is_empty() {
        "There are no servers yet. Find one with `helve servers search`.".to_owned()
    } else {
        let lines =
            rows.iter().map(|(name, source, state, place)| format!("{name:width$}  {source:7}  {state:10}  {place}"));
        lines.collect::<Vec<_>>().join("\n")
    }
}

async fn add(host: &Host, Add { name, url, variables, command }: Add) -> Result<String> {
    let is_name = |variable: &String| variable.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(
        variables.iter().all(is_name),
        UsageError("--env takes only a variable's name, so that no secret is saved.".into())
    );
    let given = if name.contains('/') { Entry { args: command, ..Entry::default() } } else { Entry::running(command) };
    let env = Entry::passing(variables);
    let is_own_wording = url.is_some() || given.command.is_some();
    let server = host.servers.resolve(&name, Entry { url, env, ..given }).await.map_err(Error::msg)?;
    let present = host.servers.already_present(&server).map_err(Error::msg)?;
    let server = present.clone().unwrap_or(server);
    let is_unapproved = present.is_some() && !host.servers.is_approved(&server);
    let terminal = TerminalApprover::if_attended().filter(|_| is_unapproved && !is_own_wording);
    if terminal.is_none() && !is_own_wording {
        terminal::note(&printable(&format!("{} is {}", server.name, server.entry.describe())));
    }
    permit_adding(host, &server, terminal.map_or(Arc::new(AskedFor), |terminal| terminal as _)).await?;
    let checked = match host.servers.check(&server).await {
        Err(ToolError::Refused(needs_login)) => Err(needs_login),
        checked => Ok(checked.map_err(|problem| anyhow!("It was not added. {problem}"))?),
    };
    host.servers.approve(&server.entry)?;
    if present.is_none() {
        edit_project_file(host, |before| project_file::with_server(before, &server))?;
    }
    let done = if present.is_some() {
        format!("Approved {}", server.name)
    } else {
        format!("Added {} to {}", server.name, project_file::NAME)
    };
    Ok(match checked {
        Ok(tools) => format!("{done}. It answers, with {}.", count(tools.len(), "tool", "tools")),
        Err(needs_login) => format!("{done}, but it is not connected yet. {needs_login}"),
    })
}

async fn permit_adding(host: &Host, server: &Definition, approver: Arc<dyn Approver>) -> Result<()> {
    let location = location_of(host, server)?;
    let gate = host.gate_under(&host.config(&drop)?);
    let effect = Effect::AddServer(&location);
    gate.check(effect).map_err(|_| denial(server))?;
    let title = format!("Use this project's MCP server {}", server.name);
    let question = Question::new(title, Detail::command(server.entry.describe()))
        .with_caution("It runs outside the sandbox. An approval holds until its entry changes.");
    let caller = Caller { name: project_file::NAME.to_owned(), approver: Some(approver), ..Caller::default() };
    let permit = gate.permit(caller, effect, question, &CancellationToken::new()).await;
    permit.map(drop).map_err(|_| anyhow!("{} was not approved.", server.name))
}

fn location_of(host: &Host, server: &Definition) -> Result<ServerLocation, UsageError> {
    host.servers.location(server).map_err(|problem| UsageError(problem.to_string()))
}

/// The gate's own words are for a model.
fn denial(server: &Definition) -> Error {
    anyhow!("{} may not be used: a rule in `permissions` denies it.", server.entry.place())
}

async fn remove(host: &Host, server: &Definition) -> Result<String> {
    let elsewhere =
        |file: &str| format!("{} is not in this folder's {}. Take it out of {file}.", server.name, project_file::NAME);
    ensure!(server.is_from_project, elsewhere(&host.home.config_file().display().to_string()));
    edit_project_file(host, |before| {
        let after = before.map(|before| project_file::without_server(before, &server.name)).transpose()?;
        after.flatten().ok_or_else(|| elsewhere("the root that has it"))
    })?;
    host.servers.log_out(server).await.unwrap_or_else(terminal::warn);
    Ok(format!("Removed {} from {}.", server.name, project_file::NAME))
}

fn edit_project_file(host: &Host, edit: impl FnOnce(Option<&[u8]>) -> Result<Vec<u8>, String>) -> Result<()> {
    let path = host.workspace().resolve(project_file::NAME)?;
    let before = path.read_if_present(MIB)?;
    let after = edit(before.as_deref()).map_err(Error::msg)?;
    Ok(FileChange::new(path, before, Some(after)).commit()?)
}

async fn log_in(host: &Host, Login { name, token, variable, client_id, scopes, port }: Login) -> Result<String> {
    let servers = &host.servers;
    let server = host.servers.named(&name).map_err(Error::msg)?;
    ensure!(!server.entry.is_disabled(), "{name} is disabled. Enable it in the settings first.");
    ensure!(
        servers.is_approved(&server),
        "{name} is {}\nApprove that first, with `helve servers add {name}`.",
        server.entry.describe()
    );
    let gate = host.gate_under(&host.config(&drop)?);
    gate.check(Effect::Connect(&location_of(host, &server)?)).map_err(|_| denial(&server))?;
    if token || variable.is_some() {
        let label = variable.as_deref().unwrap_or("Token");
        let typed = input::read_secret(format!("{label}: ")).await?;
        let secret = Some(typed.trim().to_owned()).filter(|secret| !secret.is_empty());
        let secret = secret
            .with_context(|| format!("The {} is empty. Give it on stdin.", if token { "token" } else { "value" }))?;
        match &variable {
            Some(name) => servers.keep_variable(&server, name, secret).await,
            None => servers.keep_token(&server, secret).await,
        }
        .map_err(Error::msg)?;
    } else {
        let wish = OAuthOptions { client_id, client_secret: std::env::var("HELVE_CLIENT_SECRET").ok(), scopes, port };
        servers.log_in(&server, wish, |address| open_in_browser(address.as_str())).await.map_err(Error::msg)?;
    }
    let tools = servers
        .check(&server)
        .await
        .map_err(|problem| anyhow!("The login is stored, but does not work yet. {problem}"))?;
    Ok(format!("Logged in to {name}. It answers, with {}.", count(tools.len(), "tool", "tools")))
}

/// Uses no shell, since the address comes from the server.
fn open_in_browser(address: &str) {
    terminal::note(&format!("Sign in at {address}"));
    let (program, arguments) = match std::env::var_os("BROWSER").filter(|browser| !browser.is_empty()) {
        Some(browser) => (Some(browser.into()), &[][..]),
        None => (find_program(platform::OPENER[0]), &platform::OPENER[1..]),
    };
    if let Some(program) = program {
        let mut command = tokio::process::Command::new(program);
        let _ = command
            .args(arguments)
            .arg(address)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
    }
}
