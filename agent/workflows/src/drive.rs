//! Runs a goal to its end, and writes its report however that goes.

mod alone;
mod team;
mod worker;

use std::sync::Arc;

use helve_conversation::{GoalChat, Halt, Level, Report, Standing, TurnEnd};

use crate::agent::GoalAgent;
use crate::role::GoalRole;
use crate::running::RunningGoal;
use crate::start::Start;
use crate::state::{Kind, MAX_STALLED_TURNS};
use crate::store::Store;
use crate::tools::equip;
use crate::{GoalSettings, publish, view};

pub(crate) async fn run(
    start: Start,
    store: Store,
    settings: &GoalSettings,
    chat: &mut GoalChat<'_>,
) -> Result<String, Halt> {
    let Start { goal, is_resumed } = start;
    let kind = goal.kind;
    let title = goal.title();
    let running = Arc::new(RunningGoal::new(goal, store, settings.clone(), chat.runner()));
    let role = match kind {
        Kind::Tester => GoalRole::Tester,
        Kind::Developer => GoalRole::Developer,
        Kind::Ultra => GoalRole::Coordinator,
    };
    let agent = GoalAgent::new(&running, role);
    running.rescan().await?;
    chat.open(&equip(&agent), running.read(view::request)).await?;
    if is_resumed {
        running.runner.tell(Level::Info, format!("{title} goes on with what it has on record."));
    }
    running.change(|_| ());
    chat.save_status();

    let mut result = if kind == Kind::Ultra { team::run(&agent, chat).await } else { alone::run(&agent, chat).await };
    running.change(|goal| {
        goal.plan.interrupt();
        (goal.standing, goal.outcome) = match &result {
            Ok(()) => (Standing::Verified, view::achievement(goal)),
            Err(Halt(TurnEnd::Blocked, reason)) => (Standing::Failed, reason.clone()),
            Err(Halt(_, cause)) => (Standing::Interrupted, cause.clone()),
        };
    });
    if let Some(answer) = running.read(|goal| goal.plan.answer.clone()).filter(|_| result.is_ok()) {
        return Ok(format!("Ultra took this for a question, so nothing was changed or verified.\n\n{answer}"));
    } else if result.is_ok() && kind == Kind::Developer {
        result = publish::offer(&running).await;
    }
    conclude(&running, result)
}

fn conclude(running: &RunningGoal, result: Result<(), Halt>) -> Result<String, Halt> {
    let markdown = running.read(|goal| view::report(goal, true));
    let path =
        publish::save_report(running, &markdown).map_err(|problem| running.runner.tell(Level::Warning, problem)).ok();
    let place = path.as_ref().map(|path| format!("\nThe report is in {path}.")).unwrap_or_default();
    running.show_with(Report { path, markdown });
    running.read(|goal| match result {
        Ok(()) => Ok(format!("{} {}", goal.outcome, goal.publication.note).trim_end().to_owned() + &place),
        Err(Halt(TurnEnd::Blocked, reason)) => Err(Halt::blocked(format!(
            "{} is blocked. {reason}{place}\nTo go on, send /retry in this conversation.",
            goal.title()
        ))),
        Err(halt) => Err(halt),
    })
}

/// Treats a turn that hit one of its limits as an empty answer, since the goal can go on from there.
fn tolerate_limits(turn: Result<String, Halt>) -> Result<String, Halt> {
    match turn {
        Err(Halt(TurnEnd::StepLimit | TurnEnd::TokenBudget | TurnEnd::BadReplies | TurnEnd::RepeatedCall, _)) => {
            Ok(String::new())
        }
        Err(Halt(TurnEnd::ContextLimit, cause)) => {
            Err(Halt::blocked(format!("Even compacting leaves no room. {cause}")))
        }
        turn => turn,
    }
}

fn stalled(problems: &str) -> Halt {
    Halt::blocked(format!(
        "{MAX_STALLED_TURNS} turns in a row made no recorded progress. Still open:\n{}",
        headlines(problems)
    ))
}

/// The first line of each problem. The user has already seen the commands' output.
fn headlines(problems: &str) -> String {
    let lines = problems.split("\n\n").filter_map(|problem| problem.lines().next());
    lines.map(|line| line.trim_end_matches(':')).collect::<Vec<_>>().join("\n")
}
