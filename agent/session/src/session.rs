//! The handles on a session, and the task that runs its requests.

use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_conversation::{
    Action, ApprovalId, Conversation, Driver, Environment, Event, Journal, Request, Restore, UserMessage, Workflows,
};
use helve_gate::{Decision, Proposal};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::approvals::Approvals;
use crate::entry::{Content, EntryId};
use crate::event_log::EventLog;
use crate::protocol::{Command, RequestId, Snapshot, Update};
use crate::state::{AfterFailure, State};
use crate::transcript::Transcript;
use crate::viewers::ViewerId;

/// Dropping it stops the running turn.
pub struct Session {
    shared: Arc<Shared>,
    ended: futures::future::Shared<BoxFuture<'static, ()>>,
}

/// One viewer's way to command a session.
#[derive(Clone)]
pub struct Viewer {
    shared: Arc<Shared>,
    id: ViewerId,
    name: Arc<str>,
}

struct Shared {
    state: Mutex<State>,
    approvals: Approvals,
}

impl Session {
    /// For a chat whose viewers are there from its start.
    pub fn start(environment: Arc<impl Environment + Workflows + 'static>, journal: Journal) -> Self {
        Self::launch(environment, journal, false)
    }

    /// Like [`Self::start`], and keeps its events for viewers that come later.
    pub(crate) fn start_shared(environment: Arc<impl Environment + Workflows + 'static>, journal: Journal) -> Self {
        Self::launch(environment, journal, true)
    }

    fn launch(environment: Arc<impl Environment + Workflows + 'static>, journal: Journal, is_shared: bool) -> Self {
        let (runner, mut requests) = mpsc::unbounded_channel();
        let saved = journal.replay(&*environment);
        let mut state = State::new(Transcript::of(&saved), runner);
        state.log = is_shared.then(|| EventLog::of(saved));
        state.unkept = journal.unsent();
        let shared = Arc::new(Shared { state: Mutex::new(state), approvals: Approvals::default() });
        let mut conversation = Conversation::new(environment, journal, Arc::clone(&shared) as _);
        let disconnect = DisconnectOnDrop(Arc::clone(&shared));
        let task = tokio::spawn(async move {
            let _disconnect = disconnect;
            while let Some((request, stop)) = requests.recv().await {
                conversation.run(request, stop).await;
            }
            conversation.close().await;
        });
        Self { shared, ended: task.map(drop).boxed().shared() }
    }

    /// The updates continue from the snapshot, and end when the session does. Other viewers know this one by `name`.
    pub fn subscribe(&self, name: &str) -> (Viewer, Snapshot, mpsc::UnboundedReceiver<Update>) {
        let (sender, updates) = mpsc::unbounded_channel();
        let weak = sender.downgrade();
        let mut state = self.shared.state.lock();
        let id = state.viewers.add(name, sender);
        let approvals = self
            .shared
            .approvals
            .watch(move |approval| weak.upgrade().is_some_and(|sender| sender.send(Update::Asked(approval)).is_ok()));
        let snapshot = Snapshot {
            entries: state.transcript.entries().to_vec(),
            status: state.transcript.status().clone(),
            queue: state.queue(),
            approvals,
            events: state.log.as_ref().map(EventLog::events).unwrap_or_default(),
        };
        (Viewer { shared: Arc::clone(&self.shared), id, name: name.into() }, snapshot, updates)
    }

    pub fn viewers(&self) -> usize {
        self.shared.state.lock().viewers.ids().count()
    }

    pub fn is_busy(&self) -> bool {
        self.shared.state.lock().transcript.status().activity.is_some()
    }

    pub fn is_waiting(&self) -> bool {
        self.shared.approvals.is_any_waiting()
    }

    pub fn first_message(&self) -> Option<String> {
        self.shared.state.lock().transcript.first_message().map(str::to_owned)
    }

    pub(crate) fn last_used(&self) -> Instant {
        self.shared.state.lock().last_used
    }

    /// Call it after changing its environment's options, or the settings.
    pub fn announce_options(&self, is_model: bool) {
        self.shared.state.lock().viewers.tell_all(&Update::Options { is_model });
    }

    /// The text that the model received from a call. `None` if it has had no result.
    pub fn result_of(&self, call: EntryId) -> Option<Arc<str>> {
        match self.shared.state.lock().transcript.get(call)? {
            Content::Call(call) if !call.result.is_empty() => Some(Arc::clone(&call.result)),
            _ => None,
        }
    }

    /// Stops it, and waits until all is saved and the conversation can be opened again.
    pub async fn close(&self) {
        self.shared.state.lock().close();
        self.ended.clone().await;
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.shared.state.lock().close();
    }
}

impl Viewer {
    pub fn command(&self, command: Command) {
        let state = &self.shared.state;
        let request = match command {
            Command::Send(request) => request,
            Command::SendOnce(key, request) => return state.lock().enqueue_once(key, request, self.id),
            Command::Undo(number) => Action::Undo(Restore::of_message(number)).into(),
            Command::Rewind(number) => Action::Rewind(Restore::of_message(number)).into(),
            Command::Compact => return state.lock().compact(self.id),
            Command::Retry => state.lock().request_to_retry(),
            Command::Unqueue(id) => return state.lock().unqueue(id, self.id),
            Command::Stop => return state.lock().stop(),
            Command::Decide(id, decision) => return self.decide(id, decision),
        };
        state.lock().enqueue(request, self.id, AfterFailure::HandBack);
    }

    fn decide(&self, id: ApprovalId, decision: Decision) {
        if let Some(decided) = self.shared.approvals.answer(id, decision, &self.name) {
            self.shared.state.lock().tell_of_decision(&decided.report, self.id);
        }
    }

    /// Hands back this viewer's waiting messages, and ends its updates. The turn goes on.
    pub fn leave(&self) {
        self.shared.state.lock().remove_viewer(self.id);
    }

    /// Like [`Command::Send`], for a viewer with no message box: the request runs however those before it end.
    pub fn prompt(&self, request: Request) -> RequestId {
        self.shared.state.lock().enqueue(request, self.id, AfterFailure::Run)
    }
}

impl Driver for Shared {
    fn show(&self, event: Event) {
        self.state.lock().add_event(&Arc::new(event));
    }

    fn take_message(&self, can_join: &dyn Fn(&UserMessage) -> bool) -> Option<UserMessage> {
        self.state.lock().take_message(can_join)
    }

    fn ask(&self, id: ApprovalId, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        self.approvals.ask(id, proposal).boxed()
    }
}

/// Ends the viewers' streams, even if the task panics.
struct DisconnectOnDrop(Arc<Shared>);

impl Drop for DisconnectOnDrop {
    fn drop(&mut self) {
        self.0.state.lock().viewers.clear();
    }
}
