use std::borrow::Cow;

use crate::word::{Word, children, field_children, parse, source, words_of};

/// They reach no file.
const REDIRECTIONS: [&str; 8] =
    ["2>&1", ">&2", "1>&2", ">/dev/null", "1>/dev/null", "2>/dev/null", "&>/dev/null", "</dev/null"];

/// Plain commands, joined by `&&`, `||`, `;` or a pipe.
#[derive(Debug)]
pub struct Chain {
    /// Each starts with a literal program, and has no unknown word.
    pub commands: Vec<Vec<Word>>,
    /// The line, written anew from those words. Running this and not the original means that the shell cannot read it
    /// in another way than it was judged.
    pub rewritten: String,
}

impl Chain {
    /// `None` if `line` has anything else, such as a substitution, an assignment, a loop or a redirection to a file.
    pub fn parse(line: &str) -> Option<Self> {
        // The grammar takes these for blank space, and bash does not.
        if line.contains(['\r', '\u{b}', '\u{c}']) || line.replace(" \\\n", "").contains("\\\n") {
            return None;
        }
        let tree = parse(line).filter(|tree| !tree.root_node().has_error())?;
        let mut commands = Vec::new();
        let mut pieces: Vec<Cow<'_, str>> = Vec::new();
        let mut needs_separator = false;
        let mut open = vec![tree.root_node()];
        while let Some(node) = open.pop() {
            match node.kind() {
                "program" | "list" | "pipeline" | "redirected_statement" => open.extend(children(node).iter().rev()),
                "comment" | ";" => {}
                operator @ ("&&" | "||" | "|" | "|&") => {
                    pieces.push(operator.to_owned().into());
                    needs_separator = false;
                }
                "file_redirect" if needs_separator => {
                    let written = source(node, line).replace(' ', "");
                    let is_alone = field_children(node, "destination").len() == 1;
                    pieces.push(REDIRECTIONS.into_iter().find(|known| *known == written && is_alone)?.into());
                }
                "command" => {
                    let words = words_of(node, line);
                    let is_program = words.first()?.literal().is_some_and(|program| !program.contains('='));
                    if !is_program || words.len() != children(node).len() {
                        return None;
                    }
                    pieces.extend(std::mem::replace(&mut needs_separator, true).then(|| ";".into()));
                    for word in &words {
                        pieces.push(match word {
                            Word::Literal(text) => shlex::try_quote(text).ok()?.into_owned().into(),
                            Word::Pattern(text) => text.clone().into(),
                            Word::Unknown(_) => return None,
                        });
                    }
                    commands.push(words);
                }
                _ => return None,
            }
        }
        (!commands.is_empty()).then(|| Self { commands, rewritten: pieces.join(" ") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_is_written_anew_from_its_words() {
        for (line, rewritten, count) in [
            ("cargo test 2>&1 | tail -5", "cargo test 2>&1 | tail -5", 2),
            ("a && b 2> /dev/null || c;\nd # e; f\n", "a && b 2>/dev/null || c ; d", 4),
            ("git commit -m \"a; \\$b\"'`c`'", "git commit -m 'a; $b`c`'", 1),
            ("ls *.py \\\n  ~/a \"*\"", "ls *.py ~/a '*'", 1),
            ("git show HEAD~1 stash@{0}", "git show 'HEAD~1' 'stash@{0}'", 1),
        ] {
            let chain = Chain::parse(line).unwrap();
            assert_eq!((chain.rewritten.as_str(), chain.commands.len()), (rewritten, count), "{line}");
        }
    }

    #[test]
    fn nothing_else_is_understood() {
        let others = "a > f|a >> f|a < f|a &> f|a >&f|a 2>&1 b|a $(b)|a `b`|a \"$(b)\"|a $b|a \"${b}\"|a <(b)|a $((1))|\
            a &|(a)|{ a; }|X=1 a|export X=1|a {b,c}|a {1..3}|a 'open|a <<E\nb\nE|a <<< b|$a|a*|! a|a() { b; }|\
            for a in b; do c; done|a $'b'|a\\\nb|a\rb|> f a|a \"b\"*|";
        for line in others.split('|') {
            assert!(Chain::parse(line).is_none(), "{line}");
        }
    }
}
