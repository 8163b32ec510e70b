//! A session's events so far, for a viewer that joins late and shows events in place of the transcript.

use std::sync::Arc;

use helve_conversation::EventKind;

pub(crate) struct EventLog(Arc<Vec<EventKind>>);

impl EventLog {
    pub(crate) fn of(saved: Vec<EventKind>) -> Self {
        Self(Arc::new(saved))
    }

    pub(crate) fn events(&self) -> Arc<Vec<EventKind>> {
        Arc::clone(&self.0)
    }

    /// As in a saved chat, a stream of tokens is one event, and live output and diffs are left out.
    pub(crate) fn add(&mut self, event: &EventKind) {
        let events = Arc::make_mut(&mut self.0);
        match (events.last_mut(), event) {
            (Some(EventKind::Text { text: earlier }), EventKind::Text { text })
            | (Some(EventKind::Reasoning { text: earlier }), EventKind::Reasoning { text }) => earlier.push_str(text),
            (_, EventKind::CallOutput { .. } | EventKind::ApprovalRequested { .. } | EventKind::Retrying { .. }) => {}
            (_, EventKind::Subagent { .. }) if !matches!(event.innermost(), EventKind::CallStarted { .. }) => {}
            _ => events.push(event.clone()),
        }
        if let Some(EventKind::CallEnded { changes, .. }) = events.last_mut() {
            changes.clear();
        }
    }
}
