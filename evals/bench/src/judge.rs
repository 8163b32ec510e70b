//! Decides whether a run passed, and if not, what kind of failure it was.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::Instance;
use crate::events::Events;
use crate::scratch::Files;
use crate::task::Expected;

const STARTS_DEBUGGER: [&str; 2] = ["trace_values", "start_debug_session"];
const REQUESTS: [&str; 5] = ["?", "let me know", "tell me", "give me", "please "];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    ServiceError,
    OutOfTime,
    Malformed,
    Looped,
    /// A goal could not be verified.
    Blocked,
    OutOfRoom,
    DidNotAsk,
    NoCall,
    OtherFileChanged,
    NoChange,
    WrongBytes,
    WrongAnswer,
    NoDebugger,
    StillBroken,
}

impl Failure {
    pub fn label(self) -> &'static str {
        match self {
            Self::ServiceError => "service error",
            Self::OutOfTime => "out of time",
            Self::Malformed => "malformed",
            Self::Looped => "looped",
            Self::Blocked => "blocked",
            Self::OutOfRoom => "out of room",
            Self::DidNotAsk => "did not ask",
            Self::NoCall => "no call",
            Self::OtherFileChanged => "other file changed",
            Self::NoChange => "no change",
            Self::WrongBytes => "wrong bytes",
            Self::WrongAnswer => "wrong answer",
            Self::NoDebugger => "no debugger",
            Self::StillBroken => "still broken",
        }
    }
}

impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.label())
    }
}

/// By path. `None` is a deleted file.
pub(crate) type Changes = BTreeMap<String, Option<Vec<u8>>>;

pub(crate) fn changes(instance: &Instance, now: Files) -> Changes {
    let deleted = instance.files.keys().filter(|path| !now.contains_key(*path)).map(|path| (path.clone(), None));
    let mut changes: Changes = deleted.collect();
    let differs = |(path, bytes): &(String, Vec<u8>)| instance.files.get(path).map(String::as_bytes) != Some(bytes);
    changes.extend(now.into_iter().filter(differs).map(|(path, bytes)| (path, Some(bytes))));
    changes
}

/// `None` if the last turn ended with an answer.
pub(crate) fn ending(events: &Events) -> Option<Failure> {
    let Some(last) = events.0.last().filter(|event| event["type"] == "turnEnded") else {
        return Some(Failure::OutOfTime);
    };
    match last["end"].as_str() {
        Some("answered") => None,
        Some("badReplies") => Some(Failure::Malformed),
        Some("repeatedCall" | "stepLimit") => Some(Failure::Looped),
        Some("blocked") => Some(Failure::Blocked),
        Some("tokenBudget" | "contextLimit") => Some(Failure::OutOfRoom),
        _ => Some(Failure::ServiceError),
    }
}

pub(crate) fn is_question(answer: &str) -> bool {
    REQUESTS.iter().any(|words| answer.to_lowercase().contains(words))
}

pub(crate) fn result(expected: &Expected, changes: &Changes, events: &Events) -> Option<Failure> {
    let is_wrong = expected.answer.as_ref().is_some_and(|value| !chooses(events.answer(), value, &expected.decoys));
    let has_debugged = events.tools_that_worked().any(|tool| STARTS_DEBUGGER.contains(&tool));
    (events.of("callStarted").next().is_none().then_some(Failure::NoCall))
        .or_else(|| files(expected, changes))
        .or(is_wrong.then_some(Failure::WrongAnswer))
        .or((expected.uses_debugger && !has_debugged).then_some(Failure::NoDebugger))
}

pub(crate) fn files(expected: &Expected, changes: &Changes) -> Option<Failure> {
    let may_change = |path: &String| expected.files.contains_key(path) || expected.free_files.contains(path);
    let must_change = !(expected.files.is_empty() && expected.free_files.is_empty());
    let has_wrong_bytes =
        |(path, text): (&String, &String)| changes.get(path).and_then(Option::as_deref) != Some(text.as_bytes());
    let faults = [
        (!changes.keys().all(may_change), Failure::OtherFileChanged),
        (must_change && changes.is_empty(), Failure::NoChange),
        (expected.files.iter().any(has_wrong_bytes), Failure::WrongBytes),
    ];
    faults.into_iter().find_map(|(is_so, failure)| is_so.then_some(failure))
}

/// Whether the answer gives `value` and no decoy. Decoys may be quoted in a code fence.
fn chooses(answer: &str, value: &str, decoys: &[String]) -> bool {
    let prose: Vec<&str> = answer.split("```").step_by(2).collect();
    let prose = prose.join("\n");
    let has_decoy = |text: &str| decoys.iter().any(|decoy| holds(text, decoy));
    let said = if holds(&prose, value) || has_decoy(&prose) { &prose } else { answer };
    holds(said, value) && !has_decoy(said)
}

/// Matches whole words, so that a value with an extra digit is wrong.
fn holds(answer: &str, value: &str) -> bool {
    answer.match_indices(value).any(|(start, _)| {
        let before = &answer[..start];
        let after = &answer[start + value.len()..];
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}
