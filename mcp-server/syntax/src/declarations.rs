//! What a debugger does not tell of a place: which variables are declared only after it, and what function it is in.

use std::collections::BTreeMap;
use std::path::Path;

use tree_sitter::{Node, Point, Tree};

use crate::language::Language;

const BLOCKS: [&str; 5] = ["compound_statement", "statement_block", "switch_body", "switch_case", "switch_default"];
const DECLARATIONS: [&str; 2] = ["declaration", "lexical_declaration"];
const NAMES: [&str; 2] = ["identifier", "shorthand_property_identifier_pattern"];
/// The parts of a declarator that use names, and bind none.
const USES: [&str; 5] = ["key", "parameters", "right", "size", "value"];

/// A file in a language whose debuggers need this help: C, C++, Go, JavaScript or TypeScript.
pub struct Declarations {
    language: Language,
    text: String,
    tree: Tree,
}

pub struct Function {
    pub kind: FunctionKind,
    /// In Go, if they have names.
    pub results: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FunctionKind {
    #[default]
    Plain,
    Async,
    Generator,
}

impl Declarations {
    /// `read` is called only for such a language.
    pub fn of(path: &Path, read: impl FnOnce() -> Option<String>) -> Option<Self> {
        use Language::{C, Cpp, Go, JavaScript, Tsx, TypeScript};
        let language = Language::of(path).filter(|found| [C, Cpp, Go, JavaScript, Tsx, TypeScript].contains(found))?;
        let text = read()?;
        Some(Self { language, tree: language.parse(&text)?, text })
    }

    /// The names in one function that are not yet declared there. Both numbers count from 1.
    pub fn after(&self, line: usize, column: usize) -> Vec<String> {
        let place = self.point(line.saturating_sub(1), column.saturating_sub(1));
        let mut is_later = BTreeMap::new();
        for node in self.around(place) {
            // A function may be called long after the declarations that follow it.
            if is_function(node) {
                is_later.clear();
            }
            let is_block = BLOCKS.contains(&node.kind());
            for child in children(node) {
                if is_block && DECLARATIONS.contains(&child.kind()) && !self.is_static(child) {
                    for declarator in children(child).filter(|part| Some(*part) != child.child_by_field_name("type")) {
                        is_later
                            .extend(self.bound_by(declarator).map(|name| (name, place < declarator.end_position())));
                    }
                } else if !is_block && is_head(node, child) && child.end_position() <= place {
                    is_later.extend(self.bound_by(child).map(|name| (name, false)));
                }
            }
        }
        is_later.into_iter().filter(|(_, is_later)| *is_later).map(|(name, _)| name.to_owned()).collect()
    }

    /// The functions around a place, innermost first.
    pub fn functions_at(&self, line: usize, column: usize) -> Vec<Function> {
        let place = self.point(line.saturating_sub(1), column.saturating_sub(1));
        let describe = |function: Node<'_>| {
            let has = |token: &str| function.children(&mut function.walk()).any(|part| part.kind() == token);
            let kind = match (has("*"), has("async")) {
                (true, _) => FunctionKind::Generator,
                (_, true) => FunctionKind::Async,
                _ => FunctionKind::Plain,
            };
            let results = function.child_by_field_name("result").into_iter().flat_map(children).flat_map(children);
            let names = results.filter(|part| part.kind() == "identifier");
            Function { kind, results: names.map(|name| self.text[name.byte_range()].to_owned()).collect() }
        };
        let mut functions: Vec<_> = self.around(place).filter(|node| is_function(*node)).map(describe).collect();
        functions.reverse();
        functions
    }

    /// The nodes around a place, from the outermost.
    fn around(&self, place: Point) -> impl Iterator<Item = Node<'_>> {
        let is_around = move |node: &Node<'_>| node.start_position() < place && place <= node.end_position();
        std::iter::successors(Some(self.tree.root_node()), move |node| children(*node).find(is_around)).skip(1)
    }

    /// JavaScript's columns count UTF-16 units, and a tree's count bytes. Delve gives none, so the line's last brace or
    /// its start stands for it.
    fn point(&self, row: usize, column: usize) -> Point {
        if matches!(self.language, Language::C | Language::Cpp) {
            return Point { row, column };
        }
        let line = self.text.lines().nth(row).unwrap_or_default();
        if self.language == Language::Go {
            return Point { row, column: line.rfind('}').unwrap_or_default() };
        }
        let units: Vec<u16> = line.encode_utf16().take(column).collect();
        Point { row, column: String::from_utf16_lossy(&units).len() }
    }

    fn is_static(&self, declaration: Node<'_>) -> bool {
        let is_lasting = |part: Node<'_>| matches!(&self.text[part.byte_range()], "static" | "extern" | "thread_local");
        children(declaration).filter(|part| part.kind() == "storage_class_specifier").any(is_lasting)
    }

    fn bound_by<'a>(&'a self, pattern: Node<'a>) -> impl Iterator<Item = &'a str> {
        let mut left = vec![pattern];
        let nodes = std::iter::from_fn(move || {
            let node = left.pop()?;
            let is_use = |child: &Node<'_>| {
                // In `{ key: value }`, it is the value that is bound.
                let uses = if node.kind() == "pair_pattern" { &USES[..1] } else { &USES[..] };
                uses.iter().chain(&["type"]).any(|field| node.child_by_field_name(field) == Some(*child))
            };
            left.extend(children(node).filter(|child| !is_use(child)));
            Some(node)
        });
        nodes.filter(|node| NAMES.contains(&node.kind())).map(|node| &self.text[node.byte_range()])
    }
}

fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.named_children(&mut node.walk()).collect::<Vec<_>>().into_iter()
}

fn is_function(node: Node<'_>) -> bool {
    const OTHERS: [&str; 5] =
        ["class_body", "func_literal", "lambda_expression", "method_declaration", "method_definition"];
    node.kind().contains("function") || OTHERS.contains(&node.kind())
}

/// The head of a loop, a branch or a `catch` may bind a name that hides a later one.
fn is_head(statement: Node<'_>, part: Node<'_>) -> bool {
    let fields = ["condition", "declarator", "initializer", "left", "parameter", "parameters"];
    fields.iter().any(|field| statement.child_by_field_name(field) == Some(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `‸` marks the place.
    fn later(file: &str, marked: &str) -> String {
        let before = marked.split_once('‸').unwrap().0;
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let declarations = Declarations::of(Path::new(file), || Some(marked.replace('‸', ""))).unwrap();
        declarations.after(before.matches('\n').count() + 1, column + 1).join(" ")
    }

    #[test]
    fn a_name_is_later_until_its_declarator_has_run() {
        for (file, marked, expected) in [
            ("a.js", "for (;;) {\n  const a = 1;\n  const b = ‸a, c = 2;\n  let d;\n}", "b c d"),
            ("a.js", "{ const a = 1,\n  b = ‸f(\n a); var c }", "b"),
            ("a.js", "{ const a = '😀😀😀😀😀😀';‸ }", ""),
            ("a.ts", "{ ‸f(); const { a, k: b, [z]: c = y, ...d }: T = o, [e] = p; }", "a b c d e"),
            ("a.js", "{ if (t) { ‸f(); } { const a = 1; } const b = 2; }", "b"),
            ("a.js", "{ const f = ‸() => 1; }", "f"),
            ("a.js", "{ const f = () => ‸a; const a = 1; }", ""),
            ("a.js", "{ const f = () => a‸; const a = 1; }", ""),
            ("a.js", "{ for (const a of all) { ‸f(); } const a = 1; }", ""),
            ("a.js", "{ try {} catch (a) { ‸f(); } const a = 1; }", ""),
            ("a.js", "{ { const a = 1; ‸f(); } const a = 2; }", ""),
            ("a.js", "{ const a = 1; { ‸f(); const a = 2; } }", "a"),
            ("a.c", "void f(int n) { int a = 1; ‸g(); int *b = &a, c[n]; static int d; }", "b c"),
            ("a.cpp", "void f() { for (auto a : v) { ‸g(); std::array<int, N> b; } int a; }", "b"),
        ] {
            assert_eq!(later(file, marked), expected, "{marked}");
        }
    }
}
