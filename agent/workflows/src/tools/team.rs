//! Ultra's tools.

use helve_gate::{Call, Hints, Meta, Output, Tool, ToolError, WORKFLOW_GROUP};
use schemars::JsonSchema;
use serde::Deserialize;

use super::support::{RECORDS, meta, record};
use crate::agent::GoalAgent;
use crate::role::GoalRole;
use crate::state::{ArtDirection, Finding, Review, Scope, Spec};

/// Store the design brief and the components.
///
/// It replaces the earlier plan. A component that is unchanged keeps what it has achieved.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SetPlan {
    /// The design that all workers follow.
    #[schemars(length(min = 1, max = 20_000))]
    brief: String,
    /// Each with `id`, `task`, `scope`, `checks`, and perhaps `depends_on`, `page`, `shows` and `pilot`.
    #[schemars(length(min = 1, max = 50))]
    components: Vec<Spec>,
}

impl Tool<GoalAgent> for SetPlan {
    const NAME: &str = "set_plan";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Plan");

    async fn run(mut self, call: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        // Scopes are compared by their real paths, as the gate sees them.
        for path in self.components.iter_mut().flat_map(|spec| &mut spec.scope.0) {
            *path = call.workspace().resolve(path.trim())?.to_string();
        }
        record(agent, |goal| {
            let milestone = self.components.clone();
            goal.plan
                .revise(self.brief, self.components)
                .map_err(|problem| format!("The plan was not taken. {problem}"))?;
            goal.ledger.achieve(&milestone);
            Ok(format!("Accepted. Answer in a sentence, and up to {} workers start.", goal.plan.worker_limit()))
        })
    }
}

/// For UI work, record the look to aim for, and the references that you inspected.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SetArtDirection {
    /// Mood, type, colours, spacing and imagery.
    #[schemars(length(min = 1, max = 10_000))]
    direction: String,
    /// Paths and addresses, as you gave them to the tools.
    #[schemars(length(max = 30))]
    references: Vec<String>,
}

impl Tool<GoalAgent> for SetArtDirection {
    const NAME: &str = "set_art_direction";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Art direction");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        let inspected = agent.notes.lock().inspected.clone();
        record(agent, |goal| {
            let advice =
                "Use read_file, screenshot_page or fetch_url, and record the direction once you have seen the result.";
            if self.references.is_empty() {
                return Err(format!("An art direction needs a reference, such as the project's own pages. {advice}"));
            } else if let Some(unseen) = self.references.iter().find(|one| !inspected.contains(&agent.place_of(one))) {
                return Err(format!("{unseen:.200} has not been inspected. {advice}"));
            }
            goal.ledger.achieve(&Self::NAME);
            goal.plan.art = Some(ArtDirection { direction: self.direction, references: self.references });
            Ok("Recorded.".to_owned())
        })
    }
}

/// Give a failed or interrupted component a new worker.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ResumeComponent {
    /// The component.
    #[schemars(length(min = 1, max = 40))]
    id: String,
    /// What the worker should know.
    #[schemars(length(min = 1, max = 4000))]
    note: Option<String>,
}

impl Tool<GoalAgent> for ResumeComponent {
    const NAME: &str = "resume_component";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Resume");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        record(agent, |goal| {
            goal.plan.resume(&self.id, self.note)?;
            let files = goal.ledger.files.fingerprint(&goal.plan.concerns(&self.id));
            goal.ledger.achieve(&(self.id, files));
            Ok("Resumed. Its worker starts once you have answered.".to_owned())
        })
    }
}

/// Tell something to a component's worker, to coordinator, or to all.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SendMessage {
    /// A component's id, `coordinator` or `all`.
    #[schemars(length(min = 1, max = 40))]
    to: String,
    /// The message.
    #[schemars(length(min = 1, max = 2000))]
    text: String,
}

impl Tool<GoalAgent> for SendMessage {
    const NAME: &str = "send_message";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Message");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        let result = record(agent, |goal| {
            goal.plan.send(agent.name(), self.to.trim(), self.text)?;
            Ok("Sent. Any reply comes before one of your next steps.".to_owned())
        });
        agent.running.mail.notify_one();
        result
    }
}

/// Answer a request that asks for no change.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AnswerQuestion {
    /// For the user.
    #[schemars(length(min = 1, max = 50_000))]
    answer: String,
}

impl Tool<GoalAgent> for AnswerQuestion {
    const NAME: &str = "answer_question";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Answer");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        record(agent, |goal| {
            if !goal.plan.components.is_empty() {
                return Err("There is a plan, so the goal ends only once that is verified.".to_owned());
            }
            goal.ledger.achieve(&Self::NAME);
            goal.plan.answer = Some(self.answer);
            Ok("Recorded. The user will be shown it, so do not repeat it.".to_owned())
        })
    }
}

/// Give your verdict on the work.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SubmitReview {
    /// What you looked at, and what you think of it.
    #[schemars(length(min = 1, max = 4000))]
    summary: String,
    /// Each with `component` and `problem`. None, if the work can stand.
    #[schemars(length(max = 30))]
    findings: Vec<Finding>,
}

impl Tool<GoalAgent> for SubmitReview {
    const NAME: &str = "submit_review";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Review");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        let (inspected, is_reading) = {
            let notes = agent.notes.lock();
            (notes.inspected.clone(), !notes.requested.is_subset(&notes.inspected))
        };
        record(agent, |goal| {
            let changed =
                goal.ledger.edited_paths().into_iter().filter(|path| goal.ledger.files.digest(path).is_some());
            let (read, unread): (Vec<String>, Vec<String>) = changed.partition(|path| inspected.contains(path));
            if is_reading {
                return Err(
                    "The review came before its reads. Give it in your next reply, once you have seen them.".to_owned()
                );
            } else if inspected.is_empty() || (read.is_empty() && !unread.is_empty()) {
                return Err("The work has not been looked at. Read the changed files first, with read_file.".to_owned());
            }
            let fingerprint = goal.ledger.files.fingerprint(&Scope::everything());
            goal.plan.record_review(Review { summary: self.summary, findings: self.findings, fingerprint, unread })?;
            Ok("Recorded. Answer in a sentence.".to_owned())
        })
    }
}

/// Give up, if nothing that you can do would help.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ReportBlocked {
    /// What is in the way, and what would remove it.
    #[schemars(length(min = 1, max = 2000))]
    reason: String,
}

impl Tool<GoalAgent> for ReportBlocked {
    const NAME: &str = "report_blocked";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Blocked");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        match agent.role {
            GoalRole::Worker(_) => agent.notes.lock().gave_up = Some(self.reason),
            _ => agent.running.block(format!("The {} gave up: {}", agent.name(), self.reason)),
        }
        Ok(Output::new("Noted.", "noted"))
    }
}
