//! Ultra: does what the plan says is next, until it says that all is done.

use std::sync::Arc;

use helve_conversation::{Crew, Departure, Halt, Level, Stage, Supervisor};
use helve_gate::Output;
use tokio::task::JoinSet;

use super::{stalled, survive, worker};
use crate::seat::{Part, Seat};
use crate::state::{Goal, MAX_STALLED_TURNS, Next};

/// A job's member, if it had one, and whether the goal can go on.
pub(super) type Ended = (Option<Departure>, Result<(), Halt>);

struct Team<'a, 'stage> {
    coordinator: &'a Arc<Seat>,
    stage: &'a mut Stage<'stage>,
    /// Stopping it stops all jobs.
    crew: Crew,
    jobs: JoinSet<Ended>,
    has_briefed: bool,
}

pub(super) async fn run(coordinator: &Arc<Seat>, stage: &mut Stage<'_>) -> Result<(), Halt> {
    let crew = coordinator.desk.crew.apart();
    crew.tell(Level::Info, "Ultra runs a team of agents, and costs many more tokens than one.".to_owned());
    let mut team = Team { coordinator, stage, crew, jobs: JoinSet::new(), has_briefed: false };
    let result = team.work().await;
    team.crew.stop().cancel();
    while let Some(ended) = team.jobs.join_next().await {
        let _ = team.take(ended);
    }
    result
}

impl Team<'_, '_> {
    async fn work(&mut self) -> Result<(), Halt> {
        let desk = Arc::clone(&self.coordinator.desk);
        let capacity = self.crew.model().await?.service().provider().requests_at_once().into();
        // The user has added to a plan that exists.
        if desk.read(|goal| goal.requests.len() > 1 && !goal.plan.components.is_empty()) {
            self.lead("Change the plan if the user's latest words call for it.".to_owned()).await?;
        }
        loop {
            desk.may_go_on()?;
            if self.jobs.is_empty() {
                desk.look_around().await?;
            }
            let (started, next) = desk.change(|Goal { plan, ledger, .. }| plan.advance(ledger, capacity));
            for job in started {
                self.jobs.spawn(worker::run(job, Arc::clone(&desk), self.crew.clone()));
            }
            self.stage.keep_board();
            match next {
                Next::Wait => tokio::select! {
                    Some(ended) = self.jobs.join_next() => self.take(ended)?,
                    () = desk.mail.notified() => {}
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
        let (departure, result) =
            ended.map_err(|_| Halt::failed("A worker failed through a bug in Helve. Please report it."))?;
        if let Some(departure) = departure {
            self.stage.absorb(departure);
        }
        result
    }

    async fn consult(&mut self, problem: String) -> Result<(), Halt> {
        self.lead(problem.clone()).await?;
        let has_turns_left = self.coordinator.desk.change(|goal| goal.ledger.end_turn());
        if has_turns_left { Ok(()) } else { Err(stalled(&problem.replace("\n- ", "\n\n- "))) }
    }

    async fn lead(&mut self, mut instruction: String) -> Result<(), Halt> {
        if !std::mem::replace(&mut self.has_briefed, true) {
            instruction = format!("{}\n\n{instruction}", self.coordinator.briefing());
        }
        survive(self.stage.lead(&self.coordinator.post(), instruction).await)?;
        self.coordinator.desk.may_go_on()
    }

    /// The user's `checkCommand` is part of integration. Returns what the coordinator must be told of it.
    async fn project_check(&self) -> Result<Option<String>, Halt> {
        let desk = &self.coordinator.desk;
        let is_due = desk.read(|Goal { plan, ledger, .. }| {
            !plan.components.is_empty() && !plan.project_check.is_some_and(|run| ledger.passes(run))
        });
        let Some(command) = self.crew.settings().check.command.as_ref().filter(|_| is_due) else {
            return Ok(None);
        };
        let run = self.coordinator.rerun(&self.crew, command).await?;
        Ok(desk.change(|Goal { plan, ledger, .. }| {
            plan.project_check = Some(run);
            let advice = "The project's own check fails. Change the plan, or add a component, to put it right.";
            (!ledger.passes(run)).then(|| format!("{advice}\n\n{}", ledger.explain(run)))
        }))
    }

    async fn review(&mut self) -> Result<(), Halt> {
        let (desk, seat) = (&self.coordinator.desk, Seat::new(&self.coordinator.desk, Part::Reviewer));
        let earlier = desk.read(|goal| goal.plan.reviews.len());
        let mut reviewer = self.crew.hire(seat.post());
        let reviewing = async {
            let mut instruction = seat.briefing();
            for _ in 0..MAX_STALLED_TURNS {
                survive(reviewer.ask(instruction).await)?;
                if let Some(review) = desk.read(|goal| goal.plan.reviews.get(earlier..)?.last().cloned()) {
                    return Ok(Output::new(review.summary, format!("findings: {}", review.findings.len())));
                }
                instruction = "No review is on record. Read the work, and call submit_review.".into();
            }
            Err(Halt::blocked(format!("The reviewer gave no review in {MAX_STALLED_TURNS} turns.")))
        };
        let result = reviewing.await;
        self.stage.absorb(reviewer.leave(&result));
        result.map(drop)
    }
}
