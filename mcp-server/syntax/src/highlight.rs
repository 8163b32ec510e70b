//! The tokens that a screen colours. They are told by the kinds of node that all grammars share, so there is no query
//! to compile, and a fragment works as well as a file.

use std::ops::Range;
use std::path::Path;

use tree_sitter::Node;

use crate::language::{Language, nodes};

/// A screen must not wait for more than this to be parsed.
const MAX_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Comment,
    String,
    Constant,
    Keyword,
    Type,
}

/// In order, and not overlapping. `language` is a file's path, or the name after a Markdown fence.
pub fn highlight(language: &str, text: &str) -> Vec<(Range<usize>, Token)> {
    let language = match language.rsplit('.').next().unwrap_or(language).to_ascii_lowercase().as_str() {
        "bash" | "sh" | "shell" | "zsh" => Some(Language::Bash),
        "c++" => Some(Language::Cpp),
        "golang" => Some(Language::Go),
        "javascript" | "json" | "jsonc" => Some(Language::JavaScript),
        "python" => Some(Language::Python),
        "rust" => Some(Language::Rust),
        "typescript" => Some(Language::TypeScript),
        other => Language::of(Path::new(&format!("a.{other}"))),
    };
    let Some(tree) = language.filter(|_| text.len() <= MAX_BYTES).and_then(|language| language.parse(text)) else {
        return Vec::new();
    };
    let mut tokens: Vec<(Range<usize>, Token)> = Vec::new();
    for node in nodes(&tree) {
        let is_inside_last = tokens.last().is_some_and(|(last, _)| node.start_byte() < last.end);
        let range = Some(node.byte_range()).filter(|range| !is_inside_last && text.get(range.clone()).is_some());
        tokens.extend(range.zip(token_of(node)));
    }
    tokens
}

fn token_of(node: Node<'_>) -> Option<Token> {
    let kind = node.kind();
    if !node.is_named() {
        return kind.starts_with(char::is_alphabetic).then_some(Token::Keyword);
    }
    Some(match kind {
        _ if kind.ends_with("comment") => Token::Comment,
        _ if kind.contains("string") || kind.starts_with("char") => Token::String,
        "type_identifier" | "primitive_type" | "predefined_type" | "command_name" => Token::Type,
        "number" | "integer" | "float" | "true" | "false" | "none" | "null" | "nil" => Token::Constant,
        _ if kind.ends_with("_literal") && node.named_child_count() == 0 => Token::Constant,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_found_in_a_fragment() {
        let found = |language, text: &'static str| {
            let tokens = highlight(language, text).into_iter();
            tokens.map(|(range, token)| format!("{token:?} {}", &text[range])).collect::<Vec<_>>().join(", ")
        };
        assert_eq!([found("a/b.sh", "# x"), found("b.json", "1")], ["Comment # x", "Constant 1"]);
        assert_eq!(
            found("python", "  if a == 1:  # é\n    return f'{a}'"),
            "Keyword if, Constant 1, Comment # é, Keyword return, String f'{a}'"
        );
        assert_eq!(found("src/a.rs", "fn a(b: u8) {"), "Keyword fn, Type u8");
        assert_eq!(found("notes.txt", "if a"), "");
    }
}
