//! How a shell was started: its options, and where its script comes from.

use crate::word::Word;

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "ash"];
const LONG_OPTIONS_WITH_VALUES: [&str; 3] = ["--emulate", "--init-file", "--rcfile"];

pub(crate) struct ShellCall<'a> {
    /// The letters of the short options that are turned on.
    flags: String,
    operand: Option<&'a Word>,
}

impl<'a> ShellCall<'a> {
    /// `None` if `words` start another program.
    pub(crate) fn of(words: &'a [Word]) -> Option<Self> {
        let mut words = words.iter();
        SHELLS.contains(&words.next()?.program()?).then_some(())?;
        let mut flags = String::new();
        while let Some(word) = words.next() {
            let option = word.text();
            let Some(letters) = option.strip_prefix(['-', '+']) else {
                return Some(Self { flags, operand: Some(word) });
            };
            if LONG_OPTIONS_WITH_VALUES.contains(&option) {
                words.next();
            } else if !letters.starts_with('-') {
                let names: Vec<&str> =
                    words.by_ref().take(letters.matches(['o', 'O']).count()).map(Word::text).collect();
                if option.starts_with('-') {
                    flags.extend(letters.chars().chain(names.contains(&"errexit").then_some('e')));
                }
            }
        }
        Some(Self { flags, operand: None })
    }

    /// That of `sh -c SCRIPT`.
    pub(crate) fn script(&self) -> Option<&'a Word> {
        self.operand.filter(|_| self.flags.contains('c'))
    }

    pub(crate) fn reads_stdin(&self) -> bool {
        self.operand.is_none() || self.flags.contains('s')
    }

    pub(crate) fn stops_at_errors(&self) -> bool {
        self.flags.contains('e')
    }
}
