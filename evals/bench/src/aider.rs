//! Runs aider on a bug, as the baseline.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use tokio::process::Command;

use crate::Options;
use crate::case::Case;
use crate::scratch::Scratch;

/// Nothing is asked of the user, and nothing of the network. With the default limit on its history, it would spend
/// about as long again on summaries that one task never needs.
const FLAGS: &str = "--yes-always --no-git --no-pretty --no-analytics --no-check-update --no-show-release-notes \
    --no-show-model-warnings --no-detect-urls --no-fancy-input --max-chat-history-tokens 1000000";

pub(crate) struct Aider<'a> {
    pub(crate) program: &'a Path,
    pub(crate) options: &'a Options,
}

impl Aider<'_> {
    pub(crate) fn model(&self) -> String {
        format!("openai/{}", self.options.model.as_deref().unwrap_or_default())
    }

    /// Returns what it printed, and whether it exited with 0. `None` if it ran out of time.
    pub(crate) async fn fix(&self, case: &Case, scratch: &Scratch) -> Result<Option<(String, bool)>> {
        // It would otherwise fetch this list.
        let caches = scratch.user_home.join(".aider/caches");
        std::fs::create_dir_all(&caches)?;
        let models = json!({ self.model(): { "litellm_provider": "openai", "mode": "chat" } });
        std::fs::write(caches.join("model_prices_and_context_window.json"), models.to_string())?;

        let mut command = Command::new(self.program);
        command.args(FLAGS.split_whitespace()).args(["--model", &self.model()]);
        command.args(["--message", &case.instance.request.replace('@', "")]);
        command.args(case.check_command.iter().flat_map(|check| ["--auto-test", "--test-cmd", check]));
        command.args(&case.instance.expected.free_files).current_dir(&scratch.workspace);
        command.envs([("HOME", &scratch.user_home), ("USERPROFILE", &scratch.user_home)]);
        command.env("OPENAI_API_BASE", self.options.base_url.as_deref().unwrap_or_default());
        command.env("OPENAI_API_KEY", std::env::var_os("HELVE_API_KEY").unwrap_or_else(|| "none".into()));
        command.env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        // A test that never ends would outlive it, and slow every later run.
        #[cfg(unix)]
        command.process_group(0);
        let child =
            command.spawn().with_context(|| format!("{} cannot be started. Check --aider", self.program.display()))?;
        let _group = child.id().map(Group);
        let Ok(output) =
            tokio::time::timeout(Duration::from_secs(self.options.time_limit), child.wait_with_output()).await
        else {
            return Ok(None);
        };
        let output = output?;
        Ok(Some((
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
            output.status.success(),
        )))
    }
}

/// Dropping it ends the processes of the group with this id, where the system has groups.
struct Group(u32);

impl Drop for Group {
    fn drop(&mut self) {
        if cfg!(unix) {
            let kill = format!("kill -s KILL -- -{} 2>/dev/null", self.0);
            let _ = std::process::Command::new("sh").args(["-c", &kill]).status();
        }
    }
}
