//! Catches file text that holds its own call's closing marks. Such a call ends early, and its real closers follow.

use crate::peek::{Lookahead, Peeked};
use crate::value::Argument;
use crate::{Malformed, ToolShape};

pub(crate) struct Echo {
    tool: String,
    opener: String,
    closers: Vec<String>,
}

impl Echo {
    /// The marks are patterns, and each of `closers` ends both a value and its call.
    pub(super) fn of(tool: &ToolShape, opener: &str, closers: impl IntoIterator<Item = String>) -> Option<Self> {
        // A command may write a file too.
        let may_hold_marks = |argument: &Argument| argument.may_be_file_text() || argument.name == "command";
        tool.arguments.iter().any(may_hold_marks).then(|| Self {
            tool: tool.name.clone(),
            opener: opener.to_owned(),
            closers: Vec::from_iter(closers),
        })
    }

    pub(crate) fn fault_at(&self, ahead: Lookahead<'_>) -> Peeked<Option<Malformed>> {
        let closes_again = ahead.after_any(self.closers.iter().map(String::as_str))?.is_some();
        Ok(closes_again
            .then(|| Malformed::needs_json(&self.tool, &format!("The {} call is closed twice. ", self.tool))))
    }

    /// Whether another call opens here, so that later closing marks belong to it.
    pub(crate) fn ends_at(&self, ahead: Lookahead<'_>) -> Peeked<bool> {
        Ok(ahead.matching(&self.opener)?.is_some())
    }
}
