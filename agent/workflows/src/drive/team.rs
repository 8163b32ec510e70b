//! Ultra: carries out the plan's next step until the plan is done.

use std::sync::Arc;

use helve_conversation::{AgentRunner, GoalChat, Halt, Level, Supervisor};
use helve_gate::Output;
use tokio::task::JoinSet;

use super::turns::{stalled, tolerate_limits};
use super::worker::{self, Ended};
use crate::agent::GoalAgent;
use crate::role::GoalRole;
use crate::state::{Goal, MAX_STALLED_TURNS, Next};
use crate::tools::equip;

struct Team<'a, 'chat> {
    coordinator: &'a Arc<GoalAgent>,
    chat: &'a mut GoalChat<'chat>,
    /// Stopping it stops all jobs.
    runner: AgentRunner,
    jobs: JoinSet<Ended>,
    has_briefed: bool,
}

pub(super) async fn run(coordinator: &Arc<GoalAgent>, chat: &mut GoalChat<'_>) -> Result<(), Halt> {
    let runner = coordinator.running.runner.with_own_stop();
    runner.tell(Level::Info, "Ultra runs a team of agents, and costs many more tokens than one.".to_owned());
    let mut team = Team { coordinator, chat, runner, jobs: JoinSet::new(), has_briefed: false };
    let result = team.work().await;
    team.runner.stop().cancel();
    while let Some(ended) = team.jobs.join_next().await {
        let _ = team.take(ended);
    }
    result
}

impl Team<'_, '_> {
    async fn work(&mut self) -> Result<(), Halt> {
        let running = Arc::clone(&self.coordinator.running);
        let capacity = self.runner.model().await?.service().provider().requests_at_once().into();
        // The user has added to a plan that exists.
        if running.read(|goal| goal.requests.len() > 1 && !goal.plan.components.is_empty()) {
            self.lead("Change the plan if the user's latest words call for it.".to_owned()).await?;
        }
        loop {
            running.check_not_ended()?;
            if self.jobs.is_empty() {
                running.rescan().await?;
            }
            let (started, next) = running.change(|Goal { plan, ledger, .. }| plan.advance(ledger, capacity));
            for job in started {
                self.jobs.spawn(worker::run(job, Arc::clone(&running), self.runner.clone()));
            }
            self.chat.save_status();
            match next {
                Next::Wait => tokio::select! {
                    Some(ended) = self.jobs.join_next() => self.take(ended)?,
                    () = running.mail.notified() => {}
                },
                Next::Consult(problem) => self.consult(problem).await?,
                Next::Mail => {
                    self.lead("You have a message. Deal with it if need be, and answer in a sentence.".into()).await?;
                }
                Next::Review | Next::Done if let Some(problem) = self.project_check().await? => {
                    self.consult(problem).await?;
                }
                Next::Review => self.review().await?,
                Next::Blocked(reason) => return Err(Halt::blocked(reason)),
                Next::Done => return Ok(()),
            }
        }
    }

    fn take(&mut self, ended: Result<Ended, tokio::task::JoinError>) -> Result<(), Halt> {
        let (finished, result) =
            ended.map_err(|_| Halt::failed("A worker failed through a bug in Helve. Please report it."))?;
        if let Some(finished) = finished {
            self.chat.absorb(finished);
        }
        result
    }

    async fn consult(&mut self, problem: String) -> Result<(), Halt> {
        self.lead(problem.clone()).await?;
        let has_turns_left = self.coordinator.running.change(|goal| goal.ledger.end_turn());
        if has_turns_left { Ok(()) } else { Err(stalled(&problem.replace("\n- ", "\n\n- "))) }
    }

    async fn lead(&mut self, mut instruction: String) -> Result<(), Halt> {
        if !std::mem::replace(&mut self.has_briefed, true) {
            instruction = format!("{}\n\n{instruction}", self.coordinator.briefing());
        }
        tolerate_limits(self.chat.lead(&equip(self.coordinator), instruction).await)?;
        self.coordinator.running.check_not_ended()
    }

    /// The user's `checkCommand` is part of integration. Returns what the coordinator must be told of it.
    async fn project_check(&self) -> Result<Option<String>, Halt> {
        let running = &self.coordinator.running;
        let is_due = running.read(|Goal { plan, ledger, .. }| {
            !plan.components.is_empty() && !plan.project_check.is_some_and(|run| ledger.passes(run))
        });
        let Some(command) = running.project_check().filter(|_| is_due) else {
            return Ok(None);
        };
        let run = self.coordinator.rerun(&self.runner, command).await?;
        Ok(running.change(|Goal { plan, ledger, .. }| {
            plan.project_check = Some(run);
            let advice = "The project's own check fails. Change the plan, or add a component, to put it right.";
            (!ledger.passes(run)).then(|| format!("{advice}\n\n{}", ledger.explain(run)))
        }))
    }

    async fn review(&mut self) -> Result<(), Halt> {
        let running = &self.coordinator.running;
        let agent = GoalAgent::new(&self.coordinator.running, GoalRole::Reviewer);
        let earlier = running.read(|goal| goal.plan.reviews.len());
        let mut reviewer = self.runner.start_worker(equip(&agent));
        let reviewing = async {
            let mut instruction = agent.briefing();
            for _ in 0..MAX_STALLED_TURNS {
                tolerate_limits(reviewer.ask(instruction).await)?;
                if let Some(review) = running.read(|goal| goal.plan.reviews.get(earlier..)?.last().cloned()) {
                    return Ok(Output::new(review.summary, format!("findings: {}", review.findings.len())));
                }
                instruction = "No review is on record. Read the work, and call submit_review.".into();
            }
            Err(Halt::blocked(format!("The reviewer gave no review in {MAX_STALLED_TURNS} turns.")))
        };
        let result = reviewing.await;
        self.chat.absorb(reviewer.finish(&result));
        result.map(drop)
    }
}
