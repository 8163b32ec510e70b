//! Repairs arguments where it takes a look at the files to know what the model meant.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use helve_gate::{Meta, ToolSpec};
use helve_text_calls::ToolCall;
use helve_workspace::{ConfinedPath, FileError, MIB, PlainText, TextFile, Workspace};
use serde_json::Value;

/// Only the arguments that the tool's [`Meta`] names are touched. `skills` are those that are loaded.
pub(super) fn normalise(
    call: &mut ToolCall,
    spec: &ToolSpec,
    workspace: &Workspace,
    skills: &BTreeMap<String, PathBuf>,
) {
    if call.is_raw {
        remove_layout(call, &spec.meta, workspace);
    }
    if spec.hints.read_only
        && let Some(Value::String(path)) = spec.meta.paths.first().and_then(|name| call.arguments.get_mut(*name))
        && let Some(found) = find_in_skills(path, workspace, skills)
    {
        *path = found.to_string_lossy().into_owned();
    }
}

/// Between raw tags, blank space is often only layout. So paths are trimmed, and a file's text ends in exactly one line
/// break, or in none if it is empty or the file had none.
fn remove_layout(call: &mut ToolCall, meta: &Meta, workspace: &Workspace) {
    for name in meta.paths {
        if let Some(Value::String(path)) = call.arguments.get_mut(*name) {
            *path = without_mention_mark(path.trim(), workspace).to_owned();
        }
    }
    let Some(Value::String(path)) = meta.paths.first().and_then(|name| call.arguments.get(*name)).cloned() else {
        return;
    };
    let Some(Value::String(content)) = meta.content.and_then(|name| call.arguments.get_mut(name)) else { return };
    let ending = if content.contains("\r\n") { "\r\n" } else { "\n" };
    content.truncate(content.trim_end_matches(['\r', '\n']).len());
    if !content.is_empty() && !lacks_final_line_break(workspace, &path) {
        content.push_str(ending);
    }
}

/// A skill names its files relative to its own folder. That counts if the workspace has no such path, and only one
/// skill has.
fn find_in_skills(path: &str, workspace: &Workspace, skills: &BTreeMap<String, PathBuf>) -> Option<PathBuf> {
    let is_missing = |path: &ConfinedPath| matches!(path.kind(), Err(FileError::Missing(_)));
    if skills.is_empty() || Path::new(path).is_absolute() || !workspace.resolve(path).as_ref().is_ok_and(is_missing) {
        return None;
    }
    let mut found = skills.values().map(|folder| folder.join(path)).filter(|file| file.exists());
    found.next().filter(|_| found.next().is_none())
}

/// Models copy `@src/a.rs` from the user's message. A real name may start with `@` too, and then it stays.
fn without_mention_mark<'a>(path: &'a str, workspace: &Workspace) -> &'a str {
    let exists = |path: &str| workspace.resolve(path).is_ok_and(|path| path.kind().is_ok());
    path.strip_prefix('@').filter(|bare| !bare.is_empty() && !exists(path) && exists(bare)).unwrap_or(path)
}

fn lacks_final_line_break(workspace: &Workspace, path: &str) -> bool {
    let file = workspace.resolve(path).and_then(|path| path.read(MIB)).ok().and_then(|bytes| TextFile::decode(&bytes));
    file.is_some_and(|file| !file.text.is_empty() && !PlainText::new(&file.text).as_str().ends_with('\n'))
}
