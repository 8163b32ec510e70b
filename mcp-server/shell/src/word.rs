//! Parsing a line, and reading its words.

use tree_sitter::{Node, Parser, Tree};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    /// Exactly what the program gets.
    Literal(String),
    /// A glob or a `~`, as it is written. It becomes paths.
    Pattern(String),
    /// It has a substitution, and is as it is written.
    Unknown(String),
}

impl Word {
    pub fn literal(&self) -> Option<&str> {
        if let Self::Literal(text) = self { Some(text) } else { None }
    }

    pub fn text(&self) -> &str {
        let (Self::Literal(text) | Self::Pattern(text) | Self::Unknown(text)) = self;
        text
    }

    /// The program that it names, without its folder. `None` if only the shell can tell.
    pub fn program(&self) -> Option<&str> {
        let name = self.text().rsplit('/').next()?;
        if self.literal().is_some() {
            return Some(name);
        }
        let name = name.trim_end_matches('"');
        name.chars().all(|character| character.is_alphanumeric() || "._-+".contains(character)).then_some(name)
    }

    /// Whether it is one variable, as in `"$PYTHON"` or `${CC:-cc}`.
    pub fn is_variable(&self) -> bool {
        let Self::Unknown(text) = self else { return false };
        let name = text.trim_matches('"').strip_prefix('$').unwrap_or("$");
        let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
        name.chars().all(|character| character.is_alphanumeric() || "_:-./".contains(character))
    }

    pub(crate) fn of(node: Node<'_>, line: &str) -> Self {
        let source = source(node, line);
        let is_text = |part: Node<'_>| match part.kind() {
            "string" => children(part).iter().all(|inner| ["\"", "string_content", "$"].contains(&inner.kind())),
            kind => ["word", "number", "raw_string"].contains(&kind) && part.child_count() == 0,
        };
        let parts = if node.kind() == "concatenation" { children(node) } else { vec![node] };
        let bare: String =
            parts.iter().filter(|part| part.kind() == "word").map(|part| self::source(*part, line)).collect();
        // Bash leaves other braces alone, as in `HEAD@{1}`.
        let has_alternatives = bare.contains('{') && (bare.contains(',') || bare.contains(".."));
        let is_pattern = bare.contains(['*', '?', '[']) || source.starts_with('~') || bare.contains("=~");
        let is_harmless = |character: char| character.is_alphanumeric() || "_./*?[]~=:,+@%^-".contains(character);
        match shlex::split(source).as_deref() {
            _ if has_alternatives || !parts.into_iter().all(is_text) => Self::Unknown(source.to_owned()),
            _ if is_pattern && source.chars().all(is_harmless) => Self::Pattern(source.to_owned()),
            Some([text]) if !is_pattern => Self::Literal(text.clone()),
            _ => Self::Unknown(source.to_owned()),
        }
    }
}

pub(crate) fn parse(line: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(line, None)
}

/// The program and the arguments of a `command` node.
pub(crate) fn words_of(command: Node<'_>, line: &str) -> Vec<Word> {
    let program = command.child_by_field_name("name").and_then(|name| name.child(0));
    program.into_iter().chain(field_children(command, "argument")).map(|node| Word::of(node, line)).collect()
}

pub(crate) fn field_children<'a>(node: Node<'a>, field: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(field, &mut node.walk()).collect()
}

pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

pub(crate) fn source<'a>(node: Node<'_>, line: &'a str) -> &'a str {
    line.get(node.byte_range()).unwrap_or_default()
}
