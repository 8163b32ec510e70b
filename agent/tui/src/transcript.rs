//! The session's entries and the UI's own, each with its lines as last drawn.

mod rows;

use helve_session::{Call, Change, Content, Entry, EntryId};
use helve_workspace::TurnId;

use crate::text::{Lines, span};
use crate::theme::QR_CODE;

const MAX_CLIENT_CALLS: usize = 1000;

pub(crate) struct Transcript {
    pub(crate) items: Vec<Item>,
}

pub(crate) struct Item {
    /// `None` for the UI's own.
    pub(crate) id: Option<EntryId>,
    /// The call whose subagent it belongs to.
    pub(crate) parent: Option<EntryId>,
    body: Body,
    is_open: bool,
    /// With the width that they are for.
    drawn: Option<(usize, Lines)>,
}

enum Body {
    Welcome { folder: String },
    QrCode(String),
    Content(Content),
}

impl Item {
    fn new(body: Body) -> Self {
        Self { id: None, parent: None, body, is_open: false, drawn: None }
    }

    pub(crate) fn content(&self) -> Option<&Content> {
        if let Body::Content(content) = &self.body { Some(content) } else { None }
    }

    pub(crate) fn lines(&mut self, width: usize) -> &Lines {
        self.drawn.take_if(|(drawn_for, _)| *drawn_for != width);
        let draw = || match &self.body {
            Body::Welcome { folder } => rows::welcome(folder, width),
            Body::QrCode(text) => text.lines().map(|row| span(row, QR_CODE).into()).collect(),
            Body::Content(content) => rows::of(content, self.is_open, width),
        };
        &self.drawn.get_or_insert_with(|| (width, draw())).1
    }

    pub(crate) fn can_open(&self) -> bool {
        matches!(self.content(), Some(Content::Reasoning { .. } | Content::Call(_) | Content::Goal { .. }))
    }

    pub(crate) fn toggle(&mut self) {
        self.is_open = !self.is_open;
        self.drawn = None;
    }
}

impl Transcript {
    pub(crate) fn new(folder: String, entries: Vec<Entry>) -> Self {
        let mut transcript = Self { items: vec![Item::new(Body::Welcome { folder })] };
        for entry in entries {
            transcript.apply(Change::Put { entry });
        }
        transcript
    }

    /// For the UI's own entries.
    pub(crate) fn push(&mut self, content: Content) {
        self.items.push(Item::new(Body::Content(content)));
    }

    pub(crate) fn push_qr_code(&mut self, text: String) {
        self.items.push(Item::new(Body::QrCode(text)));
    }

    /// An MCP client may call for days, so only its latest calls are kept.
    pub(crate) fn push_client_call(&mut self, call: Box<Call>) {
        self.push(Content::Call(call));
        let is_from_client = |item: &Item| item.id.is_none() && matches!(item.content(), Some(Content::Call(_)));
        let calls = self.items.iter().enumerate().filter(|(_, item)| is_from_client(item));
        if let Some((oldest, _)) = calls.rev().nth(MAX_CLIENT_CALLS) {
            self.items.remove(oldest);
        }
    }

    /// The user's messages that are part of the conversation, with their numbers.
    pub(crate) fn messages(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        self.items.iter().filter(|item| item.parent.is_none()).filter_map(|item| match item.content()? {
            Content::Message { text, kept: Some(kept), .. } => Some((kept.number, text.as_str())),
            _ => None,
        })
    }

    /// The turn of each of the user's messages, oldest first.
    pub(crate) fn turns(&self) -> Vec<TurnId> {
        let turn_of = |item: &Item| match item.content()? {
            Content::Message { kept: Some(kept), .. } => Some(kept.turn.clone()),
            _ => None,
        };
        self.items.iter().filter(|item| item.parent.is_none()).filter_map(turn_of).collect()
    }

    pub(crate) fn last_answer(&self) -> Option<&str> {
        let mut own = self.items.iter().rev().filter(|item| item.id.is_some() && item.parent.is_none());
        own.find_map(|item| match item.content()? {
            Content::Reply { text, is_streaming: false } if !text.trim().is_empty() => Some(text.as_str()),
            _ => None,
        })
    }

    pub(crate) fn apply(&mut self, change: Change) {
        match change {
            Change::Put { entry: Entry { id, content, .. } } if let Some(shown) = self.edit(id) => *shown = content,
            Change::Put { entry: Entry { id, parent, content, .. } } => {
                // The user who runs a command wants to see its output.
                let last = self.items.last().and_then(Item::content);
                let is_open = matches!((&content, last), (Content::Call(_), Some(Content::Message { text, .. })) if text.starts_with('!'));
                self.items.push(Item { id: Some(id), parent, is_open, ..Item::new(Body::Content(content)) });
            }
            Change::Append { id, text } => {
                if let Some(streamed) = self.edit(id).and_then(Content::streamed_text) {
                    streamed.push_str(&text);
                }
            }
            Change::Remove { ids } => {
                self.items.retain(|item| item.id.is_none_or(|id| ids.binary_search(&id).is_err()));
            }
        }
    }

    fn edit(&mut self, id: EntryId) -> Option<&mut Content> {
        // Ids ascend, so the search can stop early.
        let item = self.items.iter_mut().rfind(|item| item.id.is_some_and(|own| own <= id));
        let item = item.filter(|item| item.id == Some(id))?;
        item.drawn = None;
        if let Body::Content(content) = &mut item.body { Some(content) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_calls_of_clients_are_kept() {
        let mut transcript = Transcript::new(String::new(), Vec::new());
        for index in 0..3 * MAX_CLIENT_CALLS {
            transcript.push_client_call(Box::new(Call { subject: index.to_string(), ..Call::default() }));
        }
        assert_eq!(transcript.items.len(), 1 + MAX_CLIENT_CALLS);
        assert!(matches!(transcript.items[1].content(), Some(Content::Call(call)) if call.subject == "2000"));
    }
}
