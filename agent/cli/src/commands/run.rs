use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture};
use helve_conversation::{Command, Conversation, EventKind, TurnEnd};
use helve_gate::Approver;
use helve_host::{AgentEnvironment, AgentOptions, Host};
use helve_providers::{ModelChoice, Provider};
use tokio::time::MissedTickBehavior;

use crate::arguments::Allow;
use crate::exit::{Exit, UsageError};
use crate::terminal::approver::TerminalApprover;
use crate::terminal::signals::Interrupts;
use crate::terminal::turn_view::TurnView;
use crate::{input, terminal};

const SPINNER_FRAME: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The task, or - to read it from stdin
    prompt: String,
    /// The root of an OpenAI-compatible API, whose key is in the variable `HELVE_API_KEY` [default: a local service]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The model [default: the service's first chat model]
    #[arg(long)]
    model: Option<String>,
    /// The model's context window, in tokens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    context_size: Option<u64>,
    /// Stop after this many replies [default: 50]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_steps: Option<u32>,
    /// Stop after this many new tokens; 0 is no limit [default: 200000]
    #[arg(long, value_name = "N")]
    token_budget: Option<u64>,
    #[command(flatten)]
    allow: Allow,
    /// Print every event as a line of JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(roots: &[PathBuf], arguments: Arguments) -> Result<Exit> {
    let base_url =
        arguments.base_url.as_deref().map(Provider::at).transpose().map_err(|error| UsageError(error.to_string()))?;
    let prompt = input::argument_or_stdin(arguments.prompt)?;
    ensure!(!prompt.trim().is_empty(), UsageError("The prompt is empty. Say what the agent should do.".into()));
    let approver = TerminalApprover::if_attended();
    let options = AgentOptions {
        base_url,
        model: ModelChoice { name: arguments.model, context_size: arguments.context_size },
        max_steps: arguments.max_steps,
        token_budget: arguments.token_budget,
        allowed: arguments.allow.allowed(),
        is_attended: approver.is_some(),
    };
    let conversation = Conversation::start(Arc::new(AgentEnvironment::new(Host::open(roots)?, options)));
    conversation.send(Command::Send(prompt));
    let view = (!arguments.json).then(TurnView::new);
    Ok(follow(conversation, view, approver.as_deref()).await?.into())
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
            event = conversation.next_event() => event.context("The agent failed through a bug in Helve. Please report it.")?,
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
