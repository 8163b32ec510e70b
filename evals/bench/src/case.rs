//! What one run is given.

use crate::{Instance, Task, Wordings};

pub(crate) struct Case {
    pub(crate) task: &'static str,
    /// Or the bug's number.
    pub(crate) seed: u64,
    /// The program that it runs. Commands are allowed only if it has one.
    pub(crate) program: Option<&'static str>,
    pub(crate) instance: Instance,
    /// Only the files count, however the agent ends.
    pub(crate) is_bug: bool,
    pub(crate) check_command: Option<String>,
}

impl Case {
    pub(crate) fn of(task: &Task, seed: u64, wordings: Wordings) -> Self {
        let instance = task.instance(seed, wordings);
        Self { task: task.name, seed, program: task.program, instance, is_bug: false, check_command: None }
    }
}
