//! Shell is never parsed to allow it: a rule allows only a plain list of arguments, which then runs without a shell.

use schemars::JsonSchema;
use serde::Deserialize;

const SHELL_SYNTAX: &str = "|&;<>()$`\\*?[]{}~!#\n\r";
/// Words after which any later one may be the program that really runs.
const WRAPPERS: &str = "sh bash zsh dash env sudo doas xargs find exec eval command builtin time timeout nice nohup \
    setsid stdbuf watch busybox npx if then else elif while until do { !";
const MAX_COMPARED_WORDS: usize = 64;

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

    /// For an `ask` or `deny` rule, which must see through quotes, chains and wrappers.
    pub(super) fn likeness(&self, command: &str) -> Option<Likeness> {
        let Some((program, arguments)) = self.words.split_first() else { return Some(Likeness::Same) };
        let arguments: Vec<&str> = arguments.iter().flat_map(|argument| argument.split_whitespace()).collect();
        let compare = |given: &[String]| {
            let mut rest = given.iter();
            if given.len() >= arguments.len() && given[..arguments.len()] == arguments[..] {
                Some(Likeness::Same)
            } else {
                arguments.iter().all(|argument| rest.any(|word| word == argument)).then_some(Likeness::Similar)
            }
        };
        invocations(command)
            .iter()
            .filter(|words| file_name(&words[0]) == file_name(program))
            .filter_map(|words| compare(&words[1..]))
            .max()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// The rule's words come in order with others between them, as in `git -C x push`, or `git stash push`.
    Similar,
    Same,
}

/// Whether some program's name is known only once the shell has expanded it.
pub(super) fn is_built_as_it_runs(command: &str) -> bool {
    let command = command.replace('`', "$(");
    invocations(&command).iter().any(|words| words[0].contains(['$', '*', '?']) && !words[0].contains('='))
}

/// Each list of words that the shell might run as a program and its arguments. None is empty.
fn invocations(command: &str) -> Vec<Vec<String>> {
    let unquoted = command.replace("\\\n", "").replace(['\'', '"', '\\'], "");
    let mut found = Vec::new();
    for simple in unquoted.split(['|', '&', ';', '(', ')', '`', '\n']) {
        let words = simple.split(|character: char| character.is_whitespace() || "<>".contains(character));
        let words: Vec<String> =
            words.filter(|word| !word.is_empty()).take(MAX_COMPARED_WORDS).map(str::to_owned).collect();
        let is_wrapped = words
            .first()
            .is_some_and(|first| first.contains('=') || WRAPPERS.split(' ').any(|known| file_name(first) == known));
        let starts = if is_wrapped { words.len() } else { words.len().min(1) };
        found.extend((0..starts).map(|start| words[start..].to_vec()));
    }
    found
}

fn file_name(word: &str) -> String {
    word.rsplit('/').next().unwrap_or(word).to_lowercase()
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
        for command in [
            "git push -f",
            "x && /usr/bin/git push",
            "A=1 env git push",
            "sh -c 'git push'",
            "g\\it \"pu\"sh",
            "echo $(git push)",
        ] {
            assert_eq!(rule("git push").likeness(command), Some(Likeness::Same), "{command}");
        }
        assert_eq!(rule("git push").likeness("git -C . push"), Some(Likeness::Similar));
        assert_eq!(
            ["git status; echo push", "grep -r 'git push' ."].map(|command| rule("git push").likeness(command)),
            [None; 2]
        );
    }

    #[test]
    fn only_an_expanded_program_name_cannot_be_checked() {
        assert!(["$(echo r)m a", "`echo rm` a", "X=rm; $X a", "/bin/r? a"].into_iter().all(is_built_as_it_runs));
        assert!(
            !["echo $HOME", "test -d \"$PWD\"", "awk '{print $1}' a", "ls *.rs"].into_iter().any(is_built_as_it_runs)
        );
    }
}
