//! The parts of a file that can be named: functions, methods and top-level values, and also its imports.

use std::ops::Range;
use std::path::Path;

use tree_sitter::Node;

use crate::language::{Language, last_line};

/// Of classes and modules in one another.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    Value,
    Import,
}

/// The ranges are of bytes.
#[derive(Clone, Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// Empty for an import.
    pub name: String,
    /// The class, type or module that it is in.
    pub owner: Option<String>,
    /// Without an `export` or the decorators before it.
    pub bytes: Range<usize>,
    /// Where it starts with those, and with the comments just above it.
    pub lead: usize,
    pub body: Option<Range<usize>>,
    pub docstring: Option<Range<usize>>,
    /// A comment or a docstring says what it is for.
    pub is_documented: bool,
    pub(crate) has_error: bool,
}

/// Whether [`items`] can read a file of this name.
pub fn is_code(path: &Path) -> bool {
    Language::of(path).is_some_and(|language| language != Language::Markdown)
}

/// In the order of the text. It is empty if the language is unknown, or the file is past the limits on parsing.
pub fn items(path: &Path, text: &str) -> Vec<Item> {
    let mut items = Vec::new();
    if let Some(tree) = Language::of(path).and_then(|language| language.parse(text)) {
        collect(tree.root_node(), None, 0, text, &mut items);
    }
    items
}

/// Where a new import belongs: at the start of the line after the imports and whatever else must come first.
pub(crate) fn end_of_preamble(path: &Path, text: &str) -> usize {
    let Some(tree) = Language::of(path).and_then(|language| language.parse(text)) else { return 0 };
    let root = tree.root_node();
    let comes_first = |node: &Node<'_>| {
        let is_header = matches!(node.kind(), "inner_attribute_item" | "package_clause" | "package_declaration");
        is_header || is_import(*node) || is_string(*node) || text[node.byte_range()].starts_with("#!")
    };
    let mut cursor = root.walk();
    let start = root.named_children(&mut cursor).take_while(|node| comes_first(node) || is_comment(*node));
    let Some(last) = start.filter(comes_first).last() else { return 0 };
    text.split_inclusive('\n').take(last_line(last) + 1).map(str::len).sum()
}

fn collect(parent: Node<'_>, owner: Option<&str>, depth: usize, text: &str, items: &mut Vec<Item>) {
    for outer in parent.named_children(&mut parent.walk()) {
        let node = match outer.kind() {
            "decorated_definition" => outer.child_by_field_name("definition"),
            "export_statement" => outer.child_by_field_name("declaration"),
            "template_declaration" => outer.named_children(&mut outer.walk()).last(),
            _ => None,
        };
        let node = node.unwrap_or(outer);
        if let Some(body) = node.child_by_field_name("body").filter(|_| is_container(node) && depth < MAX_DEPTH) {
            let name = node.child_by_field_name("name").or_else(|| node.child_by_field_name("type"));
            collect(body, name.map(|name| &text[name.byte_range()]), depth + 1, text, items);
        } else if let Some((kind, name, body)) = describe(node, text) {
            let lead = with_comments(outer);
            let docstring = body.and_then(|body| body.named_child(0)).filter(|first| is_string(*first));
            items.push(Item {
                kind,
                name: name.to_owned(),
                owner: owner.map(str::to_owned),
                bytes: node.byte_range(),
                lead: lead.start_byte(),
                body: body.map(|body| body.byte_range()),
                docstring: docstring.map(|docstring| docstring.byte_range()),
                is_documented: docstring.is_some() || is_comment(lead),
                has_error: node.has_error(),
            });
        }
    }
}

/// Its kind, its name and a function's body.
fn describe<'t, 'n>(node: Node<'n>, text: &'t str) -> Option<(ItemKind, &'t str, Option<Node<'n>>)> {
    let named = match node.kind() {
        _ if is_import(node) => return Some((ItemKind::Import, "", None)),
        "const_declaration"
        | "expression_statement"
        | "lexical_declaration"
        | "var_declaration"
        | "variable_declaration" => node.named_child(0).filter(|_| node.named_child_count() == 1)?,
        "assignment"
        | "const_item"
        | "constructor_declaration"
        | "function_declaration"
        | "function_definition"
        | "function_item"
        | "generator_function_declaration"
        | "method_declaration"
        | "method_definition"
        | "preproc_def"
        | "static_item" => node,
        _ => return None,
    };
    let field = |name: &str| named.child_by_field_name(name);
    let declarator = std::iter::successors(field("declarator"), |outer| outer.child_by_field_name("declarator")).last();
    let assigned = field("left").filter(|_| named.kind().starts_with("assignment"));
    let name = text[field("name").or(declarator).or(assigned)?.byte_range()].rsplit(['.', ':']).next()?;
    let body = field("value").or_else(|| field("right")).unwrap_or(named).child_by_field_name("body");
    // A comprehension has a body too, but no parameters.
    let body = body.filter(|body| body.parent().is_some_and(|parent| !parent.kind().ends_with("comprehension")));
    Some((if body.is_some() { ItemKind::Function } else { ItemKind::Value }, name, body))
}

fn with_comments(node: Node<'_>) -> Node<'_> {
    let upwards = std::iter::successors(Some(node), |below| {
        let above = below.prev_named_sibling().filter(|above| is_comment(*above) || above.kind() == "attribute_item");
        above.filter(|above| last_line(*above) + 1 >= below.start_position().row)
    });
    upwards.last().unwrap_or(node)
}

fn is_container(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "abstract_class_declaration"
            | "class_declaration"
            | "class_definition"
            | "class_specifier"
            | "impl_item"
            | "mod_item"
            | "namespace_definition"
            | "trait_item"
    )
}

fn is_import(node: Node<'_>) -> bool {
    node.kind().contains("import_") || matches!(node.kind(), "preproc_include" | "use_declaration")
}

fn is_comment(node: Node<'_>) -> bool {
    node.kind().ends_with("comment")
}

fn is_string(node: Node<'_>) -> bool {
    node.kind() == "expression_statement" && node.named_child(0).is_some_and(|only| only.kind() == "string")
}
