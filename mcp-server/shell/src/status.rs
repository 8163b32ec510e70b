//! Whether a line's exit status tells of its programs' failure.

use tree_sitter::Node;

use crate::invocations::descendants;
use crate::shell_call::ShellCall;
use crate::word::{children, parse, source, words_of};

const MAX_DEPTH: usize = 64;
/// These succeed whatever the programs before them did.
const IDLE: [&str; 9] = [":", "cat", "echo", "head", "printf", "sleep", "tail", "tee", "true"];

/// True for such lines as `test || true` and `test; echo done`, and for `test | tail` unless the shell `has_pipefail`.
pub fn hides_failure(line: &str, has_pipefail: bool) -> bool {
    Script { line, has_pipefail: has_pipefail && suits_pipefail(line), depth: 0 }.hides_failure()
}

/// False if a pipe's failure may be the line's success, as in `! app | grep Error`. There `pipefail` would turn the
/// app's crash into a pass.
pub fn suits_pipefail(line: &str) -> bool {
    let is_inverted = |pipe: Node<'_>| {
        let is_condition = pipe.parent().is_some_and(|parent| parent.child_by_field_name("condition") == Some(pipe));
        let first = std::iter::successors(pipe.child(0), |first| first.child(0));
        let around = std::iter::successors(pipe.parent(), Node::parent);
        is_condition || first.chain(around).any(|node| node.kind() == "negated_command")
    };
    parse(line)
        .is_none_or(|tree| !descendants(tree.root_node()).any(|node| node.kind() == "pipeline" && is_inverted(node)))
}

#[derive(Clone, Copy)]
struct Script<'a> {
    line: &'a str,
    has_pipefail: bool,
    depth: usize,
}

impl Script<'_> {
    fn hides_failure(self) -> bool {
        parse(self.line).is_some_and(|tree| self.hides(tree.root_node()))
    }

    fn deeper(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self { depth: self.depth + 1, ..self })
    }

    fn hides(self, node: Node<'_>) -> bool {
        let Some(inner) = self.deeper() else { return false };
        match (node.kind(), &statements(node)[..]) {
            ("list", &[first, second]) if children(node).iter().any(|part| part.kind() == "||") => {
                inner.succeeds(second) || inner.hides(first) || inner.hides(second)
            }
            ("list", &[first, second]) => inner.hides(if inner.succeeds(second) { first } else { second }),
            ("pipeline", &[first, .., last]) => (!self.has_pipefail && inner.succeeds(last)) || inner.hides(first),
            ("redirected_statement", &[body, ..]) => inner.hides(body),
            ("program" | "subshell" | "compound_statement", &[ref earlier @ .., last]) => {
                let is_masked = !earlier.is_empty() && inner.succeeds(last);
                inner.hides(last) || (is_masked && !earlier.iter().any(|one| self.may_exit(*one)))
            }
            ("if_statement", _) => self.succeeds(node),
            ("command", _) => self.inner_script(node).is_some_and(|line| {
                Script { line: &line, has_pipefail: source(node, self.line).contains("pipefail"), ..inner }
                    .hides_failure()
            }),
            _ => false,
        }
    }

    fn succeeds(self, node: Node<'_>) -> bool {
        let Some(inner) = self.deeper() else { return false };
        let parts = statements(node);
        match node.kind() {
            "command" => {
                let words = words_of(node, self.line);
                let words: Vec<&str> = words.iter().map(|word| word.program().unwrap_or("?")).collect();
                words == ["exit", "0"] || words.first().is_some_and(|program| IDLE.contains(program))
            }
            "redirected_statement" => parts.first().is_some_and(|body| inner.succeeds(*body)),
            // The first part is the condition.
            "if_statement" | "elif_clause" => parts.iter().skip(1).all(|part| inner.succeeds(*part)),
            "list" | "pipeline" | "subshell" | "compound_statement" | "else_clause" => {
                parts.iter().all(|part| inner.succeeds(*part))
            }
            _ => false,
        }
    }

    /// Whether it can end the script with a failure, now or from then on.
    fn may_exit(self, node: Node<'_>) -> bool {
        crate::invocations(source(node, self.line)).iter().any(|words| {
            let is_errexit = |word: &str| word == "errexit" || (word.starts_with('-') && word.contains('e'));
            match words[0].program() {
                Some("exit") => words.get(1).is_none_or(|status| status.text() != "0"),
                Some("set") => words.iter().any(|word| is_errexit(word.text())),
                _ => false,
            }
        })
    }

    /// The script of `sh -c SCRIPT`.
    fn inner_script(self, command: Node<'_>) -> Option<String> {
        let words = words_of(command, self.line);
        let shell = ShellCall::of(&words)?;
        let errexit = if shell.stops_at_errors() { "set -e; " } else { "" };
        Some(format!("{errexit}{}", shell.script()?.literal()?))
    }
}

fn statements(node: Node<'_>) -> Vec<Node<'_>> {
    children(node).into_iter().filter(|part| part.is_named() && part.kind() != "comment").collect()
}

#[test]
fn a_line_hides_a_failure_only_if_its_status_cannot_tell_of_it() {
    let hiding = "t || true¦t || :¦t; echo $?¦t; exit 0¦cd a && t || echo failed¦b && (t || true)¦t > log; cat log¦\
        t || true # why¦t 2>&1 | tail || true¦sh -c 't | tail'¦if t; then echo ok; else echo no; fi¦t\ntrue¦\
        bash -ce 't || true'¦bash --norc -c 't || true'";
    assert_eq!(hiding.split('¦').find(|line| !hides_failure(line, true)), None);
    let telling = "t¦t | tail -5¦t && echo ok¦rm a || true; t¦t || exit 1; echo ok¦set -eu; t; echo ok¦t; exit $?¦\
        t || { cat log; exit 1; }¦t; test $? = 2¦bash -o pipefail -c 't | tail'¦if t; then exit 1; fi¦t || u¦cat a¦\
        bash -euo pipefail -c 't; echo ok'¦bash -e -c 't; echo ok'";
    assert_eq!(telling.split('¦').find(|line| hides_failure(line, true)), None);
    assert!(hides_failure("pytest | tail", false) && !hides_failure("pytest | tail", true));
}

#[test]
fn a_pipe_whose_failure_counts_as_success_does_not_suit_pipefail() {
    let inverted = ["! t 2>&1 | grep E", "! (t | grep E)", "if t | grep E; then exit 1; fi", "b && ! t | grep E"];
    assert_eq!(inverted.into_iter().find(|line| suits_pipefail(line)), None);
    assert!(suits_pipefail("! grep E log && t | tail"));
}
