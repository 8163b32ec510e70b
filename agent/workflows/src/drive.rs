//! Runs a goal to its end, and writes its report however that goes.

mod alone;
mod team;
mod worker;

use std::sync::Arc;

use helve_conversation::{Halt, Level, Report, Stage, Standing, TurnEnd};

use crate::desk::Desk;
use crate::seat::{Part, Seat};
use crate::start::Start;
use crate::state::{Kind, MAX_STALLED_TURNS};
use crate::store::Store;
use crate::{GoalSettings, publish, view};

pub(crate) async fn run(
    start: Start,
    store: Store,
    settings: &GoalSettings,
    stage: &mut Stage<'_>,
) -> Result<String, Halt> {
    let Start { goal, is_resumed } = start;
    let (kind, title) = (goal.kind, goal.title());
    let desk = Arc::new(Desk::new(goal, store, settings.clone(), stage.crew()));
    let part = match kind {
        Kind::Tester => Part::Tester,
        Kind::Developer => Part::Developer,
        Kind::Ultra => Part::Coordinator,
    };
    let seat = Seat::new(&desk, part);
    desk.look_around().await?;
    stage.open(&seat.post(), desk.read(view::request)).await?;
    if is_resumed {
        desk.crew.tell(Level::Info, format!("{title} goes on with what it has on record."));
    }
    desk.change(|_| ());
    stage.keep_board();

    let mut result = if kind == Kind::Ultra { team::run(&seat, stage).await } else { alone::run(&seat, stage).await };
    desk.change(|goal| {
        goal.plan.interrupt();
        (goal.standing, goal.outcome) = match &result {
            Ok(()) => (Standing::Verified, view::achievement(goal)),
            Err(Halt(TurnEnd::Blocked, reason)) => (Standing::Failed, reason.clone()),
            Err(Halt(_, cause)) => (Standing::Interrupted, cause.clone()),
        };
    });
    if let Some(answer) = desk.read(|goal| goal.plan.answer.clone()).filter(|_| result.is_ok()) {
        return Ok(format!("Ultra took this for a question, so nothing was changed or verified.\n\n{answer}"));
    } else if result.is_ok() && kind == Kind::Developer {
        result = publish::offer(&desk).await;
    }
    conclude(&desk, result)
}

fn conclude(desk: &Desk, result: Result<(), Halt>) -> Result<String, Halt> {
    let markdown = desk.read(|goal| view::report(goal, true));
    let path = publish::save_report(desk, &markdown).map_err(|problem| desk.crew.tell(Level::Warning, problem)).ok();
    let place = path.as_ref().map(|path| format!("\nThe report is in {path}.")).unwrap_or_default();
    desk.show_with(Report { path, markdown });
    desk.read(|goal| match result {
        Ok(()) => Ok(format!("{} {}", goal.outcome, goal.publication.note).trim_end().to_owned() + &place),
        Err(Halt(TurnEnd::Blocked, reason)) => Err(Halt::blocked(format!(
            "{} is blocked. {reason}{place}\nTo go on, send /retry in this conversation.",
            goal.title()
        ))),
        Err(halt) => Err(halt),
    })
}

/// The agent's last words, if its turn ended in a way that the goal can go on from.
fn survive(turn: Result<String, Halt>) -> Result<String, Halt> {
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

/// For a person, who has seen the commands' output already.
fn headlines(problems: &str) -> String {
    let lines = problems.split("\n\n").filter_map(|problem| problem.lines().next());
    lines.map(|line| line.trim_end_matches(':')).collect::<Vec<_>>().join("\n")
}
