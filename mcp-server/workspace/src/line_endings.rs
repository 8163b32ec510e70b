//! Callers see and write LF. The file keeps the endings it has, line by line.

use std::borrow::Cow;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, capture_diff_slices_deadline};

/// A diff that takes longer is still correct, but may not be the shortest.
pub(crate) const DIFF_TIME: Duration = Duration::from_millis(500);

/// Saved text, viewed with every line ending as LF.
#[derive(Debug)]
pub struct PlainText<'a> {
    saved: &'a str,
    plain: Cow<'a, str>,
    /// Where, in `plain`, an LF stands for a CRLF.
    crlf_offsets: Vec<usize>,
    /// The commonest ending, if there is any.
    usual: Option<&'static str>,
}

/// A span of the LF view, in bytes.
pub type Passage = Range<usize>;

impl<'a> PlainText<'a> {
    pub fn new(saved: &'a str) -> Self {
        let breaks = saved.matches('\n').count();
        if breaks == 0 && saved.contains('\r') {
            return Self {
                saved,
                plain: saved.replace('\r', "\n").into(),
                crlf_offsets: Vec::new(),
                usual: Some("\r"),
            };
        }
        let crlf_offsets: Vec<usize> =
            saved.match_indices("\r\n").enumerate().map(|(dropped, (offset, _))| offset - dropped).collect();
        let usual = (breaks > 0).then_some(if crlf_offsets.len() * 2 > breaks { "\r\n" } else { "\n" });
        Self { saved, plain: Self::with_lf(saved), crlf_offsets, usual }
    }

    /// Converts a caller's text to LF, so that it can be compared with the view.
    pub fn with_lf(text: &str) -> Cow<'_, str> {
        if text.contains("\r\n") { text.replace("\r\n", "\n").into() } else { text.into() }
    }

    pub fn as_str(&self) -> &str {
        &self.plain
    }

    pub fn into_string(self) -> String {
        self.plain.into_owned()
    }

    /// The saved text with each of `passages` (in order, and apart) replaced. All other bytes stay.
    pub fn replace(&self, passages: &[Passage], replacement: &str) -> String {
        let plain_replacement = Self::with_lf(replacement);
        let mut result = String::with_capacity(self.saved.len() + replacement.len());
        let mut copied = 0;
        let mut breaks = self.plain.match_indices('\n').map(|(offset, _)| offset).peekable();
        for passage in passages {
            while breaks.next_if(|offset| *offset < passage.end).is_some() {}
            let line_end = breaks.peek().copied();
            result.push_str(&self.saved[copied..self.saved_offset(passage.start)]);
            match self.usual {
                // The file has no line ending to copy, so keep the caller's.
                None => result.push_str(replacement),
                Some(usual) => self.push_with_endings(&mut result, passage, line_end, &plain_replacement, usual),
            }
            copied = self.saved_offset(passage.end);
        }
        result + &self.saved[copied..]
    }

    fn saved_offset(&self, offset: usize) -> usize {
        offset + self.crlf_offsets.partition_point(|&crlf| crlf < offset)
    }

    fn ending_at(&self, offset: usize) -> &'a str {
        &self.saved[self.saved_offset(offset)..self.saved_offset(offset + 1)]
    }

    /// Lines that are kept or rewritten keep their own ending, and added ones take their neighbour's. `line_end` is the
    /// first line break after the passage.
    fn push_with_endings(
        &self,
        result: &mut String,
        passage: &Passage,
        line_end: Option<usize>,
        replacement: &str,
        usual: &str,
    ) {
        if self.crlf_offsets.is_empty() || !replacement.contains('\n') {
            return result.push_str(&replacement.replace('\n', usual));
        }
        let old = &self.plain[passage.clone()];
        let mut endings: Vec<&str> =
            old.match_indices('\n').map(|(offset, _)| self.ending_at(passage.start + offset)).collect();
        endings.extend(line_end.filter(|_| !old.ends_with('\n')).map(|offset| self.ending_at(offset)));
        if endings.windows(2).all(|pair| pair[0] == pair[1]) {
            return result.push_str(&replacement.replace('\n', endings.first().unwrap_or(&usual)));
        }

        let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
        let new_lines: Vec<&str> = replacement.split_inclusive('\n').collect();
        let deadline = Some(Instant::now() + DIFF_TIME);
        for operation in capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, deadline) {
            let (_, old_range, new_range) = operation.as_tag_tuple();
            for (index, line) in new_lines[new_range].iter().enumerate() {
                let counterpart = (old_range.start + index).min(old_range.end.saturating_sub(1));
                result.push_str(&line.replace('\n', endings.get(counterpart).unwrap_or(&usual)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn rewrite(saved: &str, replacement: &str) -> String {
        let text = PlainText::new(saved);
        text.replace(std::slice::from_ref(&(0..text.as_str().len())), replacement)
    }

    #[test]
    fn a_rewritten_file_keeps_its_endings() {
        assert_eq!(rewrite("a\r\nb\r\n", "x\ny\r\nz\n"), "x\r\ny\r\nz\r\n");
        assert_eq!(rewrite("a\nb\n", "x\r\n"), "x\n");
        assert_eq!(rewrite("a\rb\r", "x\ny\n"), "x\ry\r");
        assert_eq!(rewrite("no ending", "x\r\ny\n"), "x\r\ny\n");
    }

    #[test]
    fn mixed_endings_stay_with_their_lines() {
        assert_eq!(rewrite("a\r\nb\nc\r\nd\n", "a\nadded\nb\nC\nd\n"), "a\r\nadded\r\nb\nC\r\nd\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(2),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn replacing_a_passage_by_itself_changes_nothing(
            saved in "([ab]{0,2}(\n|\r\n)){0,8}[ab]?",
            ends: [prop::sample::Index; 2],
        ) {
            let text = PlainText::new(&saved);
            let [start, end] = ends.map(|end| end.index(text.as_str().len() + 1));
            let passage = start.min(end)..start.max(end);
            prop_assert_eq!(&text.replace(std::slice::from_ref(&passage), &text.as_str()[passage.clone()]), &saved);
        }
    }
}
