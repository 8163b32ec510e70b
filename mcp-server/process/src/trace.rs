//! Who changed a file while a command ran: the command, or someone else.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::report::Touch;

/// A change this soon after a command's start, or after its own write, is taken to be the command's.
const MOMENT: Duration = Duration::from_secs(1);
/// It bounds the memory that a watcher takes over days.
const MAX_PATHS: usize = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Command,
    SomeoneElse,
    /// Either of them, or both.
    Unknown,
}

/// The paths that a command has touched.
#[derive(Clone, Debug)]
pub struct Trace {
    is_traced: bool,
    /// Some call of the command that changes a path has been missed.
    is_lost: bool,
    /// It cannot have had another program, such as a daemon, do its writing.
    is_sandboxed: bool,
    began: Instant,
    ended: Option<Instant>,
    touches: HashMap<PathBuf, Touched>,
}

#[derive(Clone, Copy, Debug)]
struct Touched {
    last: SystemTime,
    was_renamed: bool,
    /// By someone else, while the command ran.
    was_changed: bool,
}

impl Trace {
    /// Nothing is known of a command until it is traced.
    pub fn new(is_sandboxed: bool) -> Self {
        Self {
            is_traced: false,
            is_lost: false,
            is_sandboxed,
            began: Instant::now(),
            ended: None,
            touches: HashMap::new(),
        }
    }

    pub(crate) fn begin(&mut self, is_traced: bool) {
        self.is_traced = is_traced;
    }

    pub(crate) fn lose(&mut self) {
        self.is_lost = true;
    }

    pub(crate) fn add(&mut self, Touch { path, time, is_rename, was_changed }: Touch) {
        if self.touches.len() == MAX_PATHS {
            return self.lose();
        }
        let touched = self.touches.entry(path).or_insert(Touched { last: time, was_renamed: false, was_changed });
        touched.last = time;
        touched.was_renamed |= is_rename;
    }

    pub(crate) fn add_save(&mut self, path: &Path, time: SystemTime, is_own: bool) {
        match self.touches.get_mut(path) {
            Some(touched) if is_own => touched.last = time,
            Some(touched) => touched.was_changed = true,
            None => {}
        }
    }

    pub(crate) fn end(&mut self) {
        self.ended = Some(Instant::now());
    }

    /// Only what it may have done after `time`.
    pub fn since(&self, time: SystemTime) -> Self {
        let recent = self.touches.iter().filter(|(_, touched)| touched.last + MOMENT >= time);
        Self { touches: recent.map(|(path, touched)| (path.clone(), *touched)).collect(), ..*self }
    }

    pub fn shows_no_change(&self) -> bool {
        self.is_whole() && self.touches.is_empty()
    }

    /// Tells whether the command may have changed an entry of a folder.
    pub fn may_have_changed(&self) -> impl Fn(&Path) -> bool + Sync {
        let parents: HashSet<&Path> = self.touches.keys().filter_map(|path| path.parent()).collect();
        move |folder| {
            !self.is_whole()
                || parents.contains(folder)
                || folder.ancestors().any(|path| self.touches.contains_key(path))
        }
    }

    /// Whatever it has not touched, it has not changed.
    pub fn is_whole(&self) -> bool {
        self.is_traced && !self.is_lost && self.is_sandboxed
    }

    /// `path` has changed since the command began. `changed_at` is when, if it is a file that still exists.
    pub fn author_of(&self, path: &Path, changed_at: Option<SystemTime>) -> Author {
        if !self.is_traced || self.is_lost {
            let is_quick = self.ended.unwrap_or_else(Instant::now) - self.began < MOMENT;
            return if is_quick { Author::Command } else { Author::Unknown };
        }
        let own = self.touches.get(path);
        let above = path.ancestors().skip(1).filter_map(|folder| self.touches.get(folder));
        let moved = above.filter(|folder| folder.was_renamed).max_by_key(|folder| folder.last);
        match own.into_iter().chain(moved).map(|touched| touched.last).max() {
            None if self.is_sandboxed => Author::SomeoneElse,
            None => Author::Unknown,
            Some(_) if own.is_some_and(|own| own.was_changed) && moved.is_none() => Author::Unknown,
            Some(last) if changed_at > Some(last + MOMENT) => Author::Unknown,
            Some(_) => Author::Command,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_the_commands_only_if_nobody_else_can_have_had_a_hand_in_it() {
        let time = SystemTime::now();
        let mut trace = Trace { is_traced: true, ..Trace::new(true) };
        for (path, is_rename, was_changed) in
            [("/own", false, false), ("/own", false, true), ("/both", false, true), ("/moved", true, false)]
        {
            trace.add(Touch { path: path.into(), time, is_rename, was_changed });
        }
        for (path, changed_at, author) in [
            ("/own", time, Author::Command),
            ("/moved/a/b", time, Author::Command),
            ("/own/inside", time, Author::SomeoneElse),
            ("/other", time, Author::SomeoneElse),
            ("/both", time, Author::Unknown),
            ("/own", time + 2 * MOMENT, Author::Unknown),
        ] {
            assert_eq!(trace.author_of(Path::new(path), Some(changed_at)), author, "{path}");
        }
    }

    #[test]
    fn without_a_trace_only_a_quick_command_is_taken_for_the_author() {
        for (took, author) in [(MOMENT / 2, Author::Command), (2 * MOMENT, Author::Unknown)] {
            let mut trace = Trace::new(false);
            trace.ended = Some(trace.began + took);
            assert_eq!(trace.author_of(Path::new("/a"), None), author);
        }
    }
}
