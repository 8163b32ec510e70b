//! Folds the events of one turn, of the primary agent or of a subagent.

use std::collections::HashMap;
use std::sync::Arc;

use helve_conversation::{Account, Action, BUILD, EventKind, Level, Mention, Request, TurnEnd, UserMessage};
use helve_gate::{Status, ToolKind};
use helve_wording::keep_end;

use super::entries::Entries;
use crate::account;
use crate::entry::{Activity, Call, CallEnd, Content, Ending, EntryId, Kept, Text, Tone};

/// A running command shows only its latest output. Its result comes with the call's end.
const LIVE_OUTPUT_BYTES: usize = 8000;
const MAX_TASK_CHARS: usize = 1000;
const MAX_SUBJECT_CHARS: usize = 200;
const STOPPED: &str = "Stopped.";

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub(super) struct Turn {
    /// The call that runs the subagent.
    parent: Option<EntryId>,
    message: Option<EntryId>,
    kept: Option<Kept>,
    has_model: bool,
    is_unsent: bool,
    /// It is for a plan that has not been approved.
    is_planning: bool,
    /// The model's whole answer is the last that was said.
    has_answer: bool,
    /// It asks no model, as an undo does, or is a needless retry. If that fails, trying again will not help.
    pub(super) is_retry_useless: bool,
    /// The reasoning and the text of the reply that is streaming.
    reply: Option<(EntryId, EntryId)>,
    /// By the number that the events give them.
    running_calls: HashMap<u64, RunningCall>,
    ending: Option<EntryId>,
    /// Of all its attempts.
    account: Account,
}

struct RunningCall {
    entry: EntryId,
    subagent: Turn,
}

impl Turn {
    /// Its message is part of the conversation, and has had no answer.
    pub(super) fn can_go_on(&self, entries: &Entries) -> bool {
        let ending = self.ending.and_then(|id| entries.get(id));
        self.kept.is_some() && matches!(ending, Some(Content::Ending(ending)) if ending.end != TurnEnd::Answered)
    }

    /// An empty turn for the request that is expected.
    pub(super) fn successor(&self) -> Self {
        Self { parent: self.parent, is_retry_useless: self.is_retry_useless, ..Self::default() }
    }

    /// After the message of this number is undone, a retry's account starts afresh.
    pub(super) fn forget_changes_of(&mut self, number: usize) {
        if self.kept.as_ref().is_some_and(|kept| kept.number == number) {
            self.account = Account::default();
        }
    }

    pub(super) fn add(&mut self, event: &EventKind, entries: &mut Entries) {
        match event {
            EventKind::Message { text } => {
                let content = Content::Message { text: text.clone(), mentions: Vec::new(), images: 0, kept: None };
                let message = (!text.is_empty()).then(|| entries.push(self.parent, content));
                let action = Request::parse(UserMessage { text: text.clone(), ..UserMessage::default() }).action;
                *self = Self { message, is_planning: matches!(action, Action::Plan(_)), ..self.successor() };
            }
            EventKind::Interjection { text } => {
                let content = Content::Message { text: text.clone(), mentions: Vec::new(), images: 0, kept: None };
                self.message = Some(entries.push(self.parent, content));
                self.has_answer = false;
            }
            EventKind::AgentChanged { name } => self.is_planning &= name != BUILD,
            EventKind::TurnStarted { .. } => self.has_model = true,
            EventKind::MessageUnsent => self.is_unsent = true,
            EventKind::Mention(mention) => self.edit_message(entries, |mentions, _, _| mentions.push(mention.clone())),
            EventKind::ImagesAttached { count } => self.edit_message(entries, |_, images, _| *images = *count),
            EventKind::MessageKept { number, turn } => {
                self.has_model = true;
                self.kept = Some(Kept { number: *number, turn: turn.clone() });
                self.edit_message(entries, |_, _, kept| kept.clone_from(&self.kept));
            }
            EventKind::Reasoning { text } => {
                let (reasoning, _) = self.open_reply(entries);
                entries.append(reasoning, text);
            }
            EventKind::Text { text } => {
                let (_, reply) = self.open_reply(entries);
                entries.append(reply, text);
            }
            EventKind::TextRetracted => {
                let (reasoning, reply) = self.open_reply(entries);
                let text = entries.edit(reply, |content| content.streamed_text().map(std::mem::take));
                entries.append(reasoning, &text.flatten().unwrap_or_default());
            }
            EventKind::ReplyEnded { text, is_final } => {
                self.has_answer = *is_final;
                self.open_reply(entries);
                self.close_reply(Some(text), entries);
            }
            EventKind::ReplyMalformed { problem } => {
                self.notify(Tone::Info, &format!("The model's call was not run. {problem}"), entries);
            }
            EventKind::Notice { level: Level::Info, message } => self.notify(Tone::Info, message, entries),
            EventKind::Notice { level: Level::Warning, message } => self.notify(Tone::Warning, message, entries),
            EventKind::CallStarted { call: number, tool, kind, verb, subject, arguments } => {
                let arguments = Arc::new(arguments.clone());
                let call = Call {
                    tool: tool.clone(),
                    kind: *kind,
                    verb: verb.clone(),
                    subject: subject.clone(),
                    arguments,
                    ..Call::default()
                };
                let entry = entries.push(self.parent, Content::Call(Box::new(call)));
                let subagent = Self { parent: Some(entry), ..Self::default() };
                self.running_calls.insert(*number, RunningCall { entry, subagent });
            }
            EventKind::CallOutput { call, text } => {
                let Some(running) = self.running_calls.get(call) else { return };
                entries.edit_call(running.entry, |Call { output, .. }| {
                    output.push_str(text);
                    keep_end(output, LIVE_OUTPUT_BYTES);
                });
            }
            EventKind::CallEnded { call, status, summary, result, is_auto_approved, size, .. } => {
                let end = CallEnd {
                    status: *status,
                    summary: summary.clone(),
                    size: *size,
                    is_auto_approved: *is_auto_approved,
                };
                if let Some(running) = self.running_calls.remove(call) {
                    running.end(end, result, entries);
                }
            }
            EventKind::Subagent { call, event, .. } => {
                if let Some(running) = self.running_calls.get_mut(call) {
                    running.add(event, entries);
                }
            }
            EventKind::TurnEnded { end, message, account, .. } => self.end(*end, message, account, entries),
            _ => {}
        }
    }

    fn edit_message(&self, entries: &mut Entries, edit: impl FnOnce(&mut Vec<Mention>, &mut usize, &mut Option<Kept>)) {
        let Some(id) = self.message else { return };
        entries.edit(id, |content| {
            if let Content::Message { mentions, images, kept, .. } = content {
                edit(mentions, images, kept);
            }
        });
    }

    fn notify(&self, tone: Tone, text: &str, entries: &mut Entries) {
        entries.push(self.parent, Content::Notice(Text::new(tone, text)));
    }

    /// Both parts are added at once, so that the reasoning is above the text whichever comes first.
    fn open_reply(&mut self, entries: &mut Entries) -> (EntryId, EntryId) {
        *self.reply.get_or_insert_with(|| {
            let reasoning = entries.push(self.parent, Content::Reasoning { text: String::new(), is_streaming: true });
            (reasoning, entries.push(self.parent, Content::Reply { text: String::new(), is_streaming: true }))
        })
    }

    fn close_reply(&mut self, whole: Option<&String>, entries: &mut Entries) {
        let Some((reasoning, reply)) = self.reply.take() else { return };
        for (id, whole) in [(reasoning, None), (reply, whole)] {
            entries.edit(id, |content| {
                if let Content::Reasoning { text, is_streaming } | Content::Reply { text, is_streaming } = content {
                    *is_streaming = false;
                    whole.inspect(|whole| text.clone_from(whole));
                }
            });
        }
    }

    /// Takes back the turn's ending, for a retry.
    pub(super) fn reopen(&mut self, entries: &mut Entries) {
        if let Some(ending) = self.ending.take() {
            entries.remove(|entry| entry.id == ending);
        }
    }

    /// Ends whatever is still under way.
    fn stop_all(&mut self, entries: &mut Entries) {
        self.close_reply(None, entries);
        for (_, running) in self.running_calls.drain() {
            let end =
                CallEnd { status: Status::Cancelled, summary: STOPPED.to_owned(), size: None, is_auto_approved: false };
            running.end(end, "", entries);
        }
    }

    fn end(&mut self, end: TurnEnd, message: &str, account: &Account, entries: &mut Entries) {
        // In a saved chat, a retry has no `Message` event. It shows only as a second end.
        self.reopen(entries);
        self.stop_all(entries);
        let outcome = match end {
            TurnEnd::Answered if self.has_model || message.is_empty() => None,
            TurnEnd::Answered => Some(Text::new(Tone::Info, message)),
            TurnEnd::Interrupted if self.is_planning && self.has_answer => {
                Some(Text::new(Tone::Info, "Stopped. The plan still awaits your review."))
            }
            TurnEnd::Interrupted => Some(Text::new(Tone::Info, STOPPED)),
            _ => account::outcome(end, message),
        };
        let mut whole = Account { failed: Vec::new(), ..std::mem::take(&mut self.account) };
        whole.absorb(account);
        whole.check_passed = account.check_passed;
        let has_tried = !(whole.changed.is_empty() && whole.failed.is_empty());
        let ending = Ending {
            end,
            outcome,
            can_retry: match end {
                TurnEnd::Answered => false,
                _ if self.parent.is_some() => false,
                TurnEnd::Interrupted => self.kept.is_some(),
                _ => self.has_model || !self.is_retry_useless,
            },
            kept: self.kept.clone(),
            is_saved: self.kept.is_some() || self.is_unsent,
            changed: whole.changed.clone(),
            notes: if has_tried { account::notes(&whole) } else { Vec::new() },
            is_undone: false,
            kept_files: Vec::new(),
        };
        self.account = whole;
        self.ending = Some(entries.push(self.parent, Content::Ending(Box::new(ending))));
    }
}

impl RunningCall {
    /// `event` is the subagent's.
    fn add(&mut self, event: &EventKind, entries: &mut Entries) {
        self.subagent.add(event, entries);
        let Some(Content::Call(call)) = entries.get(self.entry) else { return };
        let mut card = call.subagent.clone().unwrap_or_default();
        track_activity(&mut card.activity, event);
        match event {
            // A worker's first message is its whole briefing.
            EventKind::Message { text } if call.kind != ToolKind::Worker => {
                card.task = format!("{text:.MAX_TASK_CHARS$}");
            }
            EventKind::CallStarted { verb, subject, .. } => {
                card.calls += 1;
                card.latest_call = Some(format!("{verb} {subject:.MAX_SUBJECT_CHARS$}"));
            }
            EventKind::TurnEnded { end, .. } => card.has_answered = *end == TurnEnd::Answered,
            _ => {}
        }
        if call.subagent.as_ref() != Some(&card) {
            entries.edit_call(self.entry, |call| call.subagent = Some(card));
        }
    }

    fn end(mut self, end: CallEnd, result: &str, entries: &mut Entries) {
        self.subagent.stop_all(entries);
        entries.edit_call(self.entry, |call| {
            // Other tools may write a file too, but their summaries say more than its size.
            let size = end.size.filter(|_| matches!(call.kind, ToolKind::Edit | ToolKind::Delete));
            call.end = Some(CallEnd { size, ..end });
            call.result = result.into();
            call.output = String::new();
            if let Some(card) = &mut call.subagent {
                card.activity = None;
            }
        });
    }
}

pub(super) fn track_activity(activity: &mut Option<Activity>, event: &EventKind) {
    *activity = match event {
        EventKind::Message { .. } | EventKind::ReplyEnded { .. } => Some(Activity::Working),
        EventKind::StepStarted { .. } => Some(Activity::Waiting),
        EventKind::Retrying { cause, until, .. } => Some(Activity::Retrying { cause: cause.clone(), until: *until }),
        EventKind::Reasoning { .. } => Some(Activity::Thinking),
        EventKind::Text { .. } => Some(Activity::Answering),
        EventKind::WritingCall { tool } => Some(Activity::Preparing { tool: tool.clone() }),
        EventKind::CallStarted { tool, subject, .. } => {
            Some(Activity::Calling { tool: tool.clone(), subject: format!("{subject:.MAX_SUBJECT_CHARS$}") })
        }
        EventKind::TurnEnded { .. } => None,
        _ => return,
    };
}
