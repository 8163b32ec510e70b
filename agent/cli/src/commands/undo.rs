use anyhow::Result;
use helve_conversation::{ChangedSince, undo_last_turn};
use helve_gate::printable;
use helve_host::Host;

use crate::exit::Exit;
use crate::terminal;
use crate::terminal::approver::TerminalApprover;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Also restore files that have changed since, losing those changes
    #[arg(long, conflicts_with = "keep")]
    force: bool,
    /// Leave files that have changed since, and count the turn as undone
    #[arg(long)]
    keep: bool,
}

pub(crate) async fn run(host: &Host, arguments: Arguments) -> Result<Exit> {
    let changed_since = match arguments {
        Arguments { force: true, .. } => ChangedSince::Overwrite,
        Arguments { keep: true, .. } => ChangedSince::Keep,
        _ => ChangedSince::Ask(TerminalApprover::if_attended().map(|approver| approver as _)),
    };
    let restored = undo_last_turn(&host.gate_without_settings(), changed_since).await?;
    restored.tell_conversation(&host.history());
    terminal::print(&printable(&restored.to_string()))?;
    Ok(if restored.is_unfinished { Exit::Failed } else { Exit::Success })
}
