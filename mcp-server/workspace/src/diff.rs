use std::fmt::Write;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::{PlainText, TextFile};

/// After this long the diff is still right, but may be longer than it need be.
pub(crate) const DIFF_TIME: Duration = Duration::from_millis(500);

/// A change as a person reviews it.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The unified format, with LF endings.
    pub unified: String,
    pub added: usize,
    pub removed: usize,
}

impl Diff {
    pub(crate) fn between(path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Self {
        let [old_name, new_name] = [before, after].map(|side| if side.is_some() { path } else { "/dev/null" });
        let mut diff = Self { unified: format!("--- {old_name}\n+++ {new_name}\n"), ..Self::default() };
        if let (Some(deleted), None) = (before, after)
            && TextFile::decode(deleted).is_none()
        {
            let _ = writeln!(diff.unified, "\\ A binary file of {} bytes", deleted.len());
            return diff;
        }
        let (old, new) = (readable(before.unwrap_or_default()), readable(after.unwrap_or_default()));
        // Split here because `diff_lines` also breaks at a lone CR, which would let a line hide its marker.
        let old: Vec<&str> = old.split_inclusive('\n').collect();
        let new: Vec<&str> = new.split_inclusive('\n').collect();
        let lines = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new);
        for hunk in lines.unified_diff().iter_hunks() {
            let _ = writeln!(diff.unified, "{}", hunk.header());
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

/// Bytes as a reviewer sees them: decoded, and with LF endings.
pub fn readable(bytes: &[u8]) -> String {
    match TextFile::decode(bytes) {
        Some(file) => PlainText::new(&file.text).into_string(),
        // Shown anyway: a NUL in new content must not hide the rest from the reviewer.
        None => String::from_utf8_lossy(bytes).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_changed_lines_whatever_the_encoding_and_endings() {
        let utf16 = |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
        let diff = Diff::between("a.txt", Some(&utf16("\u{feff}é\r\nb\r\n")), Some(&utf16("\u{feff}é\r\nc")));
        assert_eq!(diff.unified, "--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n é\n-b\n+c\n\\ No newline at end of file\n");
        assert_eq!((diff.added, diff.removed), (1, 1));
    }

    #[test]
    fn a_nul_does_not_hide_new_content() {
        assert!(Diff::between("a", None, Some(b"\0\nrm -r x\n")).unified.contains("+rm -r x\n"));
    }
}
