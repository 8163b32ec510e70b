use helve_gate::{Call, FILES_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind, WriteKind};
use helve_workspace::{Charset, ConfinedPath, FileError, PlainText};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::change_report::ChangeReport;
use crate::support::{MAX_CHANGED_BYTES, charset, encode};

/// Create a file, or replace all of one.
///
/// Missing folders are created. A replaced file keeps its encoding, BOM, line endings and permissions. The user
/// reviews the change as a diff. The result warns of a new syntax error. To change a part of a file, use `edit_file`.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// The file, relative to the workspace's first root or absolute.
    #[schemars(length(min = 1))]
    path: String,
    /// The file's whole text.
    content: String,
    /// For a file that has no BOM and is not UTF-8: a WHATWG label, such as `windows-1252` or `shift_jis`.
    encoding: Option<String>,
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const GROUP: &str = FILES_GROUP;
    const HINTS: Hints = Hints { idempotent: true, ..Hints::WRITES };
    const META: Meta = Meta {
        aliases: &["write", "write_to_file", "create_file", "save_file"],
        granted_by: &["write", "create", "createfile", "edit", "editfiles", "patch", "applypatch"],
        for_small_models: true,
        paths: &["path"],
        content: Some("content"),
        ..Meta::new(ToolKind::Edit, "Write")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        if self.path.ends_with('/') {
            return Err(FileError::IsFolder(self.path).into());
        }
        let named = charset(self.encoding.as_deref())?;
        let target = call.path_to_write(&self.path)?.encoded_as(named);
        let path = target.clone();
        let mut report = ChangeReport::new(call, &self.path);
        let (before, after, report) = call
            .blocking(move || {
                let before = path.read_if_present(MAX_CHANGED_BYTES)?;
                let after = saved_like(&path, before.as_deref().unwrap_or_default(), named, self.content, &mut report)?;
                Ok((before, after, report))
            })
            .await?;
        if before.as_ref() == Some(&after) {
            return Ok(Output::new(format!("{} already has this content.", *target), "unchanged"));
        }
        let verb = if before.is_some() { "Replaced" } else { "Created" };
        let written = call.write(target, WriteKind::Whole, before, Some(after)).await?;
        Ok(report.output(&format!("{verb} {}.", written.path), &written))
    }
}

fn saved_like(
    path: &ConfinedPath,
    before: &[u8],
    named: Option<Charset>,
    mut content: String,
    report: &mut ChangeReport,
) -> Result<Vec<u8>, ToolError> {
    let file = path.decode(before, named)?;
    let text = PlainText::new(&file.text);
    report.clean(path, text.as_str(), &mut content)?;
    // A caller that read the file by other means may send its BOM back.
    let content = if file.encoding.has_bom() { content.trim_start_matches('\u{feff}') } else { &content };
    let everything = 0..text.as_str().len();
    let bytes = encode(path, &file, &text.replace(&[everything], content))?;
    report.check_syntax(path, text.as_str(), PlainText::new(content).as_str());
    Ok(bytes)
}
