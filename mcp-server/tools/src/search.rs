use std::fmt::Write;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use helve_gate::{Call, FILES_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind};
use helve_wording::count;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::listing::{self, whereabouts};
use crate::support::matches::{FileMatches, Line, Query};
use crate::support::walk::Walk;

const MAX_MATCHES: usize = 200;
const MAX_LINES_WITH_CONTEXT: usize = 2000;
const MAX_COMPILED_PATTERN_BYTES: usize = 10 << 20;

/// Find lines that match a regular expression.
///
/// Returns up to 200 as `path:line:text`, ordered by path and line, and says where any others are. For a model, several
/// lines of one file come as `line:text` under its path. Skips `.git`, and ignored, secret, binary and linked files,
/// and stops after 30 seconds.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Search {
    /// A regular expression in ripgrep's syntax, matched within each line.
    #[schemars(length(min = 1, max = 10_000))]
    pattern: String,
    /// The folder or file to search, which may be an ignored one. By default, every root of the workspace.
    path: Option<String>,
    /// Search only the files that match, such as `*.rs` or `src/**/*.ts`. A leading `!` leaves them out instead.
    #[schemars(length(max = 1000))]
    glob: Option<String>,
    /// How many lines to show on each side of a match. These have `-` in place of `:`.
    #[schemars(range(max = 100))]
    context: Option<usize>,
    /// Return only the paths of the files that have a match, up to 2,000.
    files_only: Option<bool>,
    /// Match letters in either case.
    ignore_case: Option<bool>,
}

impl Tool for Search {
    const NAME: &str = "search";
    const GROUP: &str = FILES_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta {
        aliases: &["grep", "grep_search", "search_files", "search_file_content"],
        granted_by: &["grep", "textsearch", "usages", "codebase"],
        for_small_models: true,
        advanced: &["context", "files_only", "ignore_case"],
        paths: &["path", "glob"],
        usage: "It looks in the workspace's files, or those of path and glob.",
        ..Meta::new(ToolKind::Search, "Search")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let walk = Walk::new(call, self.path.as_deref(), self.glob.as_deref()).await?;
        let view_room = call.view_room();
        call.blocking(move || self.search(&walk, view_room)).await
    }
}

impl Search {
    fn search(&self, walk: &Walk, view_room: Option<usize>) -> Result<Output, ToolError> {
        let context = self.context.unwrap_or(0);
        let is_files_only = self.files_only == Some(true);
        let max_lines = match context {
            _ if is_files_only => 0,
            0 => MAX_MATCHES,
            _ => MAX_LINES_WITH_CONTEXT,
        };
        let files = Query { matcher: self.matcher()?, context, max_lines }.run(walk)?;

        let total = files.iter().map(|file| file.total).sum();
        let mut lines = if is_files_only {
            listing::paths(files.into_iter().map(|file| file.path).collect(), view_room)
        } else {
            Layout { is_grouped: view_room.is_some(), has_context: context > 0 }.show(&files, view_room)
        };
        if total == 0 && !walk.has_timed_out() {
            lines.push("No matches. Ignored files are searched only if `path` names them.".to_owned());
        }
        lines.extend(walk.notes());
        Ok(Output::new(lines.join("\n"), count(total, "match", "matches")))
    }

    fn matcher(&self) -> Result<RegexMatcher, ToolError> {
        let mut builder = RegexMatcherBuilder::new();
        builder.multi_line(true).crlf(true).line_terminator(Some(b'\n')).size_limit(MAX_COMPILED_PATTERN_BYTES);
        builder.case_insensitive(self.ignore_case == Some(true));
        builder.build(&self.pattern).map_err(|error| {
            // A syntax error's last line is its cause, and the others repeat the pattern.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            ToolError::Failed(format!(
                "The pattern is not a usable regular expression: {cause}.\n\
            In `pattern`, put a backslash before ( [ {{ . * + ? to match them as they are, and match within one line."
            ))
        })
    }
}

#[derive(Clone, Copy)]
struct Layout {
    /// A file's path is given once, and not on each of its lines.
    is_grouped: bool,
    has_context: bool,
}

/// A line of a file, with the heading or separator that comes before it.
struct Row {
    text: String,
    file: usize,
    is_match: bool,
}

impl Layout {
    fn show(self, files: &[FileMatches], view_room: Option<usize>) -> Vec<String> {
        let mut rows = self.rows(files);
        let matches_in = |rows: &[Row]| rows.iter().filter(|row| row.is_match).count();
        let total: usize = files.iter().map(|file| file.total).sum();
        let is_all = matches_in(&rows) == total;
        rows.truncate(listing::fitting(rows.iter().map(|row| row.text.as_str()), is_all, view_room));

        let mut left_out: Vec<(&str, usize)> = files.iter().map(|file| (file.path.as_str(), file.total)).collect();
        rows.iter().filter(|row| row.is_match).for_each(|row| left_out[row.file].1 -= 1);
        left_out.retain(|(_, matches)| *matches > 0);
        let note = (!left_out.is_empty()).then(|| {
            format!(
                "[{} not shown, in {}. Give a narrower pattern, `path` or `glob`.]",
                count(total - matches_in(&rows), "more match", "more matches"),
                whereabouts(&left_out, view_room)
            )
        });
        rows.into_iter().map(|row| row.text).chain(note).collect()
    }

    fn rows(self, files: &[FileMatches]) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut matches = 0;
        let mut was_under_heading = false;
        for (index, FileMatches { path, lines, .. }) in files.iter().enumerate() {
            let has_heading = self.is_grouped && lines.len() > 1;
            let mut previous = None;
            for Line { number, text, is_match } in lines {
                matches += usize::from(*is_match);
                if matches > MAX_MATCHES {
                    return rows;
                }
                let mut row = String::new();
                if previous.is_none() && !rows.is_empty() && (has_heading || was_under_heading) {
                    row.push('\n');
                } else if self.has_context && !rows.is_empty() && previous != Some(number - 1) {
                    row.push_str("--\n");
                }
                let mark = if *is_match { ':' } else { '-' };
                let _ = match previous {
                    _ if !has_heading => write!(row, "{path}{mark}{number}{mark}{text}"),
                    None => write!(row, "{path}\n{number}{mark}{text}"),
                    Some(_) => write!(row, "{number}{mark}{text}"),
                };
                rows.push(Row { text: row, file: index, is_match: *is_match });
                previous = Some(*number);
            }
            was_under_heading = has_heading;
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn needles_in(folder: &tempfile::TempDir, time: Duration) -> String {
        let search: Search = serde_json::from_str(r#"{"pattern": "needle"}"#).unwrap();
        search.search(&Walk::of_folder(folder.path(), time), None).unwrap().text
    }

    #[test]
    fn running_out_of_time_is_reported_and_not_taken_for_no_matches() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.txt"), "needle\n").unwrap();
        assert_eq!(needles_in(&folder, Duration::from_secs(30)), "a.txt:1:needle");
        assert!(needles_in(&folder, Duration::ZERO).starts_with("[Stopped after 30 s"));
    }

    #[test]
    fn the_rest_of_a_binary_file_is_not_taken_for_the_next_files() {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..100 {
            let content = if number % 2 == 0 { "\0\0\0needle\n" } else { "hay\n" };
            std::fs::write(folder.path().join(number.to_string()), content).unwrap();
        }
        assert!(needles_in(&folder, Duration::from_secs(30)).starts_with("No matches"));
    }
}
