//! The breakpoints that the tools have set, and what a debugger has made of each.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use helve_workspace::ConfinedPath;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::expression::{Condition, Syntax};
use crate::link::{Link, LinkError, ask, items, line_number};
use crate::trace::Trace;

#[derive(Clone)]
pub(crate) struct Breakpoint {
    pub(crate) path: ConfinedPath,
    pub(crate) line: usize,
    /// As it was written, and as it was understood.
    pub(crate) condition: Option<(String, Condition)>,
    pub(crate) hit_count: Option<u32>,
    pub(crate) run: Run,
}

/// A breakpoint's part in one session.
#[derive(Clone, Default)]
pub(crate) struct Run {
    /// The debugger's latest word on it.
    answer: Value,
    pub(crate) hits: u32,
    /// Its condition is held back until the first hit, where a mistake in it can be seen. debugpy would hide one.
    pub(crate) is_on_trial: bool,
    pub(crate) was_reached: bool,
    pub(crate) has_stopped: bool,
    told: Option<String>,
}

impl Breakpoint {
    pub(crate) fn at(path: ConfinedPath, line: usize) -> Self {
        Self { path, line, condition: None, hit_count: None, run: Run::default() }
    }

    pub(crate) fn bound_line(&self) -> usize {
        line_number(&self.run.answer["line"]).filter(|_| self.run.answer["verified"] == true).unwrap_or(self.line)
    }

    pub(crate) fn was_sent(&self) -> bool {
        !self.run.answer.is_null()
    }

    pub(crate) fn is_at(&self, file: &Path, line: usize) -> bool {
        self.bound_line() == line && self.path.absolute() == file
    }

    /// LLDB would compare a text's address, and cannot index a `Vec`, so such a condition is judged here at each hit.
    pub(crate) fn is_judged_here(&self) -> bool {
        let is_beyond_lldb = |(_, condition): &(String, Condition)| !condition.is_of_plain_numbers();
        Syntax::of(self.path.relative()) == Syntax::C && self.condition.as_ref().is_some_and(is_beyond_lldb)
    }

    /// Without its hit count: adapters start counting anew whenever a breakpoint in the same file changes.
    fn as_sent(&self) -> Value {
        let mut sent = json!({ "line": self.line });
        if let Some((_, condition)) =
            self.condition.as_ref().filter(|_| !self.run.is_on_trial && !self.is_judged_here())
        {
            sent["condition"] = Syntax::of(self.path.relative()).condition(condition).into();
        }
        sent
    }

    /// What is not as it was asked for, as the end of a sentence.
    pub(crate) fn surprise(&self, has_ended: bool) -> Option<String> {
        let moved = (self.bound_line() != self.line).then(|| format!("moved to line {}", self.bound_line()));
        let is_unbound = self.run.answer["verified"] != true && !self.run.has_stopped && !self.run.was_reached;
        let reason = self.run.answer["message"].as_str().map(|reason| format!(" ({reason:.200})")).unwrap_or_default();
        let missed = match (is_unbound, has_ended) {
            (true, true) => Some(format!("never bound{reason}. Its file was not loaded, or the line has no code")),
            (true, false) => Some(format!("is not bound yet{reason}")),
            (false, true) if self.run.has_stopped => None,
            (false, true) if self.run.was_reached => {
                Some("was reached, but its condition or count was never met".to_owned())
            }
            (false, true) => Some("was never hit".to_owned()),
            (false, false) => None,
        };
        moved.into_iter().chain(missed).reduce(|moved, missed| format!("{moved} and {missed}"))
    }
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)?;
        self.condition.iter().try_for_each(|(text, _)| write!(f, " if {text}"))?;
        self.hit_count.iter().try_for_each(|count| write!(f, " from hit {count}"))
    }
}

#[derive(Default)]
pub(crate) struct Breakpoints(Mutex<Table>);

#[derive(Default)]
pub(crate) struct Table {
    pub(crate) own: Vec<Breakpoint>,
    /// While there is one, it is the only breakpoint that is sent.
    pub(crate) trace: Option<Trace>,
    /// `breakpoint` events by id, since one can overtake the response that first tells its id.
    early_answers: HashMap<i64, Value>,
    /// Those that a debugger may have breakpoints in.
    files: BTreeSet<PathBuf>,
}

impl Table {
    pub(crate) fn active(&mut self) -> impl Iterator<Item = &mut Breakpoint> {
        match &mut self.trace {
            Some(trace) => std::slice::from_mut(&mut trace.point).iter_mut(),
            None => self.own.iter_mut(),
        }
    }
}

impl Breakpoints {
    pub(crate) fn lock(&self) -> parking_lot::MutexGuard<'_, Table> {
        self.0.lock()
    }

    pub(crate) fn lines_in(&self, path: &ConfinedPath) -> Vec<usize> {
        self.lock()
            .own
            .iter()
            .filter(|point| point.path.absolute() == path.absolute())
            .map(Breakpoint::bound_line)
            .collect()
    }

    /// Forgets the last session. Conditions can be tried only in one that Helve follows from its start.
    pub(crate) fn reset(&self, tries_conditions: bool) {
        let mut table = self.lock();
        table.early_answers.clear();
        for point in &mut table.own {
            point.run = Run { is_on_trial: tries_conditions && point.condition.is_some(), ..Run::default() };
        }
    }

    pub(crate) async fn send_all(&self, link: &dyn Link) -> Result<(), LinkError> {
        let files: BTreeSet<PathBuf> = {
            let mut table = self.lock();
            let earlier = std::mem::take(&mut table.files);
            table.active().map(|point| point.path.absolute()).chain(earlier).collect()
        };
        for file in files {
            self.send(link, &file).await?;
        }
        Ok(())
    }

    /// The protocol replaces all of a file's breakpoints at once.
    pub(crate) async fn send(&self, link: &dyn Link, file: &Path) -> Result<(), LinkError> {
        let sent: Vec<Value> = {
            let mut table = self.lock();
            table.early_answers.clear();
            let log_message = table.trace.as_ref().and_then(Trace::log_message);
            let mut sent: Vec<_> =
                table.active().filter(|point| point.path.absolute() == file).map(|point| point.as_sent()).collect();
            if let Some(first) = sent.first_mut() {
                if let Some(message) = log_message {
                    first["logMessage"] = message.into();
                }
                table.files.insert(file.to_owned());
            }
            sent
        };
        let arguments = json!({ "source": { "path": file.to_string_lossy() }, "breakpoints": sent });
        let response = ask(link, "setBreakpoints", arguments).await?;
        let mut table = self.lock();
        for (sent, answer) in sent.iter().zip(items(&response["breakpoints"])) {
            let answer =
                answer["id"].as_i64().and_then(|id| table.early_answers.remove(&id)).unwrap_or_else(|| answer.clone());
            if let Some(point) =
                table.active().find(|point| sent["line"] == point.line && point.path.absolute() == file)
            {
                point.run.answer = answer;
            }
        }
        Ok(())
    }

    pub(crate) fn take_event(&self, answer: &Value) {
        let Some(id) = answer["id"].as_i64() else { return };
        let mut table = self.lock();
        table.early_answers.insert(id, answer.clone());
        table.active().filter(|point| point.run.answer["id"] == id).for_each(|point| point.run.answer = answer.clone());
    }

    /// A line for each surprise that has not been told yet.
    pub(crate) fn news(&self, has_ended: bool) -> String {
        let tell = |point: &mut Breakpoint| {
            let surprise = point.surprise(has_ended);
            let is_new = std::mem::replace(&mut point.run.told, surprise.clone()) != surprise;
            Some(format!("The breakpoint at {point} {}.\n", surprise.filter(|_| is_new)?))
        };
        self.lock().active().filter(|point| point.was_sent()).filter_map(tell).collect()
    }
}
