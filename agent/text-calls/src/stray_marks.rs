//! Marks that a model put in or around a value, and that must not reach a file: a tag, a code fence or CDATA.
//!
//! They are removed where they cannot be the file's own text. Where they could be, the call is refused.

use serde_json::{Map, Value};

use crate::value::{Argument, CONTENT};
use crate::{Malformed, ToolCall, ToolShape, markers};

const OLD_TEXT: &str = "old_text";
const CDATA: (&str, &str) = ("<![CDATA[", "]]>");
/// The tags that dialects put around calls, values and results.
const PROTOCOL_TAGS: [&str; 9] =
    ["arg_value", "function", "function_calls", "invoke", "param", "parameter", "tool_call", "tool_result", "attached"];
const SPECIAL_CLOSERS: [&str; 3] = ["DSML｜parameter>", "<|close|>argument<|sep|>", "<tool_call|>"];
/// Endings of files that may well be one fenced block.
const PROSE: [&str; 9] = ["markdown", "md", "mdc", "mdx", "mkd", "prompt", "qmd", "rmd", "snap"];
/// Endings of files that are made of tags.
const MARKUP: &str = "config csproj htm html jsp jsx plist pom props resx rss svelte svg tsx vue wsdl xhtml xml xsd xsl \
    xslt";

impl ToolShape {
    /// Like [`Self::exact_call_with`], and also removes stray marks from the values.
    pub(crate) fn call_with(&self, written: Result<Value, String>) -> Result<ToolCall, Malformed> {
        let mut call = self.exact_call_with(written)?;
        remove(self, &mut call.arguments, false)?;
        Ok(call)
    }
}

/// Cleans the text arguments of a call. Returns whether any has changed.
///
/// Only values that `are_raw` can be wrapped in CDATA for the sake of escaping, or end at the wrong tag.
pub(crate) fn remove(tool: &ToolShape, arguments: &mut Map<String, Value>, are_raw: bool) -> Result<bool, Malformed> {
    let text_of = |name: &str| arguments.get(name).and_then(Value::as_str);
    let path = text_of("path").map(|path| unwrap(path.trim(), CDATA).unwrap_or(path).trim().to_lowercase());
    let name = path.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
    let file = name.map(|name| File { ending: name.rsplit_once('.').map(|(_, ending)| ending.to_owned()) });
    let cleaner = Cleaner { tool, file, old_text: text_of(OLD_TEXT).unwrap_or_default().to_owned(), are_raw };
    let mut has_changed = false;
    for (name, value) in arguments {
        let (Some(argument), Value::String(text)) = (tool.argument(name), value) else { continue };
        let ambiguous = |mark| {
            let problem = format!("The value of <{name}> has {mark}, which would be saved with it. Leave that out.");
            tool.fault_or_own_tags(&problem)
        };
        let bare = cleaner.clean(&argument, text).map_err(ambiguous)?;
        if bare.len() < text.len() {
            *text = bare.to_owned();
            has_changed = true;
        }
    }
    Ok(has_changed)
}

struct File {
    ending: Option<String>,
}

impl File {
    fn is_prose(&self) -> bool {
        self.ending.as_deref().is_some_and(|ending| PROSE.contains(&ending))
    }

    fn is_markup(&self) -> bool {
        self.ending.as_deref().is_some_and(|ending| MARKUP.split(' ').any(|known| known == ending))
    }

    /// Whether it is known to be neither prose nor plain text.
    fn is_source(&self) -> bool {
        !self.is_prose() && self.ending.as_deref().is_some_and(|ending| !["txt", "text"].contains(&ending))
    }
}

struct Cleaner<'a> {
    tool: &'a ToolShape,
    /// The file that the call is about.
    file: Option<File>,
    /// The passage being replaced. A mark that it also has belongs to the file.
    old_text: String,
    are_raw: bool,
}

/// Each step returns the text without the mark, or else names a mark that is ambiguous.
impl Cleaner<'_> {
    fn clean<'t>(&self, argument: &Argument, mut text: &'t str) -> Result<&'t str, String> {
        if self.are_raw {
            text = self.without_cdata(argument, text)?;
        }
        // The passage to replace is never saved, and must match the file.
        let is_saved = argument.is_file_text() && argument.name != OLD_TEXT && self.file.is_some();
        if is_saved || (self.are_raw && !argument.is_file_text()) {
            text = self.without_own_tags(argument, text)?;
        }
        if !is_saved {
            return Ok(text);
        }
        if !self.are_raw && argument.name == CONTENT {
            text = self.without_cdata(argument, text)?;
        }
        self.check_edges(text)?;
        self.without_fence(argument, text)
    }

    fn without_cdata<'t>(&self, argument: &Argument, text: &'t str) -> Result<&'t str, String> {
        let ambiguous = || Err(format!("{}…{}", CDATA.0, CDATA.1));
        let is_passage = argument.is_file_text() && argument.name != CONTENT;
        let is_old_wrapped = unwrap(self.old_text.trim(), CDATA).is_some();
        if is_passage && !is_old_wrapped && self.old_text.contains(CDATA.0) {
            return Ok(text);
        }
        // A passage of an XML file may be a section of its own.
        let may_be_meant = is_passage && self.file.as_ref().is_some_and(File::is_markup);
        match unwrap(text.trim(), CDATA) {
            Some(_) if may_be_meant && !is_old_wrapped => ambiguous(),
            Some(inside) => Ok(argument.without_layout(inside)),
            None if argument.name == CONTENT && text.trim_start().starts_with(CDATA.0) => ambiguous(),
            None => Ok(text),
        }
    }

    /// The argument's own tags, inside another dialect's.
    fn without_own_tags<'t>(&self, argument: &Argument, text: &'t str) -> Result<&'t str, String> {
        let opener = format!("<{}>", argument.name);
        let closer = format!("</{}>", argument.name);
        let Some(before) = text.trim_end().strip_suffix(&closer).filter(|_| !self.old_text.contains(&closer)) else {
            return Ok(text);
        };
        let is_source = self.file.as_ref().is_some_and(|file| file.is_source() && !file.is_markup());
        match unwrap(text.trim(), (&opener, &closer)) {
            Some(inside) if argument.is_file_text() && is_source => Ok(argument.without_layout(inside)),
            _ if before.trim().is_empty() || !is_unopened(text, &argument.name) => Ok(text),
            _ if argument.name == CONTENT => Ok(before),
            _ if !argument.is_file_text() || is_source => Ok(before.strip_suffix('\n').unwrap_or(before)),
            _ => Err(format!("a stray {closer}")),
        }
    }

    /// Half of a pair of protocol tags at either end, or all of it in a result's tags.
    fn check_edges(&self, text: &str) -> Result<(), String> {
        let text = text.trim();
        let own_tags = self.tool.arguments.iter().map(|argument| argument.name.as_str());
        for name in own_tags.filter(|name| *name != "path").chain([self.tool.name.as_str()]).chain(PROTOCOL_TAGS) {
            let opener = format!("<{name}>");
            let closer = format!("</{name}>");
            let is_stray = (text.ends_with(&closer) && (is_unopened(text, name) || text.starts_with("<tool_result>")))
                || (text.starts_with(&opener) && !text.contains(&closer));
            if is_stray && !self.old_text.contains(&closer) && !self.old_text.contains(&format!("<{name}")) {
                return Err(format!("a stray <{name}> tag"));
            }
        }
        // A chat template may end in one, and then has others before it.
        let mut tokens = markers::FRAMING.iter().chain(&SPECIAL_CLOSERS);
        let is_stray = |token: &&&str| text.strip_suffix(**token).is_some_and(|before| !before.contains("<|"));
        tokens
            .find(is_stray)
            .filter(|token| !self.old_text.contains(**token))
            .map_or(Ok(()), |token| Err((*token).to_owned()))
    }

    fn without_fence<'t>(&self, argument: &Argument, text: &'t str) -> Result<&'t str, String> {
        let block = text.trim();
        let fence = ['`', '~'].map(|mark| &block[..block.len() - block.trim_start_matches(mark).len()]);
        let fence = fence.into_iter().find(|fence| fence.len() >= 3 && !self.old_text.contains(fence));
        let (Some(file), Some(fence)) = (&self.file, fence) else { return Ok(text) };
        let Some((language, body)) = block[fence.len()..].split_once('\n') else { return Ok(text) };
        let inside = body.strip_suffix(fence).filter(|inside| inside.is_empty() || inside.ends_with('\n'));
        let is_whole_file = argument.name == CONTENT;
        match inside {
            _ if file.is_prose() && !(is_whole_file && ["md", "markdown"].contains(&language.trim())) => Ok(text),
            // Tildes also underline a title.
            None if fence.starts_with('~') => Ok(text),
            Some(inside) if is_whole_file && file.is_source() && !inside.contains(&format!("\n{fence}")) => Ok(inside),
            _ => Err("a code fence around it".to_owned()),
        }
    }
}

/// What is between one pair of marks, if they are all around `text`.
fn unwrap<'t>(text: &'t str, (opener, closer): (&str, &str)) -> Option<&'t str> {
    text.strip_prefix(opener)?.strip_suffix(closer).filter(|inside| !inside.contains(closer))
}

/// Whether `text` closes this tag more often than it opens it.
fn is_unopened(text: &str, name: &str) -> bool {
    let opener = format!("<{name}");
    let openings = text.split(&opener).skip(1).filter(|rest| rest.starts_with(['>', ' ', '=', '\n'])).count();
    text.matches(&format!("</{name}>")).count() > openings
}
