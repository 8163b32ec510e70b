//! A saved tool's tests, each in a scratch workspace.

use std::sync::Arc;

use helve_gate::{Allowed, COMMANDS_GROUP, Call, Caller, FILES_GROUP, Gate, Policy, Source, TOOLBOX_GROUP, ToolError};
use helve_workspace::{FileChange, Workspace};
use serde_json::Value;

use crate::saved::Test;

const MAX_QUOTED_CHARS: usize = 1000;

/// Whether tests may do anything that reaches beyond their scratch files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TestAccess {
    /// As when a toolbox is only being loaded.
    FilesOnly,
    /// Under the caller's permissions.
    CommandsToo,
}

/// Returns each failure. The tests find their saved tools in `toolbox`.
pub(crate) async fn run(
    toolbox: &Arc<dyn Source>,
    name: &str,
    tests: &[Test],
    access: TestAccess,
    call: &Call,
) -> Result<Vec<String>, ToolError> {
    let mut failures = Vec::new();
    for (number, test) in (1..).zip(tests) {
        let folder =
            tempfile::tempdir().map_err(|error| ToolError::Failed(format!("There is no scratch folder: {error}.")))?;
        let workspace = Workspace::open(&[folder.path()])?;
        for (path, text) in &test.files {
            FileChange::new(workspace.resolve(path)?, None, Some(text.clone().into())).commit()?;
        }
        let has_commands = access == TestAccess::CommandsToo && call.other_tools().offers_group(COMMANDS_GROUP);
        let (mut caller, mut policy) = (Caller::default(), Policy::default());
        if has_commands {
            (caller, policy) = (call.caller_elsewhere(), (*call.policy()).clone());
        }
        caller.allowed = Allowed { writes: true, ..caller.allowed };
        let gate =
            Gate::new(workspace, helve_tools::BUILT_IN.clone().with_source(Arc::clone(toolbox))).with_policy(policy);
        let gate = gate.limited_to(
            move |tool| {
                [FILES_GROUP, TOOLBOX_GROUP].contains(&&*tool.group) || (has_commands && tool.group == COMMANDS_GROUP)
            },
            "a test has only file tools and saved tools, and commands if test_tool runs it",
        );
        let outcome = gate.call(caller, name, test.input.clone(), call.cancellation()).await;
        if call.cancellation().is_cancelled() {
            return Err(ToolError::cancelled());
        }
        let problem = match outcome.output.structured {
            Some(actual) if actual == test.expect || test.expect == outcome.output.text => continue,
            Some(actual) => format!("expected {}, but got {}", quoted(&test.expect), quoted(&actual)),
            None => outcome.output.text,
        };
        let title = test.name.clone().unwrap_or_else(|| quoted(&test.input.clone().into()));
        failures.push(format!("Test {number} ({title:.100}) fails: {problem}"));
    }
    Ok(failures)
}

fn quoted(value: &Value) -> String {
    format!("{:.MAX_QUOTED_CHARS$}", value.to_string())
}
