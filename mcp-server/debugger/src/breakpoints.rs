//! The breakpoints that the tools have set, and sending them to a debugger.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use helve_workspace::ConfinedPath;
use parking_lot::Mutex;

use crate::breakpoint::{Breakpoint, RunState};
use crate::link::{Link, LinkError, ask};
use crate::protocol::{Binding, SetBreakpoints, Source, SourceBreakpoint};
use crate::trace::Trace;

#[derive(Default)]
pub(crate) struct Breakpoints(Mutex<Table>);

#[derive(Default)]
pub(crate) struct Table {
    pub(crate) own: Vec<Breakpoint>,
    /// While there is one, it is the only breakpoint that is sent.
    pub(crate) trace: Option<Trace>,
    /// `breakpoint` events by id. One can arrive before the response that assigns its id.
    early_bindings: HashMap<i64, Binding>,
    /// The files in which the debugger may have breakpoints.
    files: BTreeSet<PathBuf>,
}

impl Table {
    pub(crate) fn active(&mut self) -> impl Iterator<Item = &mut Breakpoint> {
        let points = self.trace.as_mut().map_or(&mut self.own[..], |trace| std::slice::from_mut(&mut trace.point));
        points.iter_mut().filter(|point| !point.run.is_for_next_run)
    }
}

impl Breakpoints {
    pub(crate) fn lock(&self) -> parking_lot::MutexGuard<'_, Table> {
        self.0.lock()
    }

    /// Those that have a breakpoint that is sent.
    pub(crate) fn files(&self) -> BTreeSet<PathBuf> {
        self.lock().active().map(|point| point.path.absolute()).collect()
    }

    /// Call it only while no program runs, since that still has the old lines.
    pub(crate) fn follow_edits(&self) {
        let own = &mut self.lock().own;
        own.iter_mut().for_each(Breakpoint::follow_edits);
        let mut places = BTreeSet::new();
        own.retain(|point| places.insert((point.path.absolute(), point.line)));
    }

    pub(crate) fn lines_in(&self, path: &ConfinedPath) -> Vec<usize> {
        let is_in_file = |point: &&Breakpoint| point.path.absolute() == path.absolute();
        self.lock().own.iter().filter(is_in_file).map(Breakpoint::bound_line).collect()
    }

    /// Forgets the last session. Conditions can be checked only in a session that Helve follows from its start.
    pub(crate) fn reset(&self, checks_conditions: bool) {
        let mut table = self.lock();
        table.early_bindings.clear();
        for point in &mut table.own {
            point.run =
                RunState { is_unchecked: checks_conditions && point.condition.is_some(), ..RunState::default() };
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
        let breakpoints: Vec<SourceBreakpoint> = {
            let mut table = self.lock();
            table.early_bindings.clear();
            let log_message = table.trace.as_ref().and_then(Trace::log_message);
            let in_file = table.active().filter(|point| point.path.absolute() == file);
            let sent: Vec<_> = in_file.map(|point| point.as_sent(log_message.clone())).collect();
            table.files.extend(sent.first().map(|_| file.to_owned()));
            sent
        };
        let source = Source { path: Some(file.to_string_lossy().into_owned()), name: None };
        let response = ask(link, SetBreakpoints { source, breakpoints: breakpoints.clone() }).await?;
        let mut table = self.lock();
        for (sent, binding) in breakpoints.iter().zip(response.breakpoints) {
            let binding = binding.id.and_then(|id| table.early_bindings.remove(&id)).unwrap_or(binding);
            if let Some(point) = table.active().find(|point| point.line == sent.line && point.path.absolute() == file) {
                point.run.binding = Some(binding);
            }
        }
        Ok(())
    }

    pub(crate) fn update(&self, binding: &Binding) {
        let Some(id) = binding.id else { return };
        let mut table = self.lock();
        table.early_bindings.insert(id, binding.clone());
        let known = table.active().filter_map(|point| point.run.binding.as_mut());
        known.filter(|known| known.id == binding.id).for_each(|known| known.clone_from(binding));
    }

    /// A line for each problem that has not been reported yet.
    pub(crate) fn new_problems(&self, has_ended: bool) -> String {
        let tell = |point: &mut Breakpoint| {
            let problem = point.problem(has_ended);
            let is_new = std::mem::replace(&mut point.run.reported, problem.clone()) != problem;
            Some(format!("The breakpoint at {point} {}.\n", problem.filter(|_| is_new)?))
        };
        self.lock().active().filter_map(tell).collect()
    }
}
