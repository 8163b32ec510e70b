//! Finds a Rust test by the end of its name. The executable itself takes only a whole name, or any part of one.

use std::process::Stdio;

use helve_gate::{Launcher, ToolError};
use tokio::io::AsyncReadExt;

use super::Recipe;
use crate::launch::{Kind, Launch, file_contains};

const MAX_LIST_BYTES: u64 = 16 << 20;

impl Recipe {
    pub(crate) async fn find_rust_test(&mut self, launch: &Launch, launcher: &Launcher) -> Result<(), ToolError> {
        // Only a Rust test executable, since any other program might really run when given `--list`.
        let program = launch
            .program()
            .filter(|program| launch.kind() == Kind::Native && file_contains(program, b"RUST_TEST_THREADS"));
        let (Some(test), Some(program)) = (&launch.test, program) else { return Ok(()) };
        let started = launcher.spawn(vec![program.into(), "--list".into()], &self.folder, |command| {
            command.stdout(Stdio::piped()).stderr(Stdio::null());
        });
        let mut listed = String::new();
        if let Ok(mut group) = started
            && let Some(output) = group.0.stdout().take()
        {
            let _ = output.take(MAX_LIST_BYTES).read_to_string(&mut listed).await;
        }
        let all: Vec<&str> = listed.lines().filter_map(|line| line.strip_suffix(": test")).collect();
        let found: Vec<&str> =
            all.iter().copied().filter(|name| name == test || name.ends_with(&format!("::{test}"))).collect();
        if found.is_empty() && !all.is_empty() {
            return Err(ToolError::Failed(format!("There is no test {test}. There are: {:.1000}", all.join(", "))));
        }
        self.arguments["args"] = launch.list("args").chain(found).collect();
        Ok(())
    }
}
