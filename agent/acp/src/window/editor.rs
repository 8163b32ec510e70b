//! The window in each of its roles: it shows a chat, approves, knows of unsaved edits, and lists MCP calls.

use std::path::Path;
use std::sync::Arc;

use agent_client_protocol::v1::schema::StopReason;
use futures::FutureExt;
use futures::future::BoxFuture;
use helve_conversation::EventKind;
use helve_gate::{
    Approver, Arguments, Decision, Detail, Editor, JOBS_GROUP, JobHandle, Observer, Outcome, Proposal, ToolSpec,
    printable,
};

use crate::client::Client;
use crate::protocol::{AfterWrite, Answer, Approve, BeforeWrite, Events, McpCall, Unwritten, Warning};
use crate::session::View;

#[derive(Clone)]
pub(super) struct EditorLink {
    client: Client,
    /// `None` for what belongs to the workspace.
    session: Option<String>,
}

impl EditorLink {
    pub(super) fn new(client: &Client, session: Option<&str>) -> Self {
        Self { client: client.clone(), session: session.map(str::to_owned) }
    }

    async fn approve(self, proposal: Arc<Proposal>) -> Decision {
        let shown = |text: &String| printable(text).into_owned();
        let mut request = Approve {
            session_id: self.session,
            job: proposal.job.clone(),
            caller: shown(&proposal.caller),
            title: shown(&proposal.title),
            caution: proposal.caution.as_ref().map(shown),
            command: None,
            plan: None,
            choices: None,
            review: None,
        };
        match &proposal.detail {
            Detail::Write { review, .. } => request.review.clone_from(review),
            Detail::Command { command: text } | Detail::Fetch { url: text } => request.command = Some(shown(text)),
            Detail::Plan { plan } => request.plan = Some(shown(plan)),
            Detail::Question { choices } => request.choices = Some(choices.iter().map(shown).collect()),
            Detail::Read => {}
        }
        let is_editable =
            request.plan.is_some() || request.review.as_ref().is_some_and(|review| review.after.is_some());
        match self.client.ask(request).await {
            Some(Answer::Accept) => Decision::Accept,
            Some(Answer::Amend { text }) if is_editable => Decision::Amend(text),
            Some(Answer::Reject { reason }) => Decision::Reject(reason),
            Some(Answer::Reply { text }) => Decision::Answer(text),
            Some(Answer::Amend { .. }) | None => Decision::Unanswered,
        }
    }
}

impl View for EditorLink {
    fn replay(&mut self, events: Vec<EventKind>) {
        self.client.tell(&Events { session_id: self.session.clone().unwrap_or_default(), events });
    }

    fn show(&mut self, event: EventKind) {
        self.replay(vec![event]);
    }

    fn ask(&mut self, proposal: Arc<Proposal>) -> BoxFuture<'static, Decision> {
        self.clone().approve(proposal).boxed()
    }

    /// The turn's last event has told of it.
    fn failure(&self, _message: &str) -> anyhow::Result<StopReason> {
        Ok(StopReason::EndTurn)
    }
}

impl Approver for EditorLink {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        self.clone().approve(proposal).boxed()
    }
}

impl Editor for EditorLink {
    /// An editor that cannot tell may have some.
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
