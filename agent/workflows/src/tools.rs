//! The tools with which agents keep a goal's records. They exist only inside a goal.

mod findings;
mod support;
mod team;

use std::sync::Arc;

use helve_conversation::AgentSpec;
use helve_gate::{Registry, Tool, ToolSpec};

use self::findings::{MapLayers, RecordBug, RecordCheck, RecordFix, RecordGap, WithdrawBug};
use self::team::{AnswerQuestion, ReportBlocked, ResumeComponent, SendMessage, SetArtDirection, SetPlan, SubmitReview};
use crate::agent::GoalAgent;
use crate::role::GoalRole;

/// `agent`, with the tools of its role added.
pub(crate) fn equip(agent: &Arc<GoalAgent>) -> AgentSpec {
    let none = Registry::default();
    let mut tools = match agent.role {
        GoalRole::Tester => none
            .with_state::<MapLayers, _>(agent)
            .with_state::<RecordCheck, _>(agent)
            .with_state::<RecordGap, _>(agent)
            .with_state::<RecordBug, _>(agent)
            .with_state::<WithdrawBug, _>(agent),
        GoalRole::Developer => none
            .with_state::<RecordBug, _>(agent)
            .with_state::<WithdrawBug, _>(agent)
            .with_state::<RecordFix, _>(agent)
            .with_state::<RecordCheck, _>(agent)
            .with_state::<RecordGap, _>(agent),
        GoalRole::Coordinator => none
            .with_state::<SetPlan, _>(agent)
            .with_state::<SetArtDirection, _>(agent)
            .with_state::<ResumeComponent, _>(agent)
            .with_state::<SendMessage, _>(agent)
            .with_state::<AnswerQuestion, _>(agent),
        GoalRole::Worker(_) => none.with_state::<SendMessage, _>(agent),
        GoalRole::Reviewer => none.with_state::<SubmitReview, _>(agent),
    };
    if agent.role != GoalRole::Reviewer {
        tools = tools.with_state::<ReportBlocked, _>(agent);
    }
    agent.spec(tools)
}

/// The tools of all roles.
pub fn specs() -> Vec<ToolSpec> {
    vec![
        SetPlan::spec(),
        SetArtDirection::spec(),
        ResumeComponent::spec(),
        SendMessage::spec(),
        AnswerQuestion::spec(),
        ReportBlocked::spec(),
        SubmitReview::spec(),
        MapLayers::spec(),
        RecordCheck::spec(),
        RecordGap::spec(),
        RecordBug::spec(),
        WithdrawBug::spec(),
        RecordFix::spec(),
    ]
}
