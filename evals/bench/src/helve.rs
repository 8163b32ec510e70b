//! Runs the binary in the scratch folders.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use crate::case::Case;
use crate::scratch::Scratch;
use crate::{Instance, Options, settings};

const USAGE_ERROR: i32 = 2;
const CHECK_SECONDS: u64 = 30;

pub(crate) struct Helve {
    pub(crate) scratch: Scratch,
    program: PathBuf,
    flags: Vec<String>,
    settings: Map<String, Value>,
    time_limit: Duration,
}

impl Helve {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        let named = [("--provider", &options.provider), ("--base-url", &options.base_url), ("--model", &options.model)];
        let named = named.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value.as_ref()?)));
        let is_on_path = options.helve.components().count() == 1;
        Ok(Self {
            scratch: Scratch::new()?,
            program: if is_on_path { options.helve.clone() } else { std::path::absolute(&options.helve)? },
            flags: named.chain(options.flags.iter().cloned()).collect(),
            settings: settings::for_runs(options.settings.as_deref())?,
            time_limit: Duration::from_secs(options.time_limit),
        })
    }

    pub(crate) fn set_up(&self, instance: &Instance, check_command: Option<&str>) -> Result<()> {
        let mut settings = self.settings.clone();
        settings.extend(check_command.map(|command| ("checkCommand".to_owned(), command.into())));
        self.scratch
            .set_up(instance, &Value::from(settings).to_string())
            .context("The scratch workspace cannot be set up")
    }

    /// A missing program must not be counted against the model.
    pub(crate) async fn check_programs(&self, cases: impl Iterator<Item = &Case>) -> Result<()> {
        self.set_up(&Instance::default(), None)?;
        for (task, program) in cases.filter_map(|case| Some((case.task, case.program?))) {
            let trial = if program == "sh" { "sh -c true".to_owned() } else { format!("{program} --version") };
            let advice = "Install it, or choose other tasks with --tasks.";
            ensure!(self.succeeds(&trial).await?, "The task {task} needs {program}, which does not run. {advice}");
        }
        Ok(())
    }

    /// The events of one turn, and whether it exited with 0. If its time runs out, they lack the turn's end.
    pub(crate) async fn turn(&self, request: &str, flags: &[&str]) -> Result<(Vec<Value>, bool)> {
        let mut command = self.command(&["run", "--json"]);
        command.args(&self.flags).args(flags).args(["--", request]);
        let mut child = command.spawn().with_context(|| self.not_started())?;
        let mut stdout = child.stdout.take().context("no stdout")?;
        let mut printed = Vec::new();
        let finished = tokio::time::timeout(self.time_limit, async {
            tokio::join!(stdout.read_to_end(&mut printed), child.wait_with_output()).1
        });
        let mut has_succeeded = false;
        if let Ok(output) = finished.await {
            let output = output?;
            has_succeeded = output.status.success();
            let has_events = !printed.is_empty();
            ensure!(
                has_events && output.status.code() != Some(USAGE_ERROR),
                "{}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
        }
        Ok((json_lines(&printed), has_succeeded))
    }

    /// The conversation as the model saw it.
    pub(crate) async fn records(&self, conversation: &str) -> Result<Vec<Value>> {
        Ok(json_lines(&self.command(&["history", "show", "--json", conversation]).output().await?.stdout))
    }

    /// It may run what the model wrote, so it goes through Helve's sandbox too.
    pub(crate) async fn succeeds(&self, command: &str) -> Result<bool> {
        let arguments = json!({ "command": command, "timeout_seconds": CHECK_SECONDS }).to_string();
        let mut call = self.command(&["tools", "call", "run_command", &arguments, "--allow", "commands"]);
        Ok(call.output().await.with_context(|| self.not_started())?.status.success())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let Scratch { workspace, user_home, helve_home, .. } = &self.scratch;
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(workspace).kill_on_drop(true);
        command.envs([("HOME", user_home), ("USERPROFILE", user_home), ("HELVE_HOME", helve_home)]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn not_started(&self) -> String {
        format!("{} cannot be started. Give its path with --helve", self.program.display())
    }
}

fn json_lines(printed: &[u8]) -> Vec<Value> {
    printed.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}
