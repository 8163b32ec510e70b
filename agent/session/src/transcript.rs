//! Folds a conversation's events into entries and a status.

mod entries;
mod turn;

use std::collections::BTreeMap;
use std::sync::Arc;

use helve_conversation::{Action, ContextUse, EventKind, GoalStatus, Standing, TurnEnd};
use helve_gate::{Todo, TodoStatus};

use self::entries::Entries;
use self::turn::{Turn, track_activity};
use crate::entry::{Activity, Content, Entry, EntryId, Kept, Status, Text, Tone};
use crate::protocol::{Draft, Update};

#[derive(Default)]
pub(crate) struct Transcript {
    entries: Entries,
    status: Status,
    /// As the viewers last got it.
    sent_status: Status,
    turn: Turn,
    /// An unanswered turn that only commands have followed, so that a retry still goes on with it.
    unanswered: Option<Turn>,
    /// The next `Message` event goes on with the last turn.
    is_retry: bool,
    /// By turn, so that a rewind can show the one that then holds.
    contexts: BTreeMap<u64, ContextUse>,
    /// By turn, likewise.
    todos: BTreeMap<u64, Vec<Todo>>,
}

impl Transcript {
    pub(crate) fn of(events: &[EventKind]) -> Self {
        let mut transcript = Self::default();
        for event in events {
            transcript.add(event);
            transcript.entries.take_changes();
        }
        transcript.status.activity = None;
        transcript.sent_status = transcript.status.clone();
        transcript
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        self.entries.all()
    }

    pub(crate) fn get(&self, id: EntryId) -> Option<&Content> {
        self.entries.get(id)
    }

    pub(crate) fn status(&self) -> &Status {
        &self.status
    }

    pub(crate) fn last_end(&self) -> Option<TurnEnd> {
        if let Content::Ending(ending) = &self.entries().last()?.content { Some(ending.end) } else { None }
    }

    /// The user's message of this number, as it was typed.
    pub(crate) fn draft_of(&self, number: usize) -> Option<Draft> {
        let Content::Message { text, mentions, .. } = &self.message(number)?.content else { return None };
        let picked = mentions.iter().map(|mention| mention.path.clone()).collect();
        Some(Draft { text: text.clone(), picked, ..Draft::default() })
    }

    pub(crate) fn first_message(&self) -> Option<&str> {
        let Content::Message { text, .. } = &self.message(1)?.content else { return None };
        Some(text)
    }

    /// A line of the session's own, which is not saved.
    pub(crate) fn add_notice(&mut self, text: String) {
        self.entries.push(None, Content::Notice(Text::new(Tone::Info, text)));
    }

    /// All that has changed since the last call.
    pub(crate) fn take_updates(&mut self) -> Vec<Update> {
        let mut updates: Vec<_> = self.entries.take_changes().into_iter().map(Update::Transcript).collect();
        if self.status != self.sent_status {
            self.sent_status = self.status.clone();
            updates.push(Update::Status(self.status.clone()));
        }
        updates
    }

    /// Call it before the events of each request.
    pub(crate) fn expect(&mut self, action: &Action) {
        if let Some(unanswered) = self.unanswered.take_if(|_| *action == Action::Retry) {
            self.turn = unanswered;
        }
        self.is_retry = *action == Action::Retry && self.turn.can_go_on(&self.entries);
        self.turn.is_retry_useless = !action.is_for_model() && !matches!(action, Action::Compact(_));
        self.status.activity = Some(Activity::Working);
    }

    pub(crate) fn add(&mut self, event: &EventKind) {
        match event {
            EventKind::Message { .. } if self.is_retry => self.turn.reopen(&mut self.entries),
            EventKind::Message { .. } => {
                if self.turn.can_go_on(&self.entries) {
                    let next = self.turn.successor();
                    self.unanswered = Some(std::mem::replace(&mut self.turn, next));
                }
                self.entries.start_turn();
                self.turn.add(event, &mut self.entries);
            }
            EventKind::MessageKept { .. } => {
                self.unanswered = None;
                self.turn.add(event, &mut self.entries);
            }
            EventKind::Goal { board } => self.show_goal(board),
            EventKind::Undone { number, kept } => self.mark_undone(*number, kept),
            EventKind::Rewound { number } => self.rewind(*number),
            _ => self.turn.add(event, &mut self.entries),
        }
        self.update_status(event);
    }

    fn update_status(&mut self, event: &EventKind) {
        let status = &mut self.status;
        track_activity(&mut status.activity, event);
        match event {
            EventKind::StepStarted { context, .. } | EventKind::ContextChanged { context } => {
                self.contexts.insert(self.entries.turn(), *context);
            }
            EventKind::Todos { todos } => self.set_todos(todos.clone()),
            EventKind::MessageKept { .. } if status.todos.iter().all(|todo| todo.status == TodoStatus::Done) => {
                self.set_todos(Vec::new());
            }
            EventKind::Goal { board } => status.goal = (board.standing == Standing::Running).then(|| Arc::clone(board)),
            EventKind::TurnEnded { tokens, context, .. } => {
                status.tokens = status.tokens.saturating_add(*tokens);
                self.contexts.extend(context.map(|context| (self.entries.turn(), context)));
            }
            _ => {}
        }
        self.status.context = self.contexts.values().next_back().copied();
    }

    fn set_todos(&mut self, todos: Vec<Todo>) {
        self.status.todos.clone_from(&todos);
        self.todos.insert(self.entries.turn(), todos);
    }

    /// The current turn stays. It is the command's own, which goes on to say what was restored.
    fn rewind(&mut self, number: usize) {
        let Some(first) = self.message(number).map(|entry| entry.turn) else { return };
        let rewound = first..self.entries.turn();
        self.entries.remove(|entry| rewound.contains(&entry.turn));
        self.contexts.split_off(&first);
        self.todos.split_off(&first);
        self.status.todos = self.todos.values().next_back().cloned().unwrap_or_default();
    }

    /// A turn shows only the latest state of its goal.
    fn show_goal(&mut self, board: &Arc<GoalStatus>) {
        let turn = self.entries.turn();
        self.entries.remove(|entry| entry.turn == turn && matches!(entry.content, Content::Goal { .. }));
        if board.standing != Standing::Running {
            self.entries.push(None, Content::Goal { board: Arc::clone(board) });
        }
    }

    fn mark_undone(&mut self, number: usize, kept: &[String]) {
        for turn in self.unanswered.iter_mut().chain([&mut self.turn]) {
            turn.forget_changes_of(number);
        }
        let first = self.message(number).map_or(u64::MAX, |entry| entry.turn);
        let is_later_goal = |entry: &&Entry| entry.turn >= first && matches!(entry.content, Content::Goal { .. });
        for id in self.entries.all().iter().filter(is_later_goal).map(|entry| entry.id).collect::<Vec<_>>() {
            self.entries.edit(id, |content| {
                if let Content::Goal { board } = content {
                    *board = Arc::new(GoalStatus::clone(board).undone());
                }
            });
        }
        let ending =
            self.entries.all().iter().filter(|entry| entry.parent.is_none()).find(
                |entry| matches!(&entry.content, Content::Ending(ending) if is_number(ending.kept.as_ref(), number)),
            );
        if let Some(id) = ending.map(|entry| entry.id) {
            self.entries.edit(id, |content| {
                if let Content::Ending(ending) = content {
                    ending.is_undone = true;
                    ending.kept_files = kept.into();
                }
            });
        }
    }

    fn message(&self, number: usize) -> Option<&Entry> {
        self.entries.all().iter().find(|entry| {
            entry.parent.is_none()
                && matches!(&entry.content, Content::Message { kept, .. } if is_number(kept.as_ref(), number))
        })
    }
}

fn is_number(kept: Option<&Kept>, number: usize) -> bool {
    kept.is_some_and(|kept| kept.number == number)
}
