use std::io;
use std::process::ExitCode;

use helve_conversation::{Account, TurnEnd};

use crate::terminal::{self, style};

/// The exit statuses, which scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    Stopped = 3,
    Interrupted = 130,
}

/// A mistake on the command line that its parser cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct UsageError(pub(crate) String);

impl Exit {
    pub(crate) fn report(error: &anyhow::Error) -> Self {
        // The reader has closed the pipe, as `head` does.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return Self::Success;
        }
        // Errors of our own already name their cause.
        let mut message = error.to_string();
        if let Some(cause) =
            error.chain().skip(1).last().map(ToString::to_string).filter(|cause| !message.contains(cause))
        {
            message = format!("{message} ({cause}).");
        }
        terminal::note(&format!("{} {}", style::paint(style::BAD, "error:"), helve_gate::printable(&message)));
        if error.is::<UsageError>() { Self::Usage } else { Self::Failed }
    }

    pub(crate) fn of_turn(end: TurnEnd, account: &Account) -> Self {
        match end {
            TurnEnd::Answered if account.check_passed == Some(false) => Self::Stopped,
            TurnEnd::Answered => Self::Success,
            TurnEnd::Failed | TurnEnd::KeyRefused => Self::Failed,
            TurnEnd::Interrupted => Self::Interrupted,
            TurnEnd::StepLimit
            | TurnEnd::TokenBudget
            | TurnEnd::ContextLimit
            | TurnEnd::BadReplies
            | TurnEnd::RepeatedCall
            | TurnEnd::Blocked => Self::Stopped,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
