//! The user's conversation, while a workflow has it.

use std::sync::Arc;

use helve_text_calls::render_result;

use super::{Crew, Departure, Order, Post};
use crate::door::Door;
use crate::state::State;
use crate::tally::Tally;
use crate::turn::{self, Shared};
use crate::{Board, Environment, EventKind, Halt, Record, Settings, UserMessage};

pub struct Stage<'a> {
    crew: Crew,
    state: &'a mut State,
    tally: &'a mut Tally,
    /// Until it is recorded. `/retry` brings none.
    message: Option<UserMessage>,
    kept_board: Option<Arc<Board>>,
}

pub(crate) async fn run(
    order: Order,
    environment: &Arc<dyn Environment>,
    mut settings: Settings,
    (state, tally): (&mut State, &mut Tally),
    door: &Door,
    message: UserMessage,
) -> Result<String, Halt> {
    let agent = Arc::clone(settings.agents.primary(&settings.agent).map_err(Halt::failed)?);
    let policy = agent.widen(settings.gate.policy().clone());
    settings.gate = settings.gate.with_policy(agent.restrict(policy)).asking_once();
    if let Some(reason) = settings.gate.policy().read_only {
        return Err(Halt::failed(format!("A goal must run checks, and cannot: {reason}. Use the build agent.")));
    }
    let message = (order.kind.is_some() || !order.request.is_empty()).then_some(message);
    let mut shared = Shared::new(environment, &mut settings, door, (state, message.as_ref()));
    if let (None, Some((turn, _))) = (&message, state.messages().last()) {
        shared.id = turn.clone();
        tally.is_recorded = true;
    }
    let workflows = Arc::clone(&settings.workflows);
    let crew = Crew { shared, settings, agent, door: door.clone(), writer: state.writer(), board: Arc::default() };
    let mut lent = Stage { crew, state, tally, message, kept_board: None };
    let result = workflows.run(order, &mut lent).await;
    lent.keep_board();
    result.inspect(|conclusion| lent.say(conclusion))
}

impl Stage<'_> {
    pub fn crew(&self) -> Crew {
        self.crew.clone()
    }

    /// Puts the user's message into the conversation, worded as `request` and with what it mentions.
    pub async fn open(&mut self, post: &Post, request: String) -> Result<(), Halt> {
        self.crew.door.events.speak_as(&post.name);
        let turn = self.crew.turn(post, false, self.state, self.tally).await?;
        turn.open(self.message.take(), &turn::Request::Reworded(request)).await
    }

    /// One turn in the user's conversation.
    pub async fn lead(&mut self, post: &Post, instruction: String) -> Result<String, Halt> {
        self.keep_board();
        self.crew.turn(post, false, self.state, self.tally).await?.go_on(instruction).await
    }

    /// Makes a member's work part of this conversation.
    pub fn absorb(&mut self, Departure { name, transcript, tally, outcome }: Departure) {
        self.tally.tokens += tally.tokens;
        self.tally.account.absorb(&tally.account);
        let changed = self.tally.account.changed.iter();
        for file in changed.filter(|file| tally.account.changed.iter().any(|own| own.path == file.path)) {
            self.state.record(Record::Changed(file.clone()));
        }
        self.state.record(transcript);
        self.state.record(Record::Result {
            tool: super::crew::WORKER.to_owned(),
            content: render_result(&format!("{name}: {}", outcome.output.text)),
            subject: name,
            status: outcome.status,
            summary: outcome.output.summary,
            is_auto_approved: false,
            images: Vec::new(),
        });
        self.keep_board();
    }

    /// So that a reopened conversation shows it, and knows which goal it had.
    pub fn keep_board(&mut self) {
        let latest = self.crew.board.lock().clone();
        if let Some(board) = latest.filter(|board| self.tally.is_recorded && self.kept_board.as_ref() != Some(board)) {
            self.kept_board = Some(Arc::clone(&board));
            self.state.record(Record::Board(board));
        }
    }

    fn say(&mut self, text: &str) {
        let (content, reasoning) = (text.to_owned(), String::new());
        self.state.record(Record::Reply { content, text: text.to_owned(), reasoning, calls: 0, stopped: false });
        self.crew.door.events.emit(EventKind::Text { text: text.to_owned() });
        self.crew.door.events.emit(EventKind::ReplyEnded { text: text.to_owned(), is_final: true });
    }
}
