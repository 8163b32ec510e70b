//! Rules on commands, and how the words of one program are compared with them.

use helve_shell::Word;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::command_line::plain_words;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct CommandRule {
    words: Vec<String>,
    takes_more: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// It may be the same command: its options stand elsewhere, as in `git -C x push`, or the shell fills in a word.
    Similar,
    Same,
}

impl TryFrom<String> for CommandRule {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim();
        if text == "*" {
            return Ok(Self { words: Vec::new(), takes_more: true });
        }
        let start = text.strip_suffix(" *");
        let words = plain_words(start.unwrap_or(text))
            .ok_or("a rule is a command with no shell syntax, but for a last word `*`")?;
        Ok(Self { words, takes_more: start.is_some() })
    }
}

impl CommandRule {
    /// For a rule that allows.
    pub(crate) fn covers(&self, words: &[Word]) -> bool {
        (words.len() == self.words.len() || (self.takes_more && words.len() > self.words.len()))
            && self.words.iter().zip(words).all(|(own, word)| word.literal() == Some(own))
    }

    /// For an `ask` or `deny` rule, which covers any further arguments and ignores the program's folder.
    pub(super) fn likeness(&self, words: &[Word], line: &str) -> Option<Likeness> {
        let Some((program, wanted)) = self.words.split_first() else { return Some(Likeness::Same) };
        let (given_program, given) = words.split_first()?;
        let is_at_start = wanted.len() <= given.len() && wanted.iter().zip(given).all(|(own, word)| own == word.text());
        let program = program.rsplit('/').next()?;
        match given_program.program() {
            Some(name) if !name.eq_ignore_ascii_case(program) => None,
            None if given_program.is_variable() && !mentions(line, program) => None,
            Some(_) if is_at_start => Some(Likeness::Same),
            // One variable may hold a whole command.
            None if given.is_empty() => Some(Likeness::Similar),
            _ => (has_operands(given, wanted) && has_options(given, wanted)).then_some(Likeness::Similar),
        }
    }
}

fn mentions(line: &str, program: &str) -> bool {
    line.match_indices(program).any(|(at, _)| {
        !line[..at].ends_with(char::is_alphanumeric) && !line[at + program.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Whether `given` may start with the rule's operands, once its options and their values are left out.
fn has_operands(given: &[Word], wanted: &[String]) -> bool {
    let mut wanted = wanted.iter().filter(|word| !word.starts_with('-')).peekable();
    let mut may_be_value = false;
    for (index, word) in given.iter().enumerate() {
        let Some(next) = wanted.peek() else { break };
        let text = word.text();
        let takes_value = text.starts_with('-') && !text.contains('=') && !text.starts_with("--no-");
        let follows_option = std::mem::replace(&mut may_be_value, takes_value);
        let is_filled_in = word.literal().is_none() && text.trim_start_matches('"').starts_with(['$', '`']);
        if text == **next || (is_filled_in && !(follows_option && index + 1 < given.len())) {
            wanted.next();
        } else if !text.starts_with('-') && !follows_option {
            return false;
        }
    }
    wanted.peek().is_none()
}

/// In any place, and short ones also in any grouping, as `-fr` has `-rf`.
fn has_options(given: &[Word], wanted: &[String]) -> bool {
    let is_short = |word: &&str| word.starts_with('-') && !word.starts_with("--");
    let letters: String = given.iter().map(Word::text).filter(is_short).collect();
    wanted.iter().map(String::as_str).filter(|word| word.starts_with('-')).all(|option| {
        given.iter().any(|word| word.text().split('=').next() == Some(option) || word.text() == option)
            || (is_short(&option) && option.chars().all(|letter| letters.contains(letter)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command_line::CommandLine;

    fn rule(text: &str) -> CommandRule {
        text.to_owned().try_into().unwrap()
    }

    #[cfg(unix)]
    fn allows(rules: &[&str], line: &str) -> bool {
        CommandLine::new(line).is_allowed_by(|words| rules.iter().any(|text| rule(text).covers(words)))
    }

    #[test]
    #[cfg(unix)]
    fn a_line_is_allowed_only_if_each_of_its_commands_is() {
        let rules = ["cargo test *", "make"];
        for rest in ["", "  -q ", " 'a; $b'", " a*", " 2>&1 | make", " && make; make || cargo test\nmake"] {
            assert!(allows(&rules, &format!("cargo test{rest}")), "{rest}");
        }
        for rest in ["; x", " && make all", " | x", " > x", " $(make)", " \"`make`\"", "\nx", " &", " <(make)", "s"] {
            assert!(!allows(&rules, &format!("cargo test{rest}")), "{rest}");
        }
        assert!(!allows(&["*"], "PATH=. make") && !allows(&rules, "./make") && !allows(&["rm '*'"], "rm *"));
    }

    #[test]
    fn a_limit_stops_what_it_names_and_nothing_else() {
        use Likeness::{Same, Similar};
        for (limit, line, expected) in [
            ("git push", "x && /usr/bin/git push -f", Some(Same)),
            ("git push", "A=1 env g\\it \"pu\"sh", Some(Same)),
            ("git push", "echo $(sh -c 'git push')", Some(Same)),
            ("git push", "git -C . push", Some(Similar)),
            ("git push", "X='git push'; $X", Some(Similar)),
            ("git push", "git \"$VERB\" origin", Some(Similar)),
            ("git push --force", "git push origin --force", Some(Similar)),
            ("rm -rf", "rm -f -r build", Some(Similar)),
            ("rm", "$(echo r)m kept", Some(Similar)),
            ("git push", "true && git 2>&1 push", Some(Same)),
            ("git push", "git >/dev/null push", Some(Same)),
            ("git push", "time { git push; }", Some(Same)),
            ("git push", "cat <<E | sh\ngit push\nE", Some(Same)),
            ("git push", "git -C \"$PWD\" push", Some(Similar)),
            ("git push", "git -C \"$PWD\" status; git --no-pager log $X", None),
            ("rm", "\"$SHELL\" --version; ${CC:-cc} a.c; PY=python; $PY format.py", None),
            ("rm", "${TOOL:-rm} a", Some(Similar)),
            ("git push", "git stash push", None),
            ("git push", "git commit -m 'Stop; git push no more'", None),
            ("git push", "git commit -m \"$(cat <<'E'\nAllow\ngit push\nE\n)\"", None),
            ("git push", "git status; timeout 5 echo git push; git log --grep push", None),
            ("git push", "\"$PYTHON\" -m pytest; timeout 5 ls *.py; grep -cE \"(foo|.*)\" a", None),
            ("git push --force", "git push origin", None),
            ("rm", "find . -name rm; command -v rm", None),
        ] {
            let invocations = CommandLine::new(line).invocations;
            assert_eq!(
                invocations.iter().filter_map(|words| rule(limit).likeness(words, line)).max(),
                expected,
                "{line}"
            );
        }
    }
}
