//! The rule that is offered for a command: wide enough to cover its next runs, and no wider.

use helve_shell::Word;

/// They check, build or show the project. Any other program may run what it is given or destroy, for all that is known.
const WIDE: &str = "ava biome black build cat check clang-format ctest date dev diff du echo eslint file flake8 \
    gofmt golangci-lint grep head isort jest lint ls mkdir mocha mypy next nox phpunit playwright prettier printf pylint \
    pyright pytest rspec rubocop ruff rustfmt shellcheck start stat stylelint tail tap test touch tox tree tsc unittest \
    vite vitest wc";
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
    let is_script = words[0].contains('/') && !words[0].starts_with('/') && !words[0].contains("bin/");
    match (name, words.get(1).filter(is_subcommand)) {
        ("python" | "py" | "pypy", _) if words.get(1) == Some(&"-m") => after(2),
        ("npx" | "bunx" | "uvx", Some(_)) => after(1),
        ("git", Some(subcommand)) => is_in(WIDE_IN_GIT, subcommand).then_some(2),
        ("npm" | "pnpm" | "yarn", Some(&"run" | &"run-script")) => words.get(2).filter(is_subcommand).map(|_| 3),
        (_, Some(subcommand)) if RUNNING.contains(subcommand) && is_in(WITH_SUBCOMMANDS, name) => after(2),
        // These run a project's program by its name alone.
        ("pnpm" | "yarn", Some(subcommand)) if !["add", "install"].contains(subcommand) => after(1),
        (_, subcommand) if is_in(WITH_SUBCOMMANDS, name) => subcommand.map(|_| 2),
        _ if !is_in(WIDE, name) && !is_script => None,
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
            ("npx vitest run", "npx vitest run *"),
            ("uv run pytest -q", "uv run pytest *"),
            ("git commit -m 'A b'", "git commit *"),
            ("ruff check .", "ruff check *"),
            ("./scripts/test.sh -k a", "./scripts/test.sh *"),
        ] {
            assert_eq!(rule_for(&Chain::parse(command).unwrap().commands[0]).unwrap(), rule);
        }
        let exact = "sh a.sh|/bin/bash -c a|python3 a.py|python -c a|node a.js|find . -delete|sudo ls|rm -r build|git|\
            git -C a status|git push origin|git reset --hard|uv run python a.py|yarn node a|npx -y a|env a|xargs a|\
            timeout 5 a|make|npm -g a|. venv/bin/activate|docker run a|python -m timeit a|mawk a|xvfb-run a|\
            rustup run stable sh|npx rimraf dist|mkfs.ext4 a|node_modules/.bin/rimraf a";
        for command in exact.split('|') {
            assert_eq!(rule_for(&Chain::parse(command).unwrap().commands[0]).unwrap(), command);
        }
        assert_eq!(rule_for(&Chain::parse("rm *.o").unwrap().commands[0]), None);
    }
}
