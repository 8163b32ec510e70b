//! A failing command's output, cut to the lines that tell what went wrong. A small model reads some 25 tokens a second.

use helve_gate::Gate;
use helve_wording::clip;

use crate::mentions::files_named_in;
use crate::turn::rewriting::text_of;

const MAX_BYTES: usize = 900;
const MAX_LINE_CHARS: usize = 300;
const MAX_QUOTED_LINES: usize = 6;
/// Stack frames in these are the runtime's or a library's.
const FOREIGN: [&str; 6] = ["(node:", "at node:", "node_modules/", "site-packages/", "/lib/python", "/rustc/"];
/// How test runners and compilers mark a failure.
const MARKS: [&str; 9] = ["\", line ", "assert", "error", "expect", "fail", "not ok", "panic", "received", "want"];

/// `result` is that of `run_command`.
pub(super) fn of(result: &str, gate: &Gate) -> String {
    let root = format!("{}{}", gate.workspace().first_root().display(), std::path::MAIN_SEPARATOR);
    let output = result.replace(&format!("file://{root}"), "").replace(&root, "");
    let mut evidence = cut(&output);
    if let Some(statement) = failing_statement(&evidence, gate) {
        evidence = format!("{statement}\n{evidence}");
    }
    evidence
}

fn cut(output: &str) -> String {
    let mut lines: Vec<&str> = output.lines().collect();
    // The notes of `run_command` are about calls, which the model cannot make here. The status says little otherwise.
    lines.pop_if(|last| last.starts_with('[') && (last.contains("sandbox") || last.contains("timeout_seconds")));
    if lines.len() > 1 && lines[0].starts_with("[Command: exit") {
        lines.remove(0);
    }
    let mut is_in_dump = false;
    lines.retain(|line| {
        // After the last frame, Node repeats the error as an object.
        let was_in_dump = is_in_dump;
        is_in_dump = if was_in_dump { *line != "}" } else { line.starts_with("    at ") && line.ends_with('{') };
        let is_foreign = line.starts_with("node:") || FOREIGN.iter().any(|place| line.contains(place));
        !was_in_dump && !is_foreign && !tells_time(line) && line.contains(char::is_alphanumeric)
    });
    lines.dedup();
    if lines.iter().map(|line| line.len() + 1).sum::<usize>() > MAX_BYTES {
        let mut is_warning = false;
        lines.retain(|line| {
            is_warning = line.contains("Warning:") || (is_warning && line.starts_with(' '));
            !is_warning
        });
        let is_marked =
            |line: &str| line.starts_with(['E', '>']) || MARKS.iter().any(|mark| line.to_lowercase().contains(mark));
        let is_kept = |index: &usize| lines[index.saturating_sub(1)..=*index].iter().any(|line| is_marked(line));
        let marked: Vec<&str> = (0..lines.len()).filter(is_kept).map(|index| lines[index]).collect();
        lines = if marked.is_empty() { lines } else { marked };
    }
    let mut room = MAX_BYTES;
    let clipped = lines.iter().map(|line| clip(line, MAX_LINE_CHARS));
    clipped
        .take_while(|line| room.checked_sub(line.len() + 1).map(|rest| room = rest).is_some())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Such a line would make the same failure look like another.
fn tells_time(line: &str) -> bool {
    let after_in = line.rsplit_once(" in ").and_then(|(_, rest)| rest.split(' ').next()?.strip_suffix('s'));
    line.contains("duration_ms") || after_in.is_some_and(|seconds| seconds.parse::<f64>().is_ok())
}

/// The statement at the first place in a test that `evidence` names, unless it quotes that whole itself.
fn failing_statement(evidence: &str, gate: &Gate) -> Option<String> {
    let in_tests = evidence.lines().filter_map(|line| {
        let file = files_named_in(line, gate.workspace()).find(|file| super::code::is_test(file.relative()))?;
        let (_, rest) = line.split_once(file.relative().file_name()?.to_str()?)?;
        Some((helve_syntax::words(rest).find_map(|word| word.parse::<usize>().ok())?, file))
    });
    // Python lists the innermost frame last, and the others first.
    let mut places: Vec<_> = in_tests.collect();
    let (number, file) =
        if evidence.contains("most recent call last") { places.pop()? } else { places.into_iter().next()? };
    let text = text_of(&file, gate)?;
    let mut depth = 0;
    let mut statement = Vec::new();
    for line in text.lines().skip(number.checked_sub(1)?).take(MAX_QUOTED_LINES) {
        statement.push(line.trim());
        depth += line.matches(['(', '[']).count().cast_signed() - line.matches([')', ']']).count().cast_signed();
        if depth <= 0 {
            break;
        }
    }
    statement.iter().any(|line| !evidence.contains(line)).then(|| clip(&statement.join(" "), MAX_LINE_CHARS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_projects_own_frames_and_the_message_are_kept() {
        let output = "[Command: exit status 1.]\nnode:assert:400\n  ^\n\nAssertionError: 3 == 4\n    at check (a.test.js:5:1)\n    \
            at Module._load (node:internal/loader:1:2) {\n  actual: 3,\n}\n[It ran in the sandbox.]";
        assert_eq!(cut(output), "AssertionError: 3 == 4\n    at check (a.test.js:5:1)");
        assert_eq!(
            cut("[Command: timed out after 60 s.]\n[Raise timeout_seconds.]"),
            "[Command: timed out after 60 s.]"
        );
    }

    #[test]
    fn in_long_output_the_failure_is_found() {
        let passes: String =
            (0..200).flat_map(|number| ["ok ".to_owned(), number.to_string(), "\n".to_owned()]).collect();
        assert_eq!(cut(&format!("{passes}not ok 200 - sums\n  3 !== 4\n{passes}")), "not ok 200 - sums\n  3 !== 4");
    }
}
