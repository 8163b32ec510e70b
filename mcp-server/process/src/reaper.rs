//! Kills process groups when Helve drops them, or is itself killed.

use std::io::{self, PipeWriter, Write};
use std::process::Stdio;

/// Reads process ids until its input closes, and then kills them all.
const SCRIPT: &str = r#"all=; while read -r id; do all="$all -$id $id"; done; [ -z "$all" ] || kill -s KILL -- $all"#;

/// On Windows it does nothing, since a job object there already holds every descendant.
pub struct Reaper(Option<PipeWriter>);

impl Reaper {
    pub fn start() -> io::Result<Self> {
        if !cfg!(unix) {
            return Ok(Self(None));
        }
        let (reader, writer) = io::pipe()?;
        let mut command = tokio::process::Command::new("/bin/sh");
        command.args(["-c", SCRIPT]).env_clear().stdin(reader).stdout(Stdio::null()).stderr(Stdio::null());
        // Its own group keeps it from the signal that ends Helve's.
        #[cfg(unix)]
        command.process_group(0);
        command.spawn()?;
        Ok(Self(Some(writer)))
    }

    /// Marks the process `id`, and the group that it leads, to be killed.
    pub fn add(&mut self, id: u32) {
        // To `kill`, -1 and -0 mean far more than one group.
        if let Some(writer) = self.0.as_mut().filter(|_| id > 1) {
            let _ = writeln!(writer, "{id}");
        }
    }
}
