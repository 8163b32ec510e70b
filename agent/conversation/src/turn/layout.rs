//! From what a model wrote to what it meant, where that takes a look at the files.

use std::path::{Path, PathBuf};

use helve_text_calls::ToolCall;
use helve_workspace::{ConfinedPath, FileError, MIB, PlainText, TextFile, Workspace};
use serde_json::Value;

/// Between raw tags, blank space is the model's layout as often as its intent.
/// Paths lose their padding. Content ends in exactly one line break, or in none if it is empty or its file had none.
pub(super) fn remove(call: &mut ToolCall, workspace: &Workspace) {
    if !call.is_raw {
        return;
    }
    for (name, value) in &mut call.arguments {
        if let Some(text) = value.as_str().filter(|_| name.ends_with("path") || name == "glob") {
            *value = without_mention_mark(text.trim(), workspace).into();
        }
    }
    let Some(path) = call.arguments.get("path").and_then(Value::as_str).map(str::to_owned) else { return };
    let Some(Value::String(content)) = call.arguments.get_mut("content") else { return };
    let ending = if content.contains("\r\n") { "\r\n" } else { "\n" };
    content.truncate(content.trim_end_matches(['\r', '\n']).len());
    if !content.is_empty() && !lacks_final_line_break(workspace, &path) {
        content.push_str(ending);
    }
}

/// A skill names its files from its own folder. Such a path is taken so if nothing else has it.
pub(super) fn find_in_skill<'a>(call: &mut ToolCall, workspace: &Workspace, skills: impl Iterator<Item = &'a PathBuf>) {
    let Some(Value::String(path)) = call.arguments.get_mut("path") else { return };
    let is_missing = |path: &ConfinedPath| matches!(path.kind(), Err(FileError::Missing(_)));
    if Path::new(path).is_absolute() || !workspace.resolve(path).as_ref().is_ok_and(is_missing) {
        return;
    }
    let found: Vec<PathBuf> = skills.map(|folder| folder.join(&*path)).filter(|file| file.exists()).collect();
    if let [only] = &found[..] {
        *path = only.to_string_lossy().into_owned();
    }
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
