//! Assembles a reply from its frames, and drops content that the service repeats.

use std::collections::{BTreeMap, VecDeque};

use crate::finish::Finish;
use crate::frame::{CallPiece, Frame, Usage};

/// Some services repeat the whole text in the last delta. Text shorter than this may match by chance.
const SHORTEST_REPEAT: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Chunk {
    Text(String),
    Reasoning(String),
    /// A call that the server took out of the text, with its arguments as JSON.
    Lifted {
        name: String,
        arguments: String,
    },
    /// Always the last.
    End(Finish, Option<Usage>),
}

#[derive(Default)]
pub(crate) struct Assembly {
    /// Text and reasoning that the caller has not read yet.
    pub(crate) chunks: VecDeque<Chunk>,
    answer: Channel,
    reasoning: Channel,
    refusal: Channel,
    /// Each call's name and arguments so far, by index.
    pub(crate) calls: BTreeMap<u64, (String, String)>,
    call_bytes: usize,
    pub(crate) finish_reason: Option<String>,
    pub(crate) usage: Option<Usage>,
    /// The service has said that no more frames follow.
    pub(crate) is_done: bool,
}

impl Assembly {
    pub(crate) fn add(&mut self, Frame { delta, message, finish_reason, usage, is_last, .. }: Frame) {
        // A later "stop" must not replace a reason that reports a fault.
        if finish_reason.is_some() && !self.finish_reason.as_deref().is_some_and(Finish::is_fault) {
            self.finish_reason = finish_reason;
        }
        self.is_done |= is_last;
        let is_closing = self.is_done || self.finish_reason.is_some();

        let reasoning = self.reasoning.add(&delta.reasoning, &message.reasoning, is_closing);
        self.chunks.extend(reasoning.map(Chunk::Reasoning));
        self.chunks.extend(self.answer.add(&delta.answer, &message.answer, is_closing).map(Chunk::Text));
        self.refusal.add(&delta.refusal, &message.refusal, is_closing);

        if !(is_closing && self.has_calls(&delta.calls)) {
            delta.calls.into_iter().for_each(|piece| self.add_call(piece));
        }
        if !message.calls.is_empty() {
            self.calls.clear();
            message.calls.into_iter().for_each(|call| self.add_call(CallPiece { index: None, ..call }));
        }
        if let Some(usage) = usage {
            let total = self.usage.get_or_insert_default();
            total.prompt_tokens = total.prompt_tokens.max(usage.prompt_tokens);
            total.reply_tokens = total.reply_tokens.max(usage.reply_tokens);
        }
    }

    /// The total size of the text, reasoning and calls.
    pub(crate) fn bytes(&self) -> usize {
        self.answer.text.len() + self.reasoning.text.len() + self.refusal.text.len() + self.call_bytes
    }

    pub(crate) fn refusal(&self) -> Option<&str> {
        Some(self.refusal.text.trim()).filter(|reason| !reason.is_empty())
    }

    fn has_calls(&self, calls: &[CallPiece]) -> bool {
        let known = self.calls.values().map(|(name, arguments)| (name, arguments));
        known.eq(calls.iter().map(|call| (&call.name, &call.arguments)))
    }

    /// With no index, a name starts a new call.
    fn add_call(&mut self, CallPiece { index, name, arguments }: CallPiece) {
        let next = self.calls.last_key_value().map_or(0, |(last, _)| last.saturating_add((!name.is_empty()).into()));
        let (known_name, known_arguments) = self.calls.entry(index.unwrap_or(next)).or_default();
        self.call_bytes += 1 + name.len() + arguments.len();
        if *known_name != name {
            known_name.push_str(&name);
        }
        *known_arguments += &arguments;
    }
}

/// The answer, the reasoning or a refusal.
#[derive(Default)]
struct Channel {
    text: String,
    has_deltas: bool,
}

impl Channel {
    /// Returns what is new, if anything is.
    fn add(&mut self, delta: &str, message: &str, is_closing: bool) -> Option<String> {
        let known = self.text.len();
        let may_repeat = is_closing && known >= SHORTEST_REPEAT;
        let new = may_repeat.then(|| self.beyond(delta)).flatten().unwrap_or(delta);
        self.text.push_str(new);
        self.has_deltas |= !delta.is_empty();
        // A whole message that differs from the deltas is a reformatted copy, and is ignored. Without deltas, each
        // message is a new piece.
        let new = self.beyond(message).unwrap_or(if self.has_deltas { "" } else { message });
        self.text.push_str(new);
        Some(self.text[known..].to_owned()).filter(|new| !new.is_empty())
    }

    /// The rest of `whole`, if it starts with the text so far. Servers trim a whole message.
    fn beyond<'a>(&self, whole: &'a str) -> Option<&'a str> {
        whole.strip_prefix(&self.text).or_else(|| (whole.trim() == self.text.trim()).then_some(""))
    }
}
