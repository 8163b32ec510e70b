//! Syntax errors that a change has added. A grammar also rejects some valid code, such as C with macros, so the errors
//! that a file had before say nothing.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use tree_sitter::Node;

use crate::language::{Language, last_line, nodes};

/// The line of `after`, counted from 0, at or near which it has an error that `before` did not have.
///
/// It is also `None` if the language is unknown, or either text is past the limits on parsing.
pub fn new_error(path: &Path, before: &str, after: &str) -> Option<usize> {
    let language = Language::of(path)?;
    let mut new = errors(language, after).filter(|errors| !errors.is_empty())?;
    // A new file has no old errors to tell which ones its macros cause.
    if before.is_empty() && matches!(language, Language::C | Language::Cpp) {
        let lines: Vec<&str> = after.lines().collect();
        new.retain(|error| {
            !lines.iter().take(error.end).skip(error.start.saturating_sub(1)).any(|line| uses_macro(line))
        });
    }
    let old = errors(language, before)?;
    let (removed, added) = changed_lines(before, after);

    let (old_inside, old_outside): (Vec<_>, Vec<_>) = old.iter().partition(|error| touches(error, &removed));
    let (new_inside, new_outside): (Vec<_>, Vec<_>) = new.iter().partition(|error| touches(error, &added));
    if new_inside.len() > old_inside.len() {
        // An error may enclose much good code, so the narrowest says most.
        let narrowest = new_inside.iter().min_by_key(|error| error.len())?;
        return Some(added.start.clamp(narrowest.start, narrowest.end - 1));
    }
    let moved = |line: usize| if line < removed.start { line } else { line + added.end - removed.end };
    let known: HashSet<usize> = old_outside.iter().map(|error| moved(error.start)).collect();
    // The parser may recover from an old error in another way, and so seem to move it.
    new_outside.iter().map(|error| error.start).find(|line| !known.contains(line)).filter(|_| new.len() > old.len())
}

/// The lines of each text that lie between what they share at the start and at the end.
fn changed_lines(before: &str, after: &str) -> (Range<usize>, Range<usize>) {
    let old: Vec<&str> = before.lines().collect();
    let new: Vec<&str> = after.lines().collect();
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    (start..old.len() - end, start..new.len() - end)
}

fn uses_macro(line: &str) -> bool {
    let is_macro = |word: &str| {
        let is_in_capitals = word.len() > 2 && word != "NULL" && !word.contains(char::is_lowercase);
        word.starts_with("__") || (is_in_capitals && word.contains(char::is_uppercase))
    };
    let is_conditional = line.trim_start().strip_prefix('#').is_some_and(|rest| !rest.starts_with("include"));
    is_conditional || line.split(|character: char| !character.is_alphanumeric() && character != '_').any(is_macro)
}

/// They overlap, or one follows the other at once.
fn touches(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start <= other.end && other.start <= one.end
}

/// The lines of each error.
fn errors(language: Language, text: &str) -> Option<Vec<Range<usize>>> {
    let tree = language.parse(text)?;
    let is_python = language == Language::Python;
    if !is_python && !tree.root_node().has_error() {
        return Some(Vec::new());
    }
    let mut errors = Vec::new();
    let mut function_end = 0;
    for node in nodes(&tree) {
        // The grammar of Python accepts most wrong indentation.
        let culprit = match node.kind() {
            _ if node.is_error() || node.is_missing() => Some(node),
            "module" | "block" if is_python => wrongly_indented(node),
            "return_statement" if is_python && node.start_byte() >= function_end => Some(node),
            "function_definition" => {
                function_end = function_end.max(node.end_byte());
                None
            }
            _ => None,
        };
        errors.extend(culprit.map(|node| node.start_position().row..last_line(node) + 1));
    }
    Some(errors)
}

/// The block itself if it is empty, or else the first of its statements that is out of line with the others.
fn wrongly_indented(block: Node<'_>) -> Option<Node<'_>> {
    let statements: Vec<Node<'_>> = block.named_children(&mut block.walk()).filter(|node| !node.is_extra()).collect();
    let is_module = block.kind() == "module";
    let Some(first) = statements.first() else { return (!is_module).then_some(block) };
    let column = if is_module { 0 } else { first.start_position().column };
    let starts_a_line = |pair: &&[Node<'_>]| pair[1].start_position().row > pair[0].end_position().row;
    let later = statements.windows(2).filter(starts_a_line).map(|pair| pair[1]);
    std::iter::once(*first).chain(later).find(|statement| statement.start_position().column != column)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counted from 1.
    fn after_edit(path: &str, text: &str, old: &str, new: &str) -> Option<usize> {
        assert!(text.contains(old));
        new_error(Path::new(path), text, &text.replacen(old, new, 1)).map(|line| line + 1)
    }

    #[test]
    fn a_lost_bracket_is_found_in_each_language() {
        for (path, text) in [
            ("a.py", "import a\ndef f():\n    g(1)\n"),
            ("a.js", "let a;\nfunction f() {\n  g(1);\n}\n"),
            ("a.ts", "let a: number;\nfunction f() {\n  g(1);\n}\n"),
            ("a.rs", "use a;\nfn f() {\n    g(1);\n}\n"),
            ("a.go", "package a\nfunc f() {\n\tg(1)\n}\n"),
            ("A.java", "class A {\nvoid f() {\n  g(1);\n}}\n"),
            ("a.c", "int a;\nvoid f() {\n  g(1);\n}\n"),
            ("a.cpp", "class A {};\nvoid f() {\n  g(1);\n}\n"),
        ] {
            assert_eq!(after_edit(path, text, "g(1)", "g(1"), Some(3), "{path}");
            assert_eq!(after_edit(path, text, "g(1)", "g(2)"), None, "{path}");
        }
        assert_eq!(after_edit("a.txt", "g(1)", "g(1)", "g(1"), None);
    }

    #[test]
    fn wrong_indentation_in_python_is_an_error() {
        let text = "def f(a):\n    b = a; c = b\n  # note\n    print(b)\n    return c\n";
        assert_eq!(new_error(Path::new("a.py"), "", text), None);
        assert!(after_edit("a.py", "def f():\n    print(1)\n", "    print", "print").is_some());
        assert_eq!(after_edit("a.py", text, "    return", "return"), Some(5));
        assert_eq!(after_edit("a.py", text, "    print", "      print"), Some(4));
    }

    #[test]
    fn macros_in_a_new_c_file_are_not_blamed() {
        let in_new_file = |text| new_error(Path::new("a.c"), "", text);
        assert_eq!(in_new_file("API_EXPORT int STDCALL f(void);\n"), None);
        assert_eq!(in_new_file("int f(void) {\n  return g(NULL;\n}\n"), Some(1));
    }

    #[test]
    fn an_old_error_is_not_reported_and_hides_no_new_one() {
        let text = "fn a() {}\n\n\nfn b() { let = ; }\n\n\nfn c() { g(1); }\n";
        assert_eq!(after_edit("a.rs", text, "fn a() {}", "fn a() {\n}\n"), None);
        assert_eq!(after_edit("a.rs", text, "fn b", "fn renamed"), None);
        assert_eq!(after_edit("a.rs", text, "g(1)", "g(1"), Some(7));
    }
}
