use std::fmt::Write;

use memchr::{memchr_iter, memrchr_iter};
use similar::{ChangeTag, DiffOp, TextDiff};

use crate::line_endings::DIFF_TIME;
use crate::{Charset, PlainText, TextFile};

const CONTEXT_LINES: usize = 3;

/// A change as a person reviews it.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The unified format, with LF endings.
    pub unified: String,
    pub added: usize,
    pub removed: usize,
}

impl Diff {
    pub(crate) fn between(path: &str, before: Option<&[u8]>, after: Option<&[u8]>, named: Option<Charset>) -> Self {
        let [old_name, new_name] = [before, after].map(|side| if side.is_some() { path } else { "/dev/null" });
        let mut diff = Self { unified: format!("--- {old_name}\n+++ {new_name}\n"), ..Self::default() };
        if let (Some(deleted), None) = (before, after)
            && TextFile::decode(deleted).is_none()
        {
            let _ = writeln!(diff.unified, "\\ A binary file of {} bytes", deleted.len());
            return diff;
        }
        let [old, new] = readable_pair([before, after], named).map(Option::unwrap_or_default);
        let (skipped, old, new) = differing_part(&old, &new);
        // Split here because `diff_lines` also breaks at a lone CR, which would let a line hide its marker.
        let old: Vec<&str> = old.split_inclusive('\n').collect();
        let new: Vec<&str> = new.split_inclusive('\n').collect();
        let lines = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new);
        for hunk in lines.unified_diff().context_radius(CONTEXT_LINES).iter_hunks() {
            let [old, new] = [DiffOp::old_range, DiffOp::new_range].map(|side| {
                let start = hunk.ops().first().map_or(0, |first| side(first).start);
                header_range(skipped + start, hunk.ops().iter().map(|operation| side(operation).len()).sum())
            });
            let _ = writeln!(diff.unified, "@@ -{old} +{new} @@");
            for change in hunk.iter_changes() {
                diff.push(change.tag(), change.value());
            }
        }
        diff
    }

    fn push(&mut self, tag: ChangeTag, line: &str) {
        self.added += usize::from(tag == ChangeTag::Insert);
        self.removed += usize::from(tag == ChangeTag::Delete);
        let _ = write!(self.unified, "{tag}{line}");
        if !line.ends_with('\n') {
            self.unified.push_str("\n\\ No newline at end of file\n");
        }
    }
}

/// Trims the lines that the texts share at either end, keeping the context. Returns the number trimmed from the start,
/// and both rests. A diff takes memory for each line, and a file may have millions.
fn differing_part<'a>(old: &'a str, new: &'a str) -> (usize, &'a str, &'a str) {
    let same_start = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    let start = memrchr_iter(b'\n', &old.as_bytes()[..same_start]).nth(CONTEXT_LINES).map_or(0, |at| at + 1);
    let ends = old.as_bytes()[same_start..].iter().rev().zip(new.as_bytes()[same_start..].iter().rev());
    let same_end = ends.take_while(|(old, new)| old == new).count();
    let after_context = memchr_iter(b'\n', &old.as_bytes()[old.len() - same_end..]).nth(CONTEXT_LINES);
    let cut = after_context.map_or(0, |at| same_end - at - 1);
    let skipped = memchr_iter(b'\n', &old.as_bytes()[..start]).count();
    (skipped, &old[start..old.len() - cut], &new[start..new.len() - cut])
}

fn header_range(start: usize, length: usize) -> String {
    match length {
        0 => format!("{start},0"),
        1 => (start + 1).to_string(),
        _ => format!("{},{length}", start + 1),
    }
}

/// Bytes as a reviewer sees them: decoded, and with LF endings.
pub fn readable(bytes: &[u8]) -> String {
    let [text, _] = readable_pair([Some(bytes), None], None);
    text.unwrap_or_default()
}

/// Both sides use the same guessed encoding. Otherwise unchanged lines could look changed.
pub(crate) fn readable_pair(sides: [Option<&[u8]>; 2], mut named: Option<Charset>) -> [Option<String>; 2] {
    sides.map(|bytes| {
        let Some(file) = TextFile::decode_as(bytes?, named) else {
            // Shown anyway: a NUL in new content must not hide the rest from the reviewer.
            return Some(String::from_utf8_lossy(bytes?).into_owned());
        };
        named = named.or(file.encoding.is_guess().then(|| file.encoding.charset()));
        Some(PlainText::new(&file.text).into_string())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_changed_lines_whatever_the_encoding_and_endings() {
        let utf16 = |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
        let diff = Diff::between("a.txt", Some(&utf16("\u{feff}é\r\nb\r\n")), Some(&utf16("\u{feff}é\r\nc")), None);
        assert_eq!(diff.unified, "--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n é\n-b\n+c\n\\ No newline at end of file\n");
        assert_eq!((diff.added, diff.removed), (1, 1));
    }

    #[test]
    fn leaving_out_the_common_lines_changes_no_hunk() {
        let lines: Vec<String> = (0..12).map(|number| format!("é{number}\n")).collect();
        for (at, removed, added) in (0..12).flat_map(|at| [(at, 1, "è\n"), (at, 1, ""), (at, 0, "\n"), (at, 0, "x")]) {
            let old = lines.concat();
            let new = lines[..at].concat() + added + &lines[at + removed..].concat();
            let whole = TextDiff::from_lines(&old, &new).unified_diff().header("a", "a").to_string();
            assert_eq!(Diff::between("a", Some(old.as_bytes()), Some(new.as_bytes()), None).unified, whole);
        }
    }

    #[test]
    fn a_nul_does_not_hide_new_content() {
        assert!(Diff::between("a", None, Some(b"\0\nrm -r x\n"), None).unified.contains("+rm -r x\n"));
    }
}
