//! The goal's changes as a patch. It is made from the gate's records, so it holds nobody else's changes.

use helve_gate::{Place, Verdict};
use helve_workspace::Digest;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use crate::running::RunningGoal;
use crate::state::{Edit, Goal};

const CONTEXT_LINES: usize = 3;

#[derive(Default)]
pub(super) struct Patch {
    /// Each path with its diff. One that someone else changed in between comes more than once.
    pub(super) files: Vec<(String, Vec<u8>)>,
    /// Those that may hold secrets, lie in another root, or whose contents were not kept.
    pub(super) left_out: Vec<String>,
}

impl Patch {
    pub(super) fn of(goal: &Goal, running: &RunningGoal) -> Self {
        let gate = &running.runner.settings().gate;
        let content =
            |digest: Option<Digest>| digest.map(|digest| running.store.content(digest).ok_or(())).transpose().ok();
        let diff_of = |Edit { path, before, after, .. }: &Edit| {
            let file = gate.workspace().resolve(path).ok().filter(|_| std::path::Path::new(path).is_relative())?;
            let place = Place { absolute: &file.absolute(), relative: file.relative() };
            let is_executable = file.mode().is_some_and(|mode| mode & 0o100 != 0);
            let (before, after) = (content(*before)?, content(*after)?);
            (gate.policy().reading(place) <= Verdict::Default)
                .then(|| diff(path, before.as_deref(), after.as_deref(), is_executable))
        };
        let mut patch = Self::default();
        for edit in &goal.ledger.edits {
            match diff_of(edit) {
                Some(diff) => patch.files.push((edit.path.clone(), diff)),
                None => patch.left_out.push(edit.path.clone()),
            }
        }
        patch
    }

    pub(super) fn whole(&self) -> Vec<u8> {
        self.files.iter().flat_map(|(_, diff)| diff).copied().collect()
    }

    pub(super) fn caveat(&self) -> String {
        if self.left_out.is_empty() {
            String::new()
        } else {
            format!(" It lacks the changes to {}.", self.left_out.join(", "))
        }
    }
}

/// In git's format and on bytes, so that encodings and line endings come through as they are.
fn diff(path: &str, before: Option<&[u8]>, after: Option<&[u8]>, is_executable: bool) -> Vec<u8> {
    let escaped = path.replace('\\', "\\\\").replace('"', "\\\"").replace('\t', "\\t");
    let quote = if path.contains([' ', '"', '\\', '\t']) { "\"" } else { "" };
    let [old_name, new_name] = ["a", "b"].map(|side| format!("{quote}{side}/{escaped}{quote}"));
    let mode = if is_executable { 100_755 } else { 100_644 };
    let sides = match (before, after) {
        (None, _) => format!("new file mode {mode}\n--- /dev/null\n+++ {new_name}"),
        (_, None) => format!("deleted file mode {mode}\n--- {old_name}\n+++ /dev/null"),
        _ => format!("--- {old_name}\n+++ {new_name}"),
    };
    let mut text = format!("diff --git {old_name} {new_name}\n{sides}\n").into_bytes();
    let [old, new]: [Vec<&[u8]>; 2] =
        [before, after].map(|bytes| bytes.unwrap_or_default().split_inclusive(|byte| *byte == b'\n').collect());
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let span = |start: usize, end: usize| format!("{},{}", start + usize::from(end > start), end - start);
        let spans =
            (span(first.old_range().start, last.old_range().end), span(first.new_range().start, last.new_range().end));
        text.extend(format!("@@ -{} +{} @@\n", spans.0, spans.1).bytes());
        for (tag, removed, added) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let (mark, added) = if tag == DiffTag::Equal { (b' ', 0..0) } else { (b'-', added) };
            for (mark, line) in
                old[removed].iter().map(|line| (mark, line)).chain(new[added].iter().map(|line| (b'+', line)))
            {
                let ending: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
                text.extend([&[mark], *line, ending].concat());
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn content() -> impl Strategy<Value = Option<Vec<u8>>> {
        let piece = prop::sample::select(vec![&b"a\n"[..], b"b\n", b"c\r\n", b"\xe9", b"\0", b"\n", b"-- x\n"]);
        prop::option::of(prop::collection::vec(piece, 0..20).prop_map(|pieces| pieces.concat()))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

        #[test]
        fn git_applies_the_patch_byte_for_byte(before in content(), after in content(), name in "[aé][ \"b]{0,2}c") {
            prop_assume!(before != after);
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join(&name);
            if let Some(bytes) = &before {
                std::fs::write(&file, bytes).unwrap();
            }
            std::fs::write(folder.path().join("patch"), super::diff(&name, before.as_deref(), after.as_deref(), false)).unwrap();
            let applied = Command::new("git").args(["apply", "patch"]).current_dir(folder.path()).output().unwrap();
            prop_assert!(applied.status.success(), "{applied:?}");
            prop_assert_eq!(std::fs::read(&file).ok(), after);
        }
    }
}
