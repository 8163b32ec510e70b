//! Takes some lines from a text of any size, in bounded memory.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::ops::Range;

use helve_workspace::{MIB, PlainText};
use tokio_util::sync::CancellationToken;

use super::{numbers, shorten};

/// So many lines of wrapped base64 are shown, and the rest of the run is left out.
const SHOWN_BASE64_LINES: usize = 8;

/// By default, lines are shown exactly.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub(crate) has_numbers: bool,
    pub(crate) shortens_lines: bool,
    pub(crate) skips_base64_lines: bool,
}

#[derive(Default)]
pub(crate) struct Page {
    pub(crate) text: String,
    /// Counted from 0. These may be fewer than were wanted.
    pub(crate) lines: Range<usize>,
    pub(crate) total_lines: usize,
    /// The page is a single line, which did not fit.
    pub(crate) is_line_cut: bool,
    /// Its style has left something out.
    pub(crate) is_shortened: bool,
}

impl Page {
    pub(crate) fn read(
        mut text: impl BufRead,
        wanted: Range<usize>,
        style: Style,
        max_bytes: usize,
        cancel: &CancellationToken,
    ) -> io::Result<Self> {
        let first = skip_lines(&mut text, wanted.start, cancel)?;
        let mut page = Self { lines: first..first, total_lines: first, ..Self::default() };
        let mut bytes = Vec::new();
        let mut base64_lines = 0;
        while page.lines.end < wanted.end && !page.is_line_cut {
            bytes.clear();
            if (&mut text).take(MIB + 1).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            let unread = if bytes.ends_with(b"\n") { 0 } else { text.skip_until(b'\n')? };
            page.total_lines += 1;
            let line = String::from_utf8_lossy(&bytes);
            let line = PlainText::with_lf(&line);

            if style.skips_base64_lines && shorten::is_base64_line(&line) {
                base64_lines += 1;
            } else {
                page.end_base64(std::mem::take(&mut base64_lines));
            }
            if base64_lines > SHOWN_BASE64_LINES {
                page.lines.end += 1;
                continue;
            }
            let shortened = style.shortens_lines.then(|| shorten::line(&line, unread)).flatten();
            let shown = shortened.as_deref().unwrap_or(&line);
            let shown = if style.has_numbers { numbers::add(page.lines.end, shown) } else { Cow::Borrowed(shown) };
            if page.text.len() + shown.len() <= max_bytes {
                page.text.push_str(&shown);
            } else if page.lines.is_empty() {
                page.text.push_str(&shown[..shown.floor_char_boundary(max_bytes)]);
                page.is_line_cut = true;
            } else {
                break;
            }
            page.is_shortened |= shortened.is_some();
            page.lines.end += 1;
        }
        page.end_base64(base64_lines);
        page.total_lines += skip_lines(&mut text, usize::MAX, cancel)?;
        Ok(page)
    }

    fn end_base64(&mut self, lines: usize) {
        if lines > SHOWN_BASE64_LINES {
            self.text.extend([&shorten::mark(lines - SHOWN_BASE64_LINES, "line of base64", "lines of base64"), "\n"]);
            self.is_shortened = true;
        }
    }
}

/// Returns how many there were, up to `limit`.
fn skip_lines(text: &mut impl BufRead, limit: usize, cancel: &CancellationToken) -> io::Result<usize> {
    for skipped in 0..limit {
        if skipped % 4096 == 0 && cancel.is_cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        if text.skip_until(b'\n')? == 0 {
            return Ok(skipped);
        }
    }
    Ok(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str, wanted: Range<usize>) -> Page {
        Page::read(text.as_bytes(), wanted, Style::default(), 1 << 20, &CancellationToken::new()).unwrap()
    }

    #[test]
    fn a_page_ends_before_the_line_that_overflows_it() {
        let page = page(&format!("{}\n", "x".repeat(400_000)).repeat(5), 1..5);
        assert_eq!((page.text.len(), page.lines, page.total_lines, page.is_line_cut), (800_002, 1..3, 5, false));
    }

    #[test]
    fn a_line_larger_than_a_page_is_cut() {
        let page = page(&format!("a\n{}\nb", "x".repeat(3_000_000)), 1..3);
        assert!(page.text.len() < 1_100_000);
        assert_eq!((page.lines, page.total_lines, page.is_line_cut), (1..2, 3, true));
    }
}
