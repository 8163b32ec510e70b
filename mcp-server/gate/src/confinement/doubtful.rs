//! Protected paths that appeared while a sandboxed program ran, and that the user may have made themselves.

use std::sync::Arc;

use helve_workspace::ConfinedPath;

use crate::{Approver, Decision, Detail, Observer, Proposal};

const KEEP: &str = "Keep it: I made it";
const SET_ASIDE: &str = "Rename it: the command made it";

/// Dropping it sets aside those that the user has not claimed, and tells them.
pub(crate) struct Doubtful {
    pub(super) paths: Vec<ConfinedPath>,
    pub(super) observer: Option<Arc<dyn Observer>>,
}

impl Doubtful {
    pub(crate) fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// It is safe to cancel.
    pub(crate) async fn ask(&mut self, approver: &dyn Approver) {
        for path in self.paths.clone() {
            let title = format!(
                "{path} appeared while a sandboxed command ran. It can run code or steer an agent. Did you make it?"
            );
            let choices = vec![KEEP.to_owned(), SET_ASIDE.to_owned()];
            let answer = approver.decide(Arc::new(Proposal::new(title, Detail::Question { choices }))).await;
            let is_yes = |answer: &str| answer == KEEP || ["y", "yes"].contains(&answer.to_lowercase().as_str());
            if answer == Decision::Accept || matches!(&answer, Decision::Answer(answer) if is_yes(answer)) {
                self.paths.retain(|other| other.absolute() != path.absolute());
            }
        }
    }
}

impl Drop for Doubtful {
    fn drop(&mut self) {
        for path in &self.paths {
            let fate = match path.set_aside() {
                Ok(aside) => format!("so it was renamed to {}", aside.display()),
                Err(error) => format!("and it could not be renamed: {error}"),
            };
            let notice = format!("The protected path {path} appeared while a sandboxed command ran, {fate}.");
            self.observer.iter().for_each(|observer| observer.notice(&notice));
        }
    }
}
