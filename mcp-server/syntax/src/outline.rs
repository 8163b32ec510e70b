//! What a file defines, and where.

use std::ops::Range;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag};
use tree_sitter::{Node, Tree};

use crate::language::{Language, last_line, nodes};

const MAX_LABEL_BYTES: usize = 300;
/// A top-level variable is listed if its value is this long, as a table's is.
const LEAST_TABLE_LINES: usize = 5;

/// A function, type or the like, or a section of a document.
#[derive(Debug, PartialEq, Eq)]
pub struct Definition {
    /// Counted from 0.
    pub lines: Range<usize>,
    /// How many other definitions it is inside.
    pub depth: usize,
    /// Its signature or heading, on one line.
    pub label: String,
}

/// In the order of the text. It is empty if the language is unknown, or the file is past the limits on parsing.
pub fn outline(path: &Path, text: &str) -> Vec<Definition> {
    match Language::of(path) {
        Some(Language::Markdown) => sections(text),
        language => language.and_then(|language| language.parse(text)).map_or_else(Vec::new, |tree| code(&tree, text)),
    }
}

fn code(tree: &Tree, text: &str) -> Vec<Definition> {
    let mut definitions: Vec<Definition> = Vec::new();
    let mut enclosing_ends = Vec::new();
    for node in nodes(tree).filter(Node::is_named) {
        while enclosing_ends.pop_if(|end| *end <= node.start_byte()).is_some() {}
        let depth = enclosing_ends.len();
        let lines = node.start_position().row..last_line(node) + 1;
        // One entry for a line is enough, as in `typedef struct {` or minified code.
        if is_definition(node, depth) && definitions.last().is_none_or(|last| last.lines.start < lines.start) {
            enclosing_ends.push(node.end_byte());
            definitions.push(Definition { lines, depth, label: signature(node, text) });
        }
    }
    definitions
}

/// The grammars share most names of nodes, and none uses one of these for anything else.
fn is_definition(node: Node<'_>, depth: usize) -> bool {
    let field = |name: &str| node.child_by_field_name(name);
    match node.kind() {
        "abstract_class_declaration"
        | "abstract_method_signature"
        | "annotation_type_declaration"
        | "class_declaration"
        | "class_definition"
        | "constructor_declaration"
        | "enum_declaration"
        | "enum_item"
        | "function_declaration"
        | "function_definition"
        | "function_item"
        | "function_signature"
        | "function_signature_item"
        | "generator_function_declaration"
        | "impl_item"
        | "interface_declaration"
        | "internal_module"
        | "macro_definition"
        | "method_declaration"
        | "method_definition"
        | "method_signature"
        | "namespace_definition"
        | "preproc_function_def"
        | "record_declaration"
        | "struct_item"
        | "trait_item"
        | "type_alias_declaration"
        | "type_definition"
        | "type_spec"
        | "union_item" => true,
        "const_item" | "static_item" | "type_item" => depth == 0,
        // Without a body, these only name something that is defined elsewhere.
        "class_specifier" | "enum_specifier" | "mod_item" | "struct_specifier" | "union_specifier" => {
            field("body").is_some()
        }
        // A prototype in C or C++.
        "declaration" | "field_declaration" => {
            std::iter::successors(field("declarator"), |outer| outer.child_by_field_name("declarator"))
                .any(|declarator| declarator.kind() == "function_declarator")
        }
        "assignment" | "assignment_expression" | "variable_declarator" => {
            field("value").or_else(|| field("right")).is_some_and(|value| {
                is_function_or_class(value)
                    || (depth == 0 && last_line(value) + 1 >= value.start_position().row + LEAST_TABLE_LINES)
            })
        }
        "field_definition" | "pair" | "public_field_definition" | "export_statement" => {
            field("value").is_some_and(is_function_or_class)
        }
        // A test or a route in JavaScript, as in `test("name", () => {`.
        "call_expression" => field("arguments").is_some_and(|arguments| {
            arguments.named_child(0).is_some_and(|first| matches!(first.kind(), "string" | "template_string"))
                && arguments.named_children(&mut arguments.walk()).last().is_some_and(is_function_or_class)
        }),
        _ => false,
    }
}

fn is_function_or_class(node: Node<'_>) -> bool {
    matches!(node.kind(), "arrow_function" | "class" | "function_expression" | "generator_function")
}

/// From the line of its name, which leaves out annotations above it, up to its body or else the end of that line.
fn signature(node: Node<'_>, text: &str) -> String {
    let field = |name: &str| node.child_by_field_name(name);
    let part = |bytes: Range<usize>| {
        let part = text.get(bytes).unwrap_or_default();
        &part[..part.floor_char_boundary(MAX_LABEL_BYTES)]
    };
    let name = field("name").unwrap_or(node);
    let start = node.start_byte().max(name.start_byte().saturating_sub(name.start_position().column));
    let head = match (field("body"), field("declarator")) {
        (Some(body), _) => part(start..body.start_byte()),
        // Its name comes last.
        (None, Some(declarator)) if node.kind() == "type_definition" => {
            return format!("typedef {}", compact(part(declarator.byte_range())));
        }
        (None, Some(declarator)) => part(start..declarator.end_byte()),
        (None, None) => part(start..node.end_byte()).lines().next().unwrap_or_default(),
    };
    compact(head.trim_end_matches([' ', '\n', '{', ':', ';', '\\']))
}

fn compact(text: &str) -> String {
    helve_wording::one_line(text).replace("( ", "(").replace(", )", ")")
}

/// Each reaches to the next heading of its level or a higher one.
fn sections(text: &str) -> Vec<Definition> {
    let total_lines = text.lines().count();
    let mut sections: Vec<Definition> = Vec::new();
    let mut open = Vec::new();
    let mut line = 0;
    let mut counted = 0;
    for (event, bytes) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        let Event::Start(Tag::Heading { level, .. }) = event else { continue };
        line += text[counted..bytes.start].matches('\n').count();
        counted = bytes.start;
        while let Some((_, index)) = open.pop_if(|(open_level, _)| *open_level >= level) {
            let ended: &mut Definition = &mut sections[index];
            ended.lines.end = line;
        }
        let heading = text[bytes].lines().next().unwrap_or_default();
        let label = compact(&heading[..heading.floor_char_boundary(MAX_LABEL_BYTES)]);
        sections.push(Definition { lines: line..total_lines, depth: open.len(), label });
        open.push((level, sections.len() - 1));
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(path: &str, text: &str, expected: &[&str]) {
        let row = |Definition { lines, depth, label }| {
            format!("{}{}-{} {label}", " ".repeat(depth), lines.start + 1, lines.end)
        };
        assert_eq!(outline(Path::new(path), text).into_iter().map(row).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn each_language_has_an_outline() {
        check(
            "a.py",
            "class Cart(Base):\n    @cached\n    def total(\n        self,\n    ):\n        return '''\ndef no(): '''\n",
            &["1-7 class Cart(Base)", " 3-7 def total(self)"],
        );
        check(
            "a.js",
            "const add = (a) => {\n};\nclass Cart {\n  total() {}\n}\ntest('adds', () => {\n});\nlet n = 1;\n",
            &["1-2 add = (a) =>", "3-5 class Cart", " 4-4 total()", "6-7 test('adds', () =>"],
        );
        check(
            "a.ts",
            "interface Shape {\n  area(): number;\n}\nexport function cast<T>(a: unknown): T {\n  return <T>a;\n}\n",
            &["1-3 interface Shape", " 2-2 area(): number", "4-6 function cast<T>(a: unknown): T"],
        );
        check("a.tsx", "function Row() {\n  return <p>a</p>;\n}\n", &["1-3 function Row()"]);
        check(
            "a.rs",
            "mod other;\npub struct Cart;\nimpl Cart {\n    pub fn total(&self) -> u32 {\n        1\n    }\n}\n",
            &["2-2 pub struct Cart", "3-7 impl Cart", " 4-6 pub fn total(&self) -> u32"],
        );
        check(
            "a.go",
            "package a\ntype Cart struct {\n}\nfunc (c Cart) Total() int {\n\treturn 1\n}\n",
            &["2-3 Cart struct", "4-6 func (c Cart) Total() int"],
        );
        check(
            "A.java",
            "class Cart {\n  @Override\n  public int total() {\n    return 1;\n  }\n}\n",
            &["1-6 class Cart", " 2-5 public int total()"],
        );
        check(
            "a.c",
            "char *name(void);\ntypedef struct {\n  int n;\n} cart;\nstatic int\ntotal(struct cart *c)\n{\n}\n",
            &["1-1 char *name(void)", "2-4 typedef cart", "5-8 static int total(struct cart *c)"],
        );
        check(
            "a.H",
            "namespace shop {\nclass Cart {\n  int total() const;\n};\n}\n",
            &["1-5 namespace shop", " 2-4 class Cart", "  3-3 int total() const"],
        );
        check("a.txt", "def total(): pass\n", &[]);
    }

    #[test]
    fn a_section_reaches_to_the_next_heading_that_is_not_below_it() {
        check(
            "a.md",
            "---\ntitle: a\n---\n# One\n```\n# code\n```\n### Deep\nTwo\n===\ntext\n",
            &["4-8 # One", " 8-8 ### Deep", "9-11 Two"],
        );
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let text = format!("function f() {{\n{}{}\n}}\n", "[".repeat(100_000), "]".repeat(100_000));
        check("a.js", &text, &["1-3 function f()"]);
    }
}
