//! Between raw tags, blank space is the model's layout as often as its intent.

use helve_text_calls::ToolCall;
use helve_workspace::{MIB, PlainText, TextFile, Workspace};
use serde_json::Value;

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

/// Models copy `@src/a.rs` from the user's message. A real name may start with `@` too, and then it stays.
fn without_mention_mark<'a>(path: &'a str, workspace: &Workspace) -> &'a str {
    let exists = |path: &str| workspace.resolve(path).is_ok_and(|path| path.kind().is_ok());
    path.strip_prefix('@').filter(|bare| !bare.is_empty() && !exists(path) && exists(bare)).unwrap_or(path)
}

fn lacks_final_line_break(workspace: &Workspace, path: &str) -> bool {
    let file = workspace.resolve(path).and_then(|path| path.read(MIB)).ok().and_then(|bytes| TextFile::decode(&bytes));
    file.is_some_and(|file| !file.text.is_empty() && !PlainText::new(&file.text).as_str().ends_with('\n'))
}
