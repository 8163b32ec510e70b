//! The task that owns a conversation: it takes commands, and runs one turn at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use helve_gate::{Decision, JobHandle};
use helve_providers::Image;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::approvals::OpenApprovals;
use crate::dispatch;
use crate::event::Events;
use crate::slash::Slash;
use crate::state::State;
use crate::turn_io::TurnIo;
use crate::{Environment, Event, Journal, Record};

/// A request for the model, or one of the [`slash_commands`](crate::slash_commands).
#[derive(Clone, Debug, Default)]
pub struct UserMessage {
    pub text: String,
    /// Mentions that were chosen from a menu, and so may hold spaces.
    pub picked: Vec<String>,
    pub images: Vec<Image>,
    /// Text that goes with it as it is. A `/` or an `@` in that means nothing.
    pub piped: Option<String>,
}

impl UserMessage {
    /// False for the commands that add no message to the conversation.
    pub fn is_for_model(&self) -> bool {
        Slash::parse(&self.text).is_none_or(|slash| !["compact", "retry", "rewind", "undo"].contains(&slash.name))
    }
}

#[derive(Debug)]
pub enum Command {
    /// Starts a turn, or waits for the running one to end.
    Send(UserMessage),
    /// Ends the running turn, and drops the messages that wait.
    Stop,
    Decide(JobHandle, Decision),
}

/// A front end's side of a conversation. Dropping it stops the conversation.
pub struct Conversation {
    commands: mpsc::UnboundedSender<Command>,
    events: mpsc::UnboundedReceiver<Event>,
}

impl Conversation {
    pub fn start(environment: Arc<dyn Environment>, journal: Journal) -> Self {
        let (commands, inbox) = mpsc::unbounded_channel();
        let (sender, events) = mpsc::unbounded_channel();
        let earlier_calls = journal.records.iter().filter(|record| matches!(record, Record::Result { .. })).count();
        let outbox = Events::new(&journal.id, journal.agent(), earlier_calls as u64, sender);
        tokio::spawn(serve(environment, State::new(journal, outbox.clone()), inbox, outbox));
        Self { commands, events }
    }

    pub fn send(&self, command: Command) {
        // If the task has ended, `next_event` says so.
        let _ = self.commands.send(command);
    }

    pub async fn next_event(&mut self) -> Option<Event> {
        self.events.recv().await
    }

    /// Stops it, and waits until all is saved and the conversation can be opened again.
    pub async fn close(self) {
        let Self { commands, mut events } = self;
        drop(commands);
        while events.recv().await.is_some() {}
    }
}

async fn serve(
    environment: Arc<dyn Environment>,
    mut state: State,
    mut inbox: mpsc::UnboundedReceiver<Command>,
    events: Events,
) {
    let approvals = OpenApprovals::default();
    let mut waiting = VecDeque::new();
    loop {
        let Some(message) = waiting.pop_front() else {
            match inbox.recv().await {
                Some(Command::Send(message)) => waiting.push_back(message),
                Some(Command::Stop | Command::Decide(..)) => {}
                None => return,
            }
            continue;
        };
        let stop = CancellationToken::new();
        let io = TurnIo { events: events.clone(), approvals: approvals.clone(), stop: stop.clone() };
        let take_commands = async {
            while let Some(command) = inbox.recv().await {
                match command {
                    Command::Send(message) => waiting.push_back(message),
                    Command::Decide(job, decision) => approvals.resolve(&job, decision),
                    Command::Stop => {
                        waiting.clear();
                        stop.cancel();
                    }
                }
            }
            waiting.clear();
            stop.cancel();
            std::future::pending::<()>().await;
        };
        tokio::select! {
            () = dispatch::handle(&environment, &mut state, &io, message) => {}
            () = take_commands => {}
        }
    }
}
