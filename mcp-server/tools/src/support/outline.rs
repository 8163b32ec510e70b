//! Fits a file's outline into its room.

use std::path::Path;

use helve_syntax::Definition;
use helve_wording::clip;

const MAX_LABEL_CHARS: usize = 100;
const MAX_NAME_CHARS: usize = 60;
const HEADING: &str = "[Outline of the rest. Give start_line and end_line to read a part.]";
const PARTIAL_HEADING: &str =
    "[Outline of the rest, with gaps: search finds the others. Give start_line and end_line to read a part.]";

/// What `text` defines past its first `shown_lines`, in at most `room` bytes.
///
/// If that is too much, signatures lose their parameters, and then the innermost definitions are thinned out.
pub(crate) fn after(shown_lines: usize, path: &Path, text: &str, room: usize) -> Option<String> {
    let mut definitions = helve_syntax::outline(path, text);
    definitions.retain(|definition| definition.lines.end > shown_lines);
    let room = room.checked_sub(PARTIAL_HEADING.len())?;
    let mut rows: Vec<String> =
        definitions.iter().map(|found| row(found, &clip(&found.label, MAX_LABEL_CHARS))).collect();
    if rows.iter().map(String::len).sum::<usize>() > room {
        rows = definitions.iter().map(|found| row(found, &clip(name(&found.label), MAX_NAME_CHARS))).collect();
    }
    let chosen = choose(&definitions, &rows, room);
    let heading = if chosen.len() < rows.len() { PARTIAL_HEADING } else { HEADING };
    (!chosen.is_empty()).then(|| std::iter::once(heading).chain(chosen.iter().map(|&index| &*rows[index])).collect())
}

fn row(Definition { lines, depth, .. }: &Definition, label: &str) -> String {
    let end = if lines.len() > 1 { format!("-{}", lines.end) } else { String::new() };
    format!("\n{}{}{end} {label}", " ".repeat(*depth), lines.start + 1)
}

/// A signature up to its parameters. These follow a name at once, unlike the bracket of `pub(crate)` or Go's receiver,
/// and do not start with a string, as a test's title does.
fn name(label: &str) -> &str {
    let opens_parameters = |&at: &usize| {
        let (before, after) = (&label[..at], &label[at + 1..]);
        !before.ends_with(' ') && before != "pub" && !after.starts_with(['"', '\'', '`'])
    };
    label.match_indices('(').map(|(at, _)| at).find(opens_parameters).map_or(label, |at| &label[..at])
}

/// The indices of the rows to show: whole levels from the outermost on, and then an even spread of the next.
fn choose(definitions: &[Definition], rows: &[String], mut room: usize) -> Vec<usize> {
    let mut by_depth: Vec<usize> = (0..rows.len()).collect();
    by_depth.sort_by_key(|&index| definitions[index].depth);
    let mut chosen = Vec::new();
    for level in by_depth.chunk_by(|&one, &other| definitions[one].depth == definitions[other].depth) {
        let size: usize = level.iter().map(|&index| rows[index].len()).sum();
        if size > room {
            chosen.extend(spread(level, rows, room));
            break;
        }
        chosen.extend(level);
        room -= size;
    }
    chosen.sort_unstable();
    chosen
}

/// As many of `level` as fit, evenly spaced from its first on.
fn spread(level: &[usize], rows: &[String], room: usize) -> Vec<usize> {
    let pick = |number: usize| (0..number).map(move |nth| level[nth * level.len() / number]);
    let numbers: Vec<usize> = (1..level.len()).collect();
    let fits = |number: usize| pick(number).map(|index| rows[index].len()).sum::<usize>() <= room;
    // The size grows with the number only roughly, so the last that seemed to fit is checked.
    let most = numbers.partition_point(|&number| fits(number));
    (0..=most).rev().find(|&number| fits(number)).into_iter().flat_map(pick).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_gives_up_parameters_and_then_inner_definitions_to_fit() {
        let methods: Vec<String> = (0..100).map(|n| format!("    def get_{n}(self, key):\n        pass\n")).collect();
        let text = format!("class First:\n{}class Last:\n    pass\n", methods.concat());
        let within = |room| after(3, Path::new("a.py"), &text, room).filter(|shown| shown.len() <= room).unwrap();
        assert!(within(5000).starts_with(&format!("{HEADING}\n1-201 class First\n 4-5 def get_1(self, key)\n")));
        assert!(within(2500).starts_with(&format!("{HEADING}\n1-201 class First\n 4-5 def get_1\n")));
        let thin = within(600);
        assert!(thin.starts_with(PARTIAL_HEADING) && thin.ends_with("\n202-203 class Last"), "{thin}");
        assert!(thin.contains("def get_9"), "{thin}");
    }
}
