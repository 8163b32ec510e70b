//! Notices a model that goes round in circles, whether on one call or on several.

use std::collections::{BTreeMap, HashMap};

use helve_gate::{Arguments, Outcome};
use helve_workspace::Digest;

/// A call ends the turn when it has been repeated this often with nothing new in between.
const MAX_REPEATS: u32 = 2;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Repetition {
    New,
    Again,
}

#[derive(Default)]
pub(super) struct Repeats {
    /// For each call with its result, in how many steps it has come again since the last new one.
    counts: HashMap<Digest, u32>,
    this_step: HashMap<Digest, String>,
}

impl Repeats {
    pub(super) fn record(&mut self, tool: &str, arguments: &Arguments, outcome: &Outcome) -> Repetition {
        let arguments: BTreeMap<_, _> = arguments.iter().collect();
        // The same edit can do real work twice, so the resulting version of the file is part of the key.
        let versions: Vec<_> = outcome.written.iter().map(|file| file.after).collect();
        let key =
            Digest::of(serde_json::to_vec(&(tool, arguments, &outcome.output.text, versions)).unwrap_or_default());
        self.this_step.insert(key, tool.to_owned());
        // After something new, such as an edit, trying the same again is reasonable.
        let is_stale = self.counts.contains_key(&key) && self.this_step.keys().all(|key| self.counts.contains_key(key));
        if is_stale { Repetition::Again } else { Repetition::New }
    }

    /// Names the tool if the turn should end.
    pub(super) fn end_step(&mut self) -> Option<String> {
        let step = std::mem::take(&mut self.this_step);
        if step.keys().any(|key| !self.counts.contains_key(key)) {
            self.counts.values_mut().for_each(|count| *count = 0);
            self.counts.extend(step.into_keys().map(|key| (key, 0)));
            return None;
        }
        let mut stuck_on = None;
        for (key, tool) in step {
            let count = self.counts.entry(key).or_default();
            *count += 1;
            stuck_on = stuck_on.or((*count >= MAX_REPEATS).then_some(tool));
        }
        stuck_on
    }
}
