//! Every program that a line would run, also inside substitutions and behind programs that run others.

use crate::word::{Word, children, parse, source, words_of};

const MAX_DEPTH: usize = 16;
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "ash"];

/// Programs that run the rest of their arguments. Each has its options that take a value, and how many operands of its
/// own come first.
const WRAPPERS: [(&str, &str, usize); 24] = [
    ("builtin", "", 0),
    ("bunx", "-p --package", 0),
    ("busybox", "", 0),
    ("chronic", "", 0),
    ("command", "", 0),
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

/// Whether the program's work is to run whatever it is given.
pub fn is_wrapper(program: &str) -> bool {
    SHELLS.contains(&program)
        || ["eval", "find"].contains(&program)
        || WRAPPERS.iter().any(|(name, ..)| *name == program)
}

/// Each is a program and its arguments.
pub fn invocations(line: &str) -> Vec<Vec<Word>> {
    let mut found = Vec::new();
    add_line(line, 0, &mut found);
    found
}

fn add_line(line: &str, depth: usize, found: &mut Vec<Vec<Word>>) {
    let Some(tree) = parse(line).filter(|_| depth < MAX_DEPTH) else {
        return found.push(vec![Word::Unknown("$_".to_owned())]);
    };
    let mut open = vec![tree.root_node()];
    while let Some(node) = open.pop() {
        let inner = children(node);
        match node.kind() {
            "command" => add_command(&words_of(node, line), depth, found),
            // Bash may still run what the grammar cannot read.
            "ERROR" => {
                for piece in source(node, line).split(['\n', ';', '|', '&', '(', ')']) {
                    let words: Vec<Word> = piece.split_whitespace().map(|word| Word::Literal(word.into())).collect();
                    found.extend(Some(words).filter(|words| !words.is_empty()));
                }
            }
            "redirected_statement" => {
                let words = node.child_by_field_name("body").map(|body| words_of(body, line)).unwrap_or_default();
                if words.first().and_then(Word::program).is_some_and(|program| SHELLS.contains(&program)) {
                    let parts = inner.iter().flat_map(|redirection| children(*redirection));
                    for script in parts.filter(|part| part.kind() == "heredoc_body") {
                        add_line(source(script, line), depth + 1, found);
                    }
                }
            }
            _ => {}
        }
        open.extend(inner.iter().rev());
    }
}

fn add_command(words: &[Word], depth: usize, found: &mut Vec<Vec<Word>>) {
    let Some((program, arguments)) = words.split_first() else { return };
    found.push(words.to_vec());
    let is_option = |word: &Word| word.text().starts_with('-');
    // What the outer shell substitutes is unknown to the inner one too.
    let script_in = |word: &Word| word.literal().unwrap_or_else(|| word.text().trim_matches('"')).to_owned();
    match program.program().unwrap_or_default() {
        _ if depth >= MAX_DEPTH => {}
        "command" if arguments.first().is_some_and(|option| ["-v", "-V"].contains(&option.text())) => {}
        "eval" => add_line(&arguments.iter().map(script_in).collect::<Vec<_>>().join(" "), depth + 1, found),
        "find" => {
            let is_action = |word: &Word| ["-exec", "-execdir", "-ok", "-okdir"].contains(&word.text());
            arguments.split(is_action).skip(1).for_each(|action| add_command(action, depth + 1, found));
        }
        shell if SHELLS.contains(&shell) => {
            let takes_script =
                |word: &Word| is_option(word) && !word.text().starts_with("--") && word.text().contains('c');
            let mut rest = arguments.iter().skip_while(|word| !takes_script(word));
            if let Some(script) = rest.find(|word| !is_option(word)) {
                add_line(&script_in(script), depth + 1, found);
            }
        }
        wrapper => {
            let Some((_, with_values, operands)) = WRAPPERS.iter().find(|(name, ..)| *name == wrapper) else { return };
            let mut rest = arguments;
            while let Some(word) = rest.first().filter(|word| is_option(word) || word.text().contains('=')) {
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
            ("sh <<E\na\nE", "a sh"),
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
