use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use helve_endpoint::{Client, DEFAULT_PORT, Endpoint, HttpServer, Transport};
use helve_gate::{Allowed, Caller, Gate, JOBS_GROUP, Observer, Outcome, Timeouts, ToolSpec};
use helve_host::Host;
use helve_process::Interrupts;

use crate::exit::{Exit, UsageError};
use crate::flags::{Allow, Listing};
use crate::terminal::approver::TerminalApprover;
use crate::terminal::{self, rows, style};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The port on 127.0.0.1; 0 picks a free one [default: 4923]
    #[arg(long, value_name = "N", conflicts_with = "stdio")]
    port: Option<u16>,
    /// Ask for no bearer token, so that any program on this machine may call
    #[arg(long)]
    no_auth: bool,
    /// Serve one client on stdin and stdout
    #[arg(long)]
    stdio: bool,
    /// Offer only these groups of tools
    #[arg(long, value_name = "GROUPS", value_delimiter = ',')]
    tools: Vec<String>,
    #[command(flatten)]
    listing: Listing,
    /// Print how to register this project's endpoint with a client, and exit
    #[arg(long, value_name = "CLIENT")]
    print_config: Option<Client>,
    #[command(flatten)]
    allow: Allow,
    /// Let a client that offers elicitation ask you for approval
    #[arg(long)]
    elicit: bool,
    /// Answer "pending" when a call has been undecided or running for this long [default: 45]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pending_after: Option<Duration>,
    /// Withdraw a proposal that has been undecided for this long [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    expire_after: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub(crate) async fn run(host: &Host, arguments: Arguments) -> Result<Exit> {
    let config = host.config(&terminal::warn)?;
    let gate = helve_tools::for_outsiders(&host.gate_under(&config));
    check_groups(&gate, &arguments.tools)?;
    let token = (!arguments.no_auth && !arguments.stdio).then(|| host.mcp_token(&config)).transpose()?;
    let port = arguments.port.or(config.user.mcp.port).unwrap_or(DEFAULT_PORT);
    let mut allowed = arguments.allow.allowed();
    allowed.writes |= config.user.mcp.auto_approve_writes;
    if let Some(client) = arguments.print_config {
        ensure!(port != 0, UsageError("A registration needs a fixed port. Give --port another number than 0.".into()));
        let transport = if arguments.stdio { arguments.as_child(host)? } else { Transport::Http { port, token } };
        terminal::print(&client.registration(&transport)?)?;
        terminal::note(&client.instructions(&transport));
        if !arguments.stdio {
            terminal::note("Then start the server: run this command again without --print-config.");
        } else if !arguments.elicit && !allowed.writes {
            terminal::note(
                "On stdio there is nobody to ask, so it can only read. Add --elicit to be asked in the client.",
            );
        }
        return Ok(Exit::Success);
    }

    let approver = TerminalApprover::if_attended().filter(|_| !arguments.stdio);
    let endpoint = arguments.endpoint(host, &gate, approver.clone());
    let mut interrupts = Interrupts::listen()?;
    let open = endpoint.clone();
    let interrupted = async {
        interrupts.next().await;
        open.answer_open_calls().await;
    };
    let serve = async {
        if arguments.stdio {
            return Ok(helve_endpoint::serve_stdio(endpoint).await?);
        }
        let server = HttpServer::bind(port).await?;
        terminal::print(&server.url())?;
        terminal::note(&style::paint(style::QUIET, &arguments.greeting(host, allowed, approver.is_some())));
        anyhow::Ok(server.serve(endpoint, token).await?)
    };
    tokio::select! {
        served = serve => served.map(|()| Exit::Success),
        () = interrupted => Ok(Exit::Interrupted),
    }
}

fn check_groups(gate: &Gate, groups: &[String]) -> Result<()> {
    if groups.is_empty() {
        return Ok(());
    }
    let on_demand = gate.registry().groups_on_demand().into_iter().map(|(group, _)| group);
    let known: BTreeSet<String> = gate.registry().specs().map(|spec| spec.group.clone()).chain(on_demand).collect();
    if let Some(unknown) = groups.iter().find(|group| !known.contains(*group)) {
        return Err(UsageError(format!(
            "There is no group of tools \"{unknown}\". Choose from: {}.",
            Vec::from_iter(known).join(", ")
        ))
        .into());
    }
    Ok(())
}

/// Empty `groups` means all groups.
fn select_tools(gate: &Gate, groups: &[String]) -> Gate {
    let groups = groups.to_vec();
    gate.offering(move |spec| groups.is_empty() || spec.group == JOBS_GROUP || groups.contains(&spec.group))
}

impl Arguments {
    fn endpoint(&self, host: &Host, gate: &Gate, approver: Option<Arc<TerminalApprover>>) -> Endpoint {
        let usual = Timeouts::default();
        let caller = Caller {
            allowed: self.allow.allowed(),
            observer: Some(Arc::new(CallLog(approver.clone()))),
            approver: approver.map(|approver| approver as _),
            how_to_be_asked: "run `helve mcp` in a terminal to be asked there, or with `--elicit` to be asked \
             by a client that offers it",
            timeouts: Some(Timeouts {
                reply_within: self.pending_after.unwrap_or(usual.reply_within),
                expire_after: self.expire_after.unwrap_or(usual.expire_after),
            }),
            ..Caller::default()
        };
        let groups = self.tools.clone();
        let current = host.for_mcp_clients(caller);
        let terms = move || current().map(|(gate, caller)| (select_tools(&gate, &groups), caller));
        let endpoint = Endpoint::following(select_tools(gate, &self.tools), terms).with_detail(self.listing.detail());
        if self.elicit { endpoint.with_elicitation() } else { endpoint }
    }

    fn greeting(&self, host: &Host, allowed: Allowed, is_attended: bool) -> String {
        let roots: Vec<String> = host.workspace().roots().map(|root| root.display().to_string()).collect();
        let writes = match (allowed.writes, self.elicit, is_attended) {
            (true, ..) => "Writes are allowed without asking.",
            (_, true, _) => "Clients that offer elicitation will ask you to approve each write.",
            (_, _, true) => "Each write or command will wait here for your approval.",
            _ => "Writes will be refused, as there is no terminal to ask on. See --allow and --elicit.",
        };
        let register = "To register a client: helve mcp --print-config claude|cursor|vscode|codex";
        format!("Serving {}\n{writes}\n{register}", roots.join(", "))
    }

    /// The command by which a client starts this same server.
    fn as_child(&self, host: &Host) -> Result<Transport> {
        let mut arguments = vec!["mcp".to_owned(), "--stdio".to_owned()];
        let roots = host.workspace().roots().map(|root| ("--root", root.display().to_string()));
        let groups = self.tools.iter().map(|group| ("--tools", group.clone()));
        let allowed = self.allow.allowed();
        let effects = [("writes", allowed.writes), ("commands", allowed.commands)];
        let effects =
            effects.into_iter().filter(|(_, is_allowed)| *is_allowed).map(|(name, _)| ("--allow", name.to_owned()));
        let times = [("--pending-after", self.pending_after), ("--expire-after", self.expire_after)];
        let times = times.into_iter().filter_map(|(flag, time)| Some((flag, time?.as_secs_f64().to_string())));
        arguments
            .extend(roots.chain(groups).chain(effects).chain(times).flat_map(|(flag, value)| [flag.to_owned(), value]));
        arguments.extend(self.elicit.then(|| "--elicit".to_owned()));
        arguments.extend(self.listing.full_schemas.then(|| "--full-schemas".to_owned()));
        Ok(Transport::Stdio { command: std::env::current_exe()?.display().to_string(), arguments })
    }
}

/// A row on the terminal for each call that a client makes.
struct CallLog(Option<Arc<TerminalApprover>>);

impl Observer for CallLog {
    fn notice(&self, message: &str) {
        terminal::warn(message.to_owned());
    }

    fn finished(&self, _caller: &str, tool: &ToolSpec, arguments: &helve_gate::Arguments, outcome: &Outcome) {
        if let Some(terminal) = self.0.as_ref().filter(|_| tool.group != JOBS_GROUP) {
            terminal.note_between_questions(rows::call(
                &tool.name,
                tool.subject(arguments),
                outcome.status,
                &outcome.output.summary,
            ));
        }
    }
}
