use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use helve_conversation::{Action, EventKind, Request, Source, TurnEnd, UserMessage};
use helve_gate::Approver;
use helve_host::{AgentEnvironment, AgentOptions, Host};
use helve_process::Interrupts;
use helve_session::{Command, Session, Update};
use tokio::time::MissedTickBehavior;

use crate::exit::{Exit, UsageError};
use crate::flags::{AgentChoice, ConversationChoice};
use crate::terminal::approver::TerminalApprover;
use crate::terminal::rows;
use crate::terminal::turn_view::TurnView;
use crate::{input, terminal};

const AGENT_GONE: &str = "The agent failed through a bug in Helve. Please report it.";
const SPINNER_FRAME: Duration = Duration::from_millis(100);
/// If the turn has not ended this long after Ctrl-C, the next one does not wait for it.
const STOPPING_TIME: Duration = Duration::from_secs(5);
/// `--agent` takes these commands too.
const COMMANDS: [&str; 3] = ["debug", "developer", "tester"];
/// These need no prompt.
const GOALS: [&str; 2] = ["developer", "tester"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The task, or - to read it from stdin. Otherwise text that is piped in goes with it. It may have @path
    /// mentions, start with @SUBAGENT, or be /SKILL, /background, /compact, /debug, /developer, /init, /permissions,
    /// /plan, /retry, /rewind, /tester or /undo
    #[arg(required_unless_present = "agent")]
    prompt: Option<String>,
    #[command(flatten)]
    choice: AgentChoice,
    /// Who takes the task: one of `helve agents`, or debug, developer or tester [default: build]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Attach an image; repeat it for several
    #[arg(long = "image", value_name = "FILE")]
    images: Vec<PathBuf>,
    #[command(flatten)]
    conversation: ConversationChoice,
    /// Print every event as a line of JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(host: Host, arguments: Arguments) -> Result<Exit> {
    let approver = TerminalApprover::if_attended();
    let mut options = arguments.choice.options(approver.is_some())?;
    let is_prompt_piped = arguments.prompt.as_deref() == Some("-");
    let text = input::argument_or_stdin(arguments.prompt.unwrap_or_default())?;
    let needs_prompt = arguments.agent.as_deref().is_none_or(|name| !GOALS.contains(&name));
    ensure!(
        !(needs_prompt && text.trim().is_empty()),
        UsageError("The prompt is empty. Say what the agent should do.".into())
    );
    let message = UserMessage { text, ..UserMessage::default() };
    let mut request = match arguments.agent {
        Some(name) => address(message, &name, &host, &mut options)?,
        None => Request::parse(message),
    };
    request.message.images = arguments.images.iter().map(|file| input::read_image(file)).collect::<Result<_>>()?;
    if !is_prompt_piped && request.action.is_for_model() {
        request.message.piped = input::read_piped().await?;
    }
    let journal = arguments.conversation.open(&host)?;
    // A turn goes on with the rights that it began with.
    if request.action == Action::Retry {
        options.agent.get_or_insert_with(|| journal.agent().to_owned());
    }
    let background = host.background_commands().clone();
    let session = Session::start(Arc::new(AgentEnvironment::new(host, options)), journal);
    let exit = follow(&session, request, (!arguments.json).then(TurnView::new), approver.as_deref()).await;
    for running in background.running() {
        terminal::warn(format!("The background command `{}` ends with Helve.", rows::first_line(&running.command)));
    }
    exit
}

/// Gives the message to the command, the primary agent or the subagent of this name.
fn address(message: UserMessage, name: &str, host: &Host, options: &mut AgentOptions) -> Result<Request> {
    let agents = host.agents(&host.config(&drop)?, &drop);
    let is_users_own = agents.all().any(|agent| agent.name == name && agent.source == Source::User);
    match agents.primary(name) {
        _ if COMMANDS.contains(&name) && !is_users_own => return Ok(Request::command(name, message)),
        Ok(agent) => options.agent = Some(agent.name.clone()),
        Err(_) if agents.subagent(name).is_ok() => return Ok(Request::delegation(name, message)),
        Err(_) => {
            // The likeliest cause is a mistake in the agent's file, so read the files again and show their warnings.
            host.agents(&host.config(&drop)?, &terminal::warn);
            let names: Vec<&str> = agents.all().map(|agent| agent.name.as_str()).chain(COMMANDS).collect();
            return Err(UsageError(format!("There is no agent \"{name}\". Use one of: {}.", names.join(", "))).into());
        }
    }
    Ok(Request::parse(message))
}

/// Runs the request and prints its events, as JSON if there is no `view`.
async fn follow(
    session: &Session,
    request: Request,
    mut view: Option<TurnView>,
    approver: Option<&TerminalApprover>,
) -> Result<Exit> {
    let mut interrupts = Interrupts::listen()?;
    let mut frames = tokio::time::interval(SPINNER_FRAME);
    frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let (viewer, _, mut updates) = session.subscribe("the terminal");
    viewer.prompt(request);
    let mut printed = Ok(());
    let mut stopped_at = None;
    loop {
        let update = tokio::select! {
            biased;
            () = interrupts.next() => {
                if stopped_at.get_or_insert_with(Instant::now).elapsed() > STOPPING_TIME {
                    return Ok(Exit::Interrupted);
                }
                viewer.command(Command::Stop);
                continue;
            }
            update = updates.recv() => update.context(AGENT_GONE)?,
            _ = frames.tick() => {
                view.iter_mut().for_each(TurnView::animate);
                continue;
            }
        };
        match (update, approver) {
            (Update::Event(event), _) => {
                printed = printed.and_then(|()| match &mut view {
                    Some(view) => view.show(&event.kind),
                    None => terminal::print_json(&event),
                });
                match &event.kind {
                    EventKind::TurnEnded { end: TurnEnd::Interrupted, .. } => return Ok(Exit::Interrupted),
                    EventKind::TurnEnded { end, account, .. } => {
                        printed?;
                        return Ok(Exit::of_turn(*end, account));
                    }
                    // Wait for the turn's end all the same, since a write may be under way.
                    _ if printed.is_err() => viewer.command(Command::Stop),
                    _ => {}
                }
            }
            // No update is read during a question, so that other agents' output does not push its diff off the screen.
            (Update::Asked(approval), Some(approver)) => tokio::select! {
                biased;
                () = interrupts.next() => viewer.command(Command::Stop),
                decision = approval.while_open(approver.decide(Arc::clone(&approval.proposal))) => {
                    if let Some(decision) = decision {
                        viewer.command(Command::Decide(approval.id, decision));
                    }
                }
            },
            _ => {}
        }
    }
}
