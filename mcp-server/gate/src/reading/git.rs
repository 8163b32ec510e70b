//! Reads the arguments of git's subcommands that only show something.

use std::path::Path;

use helve_shell::Word;

use super::git_call::GitCall;

// A last `*` stands for any ending.
const STATUS: &str = "-s -b -sb -z -u* --short --branch --long --porcelain* --untracked-files* --ignored*";
const BRANCH: &str = "-a -r -v -vv -av -avv --all --remotes --list --show-current --no-color";
const REV_PARSE: &str = "--abbrev-ref --short --show-toplevel --is-inside-work-tree --verify";
const LS_FILES: &str = "-c -m -o -d --cached --modified --others --deleted --exclude-standard";

/// These choose commits or files.
const SELECTING: &str = "--cached --staged --all --merge-base --reverse --no-merges --first-parent --max-count=* \
    --skip=* --since=* --until=* --after=* --before=* --author=* --grep=*";
/// Their value may be the next word.
const WITH_VALUES: &str = "-n --max-count --skip --since --until --after --before --author --grep";
/// With one of these, and none of the next, no line of a file is shown.
const SUMMARIES: &str = "-s --no-patch --stat --stat=* --numstat --shortstat --name-only --name-status --summary";
const PATCHES: &str = "-p -u -U* --patch --unified=* --word-diff --check";
const LOOKS: &str = "-w -b --ignore-all-space --ignore-space-change --oneline --graph --decorate --decorate=* --color \
    --color=* --no-color --format=* --pretty --pretty=* --date=* --abbrev-commit --no-ext-diff --exit-code --quiet";
/// A log shows no line of a file for these either, but they can probe one or have not been checked.
const QUIET_IN_LOG: &str = "-S* -G* -M* -i -E --follow --merges --branches --remotes --tags --topo-order --no-decorate";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Shown {
    /// No line of a file. Even so, `show` prints a file that it is given by name.
    #[default]
    Names,
    /// The lines that differ, in files that git can list beforehand.
    Patch,
    /// Lines of any version of any file in its paths.
    Anything,
}

#[derive(Default)]
pub(super) struct GitRead<'a> {
    /// All its options are known to be harmless.
    pub(super) is_plain: bool,
    pub(super) subcommand: &'a str,
    pub(super) shown: Shown,
    /// It compares a commit with the working files.
    pub(super) compares_files: bool,
    /// The options that choose what is shown.
    pub(super) selection: Vec<&'a str>,
    /// Revisions, and whatever else stands before `--` and is no file.
    pub(super) names: Vec<&'a str>,
    pub(super) paths: Vec<&'a str>,
}

impl<'a> GitRead<'a> {
    /// `None` for a subcommand that shows no file. Without the `folder` that it runs in, its paths say nothing.
    pub(super) fn of(call: &GitCall<'a>, folder: Option<&Path>) -> Option<Self> {
        let mut read = Self { subcommand: call.subcommand, ..Self::default() };
        let mut options = Vec::new();
        let mut words = call.arguments.iter().map(Word::text);
        while let Some(word) = words.next() {
            match word {
                "--" => read.paths.extend(words.by_ref()),
                _ if is_in(WITH_VALUES, word) && !["grep", "blame"].contains(&call.subcommand) => {
                    read.selection.extend([word].into_iter().chain(words.next()));
                }
                _ if word.strip_prefix("-n").or(word.strip_prefix('-')).is_some_and(is_number) => {
                    read.selection.push(word);
                }
                _ if word.starts_with('-') => options.push(word),
                _ => read.names.push(word),
            }
        }
        if ["diff", "log", "show", "blame", "grep"].contains(&call.subcommand) {
            let first_path = usize::from(call.subcommand == "grep").min(read.names.len());
            let is_file = |name: &mut &str| name.contains('*') || folder.is_some_and(|at| at.join(*name).exists());
            read.paths.extend(read.names.extract_if(first_path.., |name| !name.contains(':') && is_file(name)));
        }
        read.classify(&options)?;
        let unknown = call.arguments.iter().filter(|word| matches!(word, Word::Unknown(_)));
        let unknown: Vec<&str> = unknown.map(Word::text).collect();
        read.is_plain &= !call.has_options && call.arguments.iter().all(|word| word.literal().is_some());
        if !unknown.is_empty() && (read.shown == Shown::Patch || read.subcommand == "show") {
            read.shown = Shown::Anything;
        }
        if folder.is_none() || options.contains(&"--full-diff") || read.paths.iter().any(|path| unknown.contains(path))
        {
            read.paths.clear();
        }
        Some(read)
    }

    fn classify(&mut self, options: &[&'a str]) -> Option<()> {
        let all_in = |lists: &[&str]| options.iter().all(|option| lists.iter().any(|list| is_in(list, option)));
        let any_in = |list| options.iter().any(|option| is_in(list, option));
        let anything_if = |condition: bool| if condition { Shown::Anything } else { Shown::Names };
        match self.subcommand {
            "status" => {
                self.is_plain = all_in(&[STATUS]);
                self.shown = anything_if(any_in("-v -vv --verbose"));
            }
            "branch" => self.is_plain = all_in(&[BRANCH]) && self.operands().next().is_none(),
            "rev-parse" => self.is_plain = all_in(&[REV_PARSE]),
            "ls-files" => self.is_plain = all_in(&[LS_FILES]),
            "stash" => {
                self.is_plain = options.is_empty() && self.names == ["list"];
                self.shown = anything_if(matches!(self.names[..], ["show" | "list", ..]) && !all_in(&[SUMMARIES]));
            }
            "diff" | "log" | "show" => {
                self.is_plain = all_in(&[SELECTING, SUMMARIES, PATCHES, LOOKS]);
                self.shown = match self.subcommand {
                    "log" if !self.is_plain => anything_if(!all_in(&[SELECTING, SUMMARIES, LOOKS, QUIET_IN_LOG])),
                    "log" if !any_in(PATCHES) => Shown::Names,
                    _ if self.is_plain && any_in(SUMMARIES) && !any_in(PATCHES) => Shown::Names,
                    _ => Shown::Patch,
                };
                self.compares_files = self.subcommand == "diff"
                    && self.shown == Shown::Patch
                    && !any_in("--cached --staged")
                    && matches!(self.names[..], [revision] if !revision.contains(".."));
                self.selection.extend(options.iter().filter(|option| is_in(SELECTING, option)));
                // It changes the order, and so which commits a count lets through.
                self.selection.extend(options.contains(&"--graph").then_some("--topo-order"));
            }
            "cat-file" if !any_in("-t -s -e") => {
                self.subcommand = "show";
                self.names.retain(|name| !["blob", "tree", "commit"].contains(name));
            }
            // After the pattern come revisions. The working files are guarded by the sandbox.
            "grep" => {
                self.shown = anything_if(any_in("--cached") || self.names.iter().skip(1).any(|name| !is_number(name)));
            }
            "diff-index" | "diff-tree" | "reflog" | "whatchanged" => self.shown = anything_if(any_in(PATCHES)),
            "blame" | "format-patch" | "range-diff" => self.shown = Shown::Anything,
            _ => return None,
        }
        Some(())
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.names.iter().chain(&self.paths).copied()
    }
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

fn is_in(list: &str, option: &str) -> bool {
    list.split(' ').any(|known| known.strip_suffix('*').map_or(known == option, |start| option.starts_with(start)))
}
