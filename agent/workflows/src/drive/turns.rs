//! What the end of an agent's turn means for its goal.

use helve_conversation::{Halt, TurnEnd};

use crate::state::MAX_STALLED_TURNS;

/// Treats a turn that hit one of its limits as an empty answer, since the goal can go on from there.
pub(super) fn tolerate_limits(turn: Result<String, Halt>) -> Result<String, Halt> {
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

pub(super) fn stalled(problems: &str) -> Halt {
    Halt::blocked(format!(
        "{MAX_STALLED_TURNS} turns in a row made no recorded progress. Still open:\n{}",
        headlines(problems)
    ))
}

/// The first line of each problem. The user has already seen the commands' output.
pub(super) fn headlines(problems: &str) -> String {
    let lines = problems.split("\n\n").filter_map(|problem| problem.lines().next());
    lines.map(|line| line.trim_end_matches(':')).collect::<Vec<_>>().join("\n")
}
