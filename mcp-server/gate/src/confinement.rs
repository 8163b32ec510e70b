//! Turns the policy into one command's sandbox.

mod doubtful;
mod needs;
mod proxy;
mod repair;
mod repository;
mod survey;
mod tracked;

use std::path::{Path, PathBuf};

use helve_process::{Access, Mechanism, Network, Sandbox};
use helve_workspace::{Workspace, real_path};

pub(crate) use self::doubtful::Doubtful;
pub(crate) use self::needs::Needs;
use self::needs::Reach;
use self::proxy::Proxy;
use self::repository::Repository;
pub(crate) use self::survey::Survey;
use self::survey::{Guarded, MAX_SURVEYED, credentials_outside, ruled_outside};
use crate::policy::is_within;
use crate::{Place, Policy, SandboxMode, ToolError};

/// Git would start its upkeep in the background only to have it ended, and report an upstream that it could not save.
const GIT_SETTINGS: &str = "'gc.auto=0' 'maintenance.auto=false' 'branch.autoSetupMerge=false'";
/// Each is a mount, and the system allows only so many.
const MAX_GUARDED: usize = 1000;

pub(crate) struct Confinement {
    pub(crate) sandbox: Sandbox,
    needs: Needs,
    before: Survey,
    /// Those that it may write in.
    repositories: Vec<Repository>,
    /// With the hosts that it leads to.
    proxy: Option<(Proxy, String)>,
}

impl Confinement {
    /// `None` if there is no sandbox and nothing to guard. Fails if there is something that cannot be guarded.
    pub(crate) fn plan(policy: &Policy, workspace: &Workspace, needs: Needs) -> Result<Option<Self>, ToolError> {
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
        if before.guarded.len() > MAX_GUARDED && mechanism != Mechanism::Landlock {
            return Err(ToolError::Failed(format!(
                "The workspace has over {MAX_GUARDED} secret, protected or ruled paths, more than the sandbox can \
                 guard. In `permissions`, one `ask` or `deny` rule can name a whole folder of them."
            )));
        }

        let mut paths = paths_in_workspace(&mechanism, &before, workspace);
        // Landlock locks nothing in the workspace.
        if let Some(git) = needs.git.as_ref().filter(|_| mechanism != Mechanism::Landlock) {
            tracked::adapt_to_git(&mut paths, git, workspace)?;
        }
        // Landlock could not keep a command from the hooks of a writable repository.
        let opens_git = needs.git.is_some() && !needs.only_reads && mechanism != Mechanism::Landlock;
        let repositories = if opens_git { open_repositories(policy, workspace) } else { Vec::new() };
        paths.retain(|(path, access)| {
            *access != Access::Protected
                || !path.is_dir()
                || repositories.iter().all(|git| *path != git.top.join(".git"))
        });
        paths.extend(repositories.iter().flat_map(Repository::paths));
        paths.extend(policy.sandbox.writable.iter().map(|path| (path.clone(), Access::Write)));
        paths.extend(
            policy.private.iter().chain(&policy.settings).chain(&outside).map(|path| (path.clone(), Access::Hidden)),
        );
        // Their folders may lie in temp, where a command could otherwise create settings that do not exist yet.
        let is_outside = |folder: &&Path| workspace.roots().all(|root| !folder.starts_with(root));
        let folders = policy.settings.iter().filter_map(|file| file.parent()).filter(is_outside);
        paths.extend(folders.map(|folder| (folder.to_owned(), Access::Read)));
        // The repository around the workspace may lie in temp too, and must stay read-only.
        let around = workspace.roots().flat_map(Repository::folders_around);
        paths.extend(around.filter(|folder| is_outside(&folder.as_path())).map(|folder| (folder, Access::Read)));

        let network = match needs.network {
            _ if needs.only_reads => Network::None,
            _ if policy.sandbox.network => Network::Whole,
            Reach::Everything => Network::Whole,
            Reach::OtherCommands => mechanism.private_network(),
            Reach::Nothing => Network::None,
        };
        let failed = |error| {
            ToolError::Failed(crate::left_to_user(format!(
                "The sandbox could not be set up: {error}. Check it with `helve doctor`."
            )))
        };
        let hosts: Vec<String> = policy.sandbox.hosts.iter().map(ToString::to_string).collect();
        let proxy = match &network {
            Network::Private(network) if !hosts.is_empty() => {
                Some((Proxy::start(network, policy).map_err(failed)?, hosts.join(", ")))
            }
            _ => None,
        };
        let mut sandbox = Sandbox::new(mechanism, network, paths).map_err(failed)?;
        sandbox.variables.extend(proxy.iter().flat_map(|(proxy, _)| proxy.variables()));
        sandbox.variables.extend(needs.git.is_some().then(|| ("GIT_CONFIG_PARAMETERS".into(), GIT_SETTINGS.into())));
        if needs.only_reads {
            sandbox = sandbox.read_only();
        }
        Ok(Some(Self { sandbox, needs, before, repositories, proxy }))
    }

    pub(crate) fn only_reads(&self) -> bool {
        self.needs.only_reads
    }

    /// Whether it has stood in the command's way, whatever the exit status says. After a pipe that is the last command's.
    pub(crate) fn has_blocked(&self) -> bool {
        match &self.proxy {
            Some((proxy, _)) => !proxy.refused().is_empty(),
            None => self.needs.installs && !self.has_whole_network(),
        }
    }

    pub(crate) fn has_whole_network(&self) -> bool {
        matches!(self.sandbox.network, Network::Whole)
    }

    /// What it forbids, for the caller of a command that has failed.
    pub(crate) fn limits(&self) -> String {
        let network = match (&self.sandbox.network, &self.proxy) {
            _ if self.needs.only_reads => return "It ran in the sandbox, which hides secret files.".to_owned(),
            (Network::Whole, _) => String::new(),
            (_, Some((proxy, hosts))) => {
                let refused = Some(proxy.refused().join(", ")).filter(|refused| !refused.is_empty());
                let refused = refused.map(|refused| format!(" It refused {refused}, which `sandbox.hosts` lacks."));
                format!(" Its network reaches only {hosts:.300}.{}", refused.unwrap_or_default())
            }
            (Network::Private(_), None) => {
                " It has no network, and localhost has only other sandboxed commands.".into()
            }
            (Network::None, None) => " It has no network.".to_owned(),
        };
        let git = if self.repositories.is_empty() { ".git" } else { "git's settings and hooks" };
        let has_secret = self.before.guarded.iter().any(|found| found.access == Access::Secret);
        let advice = if self.needs.git.is_some() && has_secret {
            " Do not have git add a secret file. It can read a tracked one only in a line of its own."
        } else {
            ""
        };
        format!(
            "It ran in the sandbox, which forbids credentials, secret files, and writes outside the workspace or to \
             protected paths such as {git}.{network}{advice}"
        )
    }
}

/// One for each root, unless one of the user's rules guards its `.git`.
fn open_repositories(policy: &Policy, workspace: &Workspace) -> Vec<Repository> {
    let is_ruled = |root: &Path| {
        let place = Place { absolute: &root.join(".git"), relative: Path::new(".git") };
        let rules = &policy.permissions;
        policy.reading(place).is_by_rule()
            || rules.deny.write.iter().chain(&rules.ask.write).any(|rule| rule.covers(place))
    };
    workspace.roots().filter(|root| !is_ruled(root)).filter_map(Repository::open).collect()
}

fn paths_in_workspace(mechanism: &Mechanism, survey: &Survey, workspace: &Workspace) -> Vec<(PathBuf, Access)> {
    let is_below_root = |path: &Path| {
        workspace.roots().any(|root| path.starts_with(root)) && workspace.roots().all(|root| root != path)
    };
    let guarded = survey.guarded.iter().map(|found| (real_path(&found.path), found.access));
    let linked: Vec<_> = Policy::behind_links(workspace).into_iter().filter(|path| is_below_root(path)).collect();
    let guarded = guarded.chain(linked.iter().map(|path| (path.clone(), Access::Protected)));
    let guarded: Vec<_> = guarded.filter(|(path, _)| is_below_root(path)).collect();
    let mut paths: Vec<_> = workspace.roots().map(|root| (root.to_owned(), Access::Write)).collect();
    if matches!(mechanism, Mechanism::Bubblewrap(_)) {
        // A mount cannot be renamed. Otherwise a secret or ruled path could be moved with its folder to where no rule
        // names it, and a link's target be swapped with its folder.
        let named = survey.guarded.iter().filter(|found| found.access == Access::Secret || found.is_by_rule);
        let named: Vec<PathBuf> = named.map(|found| real_path(&found.path)).collect();
        let fixed = named.iter().chain(&linked);
        let above = fixed.flat_map(|path| path.ancestors().take_while(|above| is_below_root(above)));
        let unguarded = above.filter(|folder| guarded.iter().all(|(path, _)| !folder.starts_with(path)));
        paths.extend(unguarded.map(|folder| (folder.to_owned(), Access::Write)));
    }
    paths.extend(guarded);
    paths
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
