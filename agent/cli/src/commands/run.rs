use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture};
use helve_conversation::{Command, Conversation, EventKind, Journal, TurnEnd, UserMessage};
use helve_gate::Approver;
use helve_host::{AgentEnvironment, Host};
use tokio::time::MissedTickBehavior;

use crate::arguments::AgentChoice;
use crate::exit::{Exit, UsageError};
use crate::terminal::approver::TerminalApprover;
use crate::terminal::signals::Interrupts;
use crate::terminal::turn_view::TurnView;
use crate::{input, terminal};

const AGENT_GONE: &str = "The agent failed through a bug in Helve. Please report it.";
const SPINNER_FRAME: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The task, or - to read it from stdin. It may have @path mentions, or be /SKILL, /compact, /debug,
    /// /retry, /undo or /rewind
    prompt: String,
    #[command(flatten)]
    agent: AgentChoice,
    /// Who takes the task
    #[arg(long = "agent", value_name = "NAME", default_value = "build")]
    profile: Profile,
    /// Attach an image; repeat it for several
    #[arg(long = "image", value_name = "FILE")]
    images: Vec<PathBuf>,
    /// Go on with this workspace's latest conversation
    #[arg(long = "continue", short = 'c', conflicts_with = "resume")]
    continues: bool,
    /// Go on with the conversation of this id
    #[arg(long, value_name = "ID")]
    resume: Option<String>,
    /// Print every event as a line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Profile {
    /// Reads, edits and runs
    Build,
    /// Finds a bug with the debugger, as /debug does
    Debug,
}

pub(crate) async fn run(host: Host, arguments: Arguments) -> Result<Exit> {
    let approver = TerminalApprover::if_attended();
    let options = arguments.agent.options(approver.is_some())?;
    let text = input::argument_or_stdin(arguments.prompt)?;
    ensure!(!text.trim().is_empty(), UsageError("The prompt is empty. Say what the agent should do.".into()));
    let text = if arguments.profile == Profile::Debug { format!("/debug {text}") } else { text };
    let images = arguments.images.iter().map(|file| input::read_image(file)).collect::<Result<_>>()?;
    let journal = open_journal(&host, arguments.resume, arguments.continues)?;
    let conversation = Conversation::start(Arc::new(AgentEnvironment::new(host, options)), journal);
    conversation.send(Command::Send(UserMessage { text, images, picked: Vec::new() }));
    let view = (!arguments.json).then(TurnView::new);
    Ok(follow(conversation, view, approver.as_deref()).await?.into())
}

fn open_journal(host: &Host, resume: Option<String>, continues: bool) -> Result<Journal> {
    let history = host.history();
    let none_yet = "This workspace has no conversation to continue. Leave out --continue to start one.";
    let id = if continues { Some(history.latest()?.context(none_yet)?) } else { resume };
    Ok(match id {
        Some(id) => Journal::reopen(history, &id)?,
        // Broken settings are reported by the turn, which then saves nothing.
        None => Journal::create(history, host.config(&drop).ok().and_then(|config| config.user.history_limit)),
    })
}

/// Shows a turn's events, as JSON if there is no `view`, and passes back the user's answers.
async fn follow(
    mut conversation: Conversation,
    mut view: Option<TurnView>,
    approver: Option<&TerminalApprover>,
) -> Result<TurnEnd> {
    let mut interrupts = Interrupts::listen()?;
    let mut question: Option<BoxFuture<'_, Command>> = None;
    let mut frames = tokio::time::interval(SPINNER_FRAME);
    frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
    // A failure to print stops the turn, which must still be heard out: a write may be under way.
    let mut printed = Ok(());
    loop {
        let event = tokio::select! {
            biased;
            () = interrupts.next() => {
                conversation.send(Command::Stop);
                continue;
            }
            event = conversation.next_event() => event.context(AGENT_GONE)?,
            Some(answer) = OptionFuture::from(question.as_mut()) => {
                question = None;
                conversation.send(answer);
                continue;
            }
            _ = frames.tick(), if question.is_none() => {
                view.iter_mut().for_each(TurnView::animate);
                continue;
            }
        };
        if matches!(event.kind, EventKind::ApprovalClosed { .. }) {
            question = None;
        }
        printed = printed.and_then(|()| match &mut view {
            Some(view) => view.show(&event.kind),
            None => terminal::print_json(&event),
        });
        if printed.is_err() {
            conversation.send(Command::Stop);
        }
        match (event.kind, approver) {
            (EventKind::ApprovalRequested { proposal }, Some(approver)) => {
                let job = proposal.job.clone();
                question = Some(approver.decide(proposal).map(|decision| Command::Decide(job, decision)).boxed());
            }
            (EventKind::TurnEnded { end: TurnEnd::Interrupted, .. }, _) => return Ok(TurnEnd::Interrupted),
            (EventKind::TurnEnded { end, .. }, _) => return Ok(printed.map(|()| end)?),
            _ => {}
        }
    }
}
