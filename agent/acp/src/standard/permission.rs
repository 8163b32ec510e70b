//! Approvals as permission requests, and questions as forms.

use std::sync::Arc;

use agent_client_protocol::UntypedMessage;
use agent_client_protocol::v1::schema::{
    Diff, PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest, SessionId,
    ToolCallContent, ToolCallUpdate, ToolCallUpdateFields,
};
use helve_gate::{Decision, Detail, Proposal, printable};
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

impl Asker {
    pub(super) async fn decide(self, call: String, proposal: Arc<Proposal>) -> Decision {
        let Detail::Question { choices } = &proposal.detail else {
            let options = vec![
                PermissionOption::new(ACCEPT, "Accept", PermissionOptionKind::AllowOnce),
                PermissionOption::new(REJECT, "Reject", PermissionOptionKind::RejectOnce),
            ];
            return match self.choose(call, &proposal, options).await.as_deref() {
                Some(ACCEPT) => Decision::Accept,
                _ => Decision::Reject(String::new()),
            };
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
            Detail::Write { review: Some(review), .. } => Some(
                Diff::new(&review.path, review.after.clone().unwrap_or_default())
                    .old_text(review.before.clone())
                    .into(),
            ),
            Detail::Command { command: text } | Detail::Fetch { url: text } => Some(fenced(&printable(text)).into()),
            Detail::Plan { plan } => Some(printable(plan).into_owned().into()),
            _ => None,
        };
        let content: Vec<_> = proposal.caution.clone().map(Into::into).into_iter().chain(shown).collect();
        let fields = ToolCallUpdateFields::new().title(title_of(proposal)).content(content);
        let request = RequestPermissionRequest::new(self.session.clone(), ToolCallUpdate::new(call, fields), options);
        match self.client.request(request).await?.outcome {
            RequestPermissionOutcome::Selected(selected) => Some(selected.option_id.to_string()),
            _ => None,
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

fn title_of(Proposal { caller, title, .. }: &Proposal) -> String {
    printable(&if caller.is_empty() { title.clone() } else { format!("{caller}: {title}") }).into_owned()
}
