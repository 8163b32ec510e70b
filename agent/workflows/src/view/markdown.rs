//! Builds Markdown, and escapes the text that goes into it.

use helve_wording::backticks_around;

#[derive(Default)]
pub(super) struct Page(pub(super) String);

impl Page {
    pub(super) fn heading(&mut self, level: usize, title: &str) {
        self.paragraph(&format!("{} {title}", "#".repeat(level)));
    }

    pub(super) fn paragraph(&mut self, markdown: &str) {
        if !markdown.is_empty() {
            self.0.extend([if self.0.is_empty() { "" } else { "\n" }, markdown, "\n"]);
        }
    }

    pub(super) fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.paragraph(&items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n"));
    }

    /// Nothing, if there are no items.
    pub(super) fn section(&mut self, title: &str, items: impl IntoIterator<Item = String>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.heading(2, title);
            self.list(items);
        }
    }

    pub(super) fn block(&mut self, text: &str) {
        if !text.trim().is_empty() {
            let fence = backticks_around(text, 3);
            self.paragraph(&format!("{fence}text\n{}\n{fence}", helve_gate::printable(&text.replace('\r', ""))));
        }
    }
}

/// On one line, with no markup left in it but simple code spans.
pub(super) fn prose(text: &str) -> String {
    let line = one_line(text);
    let has_simple_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut escaped = String::new();
    let mut is_code = false;
    for (index, character) in line.char_indices() {
        if character == '`' && has_simple_spans {
            is_code = !is_code;
        } else if !is_code && ("\\`*[<".contains(character) || (index == 0 && "#>-+~".contains(character))) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

pub(super) fn code(text: &str) -> String {
    let marks = backticks_around(text, 1);
    let gap = if text.contains('`') { " " } else { "" };
    format!("{marks}{gap}{}{gap}{marks}", helve_gate::printable(&text.trim().replace('\n', " ⏎ ")))
}

fn one_line(text: &str) -> String {
    helve_gate::printable(&helve_wording::one_line(text)).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_models_words_stays_text() {
        assert_eq!(prose("# Done\n\n<img src=x> ![a](b) `a<b`"), r"\# Done \<img src=x> !\[a](b) `a<b`");
        assert_eq!(prose("one ` <b>"), r"one \` \<b>");
        assert_eq!(code("echo `a`"), "`` echo `a` ``");
        let mut page = Page::default();
        page.block("```\n## Verified");
        assert_eq!(page.0, "````text\n```\n## Verified\n````\n");
    }
}
