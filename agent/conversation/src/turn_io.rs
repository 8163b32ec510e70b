use std::sync::Arc;

use helve_gate::{Approver, Caller, Decision, Proposal};
use helve_providers::Model;
use tokio_util::sync::CancellationToken;

use crate::approvals::AgentApprover;
use crate::events::Events;
use crate::{Driver, Environment, Halt, ModelWish, Settings};

/// A running turn's link with its driver.
#[derive(Clone)]
pub(crate) struct TurnIo {
    pub(crate) events: Events,
    pub(crate) driver: Arc<dyn Driver>,
    pub(crate) stop: CancellationToken,
}

impl TurnIo {
    /// For the subagent or worker `name`, whose events show inside `call`.
    pub(crate) fn below(&self, call: u64, name: &str) -> Self {
        Self { events: self.events.below(call, name), ..self.clone() }
    }

    pub(crate) async fn open_model(
        &self,
        environment: &dyn Environment,
        wish: ModelWish<'_>,
    ) -> Result<Arc<Model>, Halt> {
        let notify = |notice| self.events.warn_once(notice);
        self.unless_stopped(environment.model(wish, &notify)).await
    }

    pub(crate) async fn unless_stopped<T>(&self, work: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
        self.stop.run_until_cancelled(work).await.unwrap_or_else(|| Err(Halt::interrupted()))
    }

    /// A question of Helve's own, outside any call.
    pub(crate) async fn ask(&self, settings: &Settings, proposal: Proposal) -> Result<Decision, Halt> {
        let Some(approver) = self.approver(settings) else { return Ok(Decision::Unanswered) };
        self.unless_stopped(async { Ok(approver.decide(Arc::new(proposal)).await) }).await
    }

    pub(crate) fn caller(&self, settings: &Settings) -> Caller {
        Caller {
            allowed: settings.allowed,
            chat: Some(Arc::clone(self.events.conversation())),
            approver: self.approver(settings),
            how_to_be_asked: "run Helve in a terminal, where it can ask you",
            ..Caller::default()
        }
    }

    pub(crate) fn approver(&self, settings: &Settings) -> Option<Arc<dyn Approver>> {
        settings
            .is_attended
            .then(|| Arc::new(AgentApprover { events: self.events.unnested(), driver: Arc::clone(&self.driver) }) as _)
    }
}
