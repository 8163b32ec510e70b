//! The rule that is offered for a command: wide enough to cover its next runs, and no wider.

use helve_shell::{Word, is_wrapper};

/// They run whatever they are given, destroy, or reach other machines. A version after the name is ignored.
const NEVER_WIDE: &str = ". awk aws az bash bun chgrp chmod chown chroot cp crontab curl dd deno docker dropdb fd \
    fish gawk gcloud gh helm install java julia kill killall kubectl ln lua mkfs mongosh mv mysql nc node nodejs \
    osascript parallel perl php pkill podman powershell psql pwsh py pypy python redis-cli rg rm rmdir rscript rsync \
    ruby scp script sed shred sort source sqlite ssh su systemctl tar tee terraform truncate ts-node tsx unlink wget";
/// Their first argument chooses what they do, so no rule is offered for all of it.
const WITH_SUBCOMMANDS: &str = "apt apt-get brew bundle cargo cmake composer conda dotnet gem git go gradle gradlew \
    hatch just make mix mvn mvnw npm pdm pip pipenv pipx pnpm poetry rake rustup swift uv yarn";
/// The others can discard work, change settings or run a program.
const WIDE_IN_GIT: &str = "add blame commit diff log ls-files show status switch";
/// After one of these comes a script or another program.
const RUNNING: [&str; 6] = ["dlx", "exec", "run", "run-script", "x", "tool"];

/// `None` if no rule can name these words.
pub(super) fn rule_for(words: &[Word]) -> Option<String> {
    let literal: Vec<&str> = words.iter().map_while(Word::literal).collect();
    match stem_length(&literal) {
        Some(length) => Some(shlex::try_join(literal[..length].iter().copied()).ok()? + " *"),
        None => exact_rule_for(words),
    }
}

pub(super) fn exact_rule_for(words: &[Word]) -> Option<String> {
    shlex::try_join(words.iter().map(Word::literal).collect::<Option<Vec<_>>>()?).ok()
}

/// How many words say what the command does. `None` if every word does.
fn stem_length(words: &[&str]) -> Option<usize> {
    let name = words.first()?.rsplit('/').next()?.to_lowercase();
    let name = name.trim_end_matches(".exe");
    let name = Some(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')).filter(|name| !name.is_empty())?;
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let after = |count: usize| Some(count + stem_length(words.get(count..)?)?);
    let is_subcommand =
        |word: &&&str| word.starts_with(|c: char| c.is_ascii_alphabetic()) && !word.contains(['/', '=']);
    match (name, words.get(1).filter(is_subcommand)) {
        _ if name.starts_with('-') => None,
        ("python" | "py" | "pypy", _) if words.get(1) == Some(&"-m") => after(2),
        ("npx" | "bunx" | "uvx", Some(_)) => after(1),
        _ if is_wrapper(name) || is_in(NEVER_WIDE, name) => None,
        ("git", Some(subcommand)) => is_in(WIDE_IN_GIT, subcommand).then_some(2),
        (_, Some(subcommand)) if RUNNING.contains(subcommand) => after(2),
        // These run a project's program by its name alone.
        ("pnpm" | "yarn", Some(subcommand)) if !["add", "install"].contains(subcommand) => after(1),
        (_, subcommand) if is_in(WITH_SUBCOMMANDS, name) => subcommand.map(|_| 2),
        (_, Some(subcommand)) if !subcommand.contains('.') => Some(2),
        _ => Some(1),
    }
}

#[cfg(test)]
mod tests {
    use helve_shell::Chain;

    use super::*;

    #[test]
    fn a_rule_is_wide_only_where_more_arguments_do_the_same_kind_of_thing() {
        for (command, rule) in [
            ("cargo test --lib parser", "cargo test *"),
            ("pytest -q tests/test_*.py", "pytest *"),
            (".venv/bin/python3.12 -m pytest -x", ".venv/bin/python3.12 -m pytest *"),
            ("python -m pip install flask", "python -m pip install *"),
            ("npm run test:unit -- a", "npm run test:unit *"),
            ("npx vitest run", "npx vitest run"),
            ("uv run pytest -q", "uv run pytest *"),
            ("git commit -m 'A b'", "git commit *"),
            ("ruff check .", "ruff check *"),
        ] {
            assert_eq!(rule_for(&Chain::parse(command).unwrap().commands[0]).unwrap(), rule);
        }
        let exact = "sh a.sh|/bin/bash -c a|python3 a.py|python -c a|node a.js|find . -delete|sudo ls|rm -r build|git|\
            git -C a status|git push origin|git reset --hard|uv run python a.py|yarn node a|npx -y a|env a|xargs a|\
            timeout 5 a|make|npm -g a|. venv/bin/activate|docker run a";
        for command in exact.split('|') {
            assert_eq!(rule_for(&Chain::parse(command).unwrap().commands[0]).unwrap(), command);
        }
        assert_eq!(rule_for(&Chain::parse("rm *.o").unwrap().commands[0]), None);
    }
}
