//! Runs aider on a bug, as the baseline.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use helve_process::ProcessGroup;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt};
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
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A test that never ends would outlive it, and slow every later run.
        let mut group = ProcessGroup::spawn(command)
            .with_context(|| format!("{} cannot be started. Check --aider", self.program.display()))?;
        let (stdout, stderr) = (group.0.stdout().take(), group.0.stderr().take());
        let running = async { tokio::try_join!(read_all(stdout), read_all(stderr), group.0.wait()) };
        let Ok(ended) = tokio::time::timeout(Duration::from_secs(self.options.time_limit), running).await else {
            return Ok(None);
        };
        let (stdout, stderr, status) = ended?;
        Ok(Some((String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned(), status.success())))
    }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}
