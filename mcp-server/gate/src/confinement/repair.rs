//! No sandbox can guard a link, or a path that does not exist yet. What a command did to those is put right afterwards.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve_process::{Author, Trace};
use helve_workspace::{ConfinedPath, Workspace};

use super::repository::Repository;
use super::survey::{Guarded, Identity, Survey};
use super::{Confinement, Doubtful};
use crate::Observer;

impl Confinement {
    /// Returns a note on what was repaired, and the paths to ask the user about. It can be repeated while a command runs.
    pub(crate) fn repair(
        &mut self,
        after: Survey,
        trace: &Trace,
        workspace: &Workspace,
        observer: Option<&Arc<dyn Observer>>,
    ) -> (Option<String>, Doubtful) {
        let tell = |notice: &str| observer.inspect(|observer| observer.notice(notice));
        if !after.is_complete {
            tell("The command made too many files to search for new protected paths among them.");
        }
        let confined =
            |path: &Path| -> io::Result<ConfinedPath> { Ok(workspace.found(path).ok_or(io::ErrorKind::InvalidInput)?) };
        let known: HashSet<&Identity> = self.before.guarded.iter().map(|found| &found.identity).collect();
        let mut new = after.guarded;
        new.retain(|found| found.is_unwritable && !known.contains(&found.identity));

        let mut moved: Vec<PathBuf> = self.repositories.iter().flat_map(Repository::set_aside_planted).collect();
        let mut stuck = Vec::new();
        let mut doubtful = Doubtful { paths: Vec::new(), observer: observer.cloned() };
        for found in new {
            match (confined(&found.path), trace.author_of(&found.path, None)) {
                (Ok(path), Author::Command) => {
                    match path.set_aside() {
                        Ok(aside) => moved.push(aside),
                        Err(_) => stuck.push(found.path),
                    }
                    continue;
                }
                (Ok(path), Author::Unknown) => doubtful.paths.push(path),
                (Ok(path), Author::SomeoneElse) => {
                    tell(&format!("{path} appeared while a command ran. It was not seen to make it, so it stays."));
                }
                (Err(_), _) => stuck.push(found.path.clone()),
            }
            self.before.guarded.push(found);
        }

        let mut relinked = Vec::new();
        for Guarded { path, identity, .. } in self.before.guarded.iter().filter(|found| found.is_unwritable) {
            let is_users = trace.author_of(path, None) == Author::SomeoneElse;
            let Some(target) = identity.link_target.as_ref().filter(|_| !is_users) else { continue };
            match confined(path).and_then(|path| path.create_link(target)) {
                Ok(()) => relinked.push(path.clone()),
                // It is still there, or its folder has gone as well.
                Err(error) if matches!(error.kind(), io::ErrorKind::AlreadyExists | io::ErrorKind::NotFound) => {}
                Err(_) => stuck.push(path.clone()),
            }
        }

        let lists = [
            ("A command in the sandbox may not create a protected path, so it was renamed to", moved),
            ("A command in the sandbox may not remove a protected link, so Helve has restored", relinked),
            ("The command changed a protected path that Helve could not put right, so it needs a look:", stuck),
        ];
        let notes = lists.into_iter().filter(|(_, paths)| !paths.is_empty()).map(|(note, paths)| {
            let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            format!("{note} {:.2000}.", paths.join(", "))
        });
        let notes: Vec<String> = notes.collect();
        ((!notes.is_empty()).then(|| notes.join(" ")), doubtful)
    }
}
