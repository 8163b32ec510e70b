//! Who is looking at a session.

use tokio::sync::mpsc::UnboundedSender;

use crate::protocol::Update;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ViewerId(u64);

/// Telling never waits, so a slow viewer holds nobody up.
#[derive(Default)]
pub(crate) struct Viewers {
    present: Vec<(ViewerId, UnboundedSender<Update>)>,
    count: u64,
    first_name: Option<String>,
    has_had_other_names: bool,
}

impl Viewers {
    pub(crate) fn add(&mut self, name: &str, updates: UnboundedSender<Update>) -> ViewerId {
        self.has_had_other_names |= self.first_name.get_or_insert_with(|| name.to_owned()) != name;
        self.count += 1;
        self.present.push((ViewerId(self.count), updates));
        ViewerId(self.count)
    }

    pub(crate) fn remove(&mut self, viewer: ViewerId) {
        self.present.retain(|(id, _)| *id != viewer);
    }

    pub(crate) fn clear(&mut self) {
        self.present.clear();
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ViewerId> {
        self.present.iter().filter(|(_, updates)| !updates.is_closed()).map(|(id, _)| *id)
    }

    /// One that is away for now counts too, since it will want to know what it has missed.
    pub(crate) fn are_several(&self) -> bool {
        self.has_had_other_names || self.ids().count() > 1
    }

    pub(crate) fn tell_all(&mut self, update: &Update) {
        self.present.retain(|(_, updates)| updates.send(update.clone()).is_ok());
    }

    pub(crate) fn tell(&self, viewer: ViewerId, update: Update) {
        if let Some((_, updates)) = self.present.iter().find(|(id, _)| *id == viewer) {
            let _ = updates.send(update);
        }
    }
}
