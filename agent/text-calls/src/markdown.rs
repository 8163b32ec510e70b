//! Follows just enough Markdown to tell whether text is quoted.

use crate::peek::{Lookahead, NeedMore, Peeked};

const CODE_INDENT: usize = 4;
const HTML_BLOCKS: [(&str, &str); 2] = [("<pre", "</pre>"), ("<blockquote", "</blockquote>")];
const HTML_QUOTES: [(&str, &str); 3] = [("<pre>", "</pre>"), ("<code>", "</code>"), ("<!--", "-->")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    LineStart,
    SentenceStart,
    MidSentence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Quote {
    #[default]
    None,
    /// Inline code. A stray backtick must not hide the calls below it, so this ends with its line unless it is
    /// still empty or began with a tag.
    Span {
        ticks: usize,
        has_words: bool,
        has_markup: bool,
    },
    Fence {
        mark: u8,
        length: usize,
        is_first_line: bool,
    },
    Block,
    IndentedCode,
    /// An HTML element that starts its line, or opens straight onto a tag.
    Html {
        closer: &'static str,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Markdown {
    quote: Quote,
    indent: usize,
    /// The last character on this line that is not blank.
    last: Option<char>,
    has_prose: bool,
    /// An indented line here would be code: it follows prose and a blank line, or more such code.
    allows_indented_code: bool,
}

impl Markdown {
    pub(crate) fn is_quoting(&self) -> bool {
        self.quote != Quote::None || self.starts_indented_code()
    }

    pub(crate) fn is_in_fence(&self) -> bool {
        matches!(self.quote, Quote::Fence { .. })
    }

    pub(crate) fn is_in_span(&self) -> bool {
        matches!(self.quote, Quote::Span { .. })
    }

    pub(crate) fn position(&self) -> Position {
        match self.last {
            None => Position::LineStart,
            Some('.' | ':' | '!' | '?' | '。' | '：' | '！' | '？') => Position::SentenceStart,
            Some(_) => Position::MidSentence,
        }
    }

    /// Takes one character, or one run of fence marks, and returns its length.
    pub(crate) fn advance(&mut self, first: char, ahead: Lookahead<'_>) -> Peeked<usize> {
        let mut length = first.len_utf8();
        match first {
            '\n' => self.end_line(),
            ' ' | '\r' => self.indent += 1,
            '\t' => self.indent += CODE_INDENT,
            '`' | '~' => {
                let mark = ahead.text.as_bytes()[0];
                let (run, rest) = ahead.run(|byte| byte == mark)?;
                // A model's call token may follow a fence with no line break between.
                let ends_line = matches!(rest.after_spaces()?.first()?, None | Some('\n' | '<' | '['));
                length = run.len();
                self.take_marks(mark, length, ends_line);
                self.take_text(first);
            }
            _ => {
                if let Quote::Span { has_words, has_markup, .. } = &mut self.quote {
                    *has_markup |= !*has_words && first == '<';
                    *has_words = true;
                }
                self.quote = self.after_html(ahead)?;
                self.take_text(first);
            }
        }
        Ok(length)
    }

    fn after_html(&self, ahead: Lookahead<'_>) -> Peeked<Quote> {
        match self.quote {
            Quote::Html { closer } if ahead.after(closer)?.is_some() => return Ok(Quote::None),
            Quote::None if ahead.text.starts_with('<') => {
                for (opener, closer) in HTML_BLOCKS.into_iter().filter(|_| self.last.is_none()) {
                    if let Some(rest) = ahead.after(opener)?
                        && matches!(rest.first()?, Some('>' | ' '))
                    {
                        return Ok(Quote::Html { closer });
                    }
                }
                for (opener, closer) in HTML_QUOTES {
                    if let Some(inside) = ahead.after(opener)?
                        && inside.after_whitespace()?.first()? == Some('<')
                    {
                        return Ok(Quote::Html { closer });
                    }
                }
            }
            _ => {}
        }
        Ok(self.quote)
    }

    fn starts_indented_code(&self) -> bool {
        self.last.is_none() && self.allows_indented_code && self.indent >= CODE_INDENT
    }

    fn take_text(&mut self, character: char) {
        if self.quote == Quote::None {
            if self.starts_indented_code() {
                self.quote = Quote::IndentedCode;
            } else if self.last.is_none() && character == '>' {
                self.quote = Quote::Block;
            }
        }
        self.last = Some(character);
        self.has_prose = true;
    }

    fn take_marks(&mut self, mark: u8, run: usize, ends_line: bool) {
        let starts_line = self.last.is_none();
        self.quote = match self.quote {
            Quote::None if run >= 3 && (starts_line || mark == b'`') => {
                Quote::Fence { mark, length: run, is_first_line: true }
            }
            Quote::None if mark == b'`' => Quote::Span { ticks: run, has_words: false, has_markup: false },
            Quote::Span { ticks, .. } if mark == b'`' && ticks == run => Quote::None,
            Quote::Fence { mark: opened, length, is_first_line }
                if mark == opened && run >= length && (is_first_line || (starts_line && ends_line)) =>
            {
                Quote::None
            }
            unchanged => unchanged,
        };
    }

    fn end_line(&mut self) {
        let is_blank = self.last.is_none();
        self.allows_indented_code = (is_blank && self.has_prose) || self.quote == Quote::IndentedCode;
        self.quote = match self.quote {
            Quote::Fence { mark, length, .. } => Quote::Fence { mark, length, is_first_line: false },
            Quote::Span { has_words, has_markup, .. } if !is_blank && (has_markup || !has_words) => self.quote,
            Quote::Html { .. } => self.quote,
            _ => Quote::None,
        };
        self.indent = 0;
        self.last = None;
    }
}

/// Whether the rest of a reply has a fence mark too many, which then closes one that is open.
pub(crate) fn closes_open_fence(rest: Lookahead<'_>) -> Peeked<bool> {
    let is_mark = |line: &&str| ["```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark));
    rest.ended.then(|| rest.text.lines().filter(is_mark).count() % 2 == 1).ok_or(NeedMore)
}
