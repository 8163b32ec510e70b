//! A command line, with what is known about it before it runs.

use std::ffi::OsString;
use std::path::PathBuf;

use helve_process::Program;
use helve_shell::{Chain, Word, invocations};

const SHELL_SYNTAX: &str = "|&;<>()$`\\*?[]{}~!#\n\r";
const PACKAGE_MANAGERS: &str = "bun bundle cargo composer gem go npm pdm pip pipenv pnpm poetry uv yarn";
const INSTALLING: [&str; 8] = ["add", "ci", "fetch", "get", "i", "install", "sync", "update"];

pub struct CommandLine {
    pub(crate) text: String,
    /// Every program that it would run, with its arguments.
    pub(crate) invocations: Vec<Vec<Word>>,
    /// `None` unless it is understood whole.
    pub(crate) chain: Option<Chain>,
    /// One for each command of the chain.
    pub(crate) roles: Vec<Role>,
    pub(crate) git: GitUse,
    /// It plainly needs a network that the sandbox lacks, so a rule that is kept for it includes that.
    pub(crate) needs_network: bool,
}

/// What git would do with guarded files. The sandbox hides or locks those, which git does not expect.
#[derive(Clone, Default)]
pub(crate) struct GitUse {
    /// It would show one out of its history.
    pub(crate) exposes: Option<Exposure>,
    /// It would replace this one.
    pub(crate) replaced: Option<PathBuf>,
    /// It would print how these paths differ from a commit.
    pub(crate) compared: Vec<PathBuf>,
    /// Nothing in the line could read one but git's bookkeeping.
    pub(crate) is_alone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It plainly only reads what the caller may read.
    Reads,
    /// It is harmless beside a command that is allowed, as `cd` and `| tail` are.
    Helps,
    Acts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    /// Git has one, and what it would show cannot be told.
    Possible,
    Secret,
    Denied,
}

impl CommandLine {
    /// Every command counts as one that acts, until the line is examined.
    pub(crate) fn new(text: &str) -> Self {
        let text = text.trim();
        // The grammar is not that of `cmd`, so there only a list of words is understood.
        let chain = Chain::parse(text).filter(|_| cfg!(unix) || plain_words(text).is_some());
        let roles = chain.iter().flat_map(|chain| &chain.commands).map(|_| Role::Acts).collect();
        Self {
            text: text.to_owned(),
            invocations: invocations(text),
            chain,
            roles,
            git: GitUse::default(),
            needs_network: false,
        }
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = (&[Word], Role)> {
        self.chain.iter().flat_map(|chain| &chain.commands).map(Vec::as_slice).zip(self.roles.iter().copied())
    }

    pub(crate) fn is_allowed_by(&self, allows: impl Fn(&[Word]) -> bool) -> bool {
        self.commands().all(|(words, role)| role != Role::Acts || allows(words))
            && self.commands().any(|(words, role)| role == Role::Reads || allows(words))
    }

    pub(crate) fn only_reads(&self) -> bool {
        self.is_allowed_by(|_| false)
    }

    /// Whether it downloads packages.
    pub(crate) fn installs(&self) -> bool {
        self.invocations.iter().any(|words| {
            let names: Vec<&str> = words.iter().filter_map(Word::program).take(4).collect();
            let is_install = |pair: &[&str]| {
                let manager = pair[0].trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
                PACKAGE_MANAGERS.split(' ').any(|known| known == manager) && INSTALLING.contains(&pair[1])
            };
            names.windows(2).any(is_install)
        })
    }

    /// Whether it asks a server for a page.
    pub(crate) fn fetches(&self) -> bool {
        self.invocations.iter().any(|words| matches!(words[0].program(), Some("curl" | "wget")))
    }

    /// What to start for it to do exactly what was judged.
    pub(crate) fn words_as_judged(&self) -> Vec<OsString> {
        match (&self.chain, plain_words(&self.text).filter(|_| cfg!(windows))) {
            (Some(_), Some(words)) => words.into_iter().map(OsString::from).collect(),
            (Some(chain), None) => Program::shell_words(&chain.rewritten),
            (None, _) => Program::shell_words(&self.text),
        }
    }
}

/// The arguments of `command`, if a shell would do nothing with it but split it and remove quotes.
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
