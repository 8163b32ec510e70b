//! The windows' part in the gate. An editor's knows of unsaved edits and errors, and all are told of MCP clients' calls.

use std::path::Path;
use std::sync::{Arc, OnceLock, Weak};

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Arguments, Editor, JOBS_GROUP, JobHandle, Observer, Outcome, ToolSpec, printable};
use parking_lot::Mutex;

use crate::client::Client;
use crate::protocol::{AfterWrite, BeforeWrite, McpCall, Method, Unwritten, Warning};

#[derive(Default)]
pub(crate) struct Windows {
    pub(crate) editor: OnceLock<Client>,
    pub(super) own: OnceLock<Arc<dyn Observer>>,
    all: Mutex<Vec<Weak<Client>>>,
}

impl Windows {
    /// Registers a window for notifications, until it is dropped.
    pub(crate) fn add(&self, window: &Arc<Client>) {
        let mut all = self.all.lock();
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(window));
    }

    fn tell<M: Method + serde::Serialize>(&self, params: &M) {
        self.all.lock().iter().filter_map(Weak::upgrade).for_each(|window| window.tell(params));
    }
}

impl Editor for Windows {
    /// If the editor gives no answer, the file counts as having some.
    fn has_unsaved_edits<'a>(&'a self, path: &'a Path) -> BoxFuture<'a, bool> {
        async {
            let Some(editor) = self.editor.get() else { return false };
            editor.ask(BeforeWrite { path: path.to_owned() }).await.is_none_or(|buffer| buffer.has_unsaved_edits)
        }
        .boxed()
    }

    fn new_errors<'a>(&'a self, path: &'a Path) -> BoxFuture<'a, Vec<String>> {
        let asking = async { self.editor.get()?.ask(AfterWrite { path: path.to_owned() }).await };
        asking.map(|found| found.map(|found| found.errors).unwrap_or_default()).boxed()
    }

    fn report_unwritten(&self, job: &JobHandle, reason: &str) {
        self.tell(&Unwritten { job: job.clone(), reason: reason.to_owned() });
    }
}

impl Observer for Windows {
    fn notice(&self, message: &str) {
        self.own.get().inspect(|own| own.notice(message));
        self.tell(&Warning { message: message.to_owned() });
    }

    fn finished(&self, caller: &str, tool: &ToolSpec, arguments: &Arguments, outcome: &Outcome) {
        self.own.get().inspect(|own| own.finished(caller, tool, arguments, outcome));
        if tool.group != JOBS_GROUP {
            self.tell(&McpCall {
                caller: printable(caller).into_owned(),
                tool: tool.name.clone(),
                subject: format!("{:.300}", printable(tool.subject(arguments))),
                status: outcome.status,
                summary: outcome.output.summary.clone(),
                result: outcome.output.text.clone(),
                is_auto_approved: outcome.is_auto_approved(),
            });
        }
    }
}
