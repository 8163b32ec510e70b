//! Finds the end of a bracketed literal as its text arrives, looking at each byte once.

use super::strings::{QUOTES, Quote};
use crate::markers;
use crate::peek::{Lookahead, Peeked};

#[derive(Debug, Default)]
pub(crate) struct Scanner {
    at: usize,
    depth: usize,
    quote: Option<&'static Quote>,
    /// The first line in a string that would end reasoning.
    reasoning_end: Option<usize>,
    is_whole: bool,
}

impl Scanner {
    /// The literal's length. If it never closes, the error is where it stops making sense.
    pub(crate) fn scan(&mut self, text: Lookahead<'_>) -> Peeked<Result<usize, usize>> {
        while !self.is_whole {
            let ahead = text.skip(self.at);
            // A draft in reasoning may leave a string open, which must not hide the end of that reasoning.
            let Some(first) = ahead.first()? else { return Ok(Err(self.reasoning_end.unwrap_or(self.at))) };
            self.at += match self.quote {
                Some(quote) => self.in_string(first, ahead, quote)?,
                None => match self.outside_strings(first, ahead)? {
                    Some(length) => length,
                    None => return Ok(Err(self.reasoning_end.unwrap_or(self.at))),
                },
            };
        }
        Ok(Ok(self.at))
    }

    fn in_string(&mut self, first: char, ahead: Lookahead<'_>, quote: &Quote) -> Peeked<usize> {
        if first == '\\' && quote.has_escapes {
            return Ok(1 + ahead.skip(1).first()?.map_or(0, char::len_utf8));
        }
        if ahead.after(quote.mark)?.is_some() {
            self.quote = None;
            return Ok(quote.mark.len());
        }
        if first == '\n' && self.reasoning_end.is_none() && ahead.skip(1).one_of(markers::lone_closers())?.is_some() {
            self.reasoning_end = Some(self.at);
        }
        Ok(first.len_utf8())
    }

    /// `None` at markup, which no literal holds outside its strings.
    fn outside_strings(&mut self, first: char, ahead: Lookahead<'_>) -> Peeked<Option<usize>> {
        if let Some(mark) = ahead.one_of(QUOTES.iter().map(|quote| quote.mark))? {
            self.quote = QUOTES.iter().find(|quote| quote.mark == mark);
            return Ok(Some(mark.len()));
        }
        match first {
            '{' | '[' | '(' => self.depth += 1,
            '}' | ']' | ')' => {
                self.depth = self.depth.saturating_sub(1);
                self.is_whole = self.depth == 0;
            }
            '<' | '`' | '◁' => return Ok(None),
            _ => {}
        }
        Ok(Some(first.len_utf8()))
    }
}
