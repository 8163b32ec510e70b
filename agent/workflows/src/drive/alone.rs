//! Tester and Developer: one agent takes turns until Helve's own reruns say that it is done.

use std::sync::Arc;

use helve_conversation::{GoalChat, Halt, Level, Supervisor};

use super::turns::{headlines, stalled, tolerate_limits};
use crate::agent::GoalAgent;
use crate::role::GoalRole;
use crate::state::{Area, Coverage, Goal};
use crate::tools::equip;

const PROJECT_CHECK: &str = "The project's check";

pub(super) async fn run(agent: &Arc<GoalAgent>, chat: &mut GoalChat<'_>) -> Result<(), Halt> {
    let running = &agent.running;
    let spec = equip(agent);
    if agent.role == GoalRole::Developer && prepare_fixing(agent).await? {
        return Ok(());
    }
    let mut instruction = agent.briefing();
    loop {
        running.change(|goal| goal.ledger.begin_turn());
        tolerate_limits(chat.lead(&spec, instruction).await)?;
        running.check_not_ended()?;
        let has_turns_left = running.change(|goal| goal.ledger.end_turn());
        let problems = verify(agent).await?;
        if problems.is_empty() {
            return Ok(());
        } else if !has_turns_left {
            return Err(stalled(&problems));
        }
        running.runner.tell(Level::Info, format!("Not verified yet:\n{}", headlines(&problems)));
        instruction =
            format!("Helve has checked, and the goal is not verified. Go on, or call report_blocked.\n\n{problems}");
    }
}

/// Confirms that each bug reproduces before anything changes. True if there is nothing left to do.
async fn prepare_fixing(agent: &Arc<GoalAgent>) -> Result<bool, Halt> {
    let running = &agent.running;
    if let Some(command) = running.project_check().cloned() {
        let run = agent.rerun(&running.runner, &command).await?;
        // It may run any test, so any open bug can be why it fails.
        let fails_for = running.read(|goal| goal.findings.others.iter().map(|other| other.id).collect());
        let cover = |area: &mut Area| {
            if !matches!(&area.coverage, Coverage::Check { command: earlier, .. } if *earlier == command) {
                area.coverage = Coverage::Check { command, run, fails_for, baseline: None };
            }
        };
        running.change(|goal| goal.findings.area(PROJECT_CHECK).map(cover)).map_err(Halt::blocked)?;
    }
    let is_new = running.read(|goal| goal.steps == 0 || goal.findings.has_new_bugs);
    running.change(|goal| goal.ledger.forget_undone_edits());
    let is_done = verify(agent).await?.is_empty();
    running.change(|goal| goal.findings.take_check_baselines());
    if is_new && !running.change(|Goal { findings, ledger, .. }| findings.take_baseline(ledger)) {
        return Err(Halt::blocked("None of the recorded bugs reproduces any more. Run /tester again."));
    }
    Ok(is_done)
}

/// Runs every reproduction and check, and returns what is still wrong.
async fn verify(agent: &Arc<GoalAgent>) -> Result<String, Halt> {
    let running = &agent.running;
    for command in running.read(|goal| goal.findings.commands()) {
        agent.rerun(&running.runner, &command).await?;
    }
    let problems = running.change(|Goal { findings, ledger, .. }| {
        if agent.role == GoalRole::Tester {
            findings.renew_failures(ledger);
            findings.untested(ledger)
        } else {
            findings.unfixed(ledger)
        }
    });
    Ok(problems.join("\n\n"))
}
