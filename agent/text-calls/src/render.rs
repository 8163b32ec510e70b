//! The text that Helve writes for a model: tool descriptions, calls and results.

use std::fmt::Write;

use serde_json::Value;

use crate::peek::fits_in_tag;
use crate::value::Layout;
use crate::{Reply, ToolCall, ToolSet, ToolShape, markers, stray_marks};

/// The protocol, as a model is taught it.
pub const HOW_TO_CALL: &str = "To call a tool, write its name as a tag, with a tag for each argument inside. Values are \
    raw text: escape nothing. Then stop, and each result comes in <tool_result>. If a value holds its own closing tag, \
    put one JSON object of the arguments in the tool's tag instead.";

impl ToolSet {
    /// One line for each tool, such as `- list_files(path?): List a folder.` A foreign tool's arguments follow.
    pub fn describe(&self) -> String {
        let describe = |tool: &ToolShape| {
            let arguments = tool.arguments.iter().filter(|argument| argument.is_listed()).map(|argument| {
                let kind = match argument.kind.as_deref() {
                    Some("boolean") => ": true",
                    Some("array") => ": JSON list",
                    Some("object") => ": JSON object",
                    _ => "",
                };
                format!("{}{}{kind}", argument.name, if argument.is_required { "" } else { "?" })
            });
            let mut details = tool.schema.as_ref().map(|schema| schema.describe()).unwrap_or_default();
            if tool.needs_json() {
                let _ = write!(details, "\n  Call this one only with a JSON object:\n{}", tool.template());
            }
            format!("- {}({}): {}{details}", tool.name, arguments.collect::<Vec<_>>().join(", "), tool.purpose)
        };
        self.tools.iter().map(describe).collect::<Vec<_>>().join("\n")
    }

    /// In the taught format: with raw values if they would read back the same, and else as one JSON object.
    pub fn render_call(&self, call: &ToolCall) -> String {
        let raw = self.find(&call.name).and_then(|tool| tool.raw_arguments(call));
        let arguments = raw.unwrap_or_else(|| format!("{}\n", Value::from(call.arguments.clone())));
        format!("<{0}>\n{arguments}</{0}>", call.name)
    }

    /// Adds `call` to `reply`, and to its transcript in the taught format, since a model imitates its earlier turns.
    pub(crate) fn add_as_taught(&self, call: ToolCall, reply: &mut Reply) {
        reply.transcript.truncate(reply.transcript.trim_end_matches([' ', '\t']).len());
        if !reply.transcript.ends_with('\n') {
            reply.transcript.push('\n');
        }
        reply.transcript.push_str(&self.render_call(&call));
        reply.calls.push(call);
    }
}

impl ToolShape {
    /// An argument has a name such as `$top`, which a tag cannot have.
    fn needs_json(&self) -> bool {
        !self.arguments.iter().all(|argument| fits_in_tag(&argument.name))
    }

    pub(crate) fn raw_arguments(&self, call: &ToolCall) -> Option<String> {
        if stray_marks::remove(self, &mut call.arguments.clone(), true) != Ok(false) {
            return None;
        }
        let mut rendered = String::new();
        for (name, value) in &call.arguments {
            let argument = self.argument(name).filter(|_| fits_in_tag(name))?;
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let laid_out = match (argument.is_file_text() || text.contains('\n'), argument.keeps_final_line_break()) {
                (_, true) => format!("\n{text}"),
                (true, false) => format!("\n{text}\n"),
                (false, false) => text,
            };
            let own_tags = self.arguments.iter().map(|other| &other.name).chain([&self.name]);
            let mut marks = own_tags.flat_map(|tag| [format!("</{tag}>"), format!("<{tag}>")]);
            let is_confusing = marks.any(|mark| laid_out.contains(&mark))
                || (!argument.is_file_text() && markers::lone_closers().any(|closer| laid_out.contains(closer)));
            if is_confusing || argument.read_raw(&laid_out, Layout::OwnLines).ok()?.as_ref() != Some(value) {
                return None;
            }
            let _ = writeln!(rendered, "<{name}>{laid_out}</{name}>");
        }
        Some(rendered)
    }

    /// The form of a call, with the optional arguments named after it.
    pub(crate) fn template(&self) -> String {
        if self.needs_json() {
            let fields = self.arguments.iter().map(|argument| format!("{}: …", Value::from(&*argument.name)));
            return format!("<{0}>\n{{{1}}}\n</{0}>", self.name, fields.collect::<Vec<_>>().join(", "));
        }
        let listed = self.arguments.iter().filter(|argument| argument.is_listed());
        let (required, optional): (Vec<_>, Vec<_>) = listed.partition(|argument| argument.is_required);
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

/// A result, after a line that names its call. `call` is one line, and may be empty.
pub fn render_answer(call: &str, text: &str) -> String {
    if call.is_empty() { render_result(text) } else { format!("[{call}]\n{}", render_result(text)) }
}

/// What is between the tags of a rendered result.
pub fn result_text(rendered: &str) -> &str {
    let inside = rendered.split_once("<tool_result>\n").and_then(|(_, rest)| rest.strip_suffix("\n</tool_result>"));
    inside.unwrap_or(rendered)
}

/// `text` between tags that it cannot close, so that it cannot pass for the user's words.
pub fn render_tagged(tag: &str, attributes: &str, text: &str) -> String {
    let text = text.strip_suffix('\n').unwrap_or(text);
    let closer = format!("</{tag}");
    if !text.contains(&closer) {
        return format!("<{tag}{attributes}>\n{text}\n{closer}>");
    }
    let escaped = format!("<\\/{tag}");
    format!(
        "<{tag}{attributes}>\n{}\n[The backslash in {escaped} is not in the original.]\n{closer}>",
        text.replace(&closer, &escaped)
    )
}
