//! Markdown as styled lines. Any prefix of a document is valid Markdown, so a reply can be drawn while it streams.

mod table;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use self::table::Table;
use crate::code;
use crate::text::{Lines, Margin, Spans, span};
use crate::theme::{ACCENT, PLAIN, QUIET, STRONG};

/// Deeper quotes and lists are not indented further.
const MAX_NESTING: usize = 8;

pub(crate) fn render(markdown: &str, indent: &'static str, width: usize) -> Lines {
    let mut page = Page { width, margins: vec![Margin::repeating(Span::raw(indent))], ..Page::default() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(markdown, options).for_each(|event| page.add(event));
    page.end_text();
    page.lines
}

#[derive(Default)]
struct Page {
    width: usize,
    lines: Lines,
    /// Of the paragraph, heading or cell that is being read.
    text: Spans,
    styles: Vec<Style>,
    /// One for each block that the text is inside.
    margins: Vec<Margin>,
    /// The next number of each list that the text is inside.
    lists: Vec<Option<u64>>,
    /// Each address, with where its text starts.
    links: Vec<(String, usize)>,
    /// The language and the text of the code block that is being read.
    code: Option<(String, String)>,
    table: Table,
    needs_gap: bool,
}

impl Page {
    fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Code(code) => self.push(&code, ACCENT),
            Event::Text(text) if let Some((_, code)) = &mut self.code => code.push_str(&text),
            // It is the only way to break a line in a table.
            Event::InlineHtml(tag) if tag.trim_matches(['<', '>', '/', ' ']).eq_ignore_ascii_case("br") => {
                self.push("\n", PLAIN);
            }
            // Other HTML stays text.
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.push(&text, PLAIN),
            // A model's line breaks are deliberate, so keep them.
            Event::SoftBreak | Event::HardBreak => self.push("\n", PLAIN),
            Event::TaskListMarker(is_done) => self.push(if is_done { "[x] " } else { "[ ] " }, PLAIN),
            Event::Rule => {
                self.start_block();
                self.push(&"─".repeat(self.width / 2), QUIET);
                self.end_block();
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.start_block(),
            Tag::Heading { level, .. } => {
                self.start_block();
                self.styles.push(if level <= HeadingLevel::H2 { STRONG.underlined() } else { STRONG });
            }
            Tag::BlockQuote(_) => {
                self.start_block();
                self.margins.push(Margin::repeating(span("▎ ", QUIET)));
            }
            Tag::CodeBlock(kind) => {
                self.start_block();
                let name = if let CodeBlockKind::Fenced(name) = &kind { name.split([' ', ',']).next() } else { None };
                self.code = Some((name.unwrap_or_default().to_owned(), String::new()));
                self.margins.push(Margin::repeating(Span::raw("  ")));
            }
            Tag::List(first) => {
                self.start_block();
                self.lists.push(first);
            }
            Tag::Item => {
                self.start_block();
                let number =
                    self.lists.last_mut().and_then(Option::as_mut).map(|next| std::mem::replace(next, *next + 1));
                self.margins.push(Margin::hanging(Span::raw(number.map_or("• ".to_owned(), |n| format!("{n}. ")))));
            }
            Tag::Emphasis => self.styles.push(PLAIN.italic()),
            Tag::Strong | Tag::TableHead => self.styles.push(STRONG),
            Tag::Strikethrough => self.styles.push(PLAIN.crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.text.len()));
                self.styles.push(PLAIN.underlined());
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.end_block();
            }
            TagEnd::CodeBlock => self.close_code(),
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_text();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.needs_gap |= self.lists.is_empty();
            }
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => drop(self.styles.pop()),
            TagEnd::Link | TagEnd::Image => self.close_link(),
            TagEnd::TableCell => self.table.add_cell(std::mem::take(&mut self.text)),
            TagEnd::TableHead => {
                self.styles.pop();
                self.table.end_row();
            }
            TagEnd::TableRow => self.table.end_row(),
            TagEnd::Table => {
                let margin = self.take_margin().rest;
                self.lines.extend(std::mem::take(&mut self.table).render(&margin, self.width));
                self.needs_gap = true;
            }
            _ => {}
        }
    }

    fn close_code(&mut self) {
        let (language, text) = self.code.take().unwrap_or_default();
        let text = text.trim_end_matches('\n');
        let margin = self.take_margin();
        self.lines.extend(if language == "diff" {
            code::diff(text.lines(), code::path_in(text), &Line::from(margin.rest).to_string(), self.width)
        } else {
            let mut spans = code::spans(&language, text, PLAIN);
            // With nothing else to set it off from prose, all of it gets a colour.
            if let [only] = &mut spans[..] {
                only.style = ACCENT;
            }
            margin.wrap(&spans, self.width)
        });
        self.margins.pop();
        self.needs_gap = true;
    }

    /// The address is shown, so that a link's text cannot disguise it.
    fn close_link(&mut self) {
        self.styles.pop();
        let Some((address, start)) = self.links.pop() else { return };
        if self.text.iter().skip(start).map(|span| &*span.content).collect::<String>() != address {
            self.push(&format!(" ({address})"), QUIET);
        }
    }

    fn push(&mut self, text: &str, style: Style) {
        self.text.push(span(text, self.styles.iter().fold(PLAIN, |all, one| all.patch(*one)).patch(style)));
    }

    fn start_block(&mut self) {
        self.end_text();
        if std::mem::take(&mut self.needs_gap) {
            self.lines.push(self.margins.iter().take(MAX_NESTING).flat_map(|margin| margin.rest.clone()).collect());
        }
    }

    fn end_block(&mut self) {
        self.end_text();
        self.needs_gap = true;
    }

    fn end_text(&mut self) {
        let mut text = std::mem::take(&mut self.text);
        let Some(last) = text.last_mut() else { return };
        last.content = last.content.trim_end_matches('\n').to_owned().into();
        let margin = self.take_margin();
        self.lines.extend(margin.wrap(&text, self.width));
    }

    /// A list item's mark goes only on its first line.
    fn take_margin(&mut self) -> Margin {
        let mut all = Margin::default();
        for margin in self.margins.iter_mut().take(MAX_NESTING) {
            all.first.extend(std::mem::replace(&mut margin.first, margin.rest.clone()));
            all.rest.extend(margin.rest.clone());
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(markdown: &str, width: usize) -> String {
        render(markdown, "", width).iter().map(|line| line.to_string().trim_end().to_owned() + "\n").collect()
    }

    #[test]
    fn blocks_keep_their_shape() {
        let markdown = "# Plan\nSee [docs](http://a.example).\n\n1. One **two** three four\n   - inner\n2. Next\n\n> Quoted\n\n```rs\nif a {\n\tb\n";
        let expected = "Plan\n\nSee docs\n(http://a.example).\n\n1. One two three\n   four\n   • inner\n2. Next\n\n▎ Quoted\n\n  if a {\n      b\n";
        assert_eq!(shown(markdown, 19), expected);
    }

    #[test]
    fn a_table_is_aligned_and_its_cells_wrap() {
        let table = "| 名 | b |\n|---|---|\n| x | one two three |\n";
        assert_eq!(shown(table, 40), "名  b\n──  ─────────────\nx   one two three\n");
        assert_eq!(shown(table, 12), "名  b\n──  ────────\nx   one two\n    three\n");
    }

    #[test]
    fn every_start_of_a_document_can_be_drawn_at_any_width() {
        let markdown =
            "- a\n  > | b |\n  > |---|\n  > | `c` |\n\n<div>\n&#27;[2J</div>\n\n&#27;![x](y)\n***\n```diff\n+é\n\n```";
        for (end, width) in (0..=markdown.len()).flat_map(|end| [(end, 0), (end, 30)]) {
            assert!(!shown(&markdown[..markdown.floor_char_boundary(end)], width).contains('\x1b'));
        }
    }
}
