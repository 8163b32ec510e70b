//! An approval as a `_helve/approve` request.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Decision, Detail, Offer, Remember, printable};
use helve_session::{Approval, Approvals};

use crate::client::Client;
use crate::protocol::{Answer, Approve};

/// Approvals that belong to no session. The window is asked about each.
pub(super) fn for_mcp_clients(client: &Client) -> Arc<Approvals> {
    let approvals = Arc::new(Approvals::default());
    let weak = Arc::downgrade(&approvals);
    let client = client.clone();
    approvals.watch(move |approval| {
        let Some(approvals) = weak.upgrade() else { return false };
        let asking = ask(&client, None, &approval);
        tokio::spawn(async move {
            if let Some(decision) = approval.while_open(asking).await {
                approvals.answer(approval.id, decision);
            }
        });
        true
    });
    approvals
}

/// `session` is `None` for an MCP client's call. Dropping the future withdraws the request.
pub(super) fn ask(client: &Client, session: Option<&str>, approval: &Approval) -> BoxFuture<'static, Decision> {
    let proposal = &approval.proposal;
    let shown = |text: &String| printable(text).into_owned();
    let mut request = Approve {
        session_id: session.map(str::to_owned),
        id: approval.id,
        job: proposal.job.clone(),
        caller: shown(&proposal.caller),
        title: shown(&proposal.title),
        caution: proposal.caution.as_ref().map(shown),
        command: None,
        plan: None,
        choices: None,
        is_secret: false,
        review: None,
        offer: proposal.offer.clone().map(|offer| Offer {
            rule: shown(&offer.rule),
            narrowest: offer.narrowest.as_ref().map(shown),
            ..offer
        }),
    };
    match &proposal.detail {
        Detail::Write { review, .. } => request.review.clone_from(review),
        Detail::Command { command: text } | Detail::Fetch { url: text } => request.command = Some(shown(text)),
        Detail::Plan { plan } => request.plan = Some(shown(plan)),
        Detail::Question { choices } => request.choices = Some(choices.iter().map(shown).collect()),
        Detail::Secret => request.is_secret = true,
        Detail::Read => {}
    }
    let is_editable = request.plan.is_some() || request.review.as_ref().is_some_and(|review| review.after.is_some());
    let has_offer = request.offer.is_some();
    let client = client.clone();
    async move {
        match client.ask(request).await {
            Some(Answer::Accept) => Decision::Accept,
            Some(Answer::Amend { text }) if is_editable => Decision::Amend(text),
            Some(Answer::Remember { scope, rule, text }) if has_offer && (is_editable || text.is_none()) => {
                Decision::Remember(Remember { scope, rule, amendment: text })
            }
            Some(Answer::Reject { reason }) => Decision::Reject(reason),
            Some(Answer::Reply { text }) => Decision::Answer(text),
            Some(Answer::Amend { .. } | Answer::Remember { .. }) | None => Decision::Unanswered,
        }
    }
    .boxed()
}
