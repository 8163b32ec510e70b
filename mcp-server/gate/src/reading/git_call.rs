//! Splits a git command into its own options, its subcommand and the rest.

use helve_shell::Word;

/// They read every tracked file that looks changed, and show none.
const BOOKKEEPING: [&str; 8] = ["add", "checkout", "commit", "merge", "restore", "stash", "status", "switch"];

pub(super) struct GitCall<'a> {
    /// What `-C` names.
    pub(super) folder: Option<&'a Word>,
    /// It has an option before the subcommand that may change what that does.
    pub(super) has_options: bool,
    pub(super) subcommand: &'a str,
    pub(super) arguments: &'a [Word],
}

impl<'a> GitCall<'a> {
    /// `None` if it is not git, or has no subcommand.
    pub(super) fn of(words: &'a [Word]) -> Option<Self> {
        let (_, mut rest) = words.split_first().filter(|(program, _)| program.program() == Some("git"))?;
        let mut folder = None;
        let mut has_options = false;
        loop {
            let (word, arguments) = rest.split_first()?;
            let option = word.text();
            if !option.starts_with('-') {
                return Some(Self { folder, has_options, subcommand: word.literal()?, arguments });
            }
            has_options |= option != "--no-pager";
            folder = arguments.first().filter(|_| option == "-C").or(folder);
            rest = arguments.get(usize::from(["-C", "-c", "--git-dir", "--work-tree"].contains(&option))..)?;
        }
    }

    pub(super) fn is_bookkeeping(&self) -> bool {
        BOOKKEEPING.contains(&self.subcommand)
    }
}
