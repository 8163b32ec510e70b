//! An approval as a `_helve/approve` request.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Decision, Detail, Offer, Remember, printable};
use helve_session::{Approval, Approvals};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::client::Client;
use crate::protocol::{Answer, Approve, Decided};

/// Asks the window about each approval that belongs to no session, until it is dropped.
pub(super) async fn for_mcp_clients(client: Client, name: String, approvals: Arc<Approvals>) {
    let (sender, mut asked) = mpsc::unbounded_channel();
    let later = sender.clone();
    approvals.watch(move |approval| later.send(approval).is_ok()).into_iter().for_each(|open| drop(sender.send(open)));
    let mut questions = JoinSet::new();
    while let Some(approval) = asked.recv().await {
        let (client, name, approvals) = (client.clone(), name.clone(), Arc::clone(&approvals));
        while questions.try_join_next().is_some() {}
        questions.spawn(async move {
            if let Some(decision) = approval.while_open(ask(&client, None, &approval)).await {
                approvals.answer(approval.id, decision, &name);
            } else if let Some(decided) = approval.decided() {
                client.tell(&Decided { message: decided.report.clone() });
            }
        });
    }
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
            Some(Answer::Amend { .. } | Answer::Remember { .. }) | None => {
                client.no_answer().await.unwrap_or(Decision::Unanswered)
            }
        }
    }
    .boxed()
}
