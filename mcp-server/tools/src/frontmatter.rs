//! Markdown with YAML frontmatter, as people really write it.

use std::collections::HashMap;

use helve_wording::one_line;
use serde_json::Value;

/// Far more than real frontmatter, and too little for a YAML bomb to hurt.
const MAX_FIELD_BYTES: usize = 16 << 10;

pub struct Document {
    /// Each top-level field as it was written, from its colon on. Of two with one key, the last counts.
    fields: Vec<(String, String)>,
    pub body: String,
    /// Counted from 1.
    pub body_line: usize,
}

impl Document {
    /// `text` has LF endings.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let mut lines = text.lines().enumerate().skip_while(|(_, line)| line.trim().is_empty());
        if lines.next().is_none_or(|(_, line)| line.trim() != "---") {
            return Err(
                "it does not start with a --- line. Put its `description` and other fields between two such lines.",
            );
        }
        // What comes before the first key is kept too, under none.
        let mut fields = vec![(String::new(), String::new())];
        let mut margin = None;
        loop {
            let (_, whole) = lines.next().ok_or("its frontmatter has no closing --- line. Add one.")?;
            if !whole.trim().is_empty() && !whole.trim_start().starts_with('#') {
                margin.get_or_insert(&whole[..whole.len() - whole.trim_start().len()]);
            }
            let line = margin.and_then(|margin| whole.strip_prefix(margin)).unwrap_or(whole);
            let is_rule = line.starts_with("---") && line.trim_end().bytes().all(|byte| byte == b'-');
            match line.split_once(':').filter(|(key, _)| is_key(key)) {
                _ if is_rule || line.trim_end() == "..." => break,
                Some((key, value)) => fields.push((key.trim_matches(['"', '\'', ' ']).to_owned(), value.to_owned())),
                None if line.starts_with('#') => {}
                None => fields.last_mut().into_iter().for_each(|(_, value)| value.extend(["\n", line])),
            }
        }
        let mut body = lines.skip_while(|(_, line)| line.trim().is_empty()).peekable();
        let body_line = body.peek().map_or(0, |(index, _)| index + 1);
        Ok(Self { fields, body: body.map(|(_, line)| line).collect::<Vec<_>>().join("\n"), body_line })
    }

    /// Each field is read alone, so one that we do not know can do no harm, however it is written.
    pub fn text(&self, key: &str) -> Option<String> {
        let raw = self.raw(key)?;
        let text = match yaml(raw) {
            Ok(Value::String(text)) => text,
            Ok(Value::Null) => return None,
            Ok(Value::Bool(flag)) => flag.to_string(),
            // It is not valid YAML, usually for an unquoted `: `, or not a YAML string. Take it literally.
            _ => one_line(raw),
        };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// For a field that has a structure, and so must be valid YAML.
    pub fn value(&self, key: &str) -> Result<Value, String> {
        self.raw(key).map_or(Ok(Value::Null), yaml)
    }

    /// As often as each is given.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(key, _)| key.as_str()).filter(|key| !key.is_empty())
    }

    /// The lines that were taken as more of a text, or as nothing. One may have been meant as a field.
    pub fn loose_lines(&self) -> impl Iterator<Item = &str> {
        let is_loose = |(key, raw): &&(String, String)| {
            let has_structure =
                raw.lines().next().is_none_or(|rest| rest.trim().is_empty() || rest.trim().starts_with(['[', '{']))
                    && yaml(raw).is_ok_and(|value| value.is_object() || value.is_array());
            key.is_empty() || !has_structure
        };
        let continued = self.fields.iter().filter(|(_, raw)| raw.trim_end().contains('\n'));
        continued.filter(is_loose).flat_map(|(_, raw)| raw.lines().skip(1))
    }

    fn raw(&self, key: &str) -> Option<&str> {
        self.fields.iter().rfind(|(own, _)| own == key).map(|(_, raw)| raw.as_str())
    }
}

fn yaml(raw: &str) -> Result<Value, String> {
    if raw.len() > MAX_FIELD_BYTES {
        return Err("it is over 16 KiB".to_owned());
    }
    let text = format!("value: {}\n", raw.trim_start_matches([' ', '\t']));
    // Only YAML's own values refuse a key that is given twice.
    let field = yaml_serde::from_str::<yaml_serde::Value>(&text).and_then(|_| yaml_serde::from_str(&text));
    let mut field: HashMap<String, Value> = field.map_err(|error| error.to_string())?;
    // A line that lost its indentation would otherwise be dropped silently.
    field.remove("value").filter(|_| field.is_empty()).ok_or_else(|| "a line of it is not indented".to_owned())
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
