//! A saved conversation as events, so that a front end shows it in the same way as a live one.

use std::sync::Arc;

use helve_gate::{Arguments, ToolSpec};
use helve_providers::ContextSize;
use helve_text_calls::result_text;
use helve_workspace::TurnId;

use crate::memory::Memory;
use crate::shown_call::call_started;
use crate::{
    Account, ChangeSize, ChangedFile, ContextUse, Environment, EventKind, GoalStatus, Journal, Level, Record, Standing,
    TurnEnd,
};

impl Journal {
    /// Notices, approvals and the calls' other arguments are not saved, and so not among them.
    pub fn replay(&self, environment: &dyn Environment) -> Vec<EventKind> {
        let tools = if self.records.is_empty() { Vec::new() } else { environment.built_in_tools() };
        let mut events = Replay::of(self.records.iter().cloned(), &tools);
        let notice = self.damage.clone().map(|message| EventKind::Notice { level: Level::Warning, message });
        // Inside the last turn, where every front end has a place for it.
        let last_end = events.iter().rposition(|event| matches!(event, EventKind::TurnEnded { .. })).unwrap_or(0);
        events.splice(last_end..last_end, notice);
        events.extend(self.context().map(|context| EventKind::ContextChanged { context }));
        events
    }

    /// How full the window is now. Its size is taken from the last turn.
    fn context(&self) -> Option<ContextUse> {
        let ContextUse { size, is_assumed, .. } = self.records.iter().rev().find_map(|record| match record {
            Record::TurnEnded { context, .. } => *context,
            _ => None,
        })?;
        Some(Memory::of(&self.records).context(0, ContextSize { tokens: size, is_assumed }))
    }
}

#[derive(Default)]
struct Replay {
    events: Vec<EventKind>,
    turns: Vec<TurnId>,
    calls: u64,
    is_in_turn: bool,
    changed: Vec<ChangedFile>,
    /// Of the writes of the next call.
    sizes: Vec<ChangeSize>,
    board: Option<Arc<GoalStatus>>,
    /// They belong inside the next call.
    subagent_events: Vec<EventKind>,
}

impl Replay {
    fn of(records: impl IntoIterator<Item = Record>, tools: &[ToolSpec]) -> Vec<EventKind> {
        let mut replay = Self::default();
        records.into_iter().for_each(|record| replay.add(record, tools));
        replay.close_turn();
        replay.events
    }

    fn add(&mut self, record: Record, tools: &[ToolSpec]) {
        match record {
            Record::User { turn, text, mentions, images, .. } => {
                self.close_turn();
                self.is_in_turn = true;
                self.turns.push(turn.clone());
                self.events.push(EventKind::Message { text });
                self.events.extend(attachments(images.len(), mentions));
                self.events.push(EventKind::MessageKept { number: self.turns.len(), turn });
            }
            Record::Unsent { text, end, problem: message, .. } => {
                self.close_turn();
                let ended =
                    EventKind::TurnEnded { end, message, account: Account::default(), tokens: 0, context: None };
                self.events.extend([EventKind::Message { text }, EventKind::MessageUnsent, ended]);
            }
            Record::Reply { text, reasoning, calls, stopped, .. } => {
                self.is_in_turn = true;
                self.events.extend((!reasoning.is_empty()).then_some(EventKind::Reasoning { text: reasoning }));
                self.events.extend((!text.is_empty()).then(|| EventKind::Text { text: text.clone() }));
                self.events.extend((!stopped).then_some(EventKind::ReplyEnded { text, is_final: calls == 0 }));
            }
            Record::Result { tool, subject, status, summary, content, is_auto_approved, .. } => {
                self.calls += 1;
                let call = self.calls;
                let result = result_text(&content).to_owned();
                let spec = tools.iter().find(|spec| spec.name == tool);
                self.events.push(call_started(call, &tool, spec, subject, Arguments::new()));
                self.events.append(&mut self.subagent_events);
                self.events.push(EventKind::CallEnded {
                    call,
                    status,
                    summary,
                    result,
                    was_asked: false,
                    is_auto_approved,
                    changes: Vec::new(),
                    size: self.sizes.pop().filter(|_| self.sizes.is_empty()),
                });
                self.sizes.clear();
            }
            Record::TurnEnded { end, message, account, tokens, context } => {
                (self.is_in_turn, self.changed) = (false, Vec::new());
                self.events.push(EventKind::TurnEnded { end, message, account, tokens, context });
            }
            Record::Board(board) => {
                self.is_in_turn = true;
                self.events.push(EventKind::Goal { board: Arc::clone(self.board.insert(board)) });
            }
            Record::Agent { name } => self.events.push(EventKind::AgentChanged { name }),
            Record::Subagent { name, records, .. } => {
                let call = self.calls + 1;
                let name = Arc::<str>::from(name);
                let nest = |event| EventKind::Subagent { call, name: Arc::clone(&name), event: Box::new(event) };
                self.subagent_events = Self::of(records, tools).into_iter().map(nest).collect();
            }
            Record::Changed(file) => {
                // The record has the sums of the turn so far.
                let earlier = self.changed.iter().find(|earlier| earlier.path == file.path);
                self.sizes.push(ChangeSize {
                    added: file.added.saturating_sub(earlier.map_or(0, |earlier| earlier.added)),
                    removed: file.removed.saturating_sub(earlier.map_or(0, |earlier| earlier.removed)),
                });
                self.changed.retain(|earlier| earlier.path != file.path);
                self.changed.push(file);
            }
            Record::Undone { turn, kept } => {
                let index = self.turns.iter().position(|known| *known == turn);
                self.events.extend(index.map(|index| EventKind::Undone { number: index + 1, kept }));
            }
            Record::Interjection { text, mentions, images, .. } => {
                self.events.extend((!text.is_empty()).then_some(EventKind::Interjection { text }));
                self.events.extend(attachments(images.len(), mentions));
            }
            Record::Todos { todos } => self.events.push(EventKind::Todos { todos }),
            Record::Reduced { notice, .. } => {
                self.events.push(EventKind::Notice { level: Level::Info, message: notice });
            }
            Record::Compacted { .. } => {
                let message = "The conversation up to here was compacted into a summary.".to_owned();
                self.events.push(EventKind::Notice { level: Level::Info, message });
            }
            _ => {}
        }
    }

    /// A turn has no end if Helve was killed in the middle of it.
    fn close_turn(&mut self) {
        if let Some(board) = self.board.take().filter(|board| board.standing == Standing::Running) {
            self.events.push(EventKind::Goal { board: Arc::new(GoalStatus::clone(&board).interrupted()) });
        }
        if std::mem::take(&mut self.is_in_turn) {
            self.events.push(EventKind::TurnEnded {
                end: TurnEnd::Interrupted,
                message: "Interrupted.".to_owned(),
                account: Account { changed: std::mem::take(&mut self.changed), ..Account::default() },
                tokens: 0,
                context: None,
            });
        }
    }
}

fn attachments(count: usize, mentions: Vec<crate::Mention>) -> impl Iterator<Item = EventKind> {
    (count > 0)
        .then_some(EventKind::ImagesAttached { count })
        .into_iter()
        .chain(mentions.into_iter().map(EventKind::Mention))
}
