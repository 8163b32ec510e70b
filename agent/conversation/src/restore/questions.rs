//! Decides which files are restored although that could lose the user's own work.

use std::sync::Arc;

use helve_gate::{Approver, Decision, Detail, Proposal};
use helve_workspace::{Restoration, Risk};

const MAX_NAMED: usize = 20;
const RESTORE_ALL: &str = "Restore them all";
const ASK_EACH: &str = "Show me each one";

/// What to do with a file that has changed since Helve wrote it, or that a command may not have changed alone.
#[derive(Clone)]
pub enum ChangedSince {
    /// With nobody to ask, it is left, and the undo counts as unfinished.
    Ask(Option<Arc<dyn Approver>>),
    Overwrite,
    Keep,
}

impl ChangedSince {
    /// What to do with the doubtful ones among `files`. A formatter may have changed hundreds, so one question can settle
    /// them all.
    pub(super) async fn for_doubtful(&self, files: &[Restoration]) -> Self {
        let doubtful = files.iter().filter(|file| file.risk == Some(Risk::Doubtful));
        let paths: Vec<String> = doubtful.map(|file| file.change.path.to_string()).collect();
        let (Self::Ask(Some(approver)), 2..) = (self, paths.len()) else { return self.clone() };
        let more = if paths.len() > MAX_NAMED { ", …" } else { "" };
        let title = format!(
            "{} files changed while a command ran. If you saved one meanwhile, restoring it loses that.\n{}{more}",
            paths.len(),
            paths[..paths.len().min(MAX_NAMED)].join(", ")
        );
        let choices = [RESTORE_ALL, ASK_EACH, "Keep them all"].map(str::to_owned).into();
        match approver.decide(Arc::new(Proposal::new(title, Detail::Question { choices }))).await {
            Decision::Answer(answer) if answer == RESTORE_ALL => Self::Overwrite,
            Decision::Answer(answer) if answer.starts_with("Keep") => Self::Keep,
            _ => self.clone(),
        }
    }

    pub(super) async fn decide(&self, file: &Restoration) -> Decision {
        match (file.risk, self) {
            (None, _) | (_, Self::Overwrite) => Decision::Accept,
            (_, Self::Keep) => Decision::Reject(String::new()),
            (_, Self::Ask(None)) => Decision::Unanswered,
            (Some(risk), Self::Ask(Some(approver))) => {
                let caution = match risk {
                    Risk::ChangedSince => {
                        "This file has changed since Helve wrote it, and restoring it loses those changes."
                    }
                    Risk::LaterTurn => {
                        "A later turn has changed this file too. Restoring it also takes back that change, and any \
                         of your own. To go step by step, undo the later turn first."
                    }
                    Risk::Doubtful => "This file changed while a command ran, and some of it may be your own work.",
                };
                let detail = Detail::of_change(&file.change, file.change.diff().unified);
                let proposal = Proposal::new(format!("Restore {}", file.change.path), detail);
                approver.decide(Arc::new(Proposal { caution: Some(caution.to_owned()), ..proposal })).await
            }
        }
    }
}

/// Follows "which", in a line about a file that was not restored.
pub(super) fn reason_to_keep(file: &Restoration) -> &'static str {
    match file.risk {
        Some(Risk::Doubtful) => "may hold your own work",
        Some(Risk::LaterTurn) => "has changed since, in a later turn",
        _ => "has changed since",
    }
}
