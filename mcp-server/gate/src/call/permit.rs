//! Getting permission for an effect, from a person if need be.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Call;
use crate::effect::{Ruling, decide};
use crate::grants::Request;
use crate::{Basis, Decision, Detail, Effect, Proposal, Question, Remember, ToolError};

pub struct Permit {
    pub basis: Basis,
    /// The text that the user wants written instead.
    pub amendment: Option<String>,
}

impl Call {
    /// Succeeds if `effect` may happen. `question` is used only if a person must decide.
    pub async fn permit(&self, effect: Effect<'_>, question: impl FnOnce() -> Question) -> Result<Permit, ToolError> {
        let permit = match decide(effect, &self.context, &self.caller) {
            Ruling::Refuse(refusal) => return Err(refusal),
            Ruling::Permit(basis) => Permit { basis, amendment: None },
            Ruling::Ask(reason) => {
                Permit { basis: Basis::Person, amendment: self.ask(effect, question(), reason).await? }
            }
        };
        if matches!(effect, Effect::RemoteCall { only_reads: false, .. }) {
            self.note_unwatched_program();
        }
        Ok(permit)
    }

    /// Fails if `effect` is denied, and asks nothing. It saves the work that would come before [`Self::permit`].
    pub fn check(&self, effect: Effect<'_>) -> Result<(), ToolError> {
        decide(effect, &self.context, &self.caller).refusal()
    }

    /// The user's answer, or `None` if they gave none.
    pub async fn ask_user(&self, question: String, choices: Vec<String>) -> Result<Option<String>, ToolError> {
        Ok(match self.propose(Proposal::new(question, Detail::Question { choices })).await? {
            Decision::Answer(answer) => Some(answer),
            _ => None,
        })
    }

    /// What the user typed, which must reach no result, or `None` if they skipped it.
    pub async fn ask_for_secret(&self, title: String) -> Result<Option<String>, ToolError> {
        Ok(match self.propose(Proposal::new(title, Detail::Secret)).await? {
            Decision::Answer(secret) => Some(secret.trim().to_owned()).filter(|secret| !secret.is_empty()),
            _ => None,
        })
    }

    /// `reason` is that of a rule that always asks. An approval is then not remembered.
    async fn ask(
        &self,
        effect: Effect<'_>,
        Question { mut title, detail, caution, warning }: Question,
        reason: Option<&str>,
    ) -> Result<Option<String>, ToolError> {
        let grants = &self.context.grants;
        let grant = effect.grant().filter(|_| reason.is_none());
        if let Some(reach) = grant.as_ref().and_then(|grant| grants.reach(grant)) {
            title = format!("{title}\n{reach}");
        }
        let caution = caution.as_deref().or(reason);
        let shown: Vec<&str> = caution.into_iter().chain(warning.as_deref()).collect();
        let (done, allow_in_advance) = match detail {
            Detail::Write { .. } => ("written", "start Helve with `--allow writes`"),
            Detail::Command { .. } => ("run", "start Helve with `--allow commands`"),
            Detail::Fetch { .. } => ("fetched", "name the host in `permissions.allow.network`"),
            _ => ("read", "name it in `permissions.allow.read`"),
        };
        let can_be_amended = matches!(detail, Detail::Write { .. });
        let subject = detail.text().to_owned();
        let proposal =
            Proposal { caution: (!shown.is_empty()).then(|| shown.join(" ")), ..Proposal::new(title, detail) };
        let decision = match effect.request(&self.context).filter(|_| reason.is_none()) {
            Some(request) => self.propose_with_offer(proposal, &request).await?,
            None => self.propose(proposal).await?,
        };
        match decision {
            Decision::Accept | Decision::Remember(_) => {
                grant.map_or(Ok(()), |grant| grants.add(grant, &subject)).map(|()| None)
            }
            Decision::Amend(text) if can_be_amended => Ok(Some(text)),
            Decision::Amend(_) | Decision::Unanswered => {
                let be_asked = self.caller.how_to_be_asked;
                let advice = match caution {
                    Some(caution) => format!("{caution} To allow it, {be_asked}"),
                    None => format!("To allow it, {allow_in_advance}, or {be_asked}"),
                };
                Err(ToolError::Refused(crate::left_to_user(format!(
                    "Nothing was {done}: nobody is there to approve it. {advice}."
                ))))
            }
            Decision::Reject(reason) | Decision::Answer(reason) => {
                effect.grant().into_iter().for_each(|grant| grants.reject(grant));
                let message = match reason.trim() {
                    "" => format!("The user rejected this, and nothing was {done}. Ask what they want instead."),
                    reason => format!("The user rejected this, and nothing was {done}. Their reason: {reason}"),
                };
                Err(ToolError::Rejected { message, reason: reason.trim().to_owned() })
            }
        }
    }

    /// Keeps the rule if the person wants that, and asks again if theirs is wrong.
    async fn propose_with_offer(&self, mut proposal: Proposal, request: &Request<'_>) -> Result<Decision, ToolError> {
        if self.caller.approver.is_none() {
            return Ok(Decision::Unanswered);
        }
        let (grants, chat) = (&self.context.grants, self.caller.chat.as_deref());
        let kept = grants.rules(chat);
        let offer = request.offer(&kept, chat.is_some());
        proposal.offer = Some(offer.clone());
        let caution = proposal.caution.clone();
        loop {
            let Remember { scope, rule, amendment } = match self.propose(proposal.clone()).await? {
                Decision::Remember(remember) => remember,
                other => return Ok(other),
            };
            match request.rules_of(&offer, rule.as_deref(), &kept).map(|rules| grants.keep(rules, scope, chat)) {
                Err(problem) => {
                    proposal.caution =
                        Some(format!("{problem} {}", caution.as_deref().unwrap_or_default()).trim_end().to_owned());
                    continue;
                }
                Ok(Err(error)) => {
                    self.tell_user(&format!("The rule was not kept, so you will be asked again. {error}"));
                }
                Ok(Ok(())) => {}
            }
            return Ok(amendment.map_or(Decision::Accept, Decision::Amend));
        }
    }

    async fn propose(&self, proposal: Proposal) -> Result<Decision, ToolError> {
        let title = &proposal.title;
        let Some(approver) = &self.caller.approver else { return Ok(Decision::Unanswered) };
        self.has_asked.store(true, Ordering::Relaxed);
        self.job.expect_repeats();
        let _slow = self
            .context
            .jobs
            .mark_slow(&self.job, format!(", nothing written: the user has not yet decided on \"{title}\""))?;
        let job = self.job.handle().clone();
        let caller = self.caller.name.clone();
        let proposal = Arc::new(Proposal { job, caller, ..proposal });
        let expired = async {
            match self.caller.timeouts {
                Some(timeouts) => tokio::time::sleep(timeouts.expire_after).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = self.cancellation().cancelled() => Err(ToolError::cancelled()),
            () = expired => Err(ToolError::Cancelled(
                "The proposal expired undecided, and nothing was written.\nMake the call again to \
                 propose it anew.".into(),
            )),
            decision = approver.decide(proposal) => Ok(decision),
        }
    }
}
