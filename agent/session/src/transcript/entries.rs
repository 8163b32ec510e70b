//! The list of entries. Each edit is also recorded as a change, so that viewers' copies cannot drift from it.

use crate::entry::{Call, Change, Content, Entry, EntryId};

#[derive(Default)]
pub(super) struct Entries {
    /// In the order of their ids.
    list: Vec<Entry>,
    changes: Vec<Change>,
    last_id: u64,
    turn: u64,
}

impl Entries {
    pub(super) fn all(&self) -> &[Entry] {
        &self.list
    }

    pub(super) fn get(&self, id: EntryId) -> Option<&Content> {
        Some(&self.list[self.index_of(id)?].content)
    }

    /// The turn that new entries belong to.
    pub(super) fn turn(&self) -> u64 {
        self.turn
    }

    pub(super) fn start_turn(&mut self) {
        self.turn += 1;
    }

    pub(super) fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }

    pub(super) fn push(&mut self, parent: Option<EntryId>, content: Content) -> EntryId {
        self.last_id += 1;
        let id = EntryId(self.last_id);
        let entry = Entry { id, turn: self.turn, parent, content };
        self.changes.push(Change::Put { entry: entry.clone() });
        self.list.push(entry);
        id
    }

    pub(super) fn edit<T>(&mut self, id: EntryId, edit: impl FnOnce(&mut Content) -> T) -> Option<T> {
        let index = self.index_of(id)?;
        let entry = &mut self.list[index];
        let result = edit(&mut entry.content);
        self.changes.push(Change::Put { entry: entry.clone() });
        Some(result)
    }

    pub(super) fn edit_call(&mut self, id: EntryId, edit: impl FnOnce(&mut Call)) {
        self.edit(id, |content| {
            if let Content::Call(call) = content {
                edit(call);
            }
        });
    }

    pub(super) fn append(&mut self, id: EntryId, text: &str) {
        if let Some(streamed) = self.index_of(id).and_then(|index| self.list[index].content.streamed_text()) {
            streamed.push_str(text);
            self.changes.push(Change::Append { id, text: text.to_owned() });
        }
    }

    pub(super) fn remove(&mut self, is_unwanted: impl Fn(&Entry) -> bool) {
        let ids: Vec<_> = self.list.extract_if(.., |entry| is_unwanted(entry)).map(|entry| entry.id).collect();
        if !ids.is_empty() {
            self.changes.push(Change::Remove { ids });
        }
    }

    fn index_of(&self, id: EntryId) -> Option<usize> {
        self.list.binary_search_by_key(&id, |entry| entry.id).ok()
    }
}
