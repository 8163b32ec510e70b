use helve_gate::{Call, FILES_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind, WriteKind};
use helve_wording::{clip, count};
use helve_workspace::{Charset, ConfinedPath, Passage, PlainText};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::change_report::ChangeReport;
use crate::support::nearest::nearest;
use crate::support::{MAX_CHANGED_BYTES, charset, encode, if_missing, look_alike, notebook, too_large};

const MAX_LISTED_MATCHES: usize = 10;

/// Replace one exact passage in a file.
///
/// The passage must occur exactly once, unless `replace_all` is true. Nothing is guessed: otherwise the call is refused
/// and shows the nearest text, or where the matches are. Every other byte of the file stays as it is. The user reviews
/// the change as a diff. The result shows the changed lines in place, and warns of a new syntax error.
#[derive(Deserialize, JsonSchema)]
pub struct EditFile {
    /// The file, relative to the workspace's first root or absolute.
    #[schemars(length(min = 1))]
    path: String,
    /// The text to replace, copied exactly from the file, with its indentation. LF matches any line ending.
    #[schemars(length(min = 1))]
    old_text: String,
    /// The text to put in its place. Empty text deletes the passage.
    new_text: String,
    /// Replace every occurrence, as for a rename.
    replace_all: Option<bool>,
    /// Pass over an occurrence that is part of a longer name.
    whole_word: Option<bool>,
    /// For a file that has no BOM and is not UTF-8: a WHATWG label, such as `windows-1252` or `shift_jis`.
    encoding: Option<String>,
}

impl Tool for EditFile {
    const NAME: &str = "edit_file";
    const GROUP: &str = FILES_GROUP;
    const HINTS: Hints = Hints::WRITES;
    const META: Meta = Meta {
        aliases: &["edit", "replace", "str_replace", "search_replace", "replace_in_file", "replace_string_in_file"],
        // Claude Code's `Edit` cannot create a file, and the others' `edit` can.
        granted_by: &[
            "Edit",
            "edit",
            "editfiles",
            "patch",
            "applypatch",
            "multiedit",
            "notebookedit",
            "editnotebook",
            "strreplaceeditor",
        ],
        for_small_models: true,
        paths: &["path"],
        usage: "old_text must occur once, unless replace_all.",
        ..Meta::new(ToolKind::Edit, "Edit")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let named = charset(self.encoding.as_deref())?;
        let target = call.path_to_write(&self.path)?.encoded_as(named);
        // Even a failed edit tells what the file holds.
        let path = call.path_to_read(&self.path).await?;
        let report = ChangeReport::new(call, &self.path);
        let (before, edited) = call
            .blocking(move || {
                let before =
                    path.read(MAX_CHANGED_BYTES).map_err(if_missing(&path, "To create it, use write_file."))?;
                let edited = self.apply(&path, &before, named, report)?;
                Ok((before, edited))
            })
            .await?;
        let written = call.write(target, WriteKind::Passage, Some(before), Some(edited.bytes)).await?;
        let places = if edited.places > 1 { format!(" in {} places", edited.places) } else { String::new() };
        Ok(edited.report.output(&format!("Edited {}{places}.", written.path), &written))
    }
}

struct Edited {
    bytes: Vec<u8>,
    places: usize,
    report: ChangeReport,
}

impl EditFile {
    fn apply(
        mut self,
        path: &ConfinedPath,
        before: &[u8],
        named: Option<Charset>,
        mut report: ChangeReport,
    ) -> Result<Edited, ToolError> {
        let file = path.decode(before, named)?;
        let text = PlainText::new(&file.text);
        for given in [&mut self.old_text, &mut self.new_text] {
            report.clean(path, text.as_str(), given)?;
        }
        let passages = self.find(path, text.as_str())?;
        if passages.len().saturating_mul(self.new_text.len()) as u64 > MAX_CHANGED_BYTES {
            return Err(too_large(path).into());
        }
        let replaced = text.replace(&passages, &self.new_text);
        let bytes = encode(path, &file, &replaced)?;
        if bytes == before {
            return Err(ToolError::Failed(
                "The old and the new text are the same, so nothing would change.\nPut the changed text in new_text."
                    .into(),
            ));
        }
        let after = PlainText::new(&replaced);
        report.check_syntax(path, text.as_str(), after.as_str());
        report.show_lines(text.as_str(), after.as_str(), &passages, &self.new_text);
        Ok(Edited { bytes, places: passages.len(), report })
    }

    fn find(&self, path: &ConfinedPath, text: &str) -> Result<Vec<Passage>, ToolError> {
        let wanted = PlainText::with_lf(&self.old_text);
        if wanted.is_empty() {
            return Err(ToolError::Failed(
                "The text to replace is only a line number.\nCopy the line's text into old_text.".into(),
            ));
        }
        let counts = |&start: &usize| self.whole_word != Some(true) || is_whole_word(text, start..start + wanted.len());
        let mut starts: Vec<usize> = text.match_indices(&*wanted).map(|(start, _)| start).filter(counts).collect();
        if starts.is_empty() && text.contains(&*wanted) {
            return Err(ToolError::Failed(format!(
                "The text to replace occurs in {path} only as part of longer names, so nothing was written.\nGive the \
                 whole name, or leave out whole_word."
            )));
        } else if starts.is_empty() {
            return Err(not_found(path, text, &wanted));
        }
        if self.replace_all != Some(true) {
            if let [only] = starts[..] {
                // `match_indices` skips a match that overlaps the one before it.
                let next = text.ceil_char_boundary(only + 1);
                starts.extend(text[next..].find(&*wanted).map(|offset| next + offset).filter(counts));
            }
            if starts.len() > 1 {
                return Err(ambiguous(path, text, &starts));
            }
        }
        Ok(starts.into_iter().map(|start| start..start + wanted.len()).collect())
    }
}

fn is_whole_word(text: &str, passage: Passage) -> bool {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    let splits_name = |at: usize| text[..at].ends_with(is_in_name) && text[at..].starts_with(is_in_name);
    !splits_name(passage.start) && !splits_name(passage.end)
}

fn not_found(path: &ConfinedPath, text: &str, wanted: &str) -> ToolError {
    let help = match nearest(text, wanted) {
        Some(near) => {
            let mut lines = near.text.lines().zip(wanted.trim_matches('\n').lines());
            let hint = match lines.find_map(|(real, given)| look_alike::difference(real, given.trim())) {
                Some(difference) => format!(" {difference}"),
                None if near.differs_only_in_spacing => " It differs only in spaces, tabs or line breaks.".to_owned(),
                None => String::new(),
            };
            format!(
                "Copy old_text exactly from the file.{hint} The nearest text starts at line {}:\n{}",
                near.line, near.text
            )
        }
        None => "Read the file with read_file, and copy old_text from it exactly.".to_owned(),
    };
    let advice =
        if notebook::is_notebook(path) { format!("{}\n", notebook::HOW_TO_EDIT.trim()) } else { String::new() };
    ToolError::Failed(format!("The text to replace was not found in {path}, so nothing was written.\n{advice}{help}"))
}

fn ambiguous(path: &ConfinedPath, text: &str, starts: &[usize]) -> ToolError {
    let mut lines =
        vec![format!("The text to replace occurs {} times in {path}, so nothing was written.", starts.len())];
    for &start in starts.iter().take(MAX_LISTED_MATCHES) {
        // A passage that opens with a line break is recognised by the line after it.
        let start = start + usize::from(text[start..].starts_with('\n'));
        let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        lines.push(format!("line {}: {}", text[..start].matches('\n').count() + 1, clip(line, 160)));
    }
    if starts.len() > MAX_LISTED_MATCHES {
        lines.push(format!("and {}", count(starts.len() - MAX_LISTED_MATCHES, "other", "others")));
    }
    lines.push("To change them all, set replace_all to true. To change one, put more of its text in old_text.".into());
    ToolError::Failed(lines.join("\n"))
}
