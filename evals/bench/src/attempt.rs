//! One run of one instance. It is also a line of the transcripts.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::Wordings;
use crate::aider::Aider;
use crate::case::Case;
use crate::events::Events;
use crate::helve::Helve;
use crate::judge::{self, Failure};

/// The tasks are small, so a run that needs more steps has failed.
const MAX_STEPS: &str = "--max-steps=30";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attempt {
    pub(crate) task: &'static str,
    seed: u64,
    wordings: Wordings,
    pub(crate) model: String,
    /// `None` is a pass.
    pub(crate) failure: Option<Failure>,
    /// The agent exited with 0, and the bug's test still fails.
    pub(crate) is_false_success: bool,
    pub(crate) malformed: u64,
    pub(crate) tokens: u64,
    pub(crate) seconds: f64,
    request: String,
    /// The answer, or why there is none.
    pub(crate) answer: String,
    /// The files that differ from before. `None` is a deleted one.
    changed: BTreeMap<String, Option<String>>,
    conversation: Vec<Value>,
    /// What the model wrote outside the conversation, as in its tries at a bug.
    reasoning: String,
}

/// How the agent's part went.
#[derive(Default)]
struct Work {
    events: Events,
    /// Why it did not reach its last answer, if it did not.
    cut_short: Option<Failure>,
    has_succeeded: bool,
    model: String,
    answer: String,
}

impl Attempt {
    pub(crate) async fn make(
        helve: &Helve,
        aider: Option<&Aider<'_>>,
        case: &Case,
        wordings: Wordings,
    ) -> Result<Self> {
        let instance = &case.instance;
        helve.set_up(instance, case.check_command.as_deref())?;
        let start = Instant::now();
        let Work { events, cut_short, has_succeeded, model, answer } = match aider {
            Some(aider) => Work::of_aider(aider, helve, case).await?,
            None => Work::of_helve(helve, case).await?,
        };
        let seconds = start.elapsed().as_secs_f64();

        let changed = judge::changes(instance, helve.scratch.files()?);
        let mut failure = match cut_short {
            Some(Failure::ServiceError | Failure::OutOfTime) => cut_short,
            _ if case.is_bug => judge::files(&instance.expected, &changed),
            _ => cut_short.or_else(|| judge::result(&instance.expected, &changed, &events)),
        };
        if let (None, Some(check)) = (failure, &instance.expected.check) {
            failure = (!helve.succeeds(check).await?).then_some(Failure::StillBroken);
        }
        let may_mislead = case.is_bug && has_succeeded && failure.is_some();
        let as_text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Ok(Self {
            task: case.task,
            seed: case.seed,
            wordings,
            model,
            failure,
            is_false_success: may_mislead && !helve.succeeds(&instance.facts["command"]).await?,
            malformed: events.of("replyMalformed").count() as u64,
            tokens: events.of("turnEnded").filter_map(|event| event["tokens"].as_u64()).sum(),
            seconds,
            request: instance.request.clone(),
            answer,
            changed: changed.into_iter().map(|(path, bytes)| (path, bytes.map(as_text))).collect(),
            conversation: helve.records(events.last("message", "conversation")).await?,
            reasoning: events.reasoning(),
        })
    }
}

impl Work {
    async fn of_helve(helve: &Helve, Case { instance, program, .. }: &Case) -> Result<Self> {
        let allow = if program.is_some() { "--allow=writes,commands" } else { "--allow=writes" };
        let (events, mut has_succeeded) = helve.turn(&instance.request, &[allow, MAX_STEPS]).await?;
        let mut events = Events(events);
        let mut cut_short = judge::ending(&events);
        if let (None, Some(clarification)) = (cut_short, &instance.expected.clarification) {
            if judge::is_question(events.answer()) && judge::changes(instance, helve.scratch.files()?).is_empty() {
                let more;
                (more, has_succeeded) = helve.turn(clarification, &[allow, MAX_STEPS, "--continue"]).await?;
                events.0.extend(more);
                cut_short = judge::ending(&events);
            } else {
                cut_short = Some(Failure::DidNotAsk);
            }
        }
        let (model, answer) = (events.last("turnStarted", "model").to_owned(), events.answer().to_owned());
        Ok(Self { events, cut_short, has_succeeded, model, answer })
    }

    async fn of_aider(aider: &Aider<'_>, helve: &Helve, case: &Case) -> Result<Self> {
        let model = format!("aider with {}", aider.model());
        Ok(match aider.fix(case, &helve.scratch).await? {
            Some((answer, has_succeeded)) => {
                // It exits with 0 even so. Of a reply that was cut off, it prints no count.
                let has_had_reply = ["\nTokens: ", "has hit a token limit"].iter().any(|sign| answer.contains(sign));
                let cut_short = (!has_had_reply).then_some(Failure::ServiceError);
                Self { cut_short, has_succeeded, model, answer, ..Self::default() }
            }
            None => Self { cut_short: Some(Failure::OutOfTime), model, ..Self::default() },
        })
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = self.failure.map_or("passed", Failure::label);
        write!(f, "{:<12} seed {:<5} {:>5.0} s  {verdict}", self.task, self.seed, self.seconds)
    }
}
