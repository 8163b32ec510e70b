//! Source code and diffs, in colour.

use helve_syntax::{Token, highlight};
use ratatui::style::Style;

use crate::text::{Lines, Margin, Spans, span};
use crate::theme::{PLAIN, of_diff_line};

/// `language` is a path, or the name after a Markdown fence. `base` is the style of all that is no token.
pub(crate) fn spans(language: &str, text: &str, base: Style) -> Spans {
    let mut spans = Spans::new();
    let mut at = 0;
    for (range, token) in highlight(language, text) {
        spans.extend([span(&text[at..range.start], base), span(&text[range.clone()], style_of(token))]);
        at = range.end;
    }
    spans.push(span(&text[at..], base));
    spans
}

/// Red and green are left to diffs.
fn style_of(token: Token) -> Style {
    match token {
        Token::Comment => PLAIN.dim().italic(),
        Token::String => PLAIN.yellow(),
        Token::Constant => PLAIN.cyan(),
        Token::Keyword => PLAIN.magenta(),
        Token::Type => PLAIN.light_blue(),
    }
}

/// Lines of a unified diff of the file `path`. A wrapped line continues with a blank in place of its sign.
pub(crate) fn diff<'a>(lines: impl Iterator<Item = &'a str>, path: &str, indent: &str, width: usize) -> Lines {
    let lines: Vec<(&str, &str)> = lines.map(|line| line.split_at(line.ceil_char_boundary(1))).collect();
    // What is removed stays all red, so that it is told at a glance from what the file will hold.
    let is_kept = |(sign, text): &&(&str, &str)| *sign == " " || (*sign == "+" && !text.starts_with("++ "));
    let new_text: String = lines.iter().filter(is_kept).flat_map(|(_, text)| [text, "\n"]).collect();
    let tokens = highlight(path, &new_text);
    let mut start = 0;
    let mut drawn = Lines::new();
    for line @ (sign, text) in &lines {
        let style = of_diff_line(sign);
        let mut parts = Spans::new();
        let mut at = 0;
        if is_kept(&line) {
            let reaching = &tokens[tokens.partition_point(|(range, _)| range.end <= start)..];
            for (range, token) in reaching.iter().take_while(|(range, _)| range.start < start + text.len()) {
                let own = range.start.saturating_sub(start)..(range.end - start).min(text.len());
                parts.extend([span(&text[at..own.start], style), span(&text[own.clone()], style_of(*token))]);
                at = own.end;
            }
            start += text.len() + 1;
        }
        parts.push(span(&text[at..], style));
        drawn.extend(Margin::hanging(span(format!("{indent}{sign}"), style)).wrap(&parts, width));
    }
    drawn
}

/// The file that a unified diff's header names.
pub(crate) fn path_in(diff: &str) -> &str {
    diff.lines().take(5).find_map(|line| line.strip_prefix("+++ ")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::theme::{BAD, GOOD};

    #[test]
    fn what_a_file_will_hold_is_highlighted_also_across_lines() {
        let lines = diff(["@@ -1 +1,2 @@", "-if é:", "+x = '''é", "+if'''"].into_iter(), "a.py", "", 80);
        let styled = |index: usize| -> Vec<_> {
            lines[index].spans.iter().skip(1).map(|span| (&*span.content, span.style)).collect()
        };
        assert_eq!(styled(1), [("if é:", BAD)]);
        assert_eq!(styled(2), [("x = ", GOOD), ("'''é", style_of(Token::String))]);
        assert_eq!(styled(3), [("if'''", style_of(Token::String))]);
    }
}
