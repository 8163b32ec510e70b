use helve_gate::{Call, DEBUGGER_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind, WriteKind};
use helve_workspace::{ConfinedPath, PlainText};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Debugger;
use crate::source::{MAX_SOURCE_BYTES, with_next_step};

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
    /// The whole lines to put in their place. Indentation that both texts leave out is kept. Empty text deletes them.
    new_text: String,
}

impl Tool<Debugger> for ProposeCodeFix {
    const NAME: &str = "propose_code_fix";
    const GROUP: &str = DEBUGGER_GROUP;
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
            return Err(refuse("are out of order, or overlap another change.\nGive each line once.".to_owned()));
        }
        let plain = PlainText::new(&text);
        let lines: Vec<&str> = plain.as_str().split_inclusive('\n').collect();
        let beyond = || refuse("go past its end.\nCheck the numbers with read_source.".to_owned());
        let old = lines.get(first - 1..last).ok_or_else(beyond)?.concat();
        if !old.trim().lines().map(str::trim).eq(change.old_text.trim().lines().map(str::trim)) {
            return Err(refuse(format!(
                "are not as they were quoted. The file may have changed.\nYour old_text must be what they read:\n{old:.2000}"
            )));
        }
        let mut new = indented(&PlainText::with_lf(&change.new_text), &change.old_text, &old);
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

fn indentation_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Gives `new` back the indentation that the caller has left out of it, and of its quotation of the `real` lines.
fn indented(new: &str, quoted: &str, real: &str) -> String {
    let [new_lines, quoted, real]: [Vec<&str>; 3] =
        [new, quoted, real].map(|text| text.lines().filter(|line| !line.trim().is_empty()).collect());
    let [given, shown, whole] = [&new_lines, &quoted, &real].map(|lines| indentation_of(lines.first().unwrap_or(&"")));
    let Some(missing) = whole.strip_suffix(shown).filter(|_| given == shown) else { return new.to_owned() };
    // Either the whole passage was moved to the left, or only its start was trimmed.
    let is_only_trimmed = match (quoted.get(1).zip(real.get(1)), &new_lines[..]) {
        (Some((quoted, real)), _) => indentation_of(quoted) == indentation_of(real),
        (None, [first, second, later @ ..]) => {
            let opens_block = first.split(" #").next().unwrap_or(first).trim_end().ends_with([':', '{', '(', '[']);
            indentation_of(second).len() >= whole.len() + usize::from(opens_block)
                && later.iter().all(|line| indentation_of(line).len() >= whole.len())
        }
        (None, _) => true,
    };
    let mut is_first = true;
    let line = |line: &str| {
        let needs_it = !line.trim().is_empty() && (std::mem::take(&mut is_first) || !is_only_trimmed);
        format!("{}{line}", if needs_it { missing } else { "" })
    };
    new.split_inclusive('\n').map(line).collect()
}

#[test]
fn indentation_that_both_texts_leave_out_is_kept() {
    for (real, quoted, new, meant) in [
        ("    a\n", "a", "b", "    b"),
        ("    a\n", "a", "        b", "        b"),
        ("    a\n", "    a", "b", "b"),
        ("\ta\n", "a", "b\n\nc", "\tb\n\n\tc"),
        ("    a\n", "a", "if b:  # why\n    c", "    if b:  # why\n        c"),
        ("    a\n", "a", "b = (c +\n     d)\ne", "    b = (c +\n         d)\n    e"),
        ("    a\n", "a", "b\n    c", "    b\n    c"),
        ("    a\n", "a", "if b:\n    c", "    if b:\n        c"),
        ("    a\n", "a", "if b:\n        c", "    if b:\n        c"),
        ("    if a:\n        b\n", "if a:\n    b", "if c:\n    d", "    if c:\n        d"),
        ("    if a:\n        b\n", "if a:\n        b", "if c:\n        d", "    if c:\n        d"),
    ] {
        assert_eq!(indented(new, quoted, real), meant);
    }
}
