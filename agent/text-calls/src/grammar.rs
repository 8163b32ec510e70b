//! The taught format as a grammar in llama.cpp's GBNF, which keeps a model from writing anything else.

use std::fmt::Write;

use crate::{ToolSet, ToolShape};

impl ToolSet {
    /// One call of `tool`, with its arguments in the schema's order. `None` if there is no such tool.
    pub fn grammar_for(&self, tool: &str) -> Option<String> {
        self.find(tool).map(ToolShape::grammar)
    }
}

impl ToolShape {
    fn grammar(&self) -> String {
        let literal = |text: String| serde_json::Value::from(text).to_string();
        let mut grammar = format!("root ::= {}", literal(format!("<{}>\n", self.name)));
        for argument in self.arguments.iter().filter(|argument| argument.is_listed()) {
            let name = &argument.name;
            let value = if argument.is_file_text() { text_without(&format!("/{name}>")) } else { "[^<\\n]+".into() };
            let [opener, closer] = [format!("<{name}>"), format!("</{name}>\n")].map(literal);
            let _ = write!(grammar, " ({opener} {value} {closer}){}", if argument.is_required { "" } else { "?" });
        }
        format!("{grammar} {}", literal(format!("</{}>", self.name)))
    }
}

/// Any text in which no `<` is followed by `rest`.
fn text_without(rest: &str) -> String {
    let departures = rest.char_indices().map(|(at, next)| format!(" | \"<{}\" [^{next}]", &rest[..at]));
    format!("([^<]{})*", departures.collect::<String>())
}
