//! A project's own Python, and what only Python itself can tell of a stop.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::expression::Syntax;
use crate::frame::Frame;
use crate::link::{Link, ask};
use crate::protocol::Evaluate;

/// debugpy may add a note to an exception's name.
pub(crate) fn exception_name(id: &str) -> &str {
    id.split("   (note:").next().unwrap_or_default().trim()
}

/// That of a virtual environment in `folder`, whatever its name.
pub(crate) fn own_python(folder: &Path) -> Option<PathBuf> {
    let inside = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
    let entries = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    let mut environments: Vec<PathBuf> = entries.filter(|entry| entry.join("pyvenv.cfg").is_file()).collect();
    environments.sort();
    let usual = [".venv", "venv"].map(|name| folder.join(name));
    usual.into_iter().chain(environments).map(|environment| environment.join(inside)).find(|python| python.is_file())
}

/// An expression that calls `function` of a file of Helve's own, and leaves nothing behind in the program.
pub(crate) fn call_of(file: &str, function: &str, argument: &impl serde::Serialize) -> String {
    let (file, argument) = (json!(file), json!(argument));
    format!(
        "(lambda own, scopes: exec({file}, own) or own['{function}']({argument}, *scopes))(dict(), (globals(), locals()))"
    )
}

/// The library frames that debugpy leaves out of a stack: how many shown frames are inside each, and where it is.
pub(crate) async fn hidden_frames(link: &dyn Link, frames: &[Frame]) -> Vec<(usize, String)> {
    let Some(top) = frames.first().filter(|top| Syntax::of(&top.file) == Syntax::Python) else {
        return Vec::new();
    };
    let shown: Vec<_> = frames.iter().map(|frame| frame.file.to_string_lossy()).collect();
    let expression = call_of(include_str!("python/hidden_frames.py"), "hidden", &shown);
    let evaluated = ask(link, Evaluate { expression, frame_id: top.id, context: "clipboard".to_owned() }).await;
    let text = evaluated.map(|evaluated| evaluated.result).unwrap_or_default();
    let entry =
        |entry: &str| entry.split_once(' ').and_then(|(inside, place)| Some((inside.parse().ok()?, place.to_owned())));
    text.trim_matches(['\'', '"']).split('|').filter_map(entry).collect()
}
