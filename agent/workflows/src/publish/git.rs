//! `git` and `gh`. The commit is built in an index of its own, so the user's branch, index and files stay as they are.

use std::path::PathBuf;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use futures::FutureExt;
use futures::future::FusedFuture;
use helve_gate::Gate;
use helve_process::{Program, find_program, platform};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::sync::CancellationToken;

use super::patch::Patch;
use crate::state::Pushed;

const TIME_LIMIT: Duration = Duration::from_mins(5);
/// How long an interrupted hook gets to restore what it has stashed.
const CLEAN_UP_TIME: Duration = Duration::from_secs(10);
pub(super) const INTERRUPTED: &str = "it was interrupted.";

pub(super) struct Repository {
    top: PathBuf,
    /// The workspace's path below the top, with its last slash.
    prefix: String,
    withheld: Vec<String>,
    scratch: TempDir,
    stop: CancellationToken,
}

pub(super) struct Remote {
    /// The one that has the base. In a fork, it is not the one that is pushed to.
    pub(super) name: String,
    pub(super) push_name: String,
    /// Where a push goes, without a password.
    pub(super) address: String,
    /// The base's repository as `gh` names it, which would otherwise go by the names of the remotes.
    pub(super) repository: Option<String>,
    /// The owner of the fork that is pushed to, with a colon. Empty if there is no fork.
    fork: String,
    /// The branch that the pull request is for.
    pub(super) base: String,
}

/// Errors are the end of a sentence.
impl Repository {
    /// Neither this nor [`Self::remote`] starts a program from the repository, so they need no approval.
    pub(super) async fn open(gate: &Gate, stop: CancellationToken) -> Result<Self, String> {
        find_program("git").ok_or("git is not installed.")?;
        let scratch = tempfile::tempdir().map_err(|error| format!("there is no temporary folder: {error}."))?;
        let top = gate.workspace().first_root().to_owned();
        let withheld = gate.policy().withheld_variables.clone();
        let here = Self { top, prefix: String::new(), withheld, scratch, stop };
        let top = here
            .git(&["rev-parse", "--show-toplevel"])
            .await
            .map_err(|_| "the workspace is not in a git repository.")?;
        Ok(Self { top: top.into(), prefix: here.git(&["rev-parse", "--show-prefix"]).await?, ..here })
    }

    /// The pull request goes to `upstream` if that has the base, as with `gh`, or else to the branch's own remote.
    pub(super) async fn remote(&self) -> Result<Remote, String> {
        let remotes = self.git(&["remote"]).await?;
        let tracked = self.git(&["rev-parse", "--abbrev-ref", "@{upstream}"]).await.unwrap_or_default();
        let names = remotes.lines().filter(|name| !name.starts_with('-'));
        let own = names.max_by_key(|name| (tracked.starts_with(&format!("{name}/")), *name == "origin"));
        let own = own.ok_or("the repository has no remote. Add one with `git remote add`.")?;
        let mut base = None;
        for candidate in [tracked.strip_prefix(&format!("{own}/")).unwrap_or("HEAD"), "HEAD", "main", "master"] {
            base = base.or(self.branch_of(own, candidate).await);
        }
        let base = base.ok_or(format!("no branch of the remote {own} is known here. Push one, or run `git fetch`."))?;
        let name = if self.branch_of("upstream", &base).await.is_some() { "upstream" } else { own };
        let push_name = self.push_remote(&remotes).await.unwrap_or_else(|| own.to_owned());
        let address = without_login(&self.git(&["remote", "get-url", "--push", &push_name]).await?);
        let repository = self.repository(name, "url").await;
        let pushed = self.repository(&push_name, "pushurl").await.or(self.repository(&push_name, "url").await);
        let fork = pushed.filter(|pushed| Some(pushed) != repository.as_ref());
        let fork = fork.and_then(|fork| Some(format!("{}:", fork.rsplit('/').nth(1)?))).unwrap_or_default();
        Ok(Remote { name: name.to_owned(), push_name, address, repository, fork, base })
    }

    /// The branch of `remote` that `name` stands for, if it is known here.
    async fn branch_of(&self, remote: &str, name: &str) -> Option<String> {
        let branches = format!("refs/remotes/{remote}/");
        let found = self.git(&["rev-parse", "--symbolic-full-name", &format!("{branches}{name}")]).await.ok()?;
        found.strip_prefix(&branches).map(str::to_owned)
    }

    /// The remote that git's settings name for pushes, if they name one.
    async fn push_remote(&self, remotes: &str) -> Option<String> {
        let branch = self.git(&["branch", "--show-current"]).await.unwrap_or_default();
        let own = self.git(&["config", &format!("branch.{branch}.pushRemote")]).await;
        let name = own.or(self.git(&["config", "remote.pushDefault"]).await).ok()?;
        (!name.starts_with('-') && remotes.lines().any(|remote| remote == name)).then_some(name)
    }

    /// As `HOST/OWNER/NAME`. `None` if the remote is not on a host.
    async fn repository(&self, remote: &str, key: &str) -> Option<String> {
        let address = self.git(&["config", &format!("remote.{remote}.{key}")]).await.ok()?;
        let place = address.split_once("://").map_or(&*address, |(_, place)| place).rsplit('@').next()?;
        let parts: Vec<&str> = place.trim_end_matches('/').trim_end_matches(".git").split([':', '/']).collect();
        let [host, .., owner, name] = parts[..] else { return None };
        if !address.contains(':') || host.is_empty() {
            return None;
        }
        let host = if address.starts_with("http") { host.to_owned() } else { self.ssh_host(host).await };
        Some(if host.contains('.') { format!("{host}/{owner}/{name}") } else { format!("{owner}/{name}") })
    }

    /// The host behind an alias in the settings of ssh. This only reads them.
    async fn ssh_host(&self, alias: &str) -> String {
        let settings = self.run("ssh", &["-G", "--", alias]).await.unwrap_or_default();
        let host = settings.lines().find_map(|line| line.strip_prefix("hostname ")).unwrap_or(alias);
        host.strip_prefix("ssh.").filter(|host| *host == "github.com").unwrap_or(host).to_owned()
    }

    /// Commits the patch on top of `earlier`, or else of the remote's branch. The user's own commits are never
    /// included.
    pub(super) async fn commit(
        &self,
        remote: &Remote,
        earlier: Option<Pushed>,
        patch: &Patch,
        title: &str,
    ) -> Result<Pushed, String> {
        let tip = self.git(&["rev-parse", &format!("refs/remotes/{}/{}", remote.name, remote.base)]).await?;
        let Pushed { base, commit: parent } = earlier.unwrap_or(Pushed { base: tip.clone(), commit: tip });
        self.in_own_index(&["read-tree", &base]).await?;
        for (path, diff) in &patch.files {
            if self.in_own_index(&["check-ignore", "--quiet", "--", &format!("{}{path}", self.prefix)]).await.is_ok() {
                continue;
            }
            // git may store a file with other line endings than it has on disk.
            let is_converted = diff.contains(&b'\r') && self.stores_lf(path).await?;
            let with_lf =
                diff.split_inclusive(|byte| *byte == b'\n').flat_map(|line| match line.strip_suffix(b"\r\n") {
                    Some(text) => [text, b"\n"].concat(),
                    None => line.to_vec(),
                });
            let is_applied = is_converted && self.apply(&with_lf.collect::<Vec<u8>>()).await?;
            if !is_applied && !self.apply(diff).await? {
                let base = format!("{}/{}", remote.name, remote.base);
                return Err(format!("the change to {path} builds on work that is not in {base}. Push that first."));
            }
        }
        let tree = self.in_own_index(&["write-tree"]).await?;
        if tree != self.git(&["rev-parse", &format!("{parent}^{{tree}}")]).await? {
            // Unlike `git commit`, this does not read the setting by itself.
            let signs = self.git(&["config", "--type=bool", "commit.gpgSign"]).await.is_ok_and(|value| value == "true");
            let signing = if signs { "--gpg-sign" } else { "--no-gpg-sign" };
            let commit = self.git(&["commit-tree", signing, &tree, "-p", &parent, "-m", title]).await;
            return Ok(Pushed { base, commit: commit.map_err(|problem| format!("git cannot commit: {problem}"))? });
        } else if parent == base {
            return Err(format!("{}/{} already has all of the changes.", remote.name, remote.base));
        }
        Ok(Pushed { base, commit: parent })
    }

    /// Whether the own index holds the change afterwards.
    async fn apply(&self, diff: &[u8]) -> Result<bool, String> {
        let file = self.write("patch", diff)?;
        let folder = format!("--directory={}", self.prefix);
        let apply = ["apply", "--cached", "--whitespace=nowarn", "-C1", &folder, &file];
        // The user may have pushed this change already, such as a test that Tester wrote.
        Ok(self.in_own_index(&apply).await.is_ok()
            || self.in_own_index(&[&apply[..], &["--reverse", "--check"]].concat()).await.is_ok())
    }

    /// Whether git turns CRLF into LF when it stores `path`.
    async fn stores_lf(&self, path: &str) -> Result<bool, String> {
        let path = format!("--path={}{path}", self.prefix);
        let stored = self.git(&["hash-object", &path, &self.write("sample", b"a\r\n")?]).await;
        Ok(stored.is_ok() && stored == self.git(&["hash-object", "--no-filters", &self.write("sample", b"a\n")?]).await)
    }

    pub(super) async fn push(&self, remote: &Remote, commit: &str, branch: &str) -> Result<(), String> {
        let pushed = self
            .git(&["push", "--quiet", "--no-follow-tags", &remote.push_name, &format!("{commit}:refs/heads/{branch}")])
            .await;
        pushed.map(drop).map_err(|problem| format!("there is no access to push to {}: {problem}", remote.address))
    }

    /// Asking also shows whether `gh` has access, before anything is pushed.
    pub(super) async fn open_pull_request(&self, remote: &Remote, branch: &str) -> Result<Option<String>, String> {
        let listed = self.gh(remote, &["pr", "list", "--head", branch, "--state", "open", "--json", "url"]).await;
        let listed = listed
            .map_err(|problem| format!("`gh` has no access to the repository: {problem} Run `gh auth login`."))?;
        Ok(serde_json::from_str::<serde_json::Value>(&listed).unwrap_or_default()[0]["url"].as_str().map(str::to_owned))
    }

    /// Returns its address.
    pub(super) async fn create(
        &self,
        remote: &Remote,
        branch: &str,
        title: &str,
        description: &str,
    ) -> Result<String, String> {
        let body = self.write("description", description.as_bytes())?;
        let words = [
            "pr",
            "create",
            "--draft",
            "--base",
            &remote.base,
            "--head",
            &format!("{}{branch}", remote.fork),
            "--title",
            title,
            "--body-file",
            &body,
        ];
        let printed = self.gh(remote, &words).await.map_err(|problem| format!("`gh` could not open one: {problem}"))?;
        Ok(printed.lines().next_back().unwrap_or_default().to_owned())
    }

    /// `gh pr edit` fails in the versions that distributions ship, over a retired part of GitHub's API.
    pub(super) async fn update(&self, url: &str, title: &str, description: &str) -> Result<(), String> {
        let [_, _, host, owner, name, "pull", number] = url.split('/').collect::<Vec<_>>()[..] else {
            return Err(format!("{url} is not the address of a pull request."));
        };
        let body = serde_json::json!({ "title": title, "body": description }).to_string();
        let (route, body) =
            (format!("repos/{owner}/{name}/pulls/{number}"), self.write("description", body.as_bytes())?);
        let edited = self.run("gh", &["api", "--hostname", host, "--method", "PATCH", &route, "--input", &body]).await;
        edited.map(drop).map_err(|problem| format!("`gh` could not update {url}: {problem}"))
    }

    async fn gh(&self, remote: &Remote, arguments: &[&str]) -> Result<String, String> {
        let (command, rest) = arguments.split_at(2);
        let repository: Vec<&str> = remote.repository.iter().flat_map(|name| ["--repo", name]).collect();
        self.run("gh", &[command, &repository, rest].concat()).await
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<String, String> {
        let file = self.scratch.path().join(name);
        std::fs::write(&file, bytes).map_err(|error| format!("{} cannot be written: {error}.", file.display()))?;
        Ok(file.to_string_lossy().into_owned())
    }

    async fn git(&self, arguments: &[&str]) -> Result<String, String> {
        self.run("git", arguments).await
    }

    /// No hook may see this index. One that checks it out, as pre-commit does, would revert the user's files.
    async fn in_own_index(&self, arguments: &[&str]) -> Result<String, String> {
        let no_hooks = format!("core.hooksPath={}", self.scratch.path().join("no-hooks").display());
        let arguments = [&["-c", &no_hooks, "-c", "core.fsmonitor=false"], arguments].concat();
        self.run_with("git", &arguments, Some(self.scratch.path().join("index"))).await
    }

    async fn run(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        self.run_with(program, arguments, None).await
    }

    /// Returns its output, or its error message.
    async fn run_with(&self, program: &str, arguments: &[&str], index: Option<PathBuf>) -> Result<String, String> {
        if self.stop.is_cancelled() {
            return Err(INTERRUPTED.to_owned());
        }
        let file = find_program(program).ok_or(format!("{program} is not installed."))?;
        let words = std::iter::once(file.into()).chain(arguments.iter().map(Into::into)).collect();
        let started =
            Program { words, folder: self.top.clone(), withheld: self.withheld.clone() }.spawn(None, |command| {
                command
                    .stdout(Stdio::piped())
                    .stderr(Stdio::piped())
                    .envs(index.map(|index| ("GIT_INDEX_FILE", index)));
                command.env("GIT_TERMINAL_PROMPT", "0").env("GH_PROMPT_DISABLED", "1");
            });
        let mut group = started.map_err(|error| format!("{program} cannot be started: {error}."))?;
        let stdout = group.0.stdout().take();
        let stderr = group.0.stderr().take();
        let mut output = pin!(async { tokio::join!(text_of(stdout), text_of(stderr)) }.fuse());
        let ending = tokio::time::timeout(TIME_LIMIT, async { ((&mut output).await, group.0.wait().await) });
        let problem = match self.stop.run_until_cancelled(ending).await {
            Some(Ok(((printed, _), Ok(status)))) if status.success() => return Ok(printed.trim_end().to_owned()),
            Some(Ok(((_, complaint), _))) => {
                let words: Vec<String> = complaint.split_whitespace().map(without_login).collect();
                return Err(format!("{:.400}.", words.join(" ").trim_end_matches('.')));
            }
            Some(Err(_)) => format!("{program} did not end within {TIME_LIMIT:?}."),
            None => INTERRUPTED.to_owned(),
        };
        // The output ends only when all of its hooks have ended.
        platform::interrupt(&*group.0);
        if !output.is_terminated() {
            let _ = tokio::time::timeout(CLEAN_UP_TIME, output).await;
        }
        Err(problem)
    }
}

async fn text_of(stream: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        let _ = stream.take(1 << 20).read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn without_login(address: &str) -> String {
    match (address.split_once("://"), address.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, place))) => format!("{scheme}://{place}"),
        _ => address.to_owned(),
    }
}
