//! Long work that ends only when it is verified or blocked: Tester, Developer and Ultra.
//!
//! Helve holds the state and decides what is verified, and a model's word is never enough. `state` has those rules, as
//! pure state machines. The rest runs agents, feeds the machines what the gate saw, and saves them after each change.

mod agent;
mod drive;
mod publish;
mod role;
mod running;
mod scanner;
mod settings;
mod start;
mod state;
mod store;
mod tools;
mod view;

use std::path::PathBuf;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_conversation::{GoalChat, GoalRequest, Halt, Workflows};

pub use crate::settings::GoalSettings;
pub use crate::tools::specs as tool_specs;

/// One workspace's goals.
pub struct Goals {
    folder: PathBuf,
    settings: GoalSettings,
}

impl Goals {
    pub fn new(folder: PathBuf, settings: GoalSettings) -> Self {
        Self { folder, settings }
    }
}

impl Workflows for Goals {
    fn run<'a>(&'a self, asked: GoalRequest, chat: &'a mut GoalChat<'_>) -> BoxFuture<'a, Result<String, Halt>> {
        async move {
            let store = store::Store::lock(self.folder.clone()).map_err(Halt::failed)?;
            let runner = chat.runner();
            if runner.settings().check.unapproved.is_some() {
                runner.warn_once(helve_conversation::Check::NOT_APPROVED.to_owned());
            }
            let earlier = store.load(&|warning| runner.warn_once(warning));
            let start = start::choose(&asked, earlier).map_err(Halt::failed)?;
            Box::pin(drive::run(start, store, &self.settings, chat)).await
        }
        .boxed()
    }
}
