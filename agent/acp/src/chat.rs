//! One client's view of a chat. A task shows the client each update, and passes back its answers.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures::future::BoxFuture;
use helve_conversation::Request;
use helve_gate::Decision;
use helve_host::AgentEnvironment;
use helve_session::{Approval, Command, Finished, RequestId, Snapshot, Update, Viewer};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

pub(crate) type OpenChat = helve_session::OpenChat<AgentEnvironment>;

/// How one kind of client is shown a session.
pub(crate) trait View: Send + 'static {
    fn start(&mut self, snapshot: Snapshot);
    fn show(&mut self, update: Update);
    /// Dropping the future withdraws the question.
    fn ask(&self, approval: &Approval) -> BoxFuture<'static, Decision>;
}

/// The `session/prompt` requests that have had no answer yet.
type Prompts = Arc<Mutex<HashMap<RequestId, oneshot::Sender<Finished>>>>;

/// Dropping it leaves the chat running.
pub(crate) struct Chat {
    pub(crate) open: Arc<OpenChat>,
    pub(crate) viewer: Viewer,
    prompts: Prompts,
    task: AbortOnDropHandle<()>,
}

impl Chat {
    pub(crate) fn join(open: Arc<OpenChat>, name: &str, mut view: Box<dyn View>) -> Self {
        let (viewer, mut snapshot, updates) = open.session.subscribe(name);
        let waiting = std::mem::take(&mut snapshot.approvals);
        view.start(snapshot);
        let prompts = Prompts::default();
        let task = tokio::spawn(forward(waiting, updates, view, viewer.clone(), Arc::clone(&prompts)));
        Self { open, viewer, prompts, task: AbortOnDropHandle::new(task) }
    }

    /// The future ends after the client has been sent all of the turn's updates.
    pub(crate) fn prompt(&self, request: Request) -> impl Future<Output = Result<Finished>> + use<> {
        let (reply, finished) = oneshot::channel();
        // If the session has panicked, nothing would answer.
        if !self.task.is_finished() {
            self.prompts.lock().insert(self.viewer.prompt(request), reply);
        }
        async { finished.await.context("The chat was closed, or the agent failed through a bug in Helve") }
    }

    /// After the viewer has left or the session has closed, waits until the client has been sent the rest.
    pub(crate) async fn finish(self) {
        let _ = self.task.await;
    }
}

async fn forward(
    waiting: Vec<Approval>,
    mut updates: mpsc::UnboundedReceiver<Update>,
    mut view: Box<dyn View>,
    viewer: Viewer,
    prompts: Prompts,
) {
    let mut questions = JoinSet::new();
    let mut waiting = waiting.into_iter().map(Update::Asked);
    while let Some(update) = if let Some(asked) = waiting.next() { Some(asked) } else { updates.recv().await } {
        match update {
            Update::Asked(approval) => {
                let asking = view.ask(&approval);
                let viewer = viewer.clone();
                while questions.try_join_next().is_some() {}
                questions.spawn(async move {
                    if let Some(decision) = approval.while_open(asking).await {
                        viewer.command(Command::Decide(approval.id, decision));
                    }
                });
            }
            Update::Finished(finished) => {
                view.show(Update::Finished(finished.clone()));
                if let Some(reply) = prompts.lock().remove(&finished.id) {
                    let _ = reply.send(finished);
                }
            }
            update => view.show(update),
        }
    }
    prompts.lock().clear();
}
