//! Windows. The Unix module says what each name is for.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;

/// With no `AutoRun` from the registry, and only the outer quotes of the command removed.
const SHELL: &[&str] = &["cmd", "/D", "/S", "/C"];
pub const EDITOR: &str = "notepad";
pub const TERMINAL_DEVICE: &str = "CONOUT$";
pub const OPENER: &[&str] = &["rundll32", "url.dll,FileProtocolHandler"];

pub(crate) fn shell() -> Vec<OsString> {
    SHELL.iter().map(OsString::from).collect()
}

pub fn shell_name() -> &'static str {
    "cmd"
}

pub fn has_pipefail() -> bool {
    false
}

/// Extensions come first: beside `npx.cmd` there is a Unix script named `npx`.
pub(crate) fn program_names(name: &str) -> Vec<String> {
    let as_given = name.contains('.').then(|| name.to_owned());
    ["exe", "cmd", "bat"].into_iter().map(|ending| format!("{name}.{ending}")).chain(as_given).collect()
}

pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(words.first().cloned().unwrap_or_default());
    match words.split_last() {
        // `cmd` does not undo the usual escaping of quotes.
        Some((line, shell)) if shell == SHELL => {
            command.args(&shell[1..]).raw_arg(OsString::from_iter(["\"".as_ref(), line.as_os_str(), "\"".as_ref()]))
        }
        _ => command.args(words.iter().skip(1)),
    };
    command
}

/// The job's processes end when its handle closes, and so also when Helve is killed.
pub(crate) fn group_descendants(command: &mut CommandWrap) {
    command.wrap(KillOnDrop).wrap(JobObject);
}

/// A job has no such signal.
pub fn interrupt(_: &dyn ChildWrapper) {}

pub fn terminate(_: &dyn ChildWrapper) {}

/// A process cannot limit itself here. Its parent enforces a wall-clock limit instead.
pub fn restrict_process(_cpu_time: Duration) {}

/// Callers fall back on wall-clock time.
pub fn cpu_time() -> Option<Duration> {
    None
}

pub fn discard_typed_input() {
    while crossterm::event::poll(Duration::ZERO).unwrap_or(false) && crossterm::event::read().is_ok() {}
}

/// Unknown, since a console assembles a line only during a read.
pub fn read_would_wait() -> bool {
    false
}

pub(crate) fn is_setuid(_: &Path) -> bool {
    false
}

pub(crate) fn remove_permissions(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn can_read_terminal() -> bool {
    std::io::IsTerminal::is_terminal(&std::io::stdin())
}

#[cfg(test)]
mod tests {
    use crate::Program;

    #[test]
    fn the_shell_gets_a_commands_quotes_as_they_were_written() {
        let mut command = super::command(&Program::shell_words(r#"echo "a b"& echo c"#));
        assert_eq!(command.as_std_mut().output().unwrap().stdout, b"\"a b\"\r\nc\r\n");
    }
}
