//! Approval asked by the client itself.
//!
//! Before 2026-07-28 the server sends the question as a request. From then on it returns the question as the call's
//! result, and the client repeats the call with the answer.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Approver, Decision, Detail, JobHandle, Proposal, RuleScope, printable};
use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CancelledNotificationParam, ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, EnumSchema, InputRequest, InputRequiredResult, RequestId, ServerRequest,
};
use rmcp::service::{Peer, PeerRequestOptions, RequestContext};
use serde_json::Value;
use tokio::sync::{Notify, oneshot};

const QUESTION_NAME: &str = "approval";
const REASON_FIELD: &str = "reject_because";
const ALLOW_FIELD: &str = "allow";
const RULE_FIELD: &str = "rule";
const ONCE: &str = "once";
const SESSION: &str = "until Helve exits";
const ALWAYS: &str = "always in this workspace";

pub(crate) fn can_elicit(context: &RequestContext<RoleServer>) -> bool {
    // A capability that names no mode means forms.
    let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

/// MCP forbids asking for a secret in a form.
fn is_for_a_form(proposal: &Proposal) -> bool {
    !matches!(proposal.detail, Detail::Secret)
}

fn question(proposal: &Proposal) -> ElicitRequest {
    let caution = proposal.caution.as_ref().map(|caution| format!("{caution}\n")).unwrap_or_default();
    // A declined form returns no fields, so a reason has to come in an accepted one.
    let mut form = ElicitationSchema::builder().optional_string_with(REASON_FIELD, |field| {
        field.title("Reject because").description("Leave this empty to approve.")
    });
    if let Some(offer) = &proposal.offer {
        let rule = printable(&offer.in_words(None, "")).into_owned();
        let scopes = EnumSchema::builder([ONCE, SESSION, ALWAYS].map(str::to_owned).into())
            .title("Allow")
            .description(format!("Beyond once, {rule} {}.", offer.meaning));
        form = form.optional_enum_schema(ALLOW_FIELD, scopes.build());
        if offer.can_edit {
            form = form.optional_string_with(RULE_FIELD, |field| field.title("A narrower rule to keep"));
        }
    }
    let requested_schema = form.build_unchecked();
    let message = printable(&format!("{}?\n{caution}\n{}", proposal.title, proposal.detail.text())).into_owned();
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema })
}

fn decision(answer: &ElicitResult) -> Decision {
    let field =
        |name: &str| answer.content.as_ref().and_then(|content| content[name].as_str()).unwrap_or_default().trim();
    let rule = Some(field(RULE_FIELD).to_owned()).filter(|rule| !rule.is_empty());
    match (&answer.action, field(REASON_FIELD), field(ALLOW_FIELD)) {
        (ElicitationAction::Accept, "", SESSION) => Decision::remember(RuleScope::Chat, rule),
        (ElicitationAction::Accept, "", ALWAYS) => Decision::remember(RuleScope::Workspace, rule),
        (ElicitationAction::Accept, "", _) => Decision::Accept,
        (_, reason, _) => Decision::Reject(reason.to_owned()),
    }
}

/// Asks over a session.
pub(crate) struct LiveElicitation(pub(crate) Peer<RoleServer>);

impl Approver for LiveElicitation {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        async move {
            if !is_for_a_form(&proposal) {
                return Decision::Unanswered;
            }
            let request = ServerRequest::ElicitRequest(question(&proposal));
            let Ok(sent) = self.0.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
                return Decision::Unanswered;
            };
            let mut form = OpenForm { peer: self.0.clone(), request: Some(sent.id.clone()) };
            let response = sent.await_response().await;
            form.request = None;
            match response {
                Ok(ClientResult::ElicitResult(answer)) => decision(&answer),
                _ => Decision::Unanswered,
            }
        }
        .boxed()
    }
}

/// Takes the form off the client's screen if its proposal is withdrawn.
struct OpenForm {
    peer: Peer<RoleServer>,
    request: Option<RequestId>,
}

impl Drop for OpenForm {
    fn drop(&mut self) {
        if let (Some(request), Ok(runtime)) = (self.request.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.peer.clone();
            let notice = CancelledNotificationParam::new(Some(request), None);
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

/// Asks without a session: holds each question until a repeat of its call brings the answer.
#[derive(Default)]
pub(crate) struct Questions {
    open: Mutex<HashMap<JobHandle, OpenQuestion>>,
    posted: Notify,
}

struct OpenQuestion {
    proposal: Arc<Proposal>,
    /// Random and good for one answer, so a client cannot accept a diff that it was never sent.
    state: String,
    reply: oneshot::Sender<Decision>,
}

impl Questions {
    /// An answer with the wrong state is ignored, and the question is then asked again.
    pub(crate) fn answer(&self, job: &JobHandle, state: Option<&str>, responses: Option<BTreeMap<String, Value>>) {
        let response = responses.and_then(|mut responses| responses.remove(QUESTION_NAME));
        let Some(answer) = response.and_then(|response| serde_json::from_value(response).ok()) else { return };
        let mut open = self.open.lock();
        if open.get(job).is_some_and(|question| Some(question.state.as_str()) == state)
            && let Some(question) = open.remove(job)
        {
            let _ = question.reply.send(decision(&answer));
        }
    }

    pub(crate) async fn next_for(&self, job: &JobHandle) -> InputRequiredResult {
        loop {
            let posted = self.posted.notified();
            if let Some(open) = self.open.lock().get(job) {
                let request = (QUESTION_NAME.to_owned(), InputRequest::Elicitation(question(&open.proposal)));
                return InputRequiredResult::new(Some([request].into()), Some(open.state.clone()));
            }
            posted.await;
        }
    }
}

impl Approver for Questions {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        async move {
            if !is_for_a_form(&proposal) {
                return Decision::Unanswered;
            }
            let (reply, answer) = oneshot::channel();
            let posting = Posting { questions: self, job: proposal.job.clone() };
            let state = uuid::Uuid::new_v4().simple().to_string();
            self.open.lock().insert(posting.job.clone(), OpenQuestion { proposal, state, reply });
            self.posted.notify_waiters();
            answer.await.unwrap_or(Decision::Unanswered)
        }
        .boxed()
    }
}

struct Posting<'a> {
    questions: &'a Questions,
    job: JobHandle,
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        self.questions.open.lock().remove(&self.job);
    }
}
