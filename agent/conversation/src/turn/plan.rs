//! `/plan`: Plan proposes, the user reviews, and Build carries it out.

use helve_gate::{Decision, Detail, JobHandle, Proposal};

use super::Turn;
use crate::halt::Halt;
use crate::role::Role;
use crate::{BUILD, EventKind, Level, Record};

impl Turn<'_> {
    pub(super) async fn plan(&mut self) -> Result<String, Halt> {
        loop {
            let plan = self.answer().await?;
            let content = match self.review(&plan).await? {
                Decision::Accept => "I approve this plan. You can now make changes, so carry it out.".to_owned(),
                Decision::Amend(edited) if !edited.trim().is_empty() => {
                    format!("I have edited the plan. You can now make changes, so carry out my version:\n\n{edited}")
                }
                Decision::Reject(wish) if !wish.trim().is_empty() => {
                    self.state
                        .record(Record::Note { content: format!("Give the whole plan again, changed so: {wish}") });
                    continue;
                }
                _ => {
                    let message = "The plan was not carried out. To have that done, ask the build agent.".to_owned();
                    self.io.events.emit(EventKind::Notice { level: Level::Info, message });
                    return Ok(plan);
                }
            };
            // First, so that the user's edits are kept whatever comes next.
            self.state.record(Record::Note { content });
            let build = self.settings.agents.primary(BUILD).map_err(Halt::failed)?;
            self.role = Role::primary(build, &self.settings, &*self.shared.environment, self.io).await?;
            (self.repeats, self.nudge) = Default::default();
            self.take_over().await;
            return self.answer().await;
        }
    }

    async fn review(&self, plan: &str) -> Result<Decision, Halt> {
        let proposal = Proposal {
            job: JobHandle::fresh(),
            caller: String::new(),
            title: "Carry out this plan".to_owned(),
            detail: Detail::Plan { plan: plan.to_owned() },
            caution: None,
        };
        self.io.ask(&self.settings, proposal).await
    }
}
