//! Reads the arguments of git's subcommands that only show something.

use helve_shell::Word;

// A last `*` stands for any ending.
const STATUS: &str = "-s -b -sb -z -u* --short --branch --long --porcelain* --untracked-files* --ignored*";
const BRANCH: &str = "-a -r -v -vv -av -avv --all --remotes --list --show-current --no-color";
const REV_PARSE: &str = "--abbrev-ref --short --show-toplevel --is-inside-work-tree --verify";
const LS_FILES: &str = "-c -m -o -d --cached --modified --others --deleted --exclude-standard";

/// These choose commits or files.
const SELECTING: &str = "--cached --staged --all --merge-base --reverse --no-merges --first-parent --max-count=* \
    --skip=* --since=* --until=* --after=* --before=* --author=* --grep=*";
/// With one of these, and none of the next, no line of a file is shown.
const SUMMARIES: &str = "-s --no-patch --stat --stat=* --numstat --shortstat --name-only --name-status --summary";
const PATCHES: &str = "-p -u -U* --patch --unified=* --word-diff --check";
const LOOKS: &str = "-w -b --ignore-all-space --ignore-space-change --oneline --graph --decorate --decorate=* --color \
    --color=* --no-color --format=* --pretty --pretty=* --date=* --abbrev-commit --no-ext-diff --exit-code --quiet";

#[derive(Default)]
pub(super) struct GitRead<'a> {
    /// All its options are known to be harmless.
    pub(super) is_plain: bool,
    pub(super) subcommand: &'a str,
    /// It shows the lines that differ. Even without that, `show` prints a file that it is given by name.
    pub(super) has_patch: bool,
    /// The options that choose what is shown.
    pub(super) selection: Vec<&'a str>,
    /// Before `--`, where each is a revision or a path.
    pub(super) names: Vec<&'a str>,
    pub(super) paths: Vec<&'a str>,
}

impl<'a> GitRead<'a> {
    /// `None` if it is not git, or is a subcommand that shows no file.
    pub(super) fn of(words: &'a [Word]) -> Option<Self> {
        let (program, arguments) = words.split_first()?;
        let arguments: Vec<&str> = arguments.iter().map(Word::literal).collect::<Option<_>>()?;
        let arguments = arguments.strip_prefix(&["--no-pager"]).unwrap_or(&arguments);
        let (subcommand, arguments) = arguments.split_first().filter(|_| program.program() == Some("git"))?;
        let mut read = Self { subcommand, ..Self::default() };
        let mut options = Vec::new();
        let mut arguments = arguments.iter().copied();
        while let Some(word) = arguments.next() {
            match word {
                "--" => read.paths.extend(arguments.by_ref()),
                "-n" => read.selection.extend([word, arguments.next().filter(|count| is_number(count))?]),
                _ if is_number(word.trim_start_matches("-n")) && word.starts_with("-n") => read.selection.push(word),
                _ if word.strip_prefix('-').is_some_and(is_number) => read.selection.push(word),
                _ if word.starts_with('-') => options.push(word),
                _ => read.names.push(word),
            }
        }
        let all_in = |lists: &[&str]| options.iter().all(|option| lists.iter().any(|list| is_in(list, option)));
        read.is_plain = match *subcommand {
            "status" => all_in(&[STATUS]),
            "branch" => all_in(&[BRANCH]) && read.operands().next().is_none(),
            "rev-parse" => all_in(&[REV_PARSE]),
            "ls-files" => all_in(&[LS_FILES]),
            "stash" => options.is_empty() && read.names == ["list"],
            "diff" | "log" | "show" => {
                let any_in = |list| options.iter().any(|option| is_in(list, option));
                read.has_patch = any_in(PATCHES) || (*subcommand != "log" && !any_in(SUMMARIES));
                read.selection.extend(options.iter().filter(|option| is_in(SELECTING, option)));
                // It changes the order, and so which commits a count lets through.
                read.selection.extend(options.contains(&"--graph").then_some("--topo-order"));
                all_in(&[SELECTING, SUMMARIES, PATCHES, LOOKS])
            }
            "cat-file" => {
                read.subcommand = "show";
                read.names.retain(|name| name.contains(':'));
                return (!read.names.is_empty()).then_some(read);
            }
            _ => return None,
        };
        Some(read)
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
