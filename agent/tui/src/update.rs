use helve_gate::RunningCommand;
use helve_host::models::Models;
use helve_session::{Approval, Call, Text};
use tokio::sync::mpsc;

use crate::composer::Query;
use crate::list::Choice;

pub(crate) type Updates = mpsc::UnboundedSender<Update>;

/// The result of work in the background.
pub(crate) enum Update {
    Notice(Text),
    /// An MCP client's call has ended.
    ClientCall(Box<Call>),
    ClientAsked(Approval),
    ApprovalClosed,
    Background(Vec<RunningCommand>),
    Models {
        listed: anyhow::Result<Models>,
        opens_picker: bool,
    },
    Suggestions(Query, Vec<Choice<bool>>),
    EarlierMessages(Vec<String>),
}
