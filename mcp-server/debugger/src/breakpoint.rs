//! One breakpoint, and what the debugger has reported about it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use helve_workspace::ConfinedPath;

use crate::expression::{Condition, Syntax};
use crate::protocol::{Binding, SourceBreakpoint};
use crate::source::Source;

#[derive(Clone)]
pub(crate) struct Breakpoint {
    pub(crate) path: ConfinedPath,
    pub(crate) line: usize,
    /// The condition's text, and its parsed form.
    pub(crate) condition: Option<(String, Condition)>,
    pub(crate) hit_count: Option<u32>,
    pub(crate) run: RunState,
    /// The chat that has set it.
    pub(crate) chat: Option<Arc<str>>,
    /// The text in which `line` is counted.
    text: Arc<str>,
}

/// A breakpoint's state in one session.
#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct RunState {
    /// `None` until the debugger has been sent the breakpoint.
    pub(crate) binding: Option<Binding>,
    pub(crate) hits: u32,
    /// Helve evaluates the condition itself at the first hit, to report a mistake in it. debugpy would hide one.
    pub(crate) is_unchecked: bool,
    /// Its line is counted in a newer text than the program runs.
    pub(crate) is_for_next_run: bool,
    pub(crate) was_reached: bool,
    pub(crate) has_stopped: bool,
    pub(crate) reported: Option<String>,
}

impl Breakpoint {
    pub(crate) fn at(source: &Source, line: usize) -> Self {
        let (path, text) = (source.path.clone(), Arc::clone(&source.text));
        Self { path, line, condition: None, hit_count: None, run: RunState::default(), chat: None, text }
    }

    /// Moves with its line, or to what has replaced that.
    pub(crate) fn follow_edits(&mut self) {
        let Some(source) = Source::read(self.path.clone()).ok().filter(|source| source.text != self.text) else {
            return;
        };
        let [old, new]: [Vec<&str>; 2] = [&self.text, &source.text].map(|text| text.lines().map(str::trim).collect());
        let changes = similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new);
        if let Some(change) = changes.iter().find(|change| change.old_range().contains(&(self.line - 1))) {
            let offset = (self.line - 1 - change.old_range().start).min(change.new_range().len().saturating_sub(1));
            self.line = (change.new_range().start + offset + 1).min(new.len().max(1));
        }
        (self.text, self.run) = (Arc::clone(&source.text), RunState::default());
    }

    pub(crate) fn bound_line(&self) -> usize {
        self.run
            .binding
            .as_ref()
            .filter(|binding| binding.verified)
            .and_then(|binding| binding.line)
            .unwrap_or(self.line)
    }

    pub(crate) fn is_at(&self, file: &Path, line: usize) -> bool {
        self.bound_line() == line && self.path.absolute() == file
    }

    /// Whether Helve evaluates the condition at every hit. LLDB would compare strings by address, and cannot index a
    /// `Vec`. Delve has no `in`.
    pub(crate) fn is_evaluated_here(&self) -> bool {
        self.condition.as_ref().is_some_and(|(_, condition)| match Syntax::of(self.path.relative()) {
            Syntax::C => !condition.is_of_plain_numbers(),
            Syntax::Go => condition.has_membership(),
            Syntax::Python | Syntax::JavaScript => false,
        })
    }

    /// Helve counts hits itself, since adapters reset the count whenever a breakpoint in the same file changes.
    pub(crate) fn as_sent(&self, log_message: Option<String>) -> SourceBreakpoint {
        let condition = self.condition.as_ref().filter(|_| !self.run.is_unchecked && !self.is_evaluated_here());
        let condition = condition.map(|(_, condition)| Syntax::of(self.path.relative()).condition(condition));
        SourceBreakpoint { line: self.line, condition, log_message }
    }

    /// How the breakpoint differs from what was asked for, as the end of a sentence.
    pub(crate) fn problem(&self, has_ended: bool) -> Option<String> {
        let binding = self.run.binding.as_ref()?;
        let moved = (self.bound_line() != self.line).then(|| format!("moved to line {}", self.bound_line()));
        let is_unbound = !binding.verified && !self.run.has_stopped && !self.run.was_reached;
        let reason = binding.message.as_ref().map(|reason| format!(" ({reason:.200})")).unwrap_or_default();
        let missed = match (is_unbound, has_ended) {
            (true, true) if reason.is_empty() => {
                Some("never bound. Its file was not loaded or has no source map, or the line has no code".to_owned())
            }
            (true, true) => Some(format!("never bound{reason}")),
            (true, false) => Some(format!("is not bound yet{reason}")),
            _ if !has_ended || self.run.has_stopped => None,
            _ if self.run.was_reached => Some("was reached, but its condition or count was never met".to_owned()),
            _ => Some("was never hit".to_owned()),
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
