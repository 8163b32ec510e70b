//! Finds out whether git would replace a guarded file. In the sandbox it would stop halfway, often with status 0.

use std::path::PathBuf;

use helve_shell::Word;

use super::git_call::GitCall;
use super::history::History;

const DIFFERING: [&str; 5] = ["diff", "--name-only", "--no-renames", "--no-relative", "-z"];

pub(super) fn replaces_files(call: &GitCall<'_>) -> bool {
    ["checkout", "merge", "rebase", "stash", "switch"].contains(&call.subcommand)
}

pub(super) fn replaced_guarded(call: &GitCall<'_>, history: &History<'_>) -> Option<PathBuf> {
    let words: Vec<&str> = call.arguments.iter().filter_map(Word::literal).collect();
    let (words, paths) = words.split_at(words.iter().position(|word| *word == "--").unwrap_or(words.len()));
    // With no `--`, git would take a file's name for a path.
    let paths = if paths.is_empty() { &["--"] } else { paths };
    let differing = |revisions: &[&str]| history.ask(&[&DIFFERING, revisions, paths].concat());
    let operands = words.iter().copied().filter(|word| *word == "-" || !word.starts_with('-'));
    let lists = match (call.subcommand, words) {
        ("stash", ["clear" | "drop" | "list" | "show", ..]) => Vec::new(),
        ("stash", ["apply" | "branch" | "pop", ..]) => {
            let stash = words.iter().copied().find(|word| word.starts_with("stash@")).unwrap_or("0");
            vec![history.ask(&["stash", "show", "--name-only", "--no-renames", "--include-untracked", "-z", stash])]
        }
        ("stash", _) => {
            let takes_untracked = words.iter().any(|word| ["-u", "--include-untracked"].contains(word));
            let untracked = ["ls-files", "-z", "--full-name", "--others", "--exclude-standard"];
            let untracked = takes_untracked.then(|| history.ask(&[&untracked, paths].concat()));
            vec![differing(&["HEAD"]), untracked.flatten()]
        }
        (subcommand, _) => {
            let range = if ["merge", "rebase"].contains(&subcommand) { "HEAD..." } else { "HEAD.." };
            let towards = |target: &str| differing(&[&format!("{range}{target}")]);
            let targets = operands.map(|word| if word == "-" { "@{-1}" } else { word });
            targets.map(|target| towards(target).or_else(|| towards(&format!("origin/{target}")))).collect()
        }
    };
    lists.iter().flatten().filter(|listed| !listed.is_empty()).find_map(|listed| history.unwritable_in(listed))
}
