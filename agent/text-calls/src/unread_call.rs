//! Finds an attempt at a call in what would otherwise be the answer: one in a fence, or in a dialect that has no reader.
//!
//! It goes by what all dialects share: a tool's name and then an argument's, with only marks and a few stock words
//! around them. Nothing found here runs. The model is asked to write it again.

use crate::markdown::{Markdown, Position};
use crate::peek::{Lookahead, MAX_LOOKAHEAD};
use crate::sentences::{announces_action, introduces_example};
use crate::{ToolSet, ToolShape};

/// Words that say that a call follows.
const CALL_WORDS: &str = "action api call calling calls command execute func function functions invoke mcp recipient \
    request tool toolcall tools use using";
/// Words that say that its arguments follow.
const ARGUMENT_WORDS: &str = "arg args argument arguments input inputs param parameter parameters params";
const OTHER_WORDS: &str = "begin code default end id json key name start to type with";
/// A fence of any other language holds sample code, unless the model says otherwise.
const CALL_LANGUAGES: [&str; 8] = ["", "json", "jsonc", "plaintext", "text", "xml", "yaml", "yml"];
const OPENERS: [char; 3] = ['<', '[', '{'];
const CLOSERS: [char; 4] = ['>', ']', '}', ')'];
const FENCES: [char; 2] = ['`', '~'];

/// The tool that `text` tries to call.
pub(crate) fn find<'t>(text: &str, tools: &'t ToolSet) -> Option<&'t ToolShape> {
    let mut markdown = Markdown::default();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let may_start = match markdown.position() {
            Position::LineStart => !first.is_whitespace() && !">-|".contains(first),
            Position::SentenceStart => OPENERS.contains(&first),
            Position::MidSentence => false,
        };
        if may_start
            && !markdown.is_quoting()
            && let Some(tool) = attempt_at(text.split_at(at), tools)
        {
            return Some(tool);
        }
        at += markdown.advance(first, Lookahead { text: &text[at..], ended: true }).ok()?;
    }
    None
}

fn attempt_at<'t>((before, rest): (&str, &str), tools: &'t ToolSet) -> Option<&'t ToolShape> {
    let (tool, stands_alone) = if rest.starts_with(FENCES) { fenced(rest, tools)? } else { bare(rest, tools)? };
    (announces_action(before) || (stands_alone && !introduces_example(before))).then_some(tool)
}

/// Returns the tool, and whether this counts as a call even if the prose announces none.
fn fenced<'t>(text: &str, tools: &'t ToolSet) -> Option<(&'t ToolShape, bool)> {
    let (fence, after_fence) = text.split_at(text.len() - text.trim_start_matches(FENCES).len());
    let (language, body) = after_fence.split_once('\n').filter(|_| fence.len() >= 3)?;
    let is_ordinary = CALL_LANGUAGES.contains(&language.trim().to_lowercase().as_str());
    let (tool, is_call_language) = match called_tool(after_fence, tools) {
        Some(tool) => (tool, true),
        None => (called_tool(body, tools).filter(|_| !body.starts_with(FENCES))?, is_ordinary),
    };
    let is_last = body.split_once(&format!("\n{fence}")).is_none_or(|(_, after)| after.trim().is_empty());
    Some((tool, is_call_language && is_last))
}

fn bare<'t>(text: &str, tools: &'t ToolSet) -> Option<(&'t ToolShape, bool)> {
    let start = text[..text.floor_char_boundary(MAX_LOOKAHEAD)].lines().next()?;
    let is_quoted = ["<pre", "<blockquote", "<!--", "\"", "'", "* "].iter().any(|quote| start.starts_with(quote));
    if is_quoted || start.contains('`') || start.contains("<code>") {
        return None;
    }
    let tool = called_tool(text, tools)?;
    let (paragraph, after) = text.split_once("\n\n").unwrap_or((text, ""));
    let is_closed = |part: &str| part.trim_end().ends_with(CLOSERS);
    let stands_alone = if text.starts_with(['<', '[']) {
        is_closed(paragraph) || is_closed(text)
    } else if paragraph.contains("\nObservation:") {
        true
    } else {
        // Text that ends like a sentence is only talking about a call.
        is_closed(text) || (after.is_empty() && !paragraph.ends_with(['.', '?', '!']))
    };
    Some((tool, stands_alone))
}

/// The tool, if `text` starts as some call to it would.
fn called_tool<'t>(text: &str, tools: &'t ToolSet) -> Option<&'t ToolShape> {
    let mut rest = &text[..text.floor_char_boundary(MAX_LOOKAHEAD)];
    let mut is_marked = false;
    let tool = loop {
        let word = next_word(&mut rest)?;
        // `list` and `read` are everyday words, so a short alias proves nothing.
        match tools.find(word).filter(|tool| tool.name == word || word.contains('_')) {
            Some(tool) => break tool,
            None if is_filler(word) => is_marked |= word.split('_').any(|part| is_one_of(CALL_WORDS, part)),
            // An unknown tag of some model's own format.
            None if text.trim_start().starts_with('<') && rest.trim_start().starts_with(['>', '|', ':']) => {}
            None => return None,
        }
    };
    // `[search](docs/search.md)` is a link.
    if is_marked && text.trim_start().starts_with(['<', '[']) && !rest.starts_with("](") {
        return Some(tool);
    }
    // No other code is likely to have such a name.
    let is_unusual = tool.name.contains('_');
    while let Some(word) = next_word(&mut rest) {
        let is_key = rest.trim_start_matches(['"', '\'', ' ']).starts_with(['=', ':', '>', '<']);
        let is_argument = tool.argument(word).is_some_and(|argument| is_unusual || argument.name == word);
        let opens_arguments = is_marked && is_unusual && word.split('_').any(|part| is_one_of(ARGUMENT_WORDS, part));
        if is_key && (is_argument || opens_arguments) {
            return Some(tool);
        } else if !is_filler(word) {
            return None;
        }
    }
    None
}

fn next_word<'a>(text: &mut &'a str) -> Option<&'a str> {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let from_word = &text[text.find(is_in_word)?..];
    let word;
    (word, *text) = from_word.split_at(from_word.find(|next| !is_in_word(next)).unwrap_or(from_word.len()));
    Some(word)
}

fn is_filler(word: &str) -> bool {
    let is_listed = |part: &str| [CALL_WORDS, ARGUMENT_WORDS, OTHER_WORDS].iter().any(|words| is_one_of(words, part));
    word.split('_').all(|part| part.is_empty() || is_listed(part))
}

fn is_one_of(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}
