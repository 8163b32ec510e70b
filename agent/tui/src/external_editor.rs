//! Editing a text in the user's own editor.

use anyhow::{Context, Result, ensure};
use helve_process::{Program, platform};
use helve_workspace::readable;

/// `name` is that of the file which the editor is given.
pub async fn edit(name: &'static str, text: &str) -> Result<String> {
    let named =
        ["VISUAL", "EDITOR"].into_iter().find_map(|name| std::env::var(name).ok().filter(|set| !set.is_empty()));
    let editor = named.unwrap_or_else(|| platform::EDITOR.to_owned());
    let folder = tempfile::tempdir()?;
    let file = folder.path().join(name);
    std::fs::write(&file, format!("{text}\n"))?;

    // Through the shell, since the variable may hold flags.
    let words = Program::shell_words(&format!("{editor} {name}"));
    let status = platform::command(&words).current_dir(&folder).status().await;
    let failed = || format!("The editor `{editor}` failed. Set EDITOR to another, or type the text here.");
    ensure!(status.with_context(failed)?.success(), failed());
    Ok(readable(&std::fs::read(&file).with_context(failed)?))
}
