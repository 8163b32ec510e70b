//! Turns the policy into one command's sandbox, and afterwards repairs what no sandbox can prevent.

mod survey;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use helve_process::{Access, Mechanism, Sandbox};
use helve_workspace::{Workspace, real_path};

use self::survey::{Guarded, Identity, MAX_SURVEYED, Survey, credentials_outside, ruled_outside};
use crate::policy::is_within;
use crate::{Observer, Policy, SandboxMode, ToolError};

/// Each is a mount, and the system allows only so many.
const MAX_GUARDED: usize = 1000;

pub(crate) struct Confinement {
    pub(crate) sandbox: Sandbox,
    before: Survey,
}

impl Confinement {
    /// `None` if there is no sandbox and nothing to guard. Fails if there is something that cannot be guarded.
    pub(crate) fn plan(policy: &Policy, workspace: &Workspace) -> Result<Option<Self>, ToolError> {
        if policy.sandbox.mode == SandboxMode::Off && !policy.limits_paths() {
            return Ok(None);
        }
        // Only what exists can be hidden. Create it before the survey, or it would count as the command's work.
        for folder in &policy.private {
            let _ = helve_workspace::private::create_folder(folder);
        }
        let before = Survey::of(policy, workspace);
        let Some(mut outside) = ruled_outside(policy, workspace).filter(|_| before.is_complete) else {
            return Err(ToolError::Failed(format!(
                "There are over {MAX_SURVEYED} files to search for secret and denied ones, so the sandbox cannot \
                 guard those. Open a smaller folder, or narrow the rules in `permissions`."
            )));
        };
        if policy.sandbox.mode != SandboxMode::Off {
            outside.extend(credentials_outside(policy, &policy.withheld_unasked()));
        }
        outside.retain(|path| workspace.roots().all(|root| !root.starts_with(real_path(path))));
        let mechanism = policy.sandbox.mechanism();
        check_all_guarded(mechanism.as_ref(), policy, &before, &outside)?;
        let Some(mechanism) = mechanism else { return Ok(None) };

        let is_inside = |path: &Path| workspace.roots().any(|root| path.starts_with(root));
        let writable = workspace.roots().chain(policy.sandbox.writable.iter().map(PathBuf::as_path));
        let mut paths: Vec<(PathBuf, Access)> = writable.map(|path| (path.to_owned(), Access::Write)).collect();
        paths.extend(
            policy.private.iter().chain(&policy.settings).chain(&outside).map(|path| (path.clone(), Access::Hidden)),
        );
        // Their folders may lie in temp, where a command could otherwise create settings that do not exist yet.
        let folders = policy.settings.iter().filter_map(|file| file.parent()).filter(|folder| !is_inside(folder));
        paths.extend(folders.map(|folder| (folder.to_owned(), Access::Read)));
        if before.guarded.len() > MAX_GUARDED && mechanism != Mechanism::Landlock {
            return Err(ToolError::Failed(format!(
                "The workspace has over {MAX_GUARDED} secret, protected or ruled paths, more than the sandbox can \
                 guard. In `permissions`, one `ask` or `deny` rule can name a whole folder of them."
            )));
        }
        let is_below_root = |path: &Path| is_inside(path) && workspace.roots().all(|root| root != path);
        let guarded = before.guarded.iter().map(|found| (real_path(&found.path), found.access));
        let linked: Vec<_> = Policy::behind_links(workspace).into_iter().filter(|path| is_below_root(path)).collect();
        let guarded = guarded.chain(linked.iter().map(|path| (path.clone(), Access::Protected)));
        let guarded: Vec<_> = guarded.filter(|(path, _)| is_below_root(path)).collect();
        if matches!(mechanism, Mechanism::Bubblewrap(_)) {
            // A mount cannot be renamed. Otherwise a secret could be moved with its folder to where no rule names it,
            // and a link's target be swapped with its folder.
            let secrets = guarded.iter().filter(|(_, access)| *access == Access::Secret).map(|(path, _)| path);
            let fixed = secrets.chain(&linked);
            let above = fixed.flat_map(|path| path.ancestors().take_while(|above| is_below_root(above)));
            let unguarded = above.filter(|folder| guarded.iter().all(|(path, _)| !folder.starts_with(path)));
            paths.extend(unguarded.map(|folder| (folder.to_owned(), Access::Write)));
        }
        paths.extend(guarded);
        let sandbox = Sandbox::new(mechanism, policy.sandbox.network, paths).map_err(|error| {
            ToolError::Failed(format!(
                "The sandbox could not be set up: {error}. The user can check it with `helve doctor`."
            ))
        })?;
        Ok(Some(Self { sandbox, before }))
    }

    /// No sandbox can guard a link, or a path that does not exist yet. Repairs those, and says what was repaired.
    pub(crate) fn repair(
        self,
        policy: &Policy,
        workspace: &Workspace,
        observer: Option<&dyn Observer>,
    ) -> Option<String> {
        let after = Survey::of(policy, workspace);
        if let Some(observer) = observer.filter(|_| !after.is_complete) {
            observer.notice("The command made too many files to search for new protected paths among them.");
        }
        let known: HashSet<&Identity> = self.before.guarded.iter().map(|found| &found.identity).collect();
        let is_new = |found: &&Guarded| found.is_unwritable && !known.contains(&found.identity);
        let confined = |path: &Path| -> io::Result<_> {
            Ok(workspace.confined_roots().find_map(|root| root.found(path)).ok_or(io::ErrorKind::InvalidInput)?)
        };
        let (mut moved, mut stuck) = (Vec::new(), Vec::new());
        for found in after.guarded.iter().filter(is_new) {
            match confined(&found.path).and_then(|path| path.set_aside("blocked")) {
                Ok(aside) => moved.push(aside),
                Err(_) => stuck.push(found.path.clone()),
            }
        }
        let mut relinked = Vec::new();
        for Guarded { path, identity, .. } in self.before.guarded.iter().filter(|found| found.is_unwritable) {
            let Some(target) = &identity.link_target else { continue };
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
            ("The user must look at a protected path that the command changed and Helve could not put right:", stuck),
        ];
        let notes = lists.into_iter().filter(|(_, paths)| !paths.is_empty()).map(|(note, paths)| {
            let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            format!("{note} {:.2000}.", paths.join(", "))
        });
        let notes: Vec<String> = notes.collect();
        (!notes.is_empty()).then(|| notes.join(" "))
    }
}

/// Fails if the command could reach a secret or denied path that exists.
fn check_all_guarded(
    mechanism: Option<&Mechanism>,
    policy: &Policy,
    inside: &Survey,
    outside: &[PathBuf],
) -> Result<(), ToolError> {
    let is_off = policy.sandbox.mode == SandboxMode::Off;
    // Landlock can exclude Helve's own paths, but not arbitrary ones.
    let is_helves =
        |path: &Path| mechanism.is_some() && (is_within(path, &policy.private) || is_within(path, &policy.settings));
    let matters = |found: &&Guarded| found.is_by_rule || (found.access == Access::Secret && !is_off);
    let mut inside =
        inside.guarded.iter().filter(matters).map(|found| &found.path).filter(|path| path.exists() && !is_helves(path));
    let (exposed, guard, remedy) = match mechanism {
        Some(Mechanism::Bubblewrap(_) | Mechanism::Seatbelt) => return Ok(()),
        Some(Mechanism::Landlock) => (inside.next(), "The Landlock sandbox cannot", "Bubblewrap could"),
        None if is_off => (inside.chain(outside).next(), "With `sandbox.mode` off, nothing can", "A sandbox could"),
        None => (inside.chain(outside).next(), "There is no sandbox to", "`sandbox.mode` off accepts that"),
    };
    exposed.map_or(Ok(()), |path| {
        Err(ToolError::Failed(format!(
            "{guard} keep this command from {}, which is secret or denied. {remedy}. A secret file that is harmless \
             can be named in `permissions.allow.read`.",
            path.display()
        )))
    })
}
