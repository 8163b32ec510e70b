//! What a program needs of its sandbox, judged by its command line.

use crate::command_line::{CommandLine, GitUse};

#[derive(Clone, Default)]
pub(crate) struct Needs {
    pub(super) network: Reach,
    pub(super) only_reads: bool,
    pub(super) installs: bool,
    /// `None` if it does not run git.
    pub(super) git: Option<GitUse>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Reach {
    #[default]
    Nothing,
    OtherCommands,
    Everything,
}

impl Needs {
    pub(crate) fn of_command(line: &CommandLine, has_network: bool) -> Self {
        let only_reads = line.only_reads();
        let runs_git = line.invocations.iter().any(|words| words[0].program() == Some("git"));
        Self {
            network: if has_network { Reach::Everything } else { Reach::OtherCommands },
            only_reads,
            installs: line.installs(),
            git: runs_git.then(|| line.git.clone()),
        }
    }

    pub(crate) fn of_launch(needs_network: bool) -> Self {
        Self { network: if needs_network { Reach::Everything } else { Reach::Nothing }, ..Self::default() }
    }
}
