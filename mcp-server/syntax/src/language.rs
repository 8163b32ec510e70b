//! The languages, and parsing within limits.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// A tree takes some tens of times the memory of its text.
const MAX_BYTES: usize = 1 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    /// It is only highlighted.
    Bash,
    C,
    Cpp,
    Go,
    Java,
    JavaScript,
    Markdown,
    Python,
    Rust,
    Tsx,
    TypeScript,
}

impl Language {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "c" => Self::C,
            // A `.h` file may be in either language, and the grammar of C++ extends that of C.
            "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" | "hxx" => Self::Cpp,
            "go" => Self::Go,
            "java" => Self::Java,
            "cjs" | "js" | "jsx" | "mjs" => Self::JavaScript,
            "markdown" | "md" | "mdx" => Self::Markdown,
            "py" | "pyi" | "pyw" => Self::Python,
            "rs" => Self::Rust,
            "tsx" => Self::Tsx,
            "cts" | "mts" | "ts" => Self::TypeScript,
            _ => return None,
        })
    }

    /// `None` for Markdown, and past the limits on size and time.
    pub(crate) fn parse(self, text: &str) -> Option<Tree> {
        let grammar = match self {
            _ if text.len() > MAX_BYTES => return None,
            Self::Markdown => return None,
            Self::Bash => tree_sitter_bash::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        let deadline = Instant::now() + TIME_LIMIT;
        let mut check_time =
            |_: &ParseState| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let mut text_from = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        parser.parse_with_options(&mut text_from, None, Some(ParseOptions::new().progress_callback(&mut check_time)))
    }
}

/// Every node in the order of the text. It does not recurse, as a file may nest to any depth.
pub(crate) fn nodes(tree: &Tree) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = tree.walk();
    std::iter::successors(Some(tree.root_node()), move |_| {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return None;
                }
            }
        }
        Some(cursor.node())
    })
}

/// Counted from 0. A node that ends with a line break does not reach into the next line.
pub(crate) fn last_line(node: Node<'_>) -> usize {
    let end = node.end_position();
    end.row.saturating_sub(usize::from(end.column == 0)).max(node.start_position().row)
}
