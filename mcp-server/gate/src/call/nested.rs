//! Calls that a tool makes of other tools, on its own caller's terms.

use std::sync::atomic::Ordering;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::Call;
use crate::{Arguments, Caller, CallingAgent, Job, Outcome, ToolError, WrittenFile};

const MAX_DEPTH: u32 = 8;

/// The tools that a call's caller may use.
pub trait OtherTools: Send + Sync {
    /// True also for one that is withheld from this caller.
    fn is_built_in(&self, name: &str) -> bool;

    fn offers_group(&self, group: &str) -> bool;

    /// The names of the groups that are described only when asked for.
    fn groups_on_demand(&self) -> Vec<String>;

    fn load_group<'a>(&'a self, group: &'a str, call: &'a Call) -> BoxFuture<'a, Result<String, ToolError>>;

    fn run<'a>(&'a self, tool: &'a str, arguments: Arguments, caller: Caller, job: Job) -> BoxFuture<'a, Outcome>;
}

impl Call {
    pub fn other_tools(&self) -> &dyn OtherTools {
        &*self.tools
    }

    /// Whether the result goes to a program, which would mistake a note for content.
    pub fn is_nested(&self) -> bool {
        self.caller.depth > 0
    }

    /// It passes the gate like any other, and its effects count as this call's.
    pub fn nested<'a>(&'a self, tool: &'a str, arguments: Arguments) -> BoxFuture<'a, Outcome> {
        async move {
            if self.caller.depth >= MAX_DEPTH {
                let problem =
                    format!("Tools call each other {MAX_DEPTH} deep, which is the limit on nesting.\nUse a loop.");
                return ToolError::Failed(problem).into();
            }
            // A program gets whole results, and does not write from memory as a model may.
            let caller = Caller {
                allowed: self.agent().map_or(self.caller.allowed, CallingAgent::allowed),
                depth: self.caller.depth + 1,
                result_room: None,
                known_files: None,
                turn: Some(self.turn.clone()),
                ..self.caller.clone()
            };
            let outcome = self.tools.run(tool, arguments, caller, self.job.clone()).await;
            self.has_asked.fetch_or(outcome.was_asked, Ordering::Relaxed);
            self.has_run_command.fetch_or(outcome.ran_command, Ordering::Relaxed);
            self.written.lock().extend(outcome.written.iter().map(|file| WrittenFile { whole: false, ..file.clone() }));
            self.command_changes.lock().extend(outcome.command_changes.clone());
            outcome
        }
        .boxed()
    }

    /// Finds the tools of a group, and returns what else a model should be told about it.
    pub async fn load_group(&self, group: &str) -> Result<String, ToolError> {
        self.tools.load_group(group, self).await
    }

    /// For a call in another workspace, in which commands need the same permission as here.
    pub fn caller_elsewhere(&self) -> Caller {
        let Caller { name, allowed, approver, how_to_be_asked, observer, depth, .. } = self.caller.clone();
        Caller { name, allowed, approver, how_to_be_asked, observer, depth, ..Caller::default() }
    }
}
