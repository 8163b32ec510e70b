//! The chats that are open in a process, which any of its front ends may join.

use std::sync::Arc;

use helve_conversation::{Environment, Journal, Workflows};
use parking_lot::Mutex;

use crate::session::{Session, Viewer};

/// A chat that nobody looks at stays open, with its mode and its kept approvals, until there are this many later ones.
const KEPT_IDLE: usize = 8;

pub struct OpenChat<E> {
    pub id: String,
    /// It differs each time that the chat is opened from its file.
    pub instance: String,
    pub environment: Arc<E>,
    pub session: Session,
}

pub struct Chats<E>(Mutex<Vec<Arc<OpenChat<E>>>>);

impl<E> Default for Chats<E> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<E: Environment + Workflows + 'static> Chats<E> {
    pub fn start(&self, environment: E, journal: Journal) -> Arc<OpenChat<E>> {
        let (id, environment) = (journal.id().to_owned(), Arc::new(environment));
        let session = Session::start_shared(Arc::clone(&environment), journal);
        let chat = Arc::new(OpenChat { id, instance: uuid::Uuid::new_v4().to_string(), environment, session });
        let idle = self.all().into_iter().filter(|chat| chat.session.viewers() == 0 && !chat.session.is_busy());
        let oldest: Vec<_> = idle.skip(KEPT_IDLE).collect();
        let mut open = self.0.lock();
        open.retain(|chat| oldest.iter().all(|old| old.id != chat.id));
        open.push(Arc::clone(&chat));
        chat
    }

    pub fn find(&self, id: &str) -> Option<Arc<OpenChat<E>>> {
        self.0.lock().iter().find(|chat| chat.id == id).cloned()
    }

    /// The one that was last opened or sent to comes first.
    pub fn all(&self) -> Vec<Arc<OpenChat<E>>> {
        let mut all = self.0.lock().clone();
        all.sort_by_key(|chat| std::cmp::Reverse(chat.session.last_used()));
        all
    }

    /// Ends the chat's turn and closes it, unless others are looking at it. Then only `viewer` leaves.
    pub async fn close_for(&self, chat: &OpenChat<E>, viewer: &Viewer) {
        if chat.session.viewers() > 1 { viewer.leave() } else { self.close(chat).await }
    }

    /// Waits until it is saved.
    pub async fn close(&self, chat: &OpenChat<E>) {
        self.0.lock().retain(|open| open.instance != chat.instance);
        chat.session.close().await;
    }

    pub async fn close_all(&self) {
        let all = std::mem::take(&mut *self.0.lock());
        futures::future::join_all(all.iter().map(|chat| chat.session.close())).await;
    }
}
