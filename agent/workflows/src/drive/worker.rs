//! One job on one component.

use std::collections::HashSet;
use std::sync::Arc;

use helve_conversation::{Crew, Halt, Level, Member, Supervisor, TurnEnd};
use helve_gate::Output;

use super::team::Ended;
use super::{headlines, survive};
use crate::desk::Desk;
use crate::seat::{Part, Seat};
use crate::state::{Goal, Job, MAX_STALLED_TURNS};

pub(super) async fn run(job: Job, desk: Arc<Desk>, crew: Crew) -> Ended {
    let (Job::Work(id) | Job::Recheck(id)) = &job;
    let seat = Seat::new(&desk, Part::Worker(id.clone()));
    if let Job::Recheck(_) = job {
        let checked = check(&seat, &crew).await.map(|verdict| {
            let reopen =
                |problem| desk.change(|goal| goal.plan.reopen(id, format!("It passed once, but now: {problem}")));
            verdict.unwrap_or_else(reopen);
        });
        return (None, checked);
    }
    let mut member = crew.hire(seat.post());
    let (shown, result) = match work(&seat, &mut member).await {
        Ok(Ok(handover)) => (Ok(Output::new(format!("Verified. {handover}"), "verified")), Ok(())),
        Ok(Err(reason)) => {
            desk.change(|goal| goal.plan.fail(id, reason.clone()));
            (Err(Halt::blocked(reason)), Ok(()))
        }
        Err(halt) => (Err(halt.clone()), Err(halt)),
    };
    (Some(member.leave(&shown)), result)
}

/// Returns the handover, or why this worker has failed. The outer error ends the goal.
async fn work(seat: &Arc<Seat>, member: &mut Member) -> Result<Result<String, String>, Halt> {
    let (desk, id) = (&seat.desk, seat.name());
    let own_files = || desk.read(|goal| goal.plan.get(id).map(|own| goal.ledger.files.fingerprint(&own.spec.scope)));
    let (mut instruction, mut tried, mut stalled) = (seat.briefing(), HashSet::from([own_files()]), 0);
    loop {
        let handover = match survive(member.ask(instruction).await) {
            Err(Halt(TurnEnd::Answered, reason)) => return Ok(Err(format!("its worker gave up: {reason}"))),
            turn => format!("{:.4000}", turn?),
        };
        desk.change(|goal| goal.plan.hand_over(id, &handover));
        if let Some(path) = desk.read(|goal| goal.plan.unseen_page(id, &goal.ledger)) {
            return Ok(Err(format!("it changed {path}, which is UI work, so the plan must give it a page.")));
        }
        let Err(problem) = check(seat, &member.crew).await? else { return Ok(Ok(handover)) };
        stalled = if tried.insert(own_files()) { 0 } else { stalled + 1 };
        if stalled == MAX_STALLED_TURNS {
            return Ok(Err(format!("{MAX_STALLED_TURNS} turns in a row made no progress. {problem}")));
        }
        member.crew.tell(Level::Info, format!("Not verified yet:\n{}", headlines(&problem)));
        instruction =
            format!("Helve has checked, and your work is not verified. Go on, or call report_blocked.\n\n{problem}");
    }
}

/// Takes fresh evidence for the seat's component, and lets the plan judge it.
async fn check(seat: &Arc<Seat>, crew: &Crew) -> Result<Result<(), String>, Halt> {
    let (desk, id) = (&seat.desk, seat.name());
    let spec = desk.read(|goal| goal.plan.get(id).map(|own| own.spec.clone())).unwrap_or_default();
    let mut evidence = Vec::new();
    for command in &spec.checks {
        evidence.push(seat.rerun(crew, command).await?);
    }
    if let Some(page) = &spec.page {
        desk.look_around().await?;
        match seat.look_at(crew, page).await? {
            Ok(pictures) => evidence.push(pictures),
            Err(problem) => return Ok(Err(format!("{page} cannot be shown. {problem}"))),
        }
    }
    Ok(desk.change(|Goal { plan, ledger, .. }| plan.submit(id, evidence, ledger)))
}
