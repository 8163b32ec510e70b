//! Markdown with YAML frontmatter, as people really write it.

use std::collections::HashMap;

use yaml_serde::Value;

/// Far more than real frontmatter, and too little for a YAML bomb to hurt.
const MAX_FIELD_BYTES: usize = 16 << 10;

pub(super) struct Document {
    /// Each top-level field as it was written, from its colon on.
    fields: HashMap<String, String>,
    pub(super) body: String,
    /// Counted from 1.
    pub(super) body_line: usize,
}

impl Document {
    /// `text` has LF endings.
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let mut lines = text.lines().enumerate().skip_while(|(_, line)| line.trim().is_empty());
        if lines.next().is_none_or(|(_, line)| line.trim() != "---") {
            return Err("it does not start with a --- line. Put `name` and `description` between two such lines.");
        }
        let mut fields: Vec<(String, String)> = Vec::new();
        loop {
            let (_, line) = lines.next().ok_or("its frontmatter has no closing --- line. Add one.")?;
            match line.split_once(':').filter(|(key, _)| is_key(key)) {
                _ if matches!(line.trim_end(), "---" | "...") => break,
                Some((key, value)) => fields.push((key.trim_matches(['"', '\'', ' ']).to_owned(), value.to_owned())),
                None if line.starts_with('#') => {}
                None => fields.last_mut().into_iter().for_each(|(_, value)| value.extend(["\n", line])),
            }
        }
        let mut body = lines.skip_while(|(_, line)| line.trim().is_empty()).peekable();
        let body_line = body.peek().map_or(0, |(index, _)| index + 1);
        Ok(Self {
            fields: fields.into_iter().collect(),
            body: body.map(|(_, line)| line).collect::<Vec<_>>().join("\n"),
            body_line,
        })
    }

    /// Each field is read alone, so one that we do not know can do no harm, however it is written.
    pub(super) fn text(&self, key: &str) -> Option<String> {
        let raw = self.fields.get(key)?;
        let yaml = (raw.len() <= MAX_FIELD_BYTES)
            .then(|| yaml_serde::from_str::<Value>(&format!("value: {}\n", raw.trim_start_matches([' ', '\t']))));
        let text = match yaml.and_then(Result::ok).as_ref().map(|parsed| &parsed["value"]) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Null) => return None,
            Some(Value::Bool(flag)) => flag.to_string(),
            // Not valid YAML, most often for an unquoted `: `, or not text to YAML. It means what it says.
            _ => raw.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

fn is_key(text: &str) -> bool {
    let key = text.trim_end().trim_matches(['"', '\'']);
    !key.is_empty() && key.chars().all(|character| character.is_alphanumeric() || "-_.".contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_read_however_it_is_written() {
        for (written, meant) in [
            ("Plain # comment", "Plain"),
            ("Use when: the user says: go", "Use when: the user says: go"),
            ("Use when:\n  asked: twice", "Use when: asked: twice"),
            (">-\n  Folded\n  lines", "Folded lines"),
            ("|\n  ---\n  kept", "---\nkept"),
            ("\"Quoted: \\\"yes\\\"\"", "Quoted: \"yes\""),
            ("[beta] Tools", "[beta] Tools"),
            ("`code` first", "`code` first"),
            ("2024", "2024"),
        ] {
            let text =
                format!("---\nother: [: {{\n# note\ndescription: {written}\nlist:\n- a\n---\n\nBody\n---\nMore\n");
            let document = Document::parse(&text).unwrap();
            assert_eq!(document.text("description").as_deref(), Some(meant));
            assert_eq!(document.body, "Body\n---\nMore");
            assert_eq!(text.lines().nth(document.body_line - 1), Some("Body"));
        }
    }
}
