//! One of the editor's sessions. A task shows the editor each update, and passes back its answers.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures::future::BoxFuture;
use helve_conversation::{Journal, Request};
use helve_gate::Decision;
use helve_host::AgentEnvironment;
use helve_session::{Approval, Command, Finished, RequestId, Session, Snapshot, Update, Viewer};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

/// How one kind of editor is shown a session.
pub(crate) trait View: Send + 'static {
    /// For a view that shows events: those of the saved conversation.
    fn replay(&mut self, _journal: &Journal, _environment: &AgentEnvironment) {}
    /// For a view that shows the transcript.
    fn start(&mut self, _snapshot: Snapshot) {}
    fn show(&mut self, update: Update);
    /// Dropping the future withdraws the question.
    fn ask(&self, approval: &Approval) -> BoxFuture<'static, Decision>;
}

/// The `session/prompt` requests that have had no answer yet.
type Prompts = Arc<Mutex<HashMap<RequestId, oneshot::Sender<Finished>>>>;

pub(crate) struct Chat {
    pub(crate) environment: Arc<AgentEnvironment>,
    pub(crate) session: Session,
    pub(crate) viewer: Viewer,
    prompts: Prompts,
    task: JoinHandle<()>,
}

impl Chat {
    pub(crate) fn start(environment: Arc<AgentEnvironment>, journal: Journal, mut view: Box<dyn View>) -> Self {
        view.replay(&journal, &environment);
        let session = Session::start(Arc::clone(&environment) as _, journal);
        let (viewer, snapshot, updates) = session.subscribe();
        view.start(snapshot);
        let prompts = Prompts::default();
        let task = tokio::spawn(forward(updates, view, viewer.clone(), Arc::clone(&prompts)));
        Self { environment, session, viewer, prompts, task }
    }

    /// The future ends after the editor has been sent all of the turn's updates.
    pub(crate) fn prompt(&self, request: Request) -> impl Future<Output = Result<Finished>> + use<> {
        let (reply, finished) = oneshot::channel();
        // If the session has panicked, nothing would answer.
        if !self.task.is_finished() {
            self.prompts.lock().insert(self.viewer.prompt(request), reply);
        }
        async { finished.await.context("The agent failed through a bug in Helve. Please report it") }
    }

    pub(crate) async fn close(self) {
        self.session.close().await;
        let _ = self.task.await;
    }
}

async fn forward(
    mut updates: mpsc::UnboundedReceiver<Update>,
    mut view: Box<dyn View>,
    viewer: Viewer,
    prompts: Prompts,
) {
    while let Some(update) = updates.recv().await {
        match update {
            Update::Asked(approval) => {
                let asking = view.ask(&approval);
                let viewer = viewer.clone();
                tokio::spawn(async move {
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
