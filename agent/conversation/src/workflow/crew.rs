//! What a workflow can do beside the user's conversation: run other agents, make calls of its own, and show things.

use std::sync::Arc;

use helve_gate::{Arguments, Caller, Decision, Gate, Outcome, Proposal};
use helve_providers::Model;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Post;
use crate::door::Door;
use crate::history::Writer;
use crate::role::Role;
use crate::session::open_model;
use crate::state::State;
use crate::tally::Tally;
use crate::turn::{Request, Shared, ShownCall, Turn};
use crate::{Agent, Board, EventKind, Halt, Journal, Level, ModelWish, Record, Settings, UserMessage};

/// What front ends take for the tool of a member's card.
pub(crate) const WORKER: &str = "worker";

#[derive(Clone)]
pub struct Crew {
    pub(super) shared: Shared,
    pub(super) settings: Settings,
    /// The primary agent, whose model and limits all posts have.
    pub(super) agent: Arc<Agent>,
    pub(super) door: Door,
    pub(super) writer: Writer,
    pub(super) board: Arc<Mutex<Option<Arc<Board>>>>,
}

/// An agent with a conversation of its own, which is shown as a card.
pub struct Member {
    /// What is done through it shows inside the card.
    pub crew: Crew,
    post: Post,
    card: Arc<ShownCall>,
    state: State,
    tally: Tally,
}

/// What a member leaves for the user's conversation.
pub struct Departure {
    pub(super) name: String,
    pub(super) transcript: Record,
    pub(super) tally: Tally,
    pub(super) outcome: Outcome,
}

impl Crew {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn stop(&self) -> &CancellationToken {
        &self.door.stop
    }

    /// A crew that can be stopped by itself.
    pub fn apart(&self) -> Self {
        Self { door: Door { stop: self.door.stop.child_token(), ..self.door.clone() }, ..self.clone() }
    }

    pub async fn model(&self) -> Result<Arc<Model>, Halt> {
        open_model(&*self.shared.environment, ModelWish::unless_chosen(&self.agent), &self.door).await
    }

    pub fn show(&self, board: Board) {
        let board = Arc::new(board);
        if self.board.lock().replace(Arc::clone(&board)).as_ref() != Some(&board) {
            self.door.events.unnested().emit(EventKind::Goal { board });
        }
    }

    pub fn tell(&self, level: Level, message: String) {
        self.door.events.emit(EventKind::Notice { level, message });
    }

    pub fn warn_once(&self, message: String) {
        self.door.events.warn_once(message);
    }

    pub async fn ask(&self, proposal: Proposal) -> Result<Decision, Halt> {
        self.door.ask(&self.settings, proposal).await
    }

    /// A call of Helve's own, under the user's permissions. It is shown as a check of `subject`.
    pub async fn check(&self, gate: &Gate, tool: &str, subject: &str, arguments: Arguments) -> Outcome {
        let shown = ShownCall::start(&self.door.events, "check", subject, &arguments);
        let caller = Caller { observer: Some(Arc::clone(&shown) as _), ..self.door.caller(&self.settings) };
        let outcome = gate.call(caller, tool, arguments, &self.door.stop).await;
        shown.end(&outcome);
        outcome
    }

    pub fn hire(&self, post: Post) -> Member {
        let card = ShownCall::start(&self.door.events, WORKER, &post.name, &Arguments::new());
        let door = Door { events: self.door.events.below(card.number, &post.name), ..self.door.clone() };
        let state = State::new(Journal::below(&self.writer, &post.name), door.events.clone());
        Member { crew: Self { door, ..self.clone() }, post, card, state, tally: Tally::default() }
    }

    pub(super) async fn turn<'a>(
        &'a self,
        post: &Post,
        is_member: bool,
        state: &'a mut State,
        tally: &'a mut Tally,
    ) -> Result<Turn<'a>, Halt> {
        // The workflow decides when checks run.
        let settings = Settings { gate: post.gate.clone(), check: crate::Check::default(), ..self.settings.clone() };
        let role = Role::posted(&self.agent, post, is_member, &settings, &*self.shared.environment, &self.door).await?;
        Ok(Turn::new(self.shared.clone(), settings, role, state, &self.door, tally))
    }
}

impl Member {
    /// One turn. The first instruction is its task.
    pub async fn ask(&mut self, text: String) -> Result<String, Halt> {
        let is_first = !self.tally.is_recorded;
        if is_first {
            self.crew.door.events.emit(EventKind::Message { text: text.clone() });
        }
        let turn = self.crew.turn(&self.post, true, &mut self.state, &mut self.tally).await?;
        if is_first {
            turn.take(Some(UserMessage { text, ..UserMessage::default() }), &Request::Task).await
        } else {
            turn.go_on(text).await
        }
    }

    /// `result` is what its card and the user's conversation say of its work.
    pub fn leave(mut self, result: &Result<helve_gate::Output, Halt>) -> Departure {
        let ended = result.as_ref().map(|output| output.text.clone()).map_err(Halt::clone);
        self.tally.conclude(&ended, &mut self.state, &self.crew.door);
        let outcome = result.clone().map_err(Halt::into_tool_error).into();
        self.card.end(&outcome);
        let transcript = self.state.into_transcript(&self.post.name);
        Departure { name: self.post.name, transcript, tally: self.tally, outcome }
    }
}
