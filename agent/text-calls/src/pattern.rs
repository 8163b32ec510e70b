//! The notation in which the tables give a dialect's marks.
//!
//! | In a pattern | Matches |
//! |---|---|
//! | `$` | A name. Unless it is a tag's, it may be in quotes. |
//! | a space | Any blank space, or none |
//! | `*` | Attributes or an id: anything up to a bracket or the line's end |
//! | `(…)` | What is inside, if it is there |

use crate::peek::{Lookahead, Peeked, is_in_name};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Match<'a> {
    /// Empty if the pattern has no `$`.
    pub(crate) name: &'a str,
    pub(crate) rest: Lookahead<'a>,
}

impl<'a> Lookahead<'a> {
    pub(crate) fn matching(self, pattern: &str) -> Peeked<Option<Match<'a>>> {
        let mut name = "";
        let mut rest = self;
        let mut symbols = pattern.chars();
        while let Some(symbol) = symbols.next() {
            rest = match symbol {
                ' ' => rest.after_whitespace()?,
                '*' => rest.run(|byte| byte.is_ascii() && !b"<>[{\n".contains(&byte))?.1,
                '(' => {
                    let (optional, after) = symbols.as_str().split_once(')').unwrap_or_default();
                    symbols = after.chars();
                    rest.matching(optional)?.map_or(rest, |found| found.rest)
                }
                '$' => {
                    let Some(found) = rest.name(!self.text[..rest.since(self)].ends_with(['<', '/']))? else {
                        return Ok(None);
                    };
                    name = found.name;
                    found.rest
                }
                _ if rest.first()? == Some(symbol) => rest.skip(symbol.len_utf8()),
                _ => return Ok(None),
            };
        }
        Ok(Some(Match { name, rest }))
    }

    /// What follows the first of `patterns` that matches.
    pub(crate) fn after_any<'p>(self, patterns: impl IntoIterator<Item = &'p str>) -> Peeked<Option<Self>> {
        let found = patterns.into_iter().find_map(|pattern| self.matching(pattern).transpose()).transpose()?;
        Ok(found.map(|found| found.rest))
    }

    fn name(self, may_be_quoted: bool) -> Peeked<Option<Match<'a>>> {
        let quote = self.one_of(["\"", "'"])?.filter(|_| may_be_quoted).unwrap_or_default();
        let (name, rest) = self.skip(quote.len()).run(is_in_name)?;
        Ok(rest.after(quote)?.filter(|_| !name.is_empty()).map(|rest| Match { name, rest }))
    }
}
