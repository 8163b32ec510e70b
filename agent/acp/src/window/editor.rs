//! The window's part in the gate: it knows of unsaved edits and errors, and it lists MCP clients' calls.

use std::path::Path;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Arguments, Editor, JOBS_GROUP, JobHandle, Observer, Outcome, ToolSpec, printable};

use crate::client::Client;
use crate::protocol::{AfterWrite, BeforeWrite, McpCall, Unwritten, Warning};

pub(super) struct EditorLink {
    pub(super) client: Client,
}

impl Editor for EditorLink {
    /// With no answer, the file counts as having some.
    fn has_unsaved_edits<'a>(&'a self, path: &'a Path) -> BoxFuture<'a, bool> {
        let asking = self.client.ask(BeforeWrite { path: path.to_owned() });
        asking.map(|buffer| buffer.is_none_or(|buffer| buffer.has_unsaved_edits)).boxed()
    }

    fn new_errors<'a>(&'a self, path: &'a Path) -> BoxFuture<'a, Vec<String>> {
        let asking = self.client.ask(AfterWrite { path: path.to_owned() });
        asking.map(|found| found.map(|found| found.errors).unwrap_or_default()).boxed()
    }

    fn report_unwritten(&self, job: &JobHandle, reason: &str) {
        self.client.tell(&Unwritten { job: job.clone(), reason: reason.to_owned() });
    }
}

impl Observer for EditorLink {
    fn notice(&self, message: &str) {
        self.client.tell(&Warning { message: message.to_owned() });
    }

    fn finished(&self, caller: &str, tool: &ToolSpec, arguments: &Arguments, outcome: &Outcome) {
        if tool.group != JOBS_GROUP {
            self.client.tell(&McpCall {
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
