//! Takes some lines from a text of any size, in bounded memory.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use helve_workspace::PlainText;
use tokio_util::sync::CancellationToken;

pub(crate) struct Bounds {
    pub(crate) max_bytes: u64,
    pub(crate) cancel: CancellationToken,
}

pub(crate) struct Page {
    pub(crate) text: String,
    /// Counted from 0. These may be fewer than were wanted.
    pub(crate) lines: Range<usize>,
    pub(crate) total_lines: usize,
    /// The page is a single line, which did not fit.
    pub(crate) is_line_cut: bool,
}

impl Page {
    pub(crate) fn read(
        mut text: impl BufRead,
        wanted: Range<usize>,
        Bounds { max_bytes, cancel }: &Bounds,
    ) -> io::Result<Self> {
        let first = skip_lines(&mut text, wanted.start, cancel)?;
        let mut bytes = Vec::new();
        let mut end = first;
        let mut is_line_cut = false;
        let mut dropped = 0;
        while end < wanted.end {
            let line_start = bytes.len();
            if (&mut text).take(max_bytes + 1 - line_start as u64).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            if bytes.len() as u64 <= *max_bytes {
                end += 1;
                continue;
            }
            if !bytes.ends_with(b"\n") {
                text.skip_until(b'\n')?;
            }
            if end == first {
                (end, is_line_cut) = (end + 1, true);
            } else {
                bytes.truncate(line_start);
                dropped = 1;
            }
            break;
        }
        Ok(Self {
            text: PlainText::with_lf(&String::from_utf8_lossy(&bytes)).into_owned(),
            lines: first..end,
            total_lines: end + dropped + skip_lines(&mut text, usize::MAX, cancel)?,
            is_line_cut,
        })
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
        Page::read(text.as_bytes(), wanted, &Bounds { max_bytes: 1 << 20, cancel: CancellationToken::new() }).unwrap()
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
