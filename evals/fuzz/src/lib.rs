//! What must hold for any input to a parser. Each function panics if it does not.

use std::sync::{Arc, LazyLock};

use futures::FutureExt;
use helve_conversation::mentions;
use helve_debugger::expression::{Condition, Syntax, VariablePath};
use helve_debugger::framing::read_message;
use helve_gate::ToolSpec;
use helve_text_calls::{Ending, Parser, ToolCall, ToolSet, ToolShape};
use helve_tools::frontmatter;
use serde_json::{Value, json};

static TOOLS: LazyLock<Arc<ToolSet>> = LazyLock::new(|| {
    let shape = |spec: &ToolSpec| ToolShape::new(&spec.name, "", &spec.input_schema).with_aliases(spec.meta.aliases);
    Arc::new(helve_tools::BUILT_IN.specs().map(shape).collect())
});

/// `text` as a reply, and as a file's content.
pub fn calls(text: &str) {
    let parse = |reply: &str| Parser::parse(Arc::clone(&TOOLS), reply, Ending::Complete);
    let whole = parse(text);
    assert!(whole.malformed.is_none() || whole.calls.is_empty(), "a malformed reply has calls");

    let mut parser = Parser::new(Arc::clone(&TOOLS));
    text.split_inclusive(|_| true).for_each(|character| drop(parser.push(character)));
    assert_eq!(parser.finish(Ending::Complete).1, whole, "streaming changes the reading");

    let arguments = [("path".to_owned(), "a".into()), ("content".to_owned(), text.into())].into_iter().collect();
    let write = ToolCall { name: "write_file".to_owned(), arguments, is_raw: false };
    for call in whole.calls.iter().chain([&write]) {
        assert_eq!(json!(parse(&TOOLS.render_call(call)).calls), json!([call]), "a call does not read back");
    }
}

/// The first line of `text` as the schema of a proxy client's tool, and the rest as a reply.
pub fn schemas(text: &str) {
    let (schema, reply) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(schema) = serde_json::from_str(schema) else { return };
    let tools = Arc::new(ToolSet::from_iter([ToolShape::foreign("t", "", &schema)]));
    assert!(tools.describe().starts_with("- t("), "the tool is not described");
    for call in Parser::parse(Arc::clone(&tools), reply, Ending::Complete).calls {
        let again = Parser::parse(Arc::clone(&tools), &tools.render_call(&call), Ending::Complete);
        assert_eq!(again.calls.len(), 1, "a call in the history would not read back");
    }
}

/// `text` as a command line. A `deny` rule must see every program that an `allow` rule could let through.
pub fn commands(text: &str) {
    let found = helve_shell::invocations(text);
    let _ = (helve_shell::reads_by_redirection(text), helve_shell::hides_failure(text, true));
    for words in helve_shell::Chain::parse(text).iter().flat_map(|chain| &chain.commands) {
        assert!(found.iter().any(|seen| seen.first() == words.first()), "a program in a chain is not found");
    }
}

/// Whatever is accepted, the debugger is sent something that is itself only a condition.
pub fn conditions(text: &str) {
    if let Ok(path) = VariablePath::parse(text) {
        assert!(!Syntax::C.path(&path).contains('\n'), "a path spans lines");
    }
    let Ok(condition) = Condition::parse(text) else { return };
    for syntax in [Syntax::Python, Syntax::JavaScript, Syntax::Go, Syntax::C] {
        let sent = syntax.condition(&condition);
        assert!(!sent.contains('\n'), "a condition spans lines");
        assert!(!condition.is_of_plain_numbers() || !sent.contains(['"', ';', '`']), "{sent} has more than numbers");
    }
}

/// `bytes` as an adapter's output, and as the text of one message.
pub fn dap(bytes: &[u8]) {
    let read = |stream: &mut &[u8]| read_message(stream).now_or_never().flatten();
    let mut stream = bytes;
    let headers = String::from_utf8_lossy(bytes).to_ascii_lowercase().matches("content-length:").count();
    assert!(std::iter::from_fn(|| read(&mut stream)).count() <= headers, "a message has no header");

    let message = json!({ "output": String::from_utf8_lossy(bytes) });
    let framed = format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len()).repeat(2);
    let mut stream = framed.as_bytes();
    let found: Vec<Value> = std::iter::from_fn(|| read(&mut stream)).collect();
    assert_eq!(found, [message.clone(), message], "a message's content changes the framing");
}

/// `text` as a file, and as what stands between its two rules.
pub fn frontmatter(text: &str) {
    for file in [text.to_owned(), format!("---\n{text}\n---\nBody")] {
        let Ok(document) = frontmatter::Document::parse(&file) else { continue };
        for key in document.keys() {
            drop(document.value(key));
            assert!(document.text(key).is_none_or(|text| !text.is_empty()), "a field is empty");
        }
        let lines = document.body_line.checked_sub(1).map(|first| file.lines().skip(first).collect::<Vec<_>>());
        assert_eq!(lines.unwrap_or_default().join("\n"), document.body, "the body is not where it is said to be");
    }
}

pub fn mentions(text: &str) {
    let picked: Vec<String> = text.rsplit_once('@').map(|(_, last)| last.to_owned()).into_iter().collect();
    for mention in mentions::find(text, &picked) {
        assert!(text.contains(&format!("@{mention}")), "a mention is not in the text");
        assert!(mentions::readings(mention).all(|path| !path.is_empty() && mention.starts_with(path)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seeds_hold() {
        for line in include_str!("../../../agent/text-calls/tests/replies/cases.jsonl").lines() {
            calls(serde_json::from_str::<Value>(line).unwrap()["reply"].as_str().unwrap());
        }
        for seed in include_str!("../seeds.txt").split("\n\n") {
            for check in [commands, conditions, frontmatter, mentions, schemas] {
                check(seed);
            }
            dap(seed.as_bytes());
        }
    }
}
