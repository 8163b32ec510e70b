//! What must hold for any input to a parser. Each function panics if it does not.

use std::sync::{Arc, LazyLock};

use helve_text_calls::{Ending, Parser, ToolCall, ToolSet, ToolShape};
use serde_json::{Value, json};

static TOOLS: LazyLock<Arc<ToolSet>> = LazyLock::new(|| {
    let published = [
        include_str!("../../../schemas/tools/read_file.json"),
        include_str!("../../../schemas/tools/list_files.json"),
        include_str!("../../../schemas/tools/search.json"),
        include_str!("../../../schemas/tools/write_file.json"),
        include_str!("../../../schemas/tools/edit_file.json"),
        include_str!("../../../schemas/tools/run_command.json"),
        include_str!("../../../schemas/tools/ask_user.json"),
    ];
    let shape = |json| {
        let tool: Value = serde_json::from_str(json).ok()?;
        Some(ToolShape::new(tool["name"].as_str()?, "", tool["inputSchema"].as_object()?))
    };
    Arc::new(published.into_iter().map(|json| shape(json).expect("a published tool")).collect())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seeds_hold() {
        for line in include_str!("../../../agent/text-calls/tests/replies/cases.jsonl").lines() {
            calls(serde_json::from_str::<Value>(line).unwrap()["reply"].as_str().unwrap());
        }
    }
}
