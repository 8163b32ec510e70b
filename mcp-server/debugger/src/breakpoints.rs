//! The breakpoints that the tools have set, and sending them to a debugger.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use helve_workspace::ConfinedPath;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::breakpoint::{Breakpoint, Run};
use crate::link::{Link, LinkError, ask, items};
use crate::trace::Trace;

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
