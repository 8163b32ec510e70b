use helve_gate::{Call, Hints, Meta, Output, Tool, ToolError, ToolKind, WriteKind};
use helve_workspace::{ConfinedPath, PlainText};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::source::{MAX_SOURCE_BYTES, with_next_step};
use crate::{Debugger, GROUP};

/// Propose a fix as one diff. `changes` is a list of `{"start_line", "end_line", "old_text", "new_text"}`.
///
/// Each change must quote what its lines hold now. If one does not, or the file changes before the user accepts,
/// nothing is written.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ProposeCodeFix {
    /// The file.
    #[schemars(length(min = 1))]
    path: String,
    /// The changes. All count lines in the file as it is now.
    #[schemars(length(min = 1, max = 100))]
    changes: Vec<Change>,
    /// What the debugger showed, and why this fixes it. The user reads it beside the diff.
    #[schemars(length(min = 1, max = 2000))]
    rationale: String,
}

#[derive(Deserialize, JsonSchema)]
struct Change {
    /// The first line to replace.
    #[schemars(range(min = 1))]
    start_line: usize,
    /// The last line to replace. By default, the first.
    #[schemars(range(min = 1))]
    end_line: Option<usize>,
    /// Those lines as they are now.
    old_text: String,
    /// The whole lines to put in their place, with their indentation. Empty text deletes them.
    new_text: String,
}

impl Tool<Debugger> for ProposeCodeFix {
    const NAME: &str = "propose_code_fix";
    const GROUP: &str = GROUP;
    const HINTS: Hints = Hints::WRITES;
    const META: Meta = Meta { paths: &["path"], ..Meta::new(ToolKind::Edit, "Fix") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let target = call.path_to_write(&self.path)?.because(self.rationale);
        let path = call.path_to_read(&self.path).await?;
        let prepare = move || {
            let before = path.read(MAX_SOURCE_BYTES).map_err(with_next_step)?;
            Ok((apply(&path, &before, self.changes)?, before))
        };
        let (after, before) = call.blocking(prepare).await?;
        let written = call.write(target, WriteKind::Passage, Some(before), Some(after)).await?;
        let is_running = debugger.live(call).await.is_some();
        let advice = " The program still runs the old code: check the fix with restart_debug_session.";
        let next = if is_running { advice } else { "" };
        Ok(Output::new(format!("Fixed {}.{next}", written.path), written.to_string()))
    }
}

fn apply(path: &ConfinedPath, before: &[u8], mut changes: Vec<Change>) -> Result<Vec<u8>, ToolError> {
    let file = path.decode(before, None)?;
    let mut text = file.text.clone();
    // From the end, so that the lines above keep their numbers.
    changes.sort_by_key(|change| std::cmp::Reverse(change.start_line));
    let mut changed_from = usize::MAX;
    for change in changes {
        let first = change.start_line;
        let last = change.end_line.unwrap_or(change.start_line);
        let refuse = |problem: String| {
            ToolError::Failed(format!("Nothing was written: lines {first} to {last} of {path} {problem}"))
        };
        if last < first || last >= changed_from {
            return Err(refuse("are out of order, or overlap another change. Give each line once.".to_owned()));
        }
        let plain = PlainText::new(&text);
        let lines: Vec<&str> = plain.as_str().split_inclusive('\n').collect();
        let beyond = || refuse("go past its end.\nCheck the numbers with read_source.".to_owned());
        let old = lines.get(first - 1..last).ok_or_else(beyond)?.concat();
        if !old.trim().lines().map(str::trim).eq(change.old_text.trim().lines().map(str::trim)) {
            return Err(refuse(format!("are not your old_text. The file may have changed. They read:\n{old:.2000}")));
        }
        let mut new = PlainText::with_lf(&change.new_text).into_owned();
        if !new.is_empty() {
            new.truncate(new.strip_suffix('\n').unwrap_or(&new).len());
            new.push_str(if old.ends_with('\n') { "\n" } else { "" });
        }
        let start: usize = lines[..first - 1].iter().map(|line| line.len()).sum();
        let passage = start..start + old.len();
        text = plain.replace(&[passage], &new);
        changed_from = first;
    }
    let after = path.encode(&text, &file)?;
    if after == before {
        return Err(ToolError::Failed("These changes change nothing.\nPut the fixed lines in new_text.".to_owned()));
    }
    Ok(after)
}
