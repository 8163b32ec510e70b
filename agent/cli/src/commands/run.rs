use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::{BoxFuture, OptionFuture};
use helve_conversation::{Command, Conversation, Event, EventKind, Source, UserMessage};
use helve_gate::{Approver, Decision, JobHandle};
use helve_host::{AgentEnvironment, AgentOptions, Host};
use tokio::time::MissedTickBehavior;

use crate::arguments::{AgentChoice, ConversationChoice};
use crate::exit::{Exit, UsageError};
use crate::terminal::approver::TerminalApprover;
use crate::terminal::signals::Interrupts;
use crate::terminal::turn_view::TurnView;
use crate::{input, terminal};

const AGENT_GONE: &str = "The agent failed through a bug in Helve. Please report it.";
const SPINNER_FRAME: Duration = Duration::from_millis(100);
/// `--agent` takes these commands too.
const COMMANDS: [&str; 3] = ["debug", "developer", "tester"];
/// These know what to do with no prompt.
const GOALS: [&str; 2] = ["developer", "tester"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The task, or - to read it from stdin. Otherwise text that is piped in goes with it. It may have @path
    /// mentions, start with @SUBAGENT, or be /SKILL, /compact, /debug, /developer, /plan, /retry, /rewind, /tester or
    /// /undo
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
    let mut text = input::argument_or_stdin(arguments.prompt.unwrap_or_default())?;
    let needs_prompt = arguments.agent.as_deref().is_none_or(|name| !GOALS.contains(&name));
    ensure!(
        !(needs_prompt && text.trim().is_empty()),
        UsageError("The prompt is empty. Say what the agent should do.".into())
    );
    if let Some(name) = arguments.agent {
        hand_to(&name, &host, &mut options, &mut text)?;
    }
    let images = arguments.images.iter().map(|file| input::read_image(file)).collect::<Result<_>>()?;
    let mut message = UserMessage { text, images, ..UserMessage::default() };
    if !is_prompt_piped && message.is_for_model() {
        message.piped = input::read_piped().await?;
    }
    let journal = arguments.conversation.open(&host)?;
    let conversation = Conversation::start(Arc::new(AgentEnvironment::new(host, options)), journal);
    conversation.send(Command::Send(message));
    let view = (!arguments.json).then(TurnView::new);
    let follower =
        Follower { view, approver: approver.as_deref(), question: None, held: VecDeque::new(), printed: Ok(()) };
    follower.follow(conversation).await
}

fn hand_to(name: &str, host: &Host, options: &mut AgentOptions, text: &mut String) -> Result<()> {
    let agents = host.agents(&host.config(&drop)?, &drop);
    let is_users_own = agents.all().any(|agent| agent.name == name && agent.source == Source::User);
    match agents.primary(name) {
        _ if COMMANDS.contains(&name) && !is_users_own => text.insert_str(0, &format!("/{name} ")),
        Ok(agent) => options.agent = Some(agent.name.clone()),
        Err(_) if agents.subagent(name).is_ok() => text.insert_str(0, &format!("@{name} ")),
        Err(_) => {
            // One that was skipped for a mistake is the likeliest cause.
            host.agents(&host.config(&drop)?, &terminal::warn);
            let names: Vec<&str> = agents.all().map(|agent| agent.name.as_str()).chain(COMMANDS).collect();
            return Err(UsageError(format!("There is no agent \"{name}\". Use one of: {}.", names.join(", "))).into());
        }
    }
    Ok(())
}

/// Shows a turn's events, as JSON if there is no `view`, and passes back the user's answers.
struct Follower<'a> {
    view: Option<TurnView>,
    approver: Option<&'a TerminalApprover>,
    question: Option<(JobHandle, BoxFuture<'a, Decision>)>,
    /// What other agents do during a question waits here, so that its diff does not scroll away.
    held: VecDeque<Event>,
    /// A failure to print stops the turn, which must still be heard out: a write may be under way.
    printed: io::Result<()>,
}

impl Follower<'_> {
    async fn follow(mut self, mut conversation: Conversation) -> Result<Exit> {
        let mut interrupts = Interrupts::listen()?;
        let mut frames = tokio::time::interval(SPINNER_FRAME);
        frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            let is_asking = self.question.is_some();
            tokio::select! {
                biased;
                () = interrupts.next() => conversation.send(Command::Stop),
                event = conversation.next_event() => self.receive(event.context(AGENT_GONE)?),
                Some(decision) = OptionFuture::from(self.question.as_mut().map(|(_, asking)| asking)) => {
                    if let Some((job, _)) = self.question.take() {
                        conversation.send(Command::Decide(job, decision));
                    }
                }
                _ = frames.tick(), if !is_asking => self.view.iter_mut().for_each(TurnView::animate),
            }
            while self.question.is_none()
                && let Some(event) = self.held.pop_front()
            {
                match self.show(event) {
                    Some(Exit::Interrupted) => return Ok(Exit::Interrupted),
                    Some(end) => return Ok(self.printed.map(|()| end)?),
                    None if self.printed.is_err() => conversation.send(Command::Stop),
                    None => {}
                }
            }
        }
    }

    fn receive(&mut self, event: Event) {
        if let EventKind::ApprovalClosed { job } = &event.kind {
            self.question.take_if(|(asked, _)| asked == job);
        }
        self.held.push_back(event);
    }

    /// Returns how the turn ended, if it has.
    fn show(&mut self, event: Event) -> Option<Exit> {
        if self.printed.is_ok() {
            self.printed = match &mut self.view {
                Some(view) => view.show(&event.kind),
                None => terminal::print_json(&event),
            };
        }
        match (event.kind, self.approver) {
            (EventKind::ApprovalRequested { proposal }, Some(approver)) => {
                let closes =
                    |later: &Event| matches!(&later.kind, EventKind::ApprovalClosed { job } if *job == proposal.job);
                if !self.held.iter().any(closes) {
                    self.question = Some((proposal.job.clone(), approver.decide(proposal)));
                }
                None
            }
            (EventKind::TurnEnded { end, account, .. }, _) => Some(Exit::of_turn(end, &account)),
            _ => None,
        }
    }
}
