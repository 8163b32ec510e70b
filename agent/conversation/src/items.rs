//! What the model is sent. History is a list of items, and a request is a pure function of them.

use std::sync::Arc;

use helve_providers::{Image, Message, Role};

use crate::window::{chars_in, chars_of};

/// What joins two items of one role.
const SEPARATOR: &str = "\n\n";

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) kind: ItemKind,
    /// Empty once it has been removed to make room.
    pub(crate) text: Arc<str>,
    pub(crate) images: Vec<Image>,
    pub(crate) chars: u64,
    /// It holds a skill or describes tools, so it stays when room is made.
    pub(crate) is_kept: bool,
    pub(crate) is_reduced: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum ItemKind {
    /// The first `words` bytes are the user's own. The files `attached` follow.
    User {
        starts_turn: bool,
        words: usize,
        attached: Vec<String>,
    },
    /// `prose` is the reply without its calls.
    Reply {
        prose: Arc<str>,
    },
    Result(CallInfo),
    /// Helve's own words to the model.
    Note,
}

/// The call that a result answers.
#[derive(Clone, Debug, Default)]
pub(crate) struct CallInfo {
    pub(crate) tool: String,
    pub(crate) subject: String,
    /// The tool and its short arguments, on one line.
    pub(crate) label: String,
    pub(crate) summary: String,
    pub(crate) has_succeeded: bool,
}

impl Item {
    pub(crate) fn new(kind: ItemKind, text: &Arc<str>, images: &[Image]) -> Self {
        // Some services refuse an empty message.
        let text = if text.is_empty() && images.is_empty() { "…".into() } else { Arc::clone(text) };
        let chars = chars_of(&text, images);
        Self { kind, text, images: images.into(), chars, is_kept: false, is_reduced: false }
    }

    /// The call that it answers, if it is a result.
    pub(crate) fn call(&self) -> Option<&CallInfo> {
        if let ItemKind::Result(call) = &self.kind { Some(call) } else { None }
    }

    /// The most that it adds to a request, in characters.
    pub(crate) fn size(&self) -> u64 {
        if self.chars == 0 { 0 } else { self.chars + SEPARATOR.len() as u64 }
    }

    /// Puts Helve's words in its place. They are never sent as the model's, which would learn to write them.
    pub(crate) fn replace(&mut self, text: &Arc<str>) {
        match &mut self.kind {
            ItemKind::User { words, attached, .. }
                if self.text.get(..*words).is_some_and(|words| !text.is_empty() && text.starts_with(words)) =>
            {
                attached.clear();
            }
            ItemKind::Result(_) => self.images.clear(),
            _ => (self.kind, self.images) = (ItemKind::Note, Vec::new()),
        }
        self.chars = chars_of(text, &self.images);
        self.text = Arc::clone(text);
        self.is_reduced = true;
    }
}

/// The index of the last reply. It and all after it are the latest step.
pub(crate) fn latest_step(items: &[Item]) -> usize {
    items.iter().rposition(|item| matches!(item.kind, ItemKind::Reply { .. })).unwrap_or(0)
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
    if item.chars == 0 {
        return 0;
    }
    let role = if matches!(item.kind, ItemKind::Reply { .. }) { Role::Assistant } else { Role::User };
    // Many services insist that roles alternate.
    let Some(last) = messages.last_mut().filter(|last| last.role == role) else {
        messages.push(Message { images: item.images.clone(), ..Message::new(role, &*item.text) });
        return item.chars;
    };
    last.content.push_str(SEPARATOR);
    last.content.push_str(&item.text);
    last.images.extend_from_slice(&item.images);
    item.size()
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
    /// `opening` is the system message and the examples, and may end with words about the project.
    pub(crate) fn new(opening: Vec<Message>, list: Vec<Item>) -> Self {
        let request = render(&opening, &list);
        Self { chars: request.iter().map(chars_in).sum(), opening, list, request }
    }

    /// The request only grows at its end, so the service's prompt cache holds.
    pub(crate) fn push(&mut self, item: Item) {
        self.chars += render_onto(&mut self.request, &item);
        self.list.push(item);
    }

    pub(crate) fn replace_system(&mut self, content: &str, project: Option<&str>) {
        let Self { mut opening, list, .. } = std::mem::take(self);
        if let Some(system) = opening.first_mut() {
            *system = Message::new(Role::System, content);
        }
        opening.pop_if(|last| last.role == Role::User);
        opening.extend(project.map(|project| Message::new(Role::User, project)));
        *self = Self::new(opening, list);
    }

    /// The item that was added last stays when room is made.
    pub(crate) fn keep_last(&mut self) {
        if let Some(last) = self.list.last_mut() {
            last.is_kept = true;
        }
    }

    pub(crate) fn replace<'a>(&mut self, texts: impl Iterator<Item = (usize, &'a Arc<str>)>) {
        let mut list = std::mem::take(&mut self.list);
        for (index, text) in texts {
            if let Some(item) = list.get_mut(index) {
                item.replace(text);
            }
        }
        self.replace_all(list);
    }

    pub(crate) fn replace_all(&mut self, list: Vec<Item>) {
        *self = Self::new(std::mem::take(&mut self.opening), list);
    }

    pub(crate) fn opening(&self) -> &[Message] {
        &self.opening
    }

    pub(crate) fn examples(&self) -> &[Message] {
        let end = self.opening.iter().rposition(|message| message.role == Role::Assistant).unwrap_or(0);
        self.opening.get(1..=end).unwrap_or_default()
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
    use super::*;

    #[test]
    fn a_request_is_the_same_however_its_items_came() {
        let [reply, note] = [ItemKind::Reply { prose: "".into() }, ItemKind::Note];
        let list = [(&note, "é"), (&reply, ""), (&note, "one"), (&note, "two"), (&note, "go on"), (&reply, "done")]
            .map(|(kind, text)| Item::new(kind.clone(), &text.into(), &[]));
        let mut grown = Items::new(vec![Message::new(Role::System, "old")], Vec::new());
        for item in &list {
            grown.push(item.clone());
        }
        assert_eq!(grown.chars(), grown.request().iter().map(chars_in).sum::<u64>());
        grown.replace_system("new", None);

        let whole = Items::new(vec![Message::new(Role::System, "new")], list.into());
        assert_eq!(grown.request(), whole.request());
        let texts: Vec<&str> = whole.request().iter().map(|message| &*message.content).collect();
        assert_eq!(texts, ["new", "é", "…", "one\n\ntwo\n\ngo on", "done"]);
    }
}
