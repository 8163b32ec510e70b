//! Every program that a line would run, also inside substitutions and behind programs that run others.

use tree_sitter::Node;

use crate::shell_call::ShellCall;
use crate::word::{Word, children, field_children, parse, source, words_of};

const MAX_DEPTH: usize = 16;

/// Programs that run the rest of their arguments. Each has its options that take a value, and how many operands of its
/// own come first.
const WRAPPERS: [(&str, &str, usize); 25] = [
    ("builtin", "", 0),
    ("bunx", "-p --package", 0),
    ("busybox", "", 0),
    ("chronic", "", 0),
    ("command", "", 0),
    ("coproc", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("exec", "-a", 0),
    ("flock", "-w -E", 1),
    ("ionice", "-c -n", 0),
    ("nice", "-n", 0),
    ("nohup", "", 0),
    ("npx", "-p --package", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e", 0),
    ("strace", "-e -o -p -s", 0),
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group", 0),
    ("taskset", "", 1),
    ("time", "-f -o", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("unbuffer", "", 0),
    ("uvx", "--from --with", 0),
    ("watch", "-n", 0),
    ("xargs", "-a -d -E -I -L -n -P -s", 0),
];

/// Each is a program and its arguments.
pub fn invocations(line: &str) -> Vec<Vec<Word>> {
    let mut found = Vec::new();
    // The grammar splits a word that goes on in the next row, and joins a row such as `\rm` to the one before.
    let line = line.replace("\\\n", "");
    let rows = line
        .split('\n')
        .map(|row| row.strip_prefix('\\').filter(|rest| rest.starts_with(char::is_alphabetic)).unwrap_or(row));
    add_line(&rows.collect::<Vec<_>>().join("\n"), 0, &mut found);
    found
}

/// Whether the shell itself may open a file for a command to read, as in `< file`.
pub fn reads_by_redirection(line: &str) -> bool {
    let Some(tree) = parse(line).filter(|tree| !tree.root_node().has_error()) else { return true };
    descendants(tree.root_node()).any(|node| node.kind() == "file_redirect" && source(node, line).contains('<'))
}

/// In the order in which they are written.
pub(crate) fn descendants(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut open = vec![root];
    std::iter::from_fn(move || open.pop().inspect(|node| open.extend(children(*node).iter().rev())))
}

fn add_line(line: &str, depth: usize, found: &mut Vec<Vec<Word>>) {
    let Some(tree) = parse(line).filter(|_| depth < MAX_DEPTH) else {
        return found.push(vec![Word::Unknown("$_".to_owned())]);
    };
    let first = found.len();
    // Text that the line may give to a program's stdin.
    let mut inputs = Vec::new();
    for node in descendants(tree.root_node()) {
        match node.kind() {
            "command" => add_command(&words_of(node, line), depth, found),
            // Bash may still run what the grammar cannot read.
            "ERROR" => {
                for piece in source(node, line).split(['\n', ';', '|', '&', '(', ')']) {
                    let words: Vec<Word> = piece.split_whitespace().map(|word| Word::Literal(word.into())).collect();
                    found.extend(Some(words).filter(|words| !words.is_empty()));
                }
            }
            // The grammar takes the words after a redirection for more of its targets.
            "redirected_statement" => {
                let targets = |redirection| field_children(redirection, "destination").into_iter().skip(1);
                let later: Vec<Word> =
                    children(node).into_iter().flat_map(targets).map(|node| Word::of(node, line)).collect();
                let body = node.child_by_field_name("body").filter(|_| !later.is_empty());
                let mut last_parts = std::iter::successors(body, |part| children(*part).pop());
                if let Some(command) = last_parts.find(|part| part.kind() == "command") {
                    add_command(&[words_of(command, line), later].concat(), depth, found);
                }
            }
            "herestring_redirect" => inputs.extend(children(node).pop().map(|text| script_in(&Word::of(text, line)))),
            "heredoc_redirect" => {
                let part =
                    |kind| children(node).into_iter().find(|part| part.kind() == kind).map(|part| source(part, line));
                let body = part("heredoc_body").unwrap_or_default();
                if part("heredoc_start").is_some_and(|start| !start.contains(['\'', '"', '\\'])) {
                    add_backquoted(body, depth, found);
                }
                inputs.push(body.to_owned());
            }
            "word" => add_backquoted(source(node, line), depth, found),
            _ => {}
        }
    }
    let is_in = |names: &[&str], words: &[Word]| words[0].program().is_some_and(|program| names.contains(&program));
    if found[first..].iter().filter_map(|words| ShellCall::of(words)).any(|shell| shell.reads_stdin()) {
        let printing = found[first..].iter().filter(|words| is_in(&["echo", "printf"], words));
        inputs.extend(printing.map(|words| joined(words[1..].iter().skip_while(|word| is_option(word)))));
        for script in inputs {
            add_line(&script, depth + 1, found);
        }
    }
}

/// The grammar misses these in a here-document and in a variable's default.
fn add_backquoted(text: &str, depth: usize, found: &mut Vec<Vec<Word>>) {
    for script in text.replace("\\`", "").split('`').skip(1).step_by(2) {
        add_line(script, depth + 1, found);
    }
}

fn is_option(word: &Word) -> bool {
    word.text().starts_with('-')
}

/// What the outer shell substitutes is unknown to the inner one too.
fn script_in(word: &Word) -> String {
    let unquoted = || shlex::split(word.text()).map_or_else(|| word.text().to_owned(), |parts| parts.join(" "));
    word.literal().map_or_else(unquoted, str::to_owned)
}

fn joined<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    words.into_iter().map(script_in).collect::<Vec<_>>().join(" ")
}

fn add_command(words: &[Word], depth: usize, found: &mut Vec<Vec<Word>>) {
    let Some((program, arguments)) = words.split_first() else { return };
    found.push(words.to_vec());
    match program.program().unwrap_or_default() {
        _ if depth >= MAX_DEPTH => {}
        "command" if arguments.first().is_some_and(|option| ["-v", "-V"].contains(&option.text())) => {}
        "eval" => add_line(&joined(arguments), depth + 1, found),
        "trap" => add_line(&joined(arguments.first()), depth + 1, found),
        "env" if arguments.first().is_some_and(|option| option.text() == "-S") => {
            add_line(&joined(&arguments[1..]), depth + 1, found);
        }
        "find" => {
            let is_action = |word: &Word| ["-exec", "-execdir", "-ok", "-okdir"].contains(&word.text());
            arguments.split(is_action).skip(1).for_each(|action| add_command(action, depth + 1, found));
        }
        _ if let Some(script) = ShellCall::of(words).and_then(|shell| shell.script()) => {
            add_line(&script_in(script), depth + 1, found);
        }
        wrapper => {
            let Some((_, with_values, operands)) = WRAPPERS.iter().find(|(name, ..)| *name == wrapper) else { return };
            let mut rest = arguments;
            let is_own = |word: &&Word| is_option(word) || word.text().contains('=') || word.text() == "{";
            while let Some(word) = rest.first().filter(is_own) {
                let has_value = with_values.split(' ').any(|option| option == word.text());
                rest = rest.get(1 + usize::from(has_value)..).unwrap_or_default();
            }
            add_command(rest.get(*operands..).unwrap_or_default(), depth + 1, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(line: &str) -> String {
        invocations(line).iter().map(|words| words[0].program().unwrap_or("?")).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn programs_are_found_where_the_shell_would_run_them_and_nowhere_else() {
        for (line, expected) in [
            ("a && /bin/b | c; if d; then e; fi", "a b c d e"),
            ("a \"$(b `c`)\" <(d)", "a b c d"),
            ("X=1 sudo -u me env -u A B=2 timeout -s KILL 5 g\\it push", "sudo env timeout git"),
            ("bash -lc 'a; eval \"b c\"'", "bash a eval b"),
            ("find . -name rm -exec a {} \\; | xargs -I {} b {}", "find a xargs b"),
            ("sh <<E\na\nE", "sh a"),
            ("bash -euo pipefail <<'E'\na\nE", "bash a"),
            ("bash -s -- x <<< a", "bash a"),
            ("bash +x --rcfile f -o pipefail -ce a", "bash a"),
            ("echo -n 'a b' | sh", "echo sh a"),
            ("bash <<< 'a b'; trap 'c d' EXIT; env -S 'e f'", "bash trap c env e a"),
            ("cat <<E\n`a` \\`b\nE\necho ${x:-`c`}", "cat a echo c"),
            ("true\n\\a b", "true a"),
            ("a\\\nb; sh -c \"\\\"c\\\" $X\"", "ab sh c"),
            ("cat <<'E'\nrm -r x\n$(rm y)\nE", "cat"),
            ("echo 'a; rm b' \"c | rm d\" # ; rm e", "echo"),
            ("command -v rm", "command"),
            ("$(echo r)m a; \"$HOME/bin/b\"; /bin/r? c", "? echo b ?"),
        ] {
            assert_eq!(programs(line), expected, "{line}");
        }
    }

    #[test]
    fn deep_nesting_ends() {
        assert!(invocations(&"eval ".repeat(2000)).len() <= 2 * MAX_DEPTH);
        assert_eq!(invocations(&format!("{}a{}", "( ".repeat(5000), " )".repeat(5000))).len(), 1);
    }
}
