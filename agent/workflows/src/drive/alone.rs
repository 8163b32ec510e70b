//! Tester and Developer: one agent takes turns until Helve's own reruns say that it is done.

use std::sync::Arc;

use helve_conversation::{Halt, Level, Stage, Supervisor};

use super::{headlines, stalled, survive};
use crate::seat::{Part, Seat};
use crate::state::{Coverage, Goal};

const PROJECT_CHECK: &str = "The project's check";

pub(super) async fn run(seat: &Arc<Seat>, stage: &mut Stage<'_>) -> Result<(), Halt> {
    let (desk, post) = (&seat.desk, seat.post());
    if seat.part == Part::Developer && prepare_fixing(seat).await? {
        return Ok(());
    }
    let mut instruction = seat.briefing();
    loop {
        desk.change(|goal| goal.ledger.begin_turn());
        survive(stage.lead(&post, instruction).await)?;
        desk.may_go_on()?;
        let has_turns_left = desk.change(|goal| goal.ledger.end_turn());
        let problems = verify(seat).await?;
        if problems.is_empty() {
            return Ok(());
        } else if !has_turns_left {
            return Err(stalled(&problems));
        }
        desk.crew.tell(Level::Info, format!("Not verified yet:\n{}", headlines(&problems)));
        instruction =
            format!("Helve has checked, and the goal is not verified. Go on, or call report_blocked.\n\n{problems}");
    }
}

/// Sees each bug fail before anything changes. True if there is nothing left to do.
async fn prepare_fixing(seat: &Arc<Seat>) -> Result<bool, Halt> {
    let desk = &seat.desk;
    if let Some(command) = desk.crew.settings().check.command.clone() {
        let run = seat.rerun(&desk.crew, &command).await?;
        let coverage = Coverage::Check { command, run, fails_for: Vec::new() };
        desk.change(|goal| goal.findings.area(PROJECT_CHECK).map(|area| area.coverage = coverage))
            .map_err(Halt::blocked)?;
    }
    let is_new = desk.read(|goal| goal.steps == 0);
    if is_new {
        desk.change(|goal| goal.ledger.forget_undone_edits());
    }
    let is_done = verify(seat).await?.is_empty();
    if is_new && !desk.change(|Goal { findings, ledger, .. }| findings.take_baseline(ledger)) {
        return Err(Halt::blocked("None of the recorded bugs reproduces any more. Run /tester again."));
    }
    Ok(is_done)
}

/// Runs every reproduction and check, and returns what is still wrong.
async fn verify(seat: &Arc<Seat>) -> Result<String, Halt> {
    let desk = &seat.desk;
    for command in desk.read(|goal| goal.findings.commands()) {
        seat.rerun(&desk.crew, &command).await?;
    }
    let problems =
        desk.change(
            |Goal { findings, ledger, .. }| {
                if seat.part == Part::Tester { findings.untested(ledger) } else { findings.unfixed(ledger) }
            },
        );
    Ok(problems.join("\n\n"))
}
