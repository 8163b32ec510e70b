//! Approvals as permission requests, and questions as forms.

use std::sync::Arc;

use agent_client_protocol::UntypedMessage;
use agent_client_protocol::v1::schema::{
    Diff, PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest, SessionId,
    SessionNotification, SessionUpdate, ToolCall, ToolCallContent, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields,
};
use helve_gate::{Decision, Detail, Offer, Proposal, Review, RuleScope, printable};
use serde_json::json;

use crate::client::Client;
use crate::prompt::fenced;

const ACCEPT: &str = "accept";
const REJECT: &str = "reject";

#[derive(Clone)]
pub(super) struct Asker {
    pub(super) client: Client,
    pub(super) session: SessionId,
    pub(super) takes_forms: bool,
}

/// An approval that is shown as a call of its own. Dropping it ends that call, also if the question is withdrawn.
struct ShownApproval {
    asker: Asker,
    call: String,
    status: ToolCallStatus,
}

impl Drop for ShownApproval {
    fn drop(&mut self) {
        let update = ToolCallUpdate::new(self.call.clone(), ToolCallUpdateFields::new().status(self.status));
        self.asker.update(SessionUpdate::ToolCallUpdate(update));
    }
}

impl Asker {
    pub(super) fn update(&self, update: SessionUpdate) {
        self.client.notify(SessionNotification::new(self.session.clone(), update));
    }

    /// For a question from a subagent, or from outside any call.
    pub(super) async fn decide_as_call(self, call: String, proposal: Arc<Proposal>) -> Decision {
        self.update(SessionUpdate::ToolCall(ToolCall::new(call.clone(), title_of(&proposal))));
        let mut shown = ShownApproval { asker: self.clone(), call: call.clone(), status: ToolCallStatus::Failed };
        let decision = self.decide(call, proposal).await;
        if !matches!(decision, Decision::Reject(_) | Decision::Unanswered) {
            shown.status = ToolCallStatus::Completed;
        }
        decision
    }

    pub(super) async fn decide(self, call: String, proposal: Arc<Proposal>) -> Decision {
        // An editor's form shows what is typed, and may keep it.
        if let Detail::Secret = proposal.detail {
            return self.client.no_answer().await.unwrap_or(Decision::Unanswered);
        }
        let Detail::Question { choices } = &proposal.detail else {
            let mut options =
                vec![(PermissionOption::new(ACCEPT, "Accept", PermissionOptionKind::AllowOnce), Decision::Accept)];
            options.extend(proposal.offer.iter().flat_map(ways_to_keep));
            let reject = PermissionOption::new(REJECT, "Reject", PermissionOptionKind::RejectOnce);
            let offered = options.iter().map(|(option, _)| option.clone()).chain([reject]).collect();
            let chosen = self.choose(call, &proposal, offered).await;
            let chosen = options.into_iter().find(|(option, _)| Some(&*option.option_id.0) == chosen.as_deref());
            return chosen.map_or(Decision::Reject(String::new()), |(_, decision)| decision);
        };
        let answer = if self.takes_forms {
            self.fill_in(&title_of(&proposal), choices).await
        } else {
            let offer = |(index, choice): (usize, &String)| {
                PermissionOption::new(index.to_string(), choice, PermissionOptionKind::AllowOnce)
            };
            let skip = PermissionOption::new(REJECT, "Answer in the chat", PermissionOptionKind::RejectOnce);
            let chosen =
                self.choose(call, &proposal, choices.iter().enumerate().map(offer).chain([skip]).collect()).await;
            chosen.and_then(|id| choices.get(id.parse::<usize>().ok()?).cloned())
        };
        answer.map_or(Decision::Unanswered, Decision::Answer)
    }

    async fn choose(&self, call: String, proposal: &Proposal, options: Vec<PermissionOption>) -> Option<String> {
        let shown: Option<ToolCallContent> = match &proposal.detail {
            Detail::Write { review: Some(review), .. } => Some(diff_of(review)),
            Detail::Command { command: text } | Detail::Fetch { url: text } => Some(fenced(&printable(text)).into()),
            Detail::Plan { plan } => Some(printable(plan).into_owned().into()),
            _ => None,
        };
        let content: Vec<_> = proposal.caution.clone().map(Into::into).into_iter().chain(shown).collect();
        let fields = ToolCallUpdateFields::new().title(title_of(proposal)).content(content);
        let request = RequestPermissionRequest::new(self.session.clone(), ToolCallUpdate::new(call, fields), options);
        match self.client.request(request).await?.outcome {
            RequestPermissionOutcome::Selected(selected) => Some(selected.option_id.to_string()),
            _ => self.client.no_answer().await,
        }
    }

    /// The field is free text, since the user may answer otherwise than the choices.
    async fn fill_in(&self, question: &str, choices: &[String]) -> Option<String> {
        let field = json!({ "type": "string", "title": "Answer", "description": choices.join(" / ") });
        let form = json!({
            "mode": "form",
            "sessionId": self.session,
            "message": question,
            "requestedSchema": { "type": "object", "properties": { "answer": field }, "required": ["answer"] },
        });
        let filled = self.client.request(UntypedMessage::new("elicitation/create", form).ok()?).await?;
        filled["content"]["answer"].as_str().filter(|_| filled["action"] == "accept").map(str::to_owned)
    }
}

/// The protocol has no field to type in, so the narrower rule is an option of its own.
fn ways_to_keep(offer: &Offer) -> Vec<(PermissionOption, Decision)> {
    let way = |id: &'static str, scope, words: &str, own_rule: Option<&String>| {
        let rule = offer.in_words(own_rule.map(String::as_str), "`");
        let name = printable(&format!("Allow {rule} {words}")).into_owned();
        (
            PermissionOption::new(id, name, PermissionOptionKind::AllowAlways),
            Decision::remember(scope, own_rule.cloned()),
        )
    };
    let always = "always in this workspace";
    let narrow = offer.narrowest.as_ref().map(|rule| way("always-narrow", RuleScope::Workspace, always, Some(rule)));
    let wide =
        [way("always", RuleScope::Workspace, always, None), way("chat", RuleScope::Chat, offer.short_scope, None)];
    wide.into_iter().chain(narrow).collect()
}

pub(super) fn diff_of(Review { path, before, after }: &Review) -> ToolCallContent {
    Diff::new(path, after.clone().unwrap_or_default()).old_text(before.clone()).into()
}

fn title_of(Proposal { caller, title, .. }: &Proposal) -> String {
    printable(&if caller.is_empty() { title.clone() } else { format!("{caller}: {title}") }).into_owned()
}
