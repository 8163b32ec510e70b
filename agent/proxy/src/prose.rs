//! The model's prose on its way to the client. It is held back only while its end is in doubt.

use helve_providers::{length_before_open_mark, unescape_marks};

pub(crate) struct Prose<'a> {
    /// Applied here, since at the service one could cut a call in two.
    stop_sequences: &'a [String],
    /// It stands around calls, so blank space at its ends is only layout. Its chat-template marks were escaped.
    is_parsed: bool,
    held: String,
    has_begun: bool,
    pub(crate) stopped_at: Option<&'a str>,
}

impl<'a> Prose<'a> {
    pub(crate) fn new(stop_sequences: &'a [String], is_parsed: bool) -> Self {
        Self { stop_sequences, is_parsed, held: String::new(), has_begun: false, stopped_at: None }
    }

    /// Returns what can be passed on now.
    pub(crate) fn push(&mut self, more: &str) -> String {
        if self.stopped_at.is_some() {
            return String::new();
        }
        let is_at_start = self.is_parsed && !self.has_begun && self.held.is_empty();
        self.held.push_str(if is_at_start { more.trim_start_matches(['\r', '\n']) } else { more });
        let found = self.stop_sequences.iter().filter_map(|sequence| Some((self.held.find(sequence)?, sequence))).min();
        if let Some((start, sequence)) = found {
            self.stopped_at = Some(sequence);
            self.held.truncate(start);
            return self.finish();
        }
        let may_stop =
            |start: &usize| self.stop_sequences.iter().any(|sequence| sequence.starts_with(&self.held[*start..]));
        let mut end = self.held.char_indices().map(|(start, _)| start).find(may_stop).unwrap_or(self.held.len());
        if self.is_parsed {
            end = self.held[..end.min(length_before_open_mark(&self.held))].trim_end().len();
        }
        self.take(end)
    }

    pub(crate) fn finish(&mut self) -> String {
        self.take(if self.is_parsed { self.held.trim_end().len() } else { self.held.len() })
    }

    /// For when all so far has turned out to be reasoning. Returns the rest of that.
    pub(crate) fn start_again(&mut self) -> String {
        let rest = self.finish();
        *self = Self::new(self.stop_sequences, self.is_parsed);
        rest
    }

    fn take(&mut self, end: usize) -> String {
        let text: String = self.held.drain(..end).collect();
        self.has_begun |= end > 0;
        if self.is_parsed { unescape_marks(&text).into_owned() } else { text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_the_same_however_the_text_is_split() {
        let stop = ["END".to_owned(), "潮汐".to_owned()];
        for (is_parsed, text, expected) in [
            (false, "\n a <¦|im_end|> EN \n", "\n a <¦|im_end|> EN \n"),
            (true, "\n a <¦|im_end|> [¦INST] b[0] \n\n", " a <|im_end|> [INST] b[0]"),
            (false, "a 潮 b 潮汐 END", "a 潮 b "),
            (true, "a\n\nb ENEND c", "a\n\nb EN"),
        ] {
            for size in 1..=text.len() {
                let mut prose = Prose::new(&stop, is_parsed);
                let characters: Vec<char> = text.chars().collect();
                let passed: String =
                    characters.chunks(size).map(|chunk| prose.push(&String::from_iter(chunk))).collect();
                assert_eq!(passed + &prose.finish(), expected, "in chunks of {size}");
            }
        }
    }
}
