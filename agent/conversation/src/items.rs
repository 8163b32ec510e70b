//! What the model is sent. History is a list of items, and a request is a pure function of them.

use std::sync::Arc;

use helve_providers::{Image, Message, Role};

use crate::window::chars_in;

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) kind: ItemKind,
    pub(crate) text: Arc<str>,
    pub(crate) images: Vec<Image>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    User,
    /// With its calls.
    Reply,
    /// Of one call.
    Result,
    /// Helve's own words to the model.
    Note,
}

/// The request for `items`, after the system message and the examples.
fn render(opening: &[Message], items: &[Item]) -> Vec<Message> {
    let mut messages = opening.to_vec();
    for item in items {
        render_onto(&mut messages, item);
    }
    messages
}

/// Returns how many characters the request has grown by.
fn render_onto(messages: &mut Vec<Message>, item: &Item) -> u64 {
    const SEPARATOR: &str = "\n\n";
    let (role, text) = match item.kind {
        // Some services refuse an empty message.
        ItemKind::Reply if item.text.is_empty() => (Role::Assistant, "…"),
        ItemKind::Reply => (Role::Assistant, &*item.text),
        ItemKind::User | ItemKind::Result | ItemKind::Note => (Role::User, &*item.text),
    };
    let message = Message { images: item.images.clone(), ..Message::new(role, text) };
    let chars = chars_in(&message);
    // Many services insist that roles alternate.
    let Some(last) = messages.last_mut().filter(|last| last.role == role) else {
        messages.push(message);
        return chars;
    };
    last.content.push_str(SEPARATOR);
    last.content.push_str(text);
    last.images.extend(message.images);
    chars + SEPARATOR.len() as u64
}

/// The items, and their rendering. That is kept between steps, since each message caches its own JSON.
#[derive(Default)]
pub(crate) struct Items {
    opening: Vec<Message>,
    list: Vec<Item>,
    request: Vec<Message>,
    chars: u64,
}

impl Items {
    /// `opening` is the system message and the examples.
    pub(crate) fn new(opening: Vec<Message>, list: Vec<Item>) -> Self {
        let request = render(&opening, &list);
        Self { chars: request.iter().map(chars_in).sum(), opening, list, request }
    }

    /// The request only grows at its end, so the service's prompt cache holds.
    pub(crate) fn push(&mut self, item: Item) {
        self.chars += render_onto(&mut self.request, &item);
        self.list.push(item);
    }

    pub(crate) fn replace_system(&mut self, content: &str) {
        let Self { mut opening, list, .. } = std::mem::take(self);
        if let Some(system) = opening.first_mut() {
            *system = Message::new(Role::System, content);
        }
        *self = Self::new(opening, list);
    }

    pub(crate) fn replace_all(&mut self, list: Vec<Item>) {
        *self = Self::new(std::mem::take(&mut self.opening), list);
    }

    pub(crate) fn opening(&self) -> &[Message] {
        &self.opening
    }

    pub(crate) fn list(&self) -> &[Item] {
        &self.list
    }

    pub(crate) fn request(&self) -> &[Message] {
        &self.request
    }

    /// The size of the request.
    pub(crate) fn chars(&self) -> u64 {
        self.chars
    }
}

#[cfg(test)]
mod tests {
    use super::ItemKind::{Note, Reply, Result, User};
    use super::*;

    #[test]
    fn a_request_is_the_same_however_its_items_came() {
        let list = [(User, "é"), (Reply, ""), (Result, "one"), (Result, "two"), (Note, "go on"), (Reply, "done")]
            .map(|(kind, text)| Item { kind, text: text.into(), images: Vec::new() });
        let mut grown = Items::new(vec![Message::new(Role::System, "old")], Vec::new());
        for item in &list {
            grown.push(item.clone());
        }
        assert_eq!(grown.chars(), grown.request().iter().map(chars_in).sum::<u64>());
        grown.replace_system("new");

        let whole = Items::new(vec![Message::new(Role::System, "new")], list.into());
        assert_eq!(grown.request(), whole.request());
        let texts: Vec<&str> = whole.request().iter().map(|message| &*message.content).collect();
        assert_eq!(texts, ["new", "é", "…", "one\n\ntwo\n\ngo on", "done"]);
    }
}
