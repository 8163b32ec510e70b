//! One job on one component.

use std::collections::HashSet;
use std::sync::Arc;

use helve_conversation::{AgentRunner, Halt, Level, Supervisor, Worker, WorkerResult};
use helve_gate::Output;

use super::turns::{headlines, tolerate_limits};
use crate::agent::{Failure, GoalAgent};
use crate::role::GoalRole;
use crate::running::RunningGoal;
use crate::state::{Goal, Job, MAX_STALLED_TURNS};
use crate::tools::equip;

/// A job's worker, if it had one, and whether the goal can go on.
pub(super) type Ended = (Option<WorkerResult>, Result<(), Halt>);

pub(super) async fn run(job: Job, running: Arc<RunningGoal>, runner: AgentRunner) -> Ended {
    let (Job::Work(id) | Job::Recheck(id)) = &job;
    let agent = GoalAgent::new(&running, GoalRole::Worker(id.clone()));
    if let Job::Recheck(_) = job {
        match check(&agent, &runner).await {
            Ok(()) => {}
            Err(Failure::OfWork(problem)) => {
                running.change(|goal| goal.plan.reopen(id, format!("It passed once, but now: {problem}")));
            }
            Err(Failure::OfGoal(halt)) => return (None, Err(halt)),
        }
        return (None, Ok(()));
    }
    let mut worker = runner.start_worker(equip(&agent));
    let (shown, result) = match work(&agent, &mut worker).await {
        Ok(handover) => (Ok(Output::new(format!("Verified. {handover}"), "verified")), Ok(())),
        Err(Failure::OfWork(reason)) => {
            running.change(|goal| goal.plan.fail(id, reason.clone()));
            (Err(Halt::blocked(reason)), Ok(()))
        }
        Err(Failure::OfGoal(halt)) => (Err(halt.clone()), Err(halt)),
    };
    (Some(worker.finish(&shown)), result)
}

/// Returns the handover.
async fn work(agent: &Arc<GoalAgent>, worker: &mut Worker) -> Result<String, Failure> {
    let running = &agent.running;
    let id = agent.name();
    let own_files = || running.read(|goal| goal.plan.get(id).map(|own| goal.ledger.files.fingerprint(&own.spec.scope)));
    let mut instruction = agent.briefing();
    let mut tried = HashSet::from([own_files()]);
    let mut stalled = 0;
    loop {
        let handover = format!("{:.4000}", tolerate_limits(worker.ask(instruction).await)?);
        if let Some(reason) = agent.notes.lock().gave_up.clone() {
            return Err(Failure::OfWork(format!("its worker gave up: {reason}")));
        }
        running.change(|goal| goal.plan.hand_over(id, &handover));
        if let Some(path) = running.read(|goal| goal.plan.unseen_page(id, &goal.ledger)) {
            return Err(Failure::OfWork(format!(
                "it changed {path}, which is UI work, so the plan must give it a page."
            )));
        }
        let problem = match check(agent, &worker.runner).await {
            Err(Failure::OfWork(problem)) => problem,
            checked => return checked.map(|()| handover),
        };
        stalled = if tried.insert(own_files()) { 0 } else { stalled + 1 };
        if stalled == MAX_STALLED_TURNS {
            return Err(Failure::OfWork(format!("{MAX_STALLED_TURNS} turns in a row made no progress. {problem}")));
        }
        worker.runner.tell(Level::Info, format!("Not verified yet:\n{}", headlines(&problem)));
        instruction =
            format!("Helve has checked, and your work is not verified. Go on, or call report_blocked.\n\n{problem}");
    }
}

/// Takes fresh evidence for the agent's component, and lets the plan judge it.
async fn check(agent: &Arc<GoalAgent>, runner: &AgentRunner) -> Result<(), Failure> {
    let running = &agent.running;
    let id = agent.name();
    let spec = running.read(|goal| goal.plan.get(id).map(|own| own.spec.clone())).unwrap_or_default();
    let mut evidence = Vec::new();
    for command in &spec.checks {
        evidence.push(agent.rerun(runner, command).await?);
    }
    if let Some(page) = &spec.page {
        running.rescan().await?;
        evidence.push(agent.look_at(runner, page).await?);
    }
    running.change(|Goal { plan, ledger, .. }| plan.submit(id, evidence, ledger)).map_err(Failure::OfWork)
}
