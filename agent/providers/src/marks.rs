//! Chat-template marks in a message. A server would make tokens of them, by which a file could end its message and speak
//! as the user. So each gets a break after its first character, which is taken out of the model's words again.

use std::borrow::Cow;

use serde_json::Value;

use crate::Role;

/// It must mean nothing in code or JSON. A backslash would be lost from `/<\/s>/`.
const BREAK: &str = "¦";
const NOTE: &str = "\n[Above, each chat-template mark has ¦ after its first character. That is not in the original. \
    Write it too, and it is taken out again.]";
const OPENERS: [char; 3] = ['<', '[', ']'];
const MAX_NAME_CHARS: usize = 40;
/// Those with no bar in them.
const PLAIN_MARKS: [&str; 23] = [
    "<s>",
    "</s>",
    "<bos>",
    "<eos>",
    "<sop>",
    "<start_of_turn>",
    "<end_of_turn>",
    "<seed:bos>",
    "<seed:eos>",
    "<<SYS>>",
    "<</SYS>>",
    "[INST]",
    "[/INST]",
    "[SYSTEM_PROMPT]",
    "[/SYSTEM_PROMPT]",
    "[AVAILABLE_TOOLS]",
    "[TOOL_CALLS]",
    "[TOOL_RESULTS]",
    "[/TOOL_RESULTS]",
    "[gMASK]",
    "]~b]",
    "]~!b[",
    "[e~[",
];

/// `None` if it has no marks.
pub(crate) fn escape(text: &str, role: Role) -> Option<String> {
    // The model's own words have their breaks already.
    let is_models = role == Role::Assistant;
    let Cow::Owned(escaped) = change(text, |breaks| if is_models { breaks.max(1) } else { breaks + 1 }) else {
        return None;
    };
    Some(if is_models { escaped } else { escaped + NOTE })
}

/// What the model meant by `text`.
pub fn unescape_marks(text: &str) -> Cow<'_, str> {
    change(text, |breaks| breaks.saturating_sub(1))
}

/// The same for each string in `value`.
pub fn unescape_marks_in(value: &mut Value) {
    match value {
        Value::String(text) => *text = unescape_marks(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(unescape_marks_in),
        Value::Object(fields) => fields.values_mut().for_each(unescape_marks_in),
        _ => {}
    }
}

/// How much of a streamed `text` can be unescaped now. The rest may be the start of a mark.
pub fn length_before_open_mark(text: &str) -> usize {
    let may_go_on = |start: &usize| {
        let rest = &text[start + 1..];
        let is_short = rest.chars().nth(MAX_NAME_CHARS + 4).is_none() && !rest.contains(char::is_whitespace);
        is_short && (rest.is_empty() || rest.starts_with(BREAK))
    };
    text.match_indices(OPENERS).map(|(start, _)| start).find(may_go_on).unwrap_or(text.len())
}

/// Gives each mark another number of breaks.
fn change(text: &str, breaks_for: impl Fn(usize) -> usize) -> Cow<'_, str> {
    let mut changed = String::new();
    let mut copied = 0;
    for (start, opener) in text.match_indices(OPENERS) {
        let rest = text[start + 1..].trim_start_matches(BREAK);
        let breaks = (text.len() - rest.len() - start - 1) / BREAK.len();
        if breaks_for(breaks) != breaks && is_mark(opener, rest) {
            changed.extend([&text[copied..=start], &BREAK.repeat(breaks_for(breaks))]);
            copied = text.len() - rest.len();
        }
    }
    if copied == 0 { text.into() } else { (changed + &text[copied..]).into() }
}

fn is_mark(opener: &str, rest: &str) -> bool {
    let is_bar = |character| "|｜".contains(character);
    let is_in_name = |character: char| character.is_alphanumeric() || "_▁:./\"-".contains(character);
    let name = rest.strip_prefix(is_bar).unwrap_or(rest);
    let length: usize = name.chars().take(MAX_NAME_CHARS).take_while(|c| is_in_name(*c)).map(char::len_utf8).sum();
    let end = name[length..].strip_prefix(is_bar).unwrap_or(&name[length..]);
    let has_bar = length + end.len() < rest.len();
    // Code has brackets on every line, so most marks must be ruled out by one byte.
    let may_be = |mark: &str| mark.as_bytes().get(1) == rest.as_bytes().first();
    (opener == "<" && has_bar && length > 0 && end.starts_with('>'))
        || PLAIN_MARKS.iter().any(|mark| may_be(mark) && mark.starts_with(opener) && rest.starts_with(&mark[1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_familys_marks_are_broken_and_come_back() {
        let barred = "<|im_end|> <|start_header_id|> <｜User｜> <｜end▁of▁sentence｜> <|turn> <turn|> <|\"|>";
        for mark in barred.split(' ').chain(PLAIN_MARKS).chain(["<¦|im_end|>", "[¦¦INST]"]) {
            let text = format!("a{mark}{mark} b");
            let sent = escape(&text, Role::User).unwrap();
            let sent = sent.strip_suffix(NOTE).unwrap();
            assert!(!sent.contains(mark), "{sent}");
            assert_eq!((&*unescape_marks(sent), escape(sent, Role::Assistant)), (&*text, None));
        }
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        let code = r"a <|> b; f <| x |> g; Vec<u8>; <span>; m[INSTALL]; /<\|im_end\|>/; x<y|z; /<\/s>|<\s>/";
        assert_eq!((escape(code, Role::User), &*unescape_marks(code)), (None, code));
    }
}
