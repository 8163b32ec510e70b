//! The text that Helve writes for a model: tool descriptions and results.

use std::fmt::Write;

use crate::{ToolSet, ToolShape};

impl ToolSet {
    /// One line for each tool, such as `- list_files(path?): List a folder.`
    pub fn describe(&self) -> String {
        let describe = |tool: &ToolShape| {
            let arguments = tool.arguments.iter().map(|argument| {
                let kind = match argument.kind.as_str() {
                    "boolean" => ": true",
                    "array" => ": JSON list",
                    "object" => ": JSON object",
                    _ => "",
                };
                format!("{}{}{kind}", argument.name, if argument.is_required { "" } else { "?" })
            });
            format!("- {}({}): {}", tool.name, arguments.collect::<Vec<_>>().join(", "), tool.purpose)
        };
        self.tools.iter().map(describe).collect::<Vec<_>>().join("\n")
    }
}

impl ToolShape {
    /// The form of a call, with the optional arguments named after it.
    pub(crate) fn template(&self) -> String {
        let (required, optional): (Vec<_>, Vec<_>) = self.arguments.iter().partition(|argument| argument.is_required);
        let mut text = format!("<{}>\n", self.name);
        for argument in required {
            let value = if argument.is_file_text() { "\n…\n" } else { "…" };
            let _ = writeln!(text, "<{0}>{value}</{0}>", argument.name);
        }
        let _ = write!(text, "</{}>", self.name);
        if !optional.is_empty() {
            let tags: Vec<String> = optional.iter().map(|argument| format!("<{}>", argument.name)).collect();
            let _ = write!(text, "\nIt may also hold {}.", tags.join(", "));
        }
        text
    }
}

/// A result as the model reads it.
pub fn render_result(text: &str) -> String {
    render_tagged("tool_result", "", text)
}

/// What is between the tags of a rendered result.
pub fn result_text(rendered: &str) -> &str {
    let inside = rendered.strip_prefix("<tool_result>\n").and_then(|rest| rest.strip_suffix("\n</tool_result>"));
    inside.unwrap_or(rendered)
}

/// `text` between tags that it cannot close, so that it cannot pass for the user's words.
pub fn render_tagged(tag: &str, attributes: &str, text: &str) -> String {
    let (text, closer) = (text.strip_suffix('\n').unwrap_or(text), format!("</{tag}"));
    if !text.contains(&closer) {
        return format!("<{tag}{attributes}>\n{text}\n{closer}>");
    }
    let escaped = format!("<\\/{tag}");
    format!(
        "<{tag}{attributes}>\n{}\n[The backslash in {escaped} is not in the original.]\n{closer}>",
        text.replace(&closer, &escaped)
    )
}
