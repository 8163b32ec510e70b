//! Ends process groups when Helve lets go of them, even if that is by being killed.

use std::io::{self, PipeWriter, Write};
use std::process::Stdio;

/// It outlives Helve just long enough to see its input close.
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
        // Out of reach of the signal that ends Helve's own group.
        #[cfg(unix)]
        command.process_group(0);
        command.spawn()?;
        Ok(Self(Some(writer)))
    }

    /// The process `id`, and the group that it leads.
    pub fn add(&mut self, id: u32) {
        // To `kill`, -1 and -0 mean far more than one group.
        if let Some(writer) = self.0.as_mut().filter(|_| id > 1) {
            let _ = writeln!(writer, "{id}");
        }
    }
}
