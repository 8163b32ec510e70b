//! Lays out text by its width in columns. Control characters are escaped, so the text may come from anywhere.

use helve_gate::printable;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::theme::PLAIN;

pub(crate) type Lines = Vec<Line<'static>>;
pub(crate) type Spans = Vec<Span<'static>>;

pub(crate) fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(printable(&text.as_ref().replace("\r\n", "\n")).replace('\t', "    "), style)
}

/// What stands before the first line, and before each further one.
#[derive(Clone, Default)]
pub(crate) struct Margin {
    pub(crate) first: Spans,
    pub(crate) rest: Spans,
}

impl Margin {
    /// `mark`, and then as much blank space.
    pub(crate) fn hanging(mark: Span<'static>) -> Self {
        Self { rest: vec![Span::raw(" ".repeat(mark.width()))], first: vec![mark] }
    }

    pub(crate) fn repeating(mark: Span<'static>) -> Self {
        Self { first: vec![mark.clone()], rest: vec![mark] }
    }

    /// Breaks lines between words where it can. No character is left out, so it also suits code.
    pub(crate) fn wrap(&self, spans: &[Span<'_>], width: usize) -> Lines {
        let room = width.saturating_sub(self.first.iter().map(Span::width).sum()).max(2);
        let mut rows = Vec::new();
        let mut row = Vec::<(&str, Style)>::new();
        let mut used = 0;
        for span in spans {
            for grapheme in span.content.graphemes(true) {
                if grapheme == "\n" {
                    rows.push(std::mem::take(&mut row));
                    used = 0;
                    continue;
                }
                // One space may hang over the edge, unseen.
                if used + grapheme.width() > room + usize::from(grapheme == " ") {
                    let indent = row.iter().take_while(|(text, _)| *text == " ").count();
                    let last_space = row.iter().rposition(|(text, _)| *text == " ").filter(|&at| at > indent);
                    let word = row.split_off(last_space.map_or(row.len(), |at| at + 1));
                    rows.push(std::mem::replace(&mut row, word));
                    used = row.iter().map(|(text, _)| text.width()).sum();
                }
                row.push((grapheme, span.style));
                used += grapheme.width();
            }
        }
        rows.push(row);
        let margins = std::iter::once(&self.first).chain(std::iter::repeat(&self.rest));
        rows.iter().zip(margins).map(|(row, margin)| margin.iter().cloned().chain(join(row)).collect()).collect()
    }
}

fn join<'a>(graphemes: &'a [(&str, Style)]) -> impl Iterator<Item = Span<'static>> + 'a {
    let runs = graphemes.chunk_by(|one, next| one.1 == next.1);
    runs.map(|run| Span::styled(run.iter().map(|(text, _)| *text).collect::<String>(), run[0].1))
}

pub(crate) fn paragraph(mark: Span<'static>, text: &str, style: Style, width: usize) -> Lines {
    Margin::hanging(mark).wrap(&[span(text.trim_end(), style)], width)
}

/// The first line of `text`, with an ellipsis if anything is cut.
pub(crate) fn clip(text: &str, width: usize) -> String {
    let text = text.trim();
    let first = text.lines().next().unwrap_or_default();
    let line = span(&first[..first.floor_char_boundary(width.saturating_mul(16))], PLAIN).content;
    if first.len() == text.len() && line.width() <= width {
        return line.into_owned();
    }
    let mut room = width.saturating_sub(1);
    let fits = |grapheme: &&str| room.checked_sub(grapheme.width()).map(|left| room = left).is_some();
    line.graphemes(true).take_while(fits).chain(["…"]).collect()
}

/// 950, 12k, 1.2M.
pub(crate) fn compact(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..10_000 => format!("{}.{}k", number / 1000, number % 1000 / 100),
        10_000..1_000_000 => format!("{}k", number / 1000),
        _ => format!("{}.{}M", number / 1_000_000, number % 1_000_000 / 100_000),
    }
}

pub(crate) fn rows(count: usize) -> u16 {
    u16::try_from(count).unwrap_or(u16::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, width: usize) -> Vec<String> {
        paragraph(span("> ", PLAIN), text, PLAIN, width).iter().map(ToString::to_string).collect()
    }

    #[test]
    fn lines_break_between_words_and_never_inside_a_wide_character() {
        assert_eq!(wrapped("one two three\n\nfour", 9), ["> one two ", "  three", "  ", "  four"]);
        assert_eq!(wrapped("日本語の文章", 7), ["> 日本", "  語の", "  文章"]);
        assert_eq!(wrapped("  abcdefgh", 8), [">   abcd", "  efgh"]);
        assert_eq!([clip("日本語", 5), clip("a\nb", 9), clip("abc", 3)], ["日本…", "a…", "abc"]);
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(wrapped("\x1b[2J\r", 40), ["> \\u{1b}[2J"]);
    }
}
