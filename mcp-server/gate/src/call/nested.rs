//! Calls that a tool makes of other tools, on its own caller's terms.

use std::sync::atomic::Ordering;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::Call;
use crate::{Arguments, Caller, Outcome, Registry, ToolError, WrittenFile};

const MAX_DEPTH: u32 = 8;

impl Call {
    /// What this call's caller may use.
    pub fn registry(&self) -> &Registry {
        self.gate.registry()
    }

    /// The result goes to a program, which would take a note in it for content.
    pub fn is_nested(&self) -> bool {
        self.caller.depth > 0
    }

    /// It passes the gate like any other, and its effects count as this call's.
    pub fn nested<'a>(&'a self, tool: &'a str, arguments: Arguments) -> BoxFuture<'a, Outcome> {
        async move {
            if self.caller.depth >= MAX_DEPTH {
                let problem =
                    format!("Tools call each other {MAX_DEPTH} deep, which is the limit on nesting. Use a loop.");
                return ToolError::Failed(problem).into();
            }
            // A program gets whole results, and does not write from memory as a model may.
            let caller =
                Caller { depth: self.caller.depth + 1, result_room: None, known_files: None, ..self.caller.clone() };
            let outcome = self.gate.run_call(tool, arguments, caller, self.job.clone()).await;
            self.has_asked.fetch_or(outcome.was_asked, Ordering::Relaxed);
            self.has_run_command.fetch_or(outcome.ran_command, Ordering::Relaxed);
            self.written.lock().extend(outcome.written.iter().map(|file| WrittenFile { whole: false, ..file.clone() }));
            outcome
        }
        .boxed()
    }

    /// Finds the tools of a group, and returns what else is to be said of it.
    pub async fn load_group(&self, group: &str) -> Result<String, ToolError> {
        let source = self.registry().found_groups().find(|(_, stub)| stub.group == group);
        match source {
            Some((source, _)) => source.load(group, self).await,
            None => Ok(String::new()),
        }
    }

    pub fn user_words(&self) -> &str {
        &self.caller.user_words
    }

    /// For a call in another workspace, in which commands need the same leave as here.
    pub fn caller_elsewhere(&self) -> Caller {
        let Caller { name, allowed, approver, how_to_be_asked, observer, depth, .. } = self.caller.clone();
        Caller { name, allowed, approver, how_to_be_asked, observer, depth, ..Caller::default() }
    }
}
