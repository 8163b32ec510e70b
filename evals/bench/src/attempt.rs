//! One run of one instance. It is also a line of the transcripts.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::events::Events;
use crate::helve::Helve;
use crate::judge::{self, Failure};
use crate::{Instance, Task, Wordings};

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
    pub(crate) malformed: u64,
    pub(crate) tokens: u64,
    pub(crate) seconds: f64,
    request: String,
    /// The answer, or why there is none.
    pub(crate) answer: String,
    /// The files that differ from before. `None` is a deleted one.
    changed: BTreeMap<String, Option<String>>,
    conversation: Vec<Value>,
}

impl Attempt {
    pub(crate) async fn make(helve: &Helve, task: &Task, seed: u64, wordings: Wordings) -> Result<Self> {
        let instance = task.instance(seed, wordings);
        helve.set_up(&instance)?;
        let start = Instant::now();
        let mut events = Events::default();
        let cut_short = converse(helve, task, &instance, &mut events).await?;
        let seconds = start.elapsed().as_secs_f64();

        let changed = judge::changes(&instance, helve.scratch.files()?);
        let mut failure = cut_short.or_else(|| judge::result(&instance.expected, &changed, &events));
        if let (None, Some(check)) = (failure, &instance.expected.check) {
            failure = (!helve.succeeds(check).await?).then_some(Failure::StillBroken);
        }
        let as_text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Ok(Self {
            task: task.name,
            seed,
            wordings,
            model: events.last("turnStarted", "model").to_owned(),
            failure,
            malformed: events.of("replyMalformed").count() as u64,
            tokens: events.of("turnEnded").filter_map(|event| event["tokens"].as_u64()).sum(),
            seconds,
            request: instance.request,
            answer: events.answer().to_owned(),
            changed: changed.into_iter().map(|(path, bytes)| (path, bytes.map(as_text))).collect(),
            conversation: helve.records(events.last("message", "conversation")).await?,
        })
    }
}

/// Returns why the conversation did not reach its last answer, if it did not.
async fn converse(helve: &Helve, task: &Task, instance: &Instance, events: &mut Events) -> Result<Option<Failure>> {
    let allow = if task.program.is_some() { "--allow=writes,commands" } else { "--allow=writes" };
    events.0.extend(helve.turn(&instance.request, &[allow, MAX_STEPS]).await?);
    if let (None, Some(clarification)) = (judge::ending(events), &instance.expected.clarification) {
        if !judge::is_question(events.answer()) || !judge::changes(instance, helve.scratch.files()?).is_empty() {
            return Ok(Some(Failure::DidNotAsk));
        }
        events.0.extend(helve.turn(clarification, &[allow, MAX_STEPS, "--continue"]).await?);
    }
    Ok(judge::ending(events))
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = self.failure.map_or("passed", Failure::label);
        write!(f, "{:<12} seed {:<5} {:>5.0} s  {verdict}", self.task, self.seed, self.seconds)
    }
}
