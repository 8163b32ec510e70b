//! The task that owns a conversation: it takes commands, and runs one turn at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use helve_gate::{Decision, JobHandle};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::approvals::Approvals;
use crate::event::Events;
use crate::state::State;
use crate::{Environment, Event, turn};

const DEFAULT_AGENT: &str = "build";

#[derive(Debug)]
pub enum Command {
    /// Starts a turn, or waits for the running one to end.
    Send(String),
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
    pub fn start(environment: Arc<dyn Environment>) -> Self {
        let (commands, inbox) = mpsc::unbounded_channel();
        let (sender, events) = mpsc::unbounded_channel();
        let id = uuid::Uuid::new_v4().to_string();
        tokio::spawn(serve(
            environment,
            inbox,
            Events { conversation: id.into(), agent: DEFAULT_AGENT.into(), sender },
        ));
        Self { commands, events }
    }

    pub fn send(&self, command: Command) {
        // If the task has ended, `next_event` says so.
        let _ = self.commands.send(command);
    }

    pub async fn next_event(&mut self) -> Option<Event> {
        self.events.recv().await
    }
}

async fn serve(environment: Arc<dyn Environment>, mut inbox: mpsc::UnboundedReceiver<Command>, events: Events) {
    let approvals = Arc::new(Approvals::new(events.clone()));
    let mut state = State::default();
    let mut waiting = VecDeque::new();
    loop {
        let Some(prompt) = waiting.pop_front() else {
            match inbox.recv().await {
                Some(Command::Send(prompt)) => waiting.push_back(prompt),
                Some(Command::Stop | Command::Decide(..)) => {}
                None => return,
            }
            continue;
        };
        let stop = CancellationToken::new();
        let take_commands = async {
            while let Some(command) = inbox.recv().await {
                match command {
                    Command::Send(prompt) => waiting.push_back(prompt),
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
            () = turn::run(&*environment, &mut state, &events, &approvals, &stop, prompt) => {}
            () = take_commands => {}
        }
    }
}
