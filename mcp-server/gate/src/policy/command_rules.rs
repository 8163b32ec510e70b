//! Shell is never parsed to allow it: a rule allows only a plain list of arguments, which then runs without a shell.

use schemars::JsonSchema;
use serde::Deserialize;

const SHELL_SYNTAX: &str = "|&;<>()$`\\*?[]{}~!#\n\r";

/// The arguments of `command`, if the shell would have done nothing with it but split it and remove quotes.
pub(crate) fn plain_words(command: &str) -> Option<Vec<String>> {
    let command = command.trim();
    let mut quote = None;
    for character in command.chars() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (Some('"'), '$' | '`' | '\\') => return None,
            (None, _) if SHELL_SYNTAX.contains(character) => return None,
            _ => {}
        }
    }
    // A first word with `=` sets a variable.
    shlex::split(command).filter(|words| words.first().is_some_and(|program| !program.contains('=')))
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct CommandRule {
    words: Vec<String>,
    takes_more: bool,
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
    pub(super) fn covers(&self, command: &str) -> bool {
        plain_words(command)
            .is_some_and(|words| if self.takes_more { words.starts_with(&self.words) } else { words == self.words })
    }

    /// For a rule that limits: its words come in order somewhere in the command, whatever surrounds them.
    pub(super) fn may_cover(&self, command: &str) -> bool {
        let file_name = |word: &str| word.rsplit('/').next().unwrap_or(word).to_lowercase();
        let Some((program, arguments)) = self.words.split_first() else { return true };
        let unquoted = command.replace("\\\n", "").replace(['\'', '"', '\\'], "");
        unquoted.split(['|', '&', ';', '(', ')', '`', '\n']).any(|simple| {
            let mut words = simple.split(|character: char| character.is_whitespace() || "<>{},".contains(character));
            words.any(|word| file_name(word) == file_name(program))
                && arguments
                    .iter()
                    .flat_map(|argument| argument.split_whitespace())
                    .all(|argument| words.any(|word| word == argument))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(text: &str) -> CommandRule {
        text.to_owned().try_into().unwrap()
    }

    #[test]
    fn only_a_plain_list_of_arguments_is_allowed() {
        for command in ["cargo test", " cargo  test -q ", "cargo test 'a; $b'", "cargo test \"a b\""] {
            assert!(rule("cargo test *").covers(command), "{command}");
        }
        for rest in
            ["; x", " && x", " | x", " > x", " $(x)", " `x`", " \"$(x)\"", "\nx", " &", " *", " <(x)", " 'open", "s"]
        {
            assert!(!rule("cargo test *").covers(&format!("cargo test{rest}")), "{rest}");
        }
        assert!(!rule("*").covers("PATH=. cargo test") && !rule("cargo test").covers("./cargo test"));
        assert!(!rule("cargo test").covers("cargo test --config x"));
    }

    #[test]
    fn a_limit_holds_through_wrappers_and_quotes() {
        for command in
            ["git push -f", "x && /usr/bin/git push", "env A=1 git -C . push", "sh -c 'git push'", "g\\it \"pu\"sh"]
        {
            assert!(rule("git push").may_cover(command), "{command}");
        }
        assert!(!rule("git push").may_cover("git status; echo push"));
    }
}
