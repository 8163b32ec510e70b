use std::time::Duration;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use helve_gate::{Call, Hints, Meta, Output, Tool, ToolError, ToolKind};
use helve_workspace::{ConfinedPath, EntryKind, FileError};
use ignore::overrides::{Override, OverrideBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::walk::{Findings, MAX_MATCHES, Walk};
use crate::support::{count, if_missing};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_COMPILED_PATTERN_BYTES: usize = 10 << 20;

/// Find lines that match a regular expression.
///
/// Returns up to 200 as `path:line:text`, ordered by path and line. Skips hidden, ignored, secret, binary and linked
/// files, and stops after 30 seconds.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Search {
    /// A regular expression in ripgrep's syntax, matched within each line. Start it with `(?i)` to ignore case.
    #[schemars(length(min = 1, max = 10_000))]
    pattern: String,
    /// The folder or file to search, which may be a hidden one. By default, every root of the workspace.
    path: Option<String>,
    /// Search only the files that match, such as `*.rs` or `src/**/*.ts`. A leading `!` leaves them out instead.
    #[schemars(length(max = 1000))]
    glob: Option<String>,
}

impl Tool for Search {
    const NAME: &str = "search";
    const GROUP: &str = crate::groups::FILES_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta {
        aliases: &["grep", "grep_search", "search_files", "search_file_content"],
        for_small_models: true,
        paths: &["path", "glob"],
        ..Meta::new(ToolKind::Search, "Search")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let starts = match self.path.as_deref() {
            None | Some("") => call.workspace().confined_roots().collect(),
            Some(path) => vec![call.path_to_read(path).await?],
        };
        let policy = call.policy();
        let cancel = call.cancellation().clone();
        call.blocking(move || {
            let mut walk = Walk::new(self.matcher()?, policy, cancel, TIME_LIMIT);
            walk.decodes =
                !self.pattern.is_ascii() || ["\\p", "\\u", "\\x"].iter().any(|escape| self.pattern.contains(escape));
            for start in &starts {
                if start.kind().map_err(if_missing("Leave out `path` to search everywhere."))? == EntryKind::Other {
                    return Err(FileError::NotRegular(start.to_string()).into());
                }
                walk.search(start, &self.globs(start)?);
            }
            Ok(report(&walk.into_findings()))
        })
        .await
    }
}

impl Search {
    fn matcher(&self) -> Result<RegexMatcher, ToolError> {
        let mut builder = RegexMatcherBuilder::new();
        builder.multi_line(true).crlf(true).line_terminator(Some(b'\n')).size_limit(MAX_COMPILED_PATTERN_BYTES);
        builder.build(&self.pattern).map_err(|error| {
            // A syntax error's last line is its cause, and the others repeat the pattern.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            ToolError::Failed(format!(
                "The argument `pattern` is not a usable regular expression: {cause}. \
                 Put a backslash before ( [ {{ . * + ? to match them as they are, and match within one line."
            ))
        })
    }

    /// A glob with a slash may be meant from the searched folder or from the root, so both are tried.
    fn globs(&self, start: &ConfinedPath) -> Result<Vec<Override>, ToolError> {
        let Some(glob) = self.glob.as_deref().filter(|glob| !glob.is_empty()) else { return Ok(Vec::new()) };
        let glob = glob.strip_prefix("./").map_or_else(|| glob.to_owned(), |anchored| format!("/{anchored}"));
        let absolute = start.absolute();
        let root = absolute.ancestors().nth(start.relative().iter().count()).unwrap_or(&absolute);
        let globs = [root, &absolute].map(|base| OverrideBuilder::new(base).add(&glob)?.build());
        globs.into_iter().collect::<Result<_, _>>().map_err(|error| {
            ToolError::Failed(format!("The argument `glob` is wrong: {error}. Write it like *.rs or src/**/*.ts."))
        })
    }
}

fn report(findings: &Findings) -> Output {
    let mut lines: Vec<String> = findings.first.values().cloned().collect();
    if findings.total == 0 && !findings.timed_out {
        lines.push("No matches. Hidden and ignored files are searched only if `path` names them.".to_owned());
    }
    if findings.total > MAX_MATCHES {
        let left_out = count(findings.total - MAX_MATCHES, "more match", "more matches");
        lines.push(format!("[{left_out} not shown. Narrow the pattern, or give `path` or `glob`.]"));
    }
    if findings.timed_out {
        let seconds = TIME_LIMIT.as_secs();
        lines.push(format!("[Stopped after {seconds} s, so there may be more. Give `path` or `glob` to search less.]"));
    }
    if findings.guarded > 0 {
        lines.push(format!(
            "[Not searched: {} that may be read only with approval.]",
            count(findings.guarded, "file", "files")
        ));
    }
    if findings.unreadable > 0 {
        lines
            .push(format!("[{} could not be read.]", count(findings.unreadable, "file or folder", "files or folders")));
    }
    Output::new(lines.join("\n"), count(findings.total, "match", "matches"))
}

#[cfg(test)]
mod tests {
    use helve_workspace::Workspace;

    use super::*;

    fn needles_in(folder: &tempfile::TempDir, time: Duration) -> String {
        let root = Workspace::open(&[folder.path()]).unwrap().resolve(".").unwrap();
        let cancel = tokio_util::sync::CancellationToken::new();
        let walk = Walk::new(RegexMatcher::new("needle").unwrap(), std::sync::Arc::default(), cancel, time);
        walk.search(&root, &[]);
        report(&walk.into_findings()).text
    }

    #[test]
    fn running_out_of_time_is_reported_and_not_taken_for_no_matches() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.txt"), "needle\n").unwrap();
        assert_eq!(needles_in(&folder, TIME_LIMIT), "a.txt:1:needle");
        assert!(needles_in(&folder, Duration::ZERO).starts_with("[Stopped after 30 s"));
    }

    #[test]
    fn the_rest_of_a_binary_file_is_not_taken_for_the_next_files() {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..100 {
            let content = if number % 2 == 0 { "\0\0\0needle\n" } else { "hay\n" };
            std::fs::write(folder.path().join(number.to_string()), content).unwrap();
        }
        assert!(needles_in(&folder, TIME_LIMIT).starts_with("No matches"));
    }
}
