//! Folds a conversation's events into the entries that are shown.

mod rows;

use std::sync::Arc;

use helve_conversation::{Account, ContextUse, EventKind, GoalStatus, Level, Mention, Standing, TurnEnd};
use helve_gate::{Arguments, Status};

use crate::text::Lines;

/// A running command shows only its latest output. Its result comes with the call's end.
const LIVE_OUTPUT_BYTES: usize = 4000;
const MAX_CLIENTS_CALLS: usize = 1000;

#[derive(Default)]
pub(crate) struct Transcript {
    pub(crate) items: Vec<Item>,
    /// What the agent is doing, while a turn runs.
    pub(crate) activity: Option<String>,
    pub(crate) context: Option<ContextUse>,
    /// While it runs. Once it has ended it is an entry.
    pub(crate) goal: Option<Arc<GoalStatus>>,
    /// Where the reply that is streaming starts.
    reply_start: Option<usize>,
    /// The number of the message that a model is working on.
    kept: Option<usize>,
}

pub(crate) struct Item {
    pub(crate) entry: Entry,
    is_open: bool,
    /// With the width that they are for.
    drawn: Option<(usize, Lines)>,
}

pub(crate) enum Entry {
    Welcome { folder: String },
    Message { text: String, number: Option<usize> },
    Mention(Mention),
    Reasoning(String),
    Reply(String),
    Call(Box<Call>),
    Goal(Arc<GoalStatus>),
    Notice(Tone, String),
    Account { account: Account, number: Option<usize>, is_undone: bool },
}

#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Info,
    Warning,
    Error,
}

#[derive(Default)]
pub(crate) struct Call {
    /// 0 for an MCP client's.
    pub(crate) number: u64,
    pub(crate) tool: String,
    pub(crate) subject: String,
    pub(crate) arguments: Arguments,
    /// What it has printed so far, and then its result.
    pub(crate) output: String,
    pub(crate) end: Option<(Status, String)>,
    pub(crate) is_auto_approved: bool,
    pub(crate) subagent: Option<Transcript>,
}

impl Item {
    fn change(&mut self) -> &mut Entry {
        self.drawn = None;
        &mut self.entry
    }

    pub(crate) fn lines(&mut self, width: usize) -> &Lines {
        self.drawn.take_if(|(drawn_for, _)| *drawn_for != width);
        &self.drawn.get_or_insert_with(|| (width, rows::of(&self.entry, self.is_open, width))).1
    }

    pub(crate) fn can_open(&self) -> bool {
        matches!(self.entry, Entry::Reasoning(_) | Entry::Call(_) | Entry::Goal(_))
    }

    pub(crate) fn toggle(&mut self) {
        (self.is_open, self.drawn) = (!self.is_open, None);
    }
}

impl Transcript {
    pub(crate) fn push(&mut self, entry: Entry) {
        self.items.push(Item { entry, is_open: false, drawn: None });
    }

    /// An MCP client may call for days, so its oldest row gives way.
    pub(crate) fn push_clients_call(&mut self, call: Box<Call>) {
        self.push(Entry::Call(call));
        let is_clients = |index: &usize| matches!(&self.items[*index].entry, Entry::Call(call) if call.number == 0);
        if let Some(oldest) = (0..self.items.len()).filter(is_clients).nth_back(MAX_CLIENTS_CALLS) {
            self.items.remove(oldest);
            self.reply_start = self.reply_start.map(|start| start - usize::from(oldest < start));
        }
    }

    /// The user's messages that are part of the conversation, with their numbers.
    pub(crate) fn messages(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        self.items.iter().filter_map(|item| match &item.entry {
            Entry::Message { text, number } => Some(((*number)?, text.as_str())),
            _ => None,
        })
    }

    /// That of the subagent which these calls lead to.
    pub(crate) fn inside(&mut self, path: &[u64]) -> Option<&mut Self> {
        let Some((number, rest)) = path.split_first() else { return Some(self) };
        self.call(*number)?.subagent.as_mut()?.inside(rest)
    }

    pub(crate) fn add(&mut self, event: EventKind) {
        self.note_activity(&event);
        match event {
            EventKind::Message { text } => {
                (self.kept, self.reply_start) = (None, None);
                self.push(Entry::Message { text, number: None });
            }
            EventKind::MessageKept { number, .. } => self.keep_message(number),
            EventKind::Mention(mention) => self.push(Entry::Mention(mention)),
            EventKind::StepStarted { context, .. } => self.context = Some(context),
            EventKind::Text { text } => self.streaming(false).push_str(&text),
            EventKind::Reasoning { text } => self.streaming(true).push_str(&text),
            EventKind::TextRetracted => {
                let text = std::mem::take(self.streaming(false));
                self.streaming(true).push_str(&text);
            }
            EventKind::ReplyEnded { text, .. } => {
                *self.streaming(false) = text;
                self.reply_start = None;
            }
            EventKind::ReplyMalformed { problem } => {
                self.push(Entry::Notice(Tone::Info, format!("The model's call was not run. {problem}")));
            }
            EventKind::CallStarted { call: number, tool, subject, arguments } => {
                self.push(Entry::Call(Box::new(Call { number, tool, subject, arguments, ..Call::default() })));
            }
            EventKind::CallOutput { call, .. }
            | EventKind::CallEnded { call, .. }
            | EventKind::Subagent { call, .. } => {
                if let Some(call) = self.call(call) {
                    call.add(event);
                }
            }
            EventKind::Notice { level, message } => {
                self.push(Entry::Notice(if level == Level::Warning { Tone::Warning } else { Tone::Info }, message));
            }
            EventKind::Goal { board } => self.show_goal(board),
            EventKind::Undone { number } => self.mark_undone(number),
            EventKind::Rewound { number } => {
                let is_it =
                    |item: &Item| matches!(item.entry, Entry::Message { number: own, .. } if own == Some(number));
                self.items.truncate(self.items.iter().position(is_it).unwrap_or(self.items.len()));
                self.context = None;
            }
            EventKind::TurnEnded { end, message, account, context, .. } => {
                self.context = context.or(self.context);
                self.end_turn(end, message, account, context.is_some());
            }
            _ => {}
        }
    }

    fn note_activity(&mut self, event: &EventKind) {
        self.activity = Some(match event {
            EventKind::Message { .. } => "Working".to_owned(),
            EventKind::StepStarted { .. } => "Waiting for the model".to_owned(),
            EventKind::Reasoning { .. } => "Thinking".to_owned(),
            EventKind::Text { .. } => "Answering".to_owned(),
            EventKind::WritingCall { tool } => format!("Preparing {tool}"),
            EventKind::CallStarted { tool, subject, .. } => format!("{tool} {subject:.200}"),
            EventKind::TurnEnded { .. } => return self.activity = None,
            _ => return,
        });
    }

    fn call(&mut self, number: u64) -> Option<&mut Call> {
        let item =
            self.items.iter_mut().rfind(|item| matches!(&item.entry, Entry::Call(call) if call.number == number))?;
        if let Entry::Call(call) = item.change() { Some(call) } else { None }
    }

    /// The reasoning or the text of the reply that is under way.
    fn streaming(&mut self, is_reasoning: bool) -> &mut String {
        let start = *self.reply_start.get_or_insert_with(|| {
            let parts = [Entry::Reasoning(String::new()), Entry::Reply(String::new())];
            self.items.extend(parts.map(|entry| Item { entry, is_open: false, drawn: None }));
            self.items.len() - 2
        });
        match self.items[start + usize::from(!is_reasoning)].change() {
            Entry::Reasoning(text) | Entry::Reply(text) => text,
            _ => unreachable!("a reply starts with these two"),
        }
    }

    fn show_goal(&mut self, board: Arc<GoalStatus>) {
        if board.standing == Standing::Running {
            self.goal = Some(board);
            return;
        }
        if self.goal.take().is_none() {
            self.items.pop_if(|item| matches!(&item.entry, Entry::Goal(earlier) if earlier.id == board.id));
        }
        self.push(Entry::Goal(board));
    }

    fn keep_message(&mut self, kept: usize) {
        self.kept = Some(kept);
        let latest = self.items.iter_mut().rfind(|item| matches!(item.entry, Entry::Message { .. }));
        if let Some(Entry::Message { number, .. }) = latest.map(Item::change) {
            *number = Some(kept);
        }
    }

    fn mark_undone(&mut self, undone: usize) {
        for item in &mut self.items {
            if let Entry::Account { number, is_undone, .. } = &mut item.entry
                && *number == Some(undone)
            {
                (*is_undone, item.drawn) = (true, None);
            }
        }
    }

    fn end_turn(&mut self, end: TurnEnd, message: String, account: Account, had_model: bool) {
        self.reply_start = None;
        let has_replied = matches!(self.items.last().map(|item| &item.entry), Some(Entry::Reply(_)));
        match end {
            TurnEnd::Answered if message.is_empty() || has_replied || (had_model && self.kept.is_some()) => {}
            TurnEnd::Answered => self.push(Entry::Notice(Tone::Info, message)),
            TurnEnd::Interrupted => self.push(Entry::Notice(Tone::Info, "Stopped.".to_owned())),
            TurnEnd::Failed | TurnEnd::KeyRefused => self.push(Entry::Notice(Tone::Error, message)),
            _ => self.push(Entry::Notice(Tone::Warning, message)),
        }
        if !(account.changed.is_empty() && account.failed.is_empty()) {
            self.push(Entry::Account { account, number: self.kept, is_undone: false });
        }
    }
}

impl Call {
    fn add(&mut self, event: EventKind) {
        match event {
            EventKind::CallOutput { text, .. } => {
                self.output.push_str(&text);
                self.output
                    .drain(..self.output.ceil_char_boundary(self.output.len().saturating_sub(LIVE_OUTPUT_BYTES)));
            }
            EventKind::CallEnded { status, summary, result, is_auto_approved, .. } => {
                (self.end, self.output, self.is_auto_approved) = (Some((status, summary)), result, is_auto_approved);
            }
            EventKind::Subagent { event, .. } => self.subagent.get_or_insert_default().add(*event),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clients_oldest_calls_give_way_around_a_streaming_reply() {
        let mut transcript = Transcript::default();
        for index in 0..3 * MAX_CLIENTS_CALLS {
            transcript.push_clients_call(Box::new(Call { subject: index.to_string(), ..Call::default() }));
            transcript.add(EventKind::Text { text: "a".to_owned() });
        }
        let [_, reply, oldest, ..] = &transcript.items[..] else { panic!("too few rows") };
        assert_eq!(transcript.items.len(), 2 + MAX_CLIENTS_CALLS);
        assert!(matches!(&reply.entry, Entry::Reply(text) if text.len() == 3 * MAX_CLIENTS_CALLS));
        assert!(matches!(&oldest.entry, Entry::Call(call) if call.subject == "2000"));
    }
}
