//! An attempt at a call runs or goes back to the model. It is never the answer.

use std::sync::Arc;

use helve_text_calls::{Ending, Parser};

use crate::{READ, TOOLS, check_malformed, check_prose};

#[test]
fn a_call_in_an_unknown_dialect_goes_back() {
    for call in [
        r#"<tool name="read_file"><arg name="path">a.txt</arg></tool>"#,
        r#"<call tool="read_file" path="a.txt"/>"#,
        "<use_tool>\n<name>read_file</name>\n<input>{\"path\": \"a.txt\"}</input>\n</use_tool>",
        "<tool:read_file>\n<path>a.txt</path>\n</tool:read_file>",
        "<|action_start|><|plugin|>\nread_file {\"path\": \"a.txt\"}<|action_end|>",
        "[TOOL_REQUEST]{\"name\": \"read_file\", \"arguments\": {\"path\": \"a.txt\"}}[END_TOOL_REQUEST]",
        "[Calling tool read_file with path=a.txt]",
        "Action: read_file\nAction Input: a.txt",
        "Action: read_file\nAction Input: {\"path\": \"a.txt\"}\nObservation: kiwi\n\nFinal Answer: It holds kiwi.",
        "**Tool:** read_file\n**path:** a.txt",
        "tool: read_file\nargs:\n  path: a.txt",
        r#"{"action": "read_file", "action_input": {"path": "a.txt"}}"#,
        r#"{"read_file": {"path": "a.txt"}}"#,
        r#"{"tool": "read_file", "path": "a.txt"}"#,
        "read_file path=a.txt",
        "```read_file\npath: a.txt\n```",
        "```yaml\ntool: read_file\npath: a.txt\n```",
    ] {
        check_malformed(call, "read_file");
        check_malformed(&format!("The file will tell.\n\n{call}"), "read_file");
    }
    check_malformed("One moment. <tool name=\"list_files\"/>", "list_files");
}

#[test]
fn an_announced_call_that_is_quoted_goes_back_and_does_not_run() {
    let json = r#"{"name": "read_file", "arguments": {"path": "a"}}"#;
    for reply in [
        format!("I'll read the file first.\n\n```xml\n{READ}\n```"),
        format!("Ich lese zuerst die Datei.\n~~~\n{READ}\n~~~"),
        format!("Let me see what the file contains:\n```xml\n{READ}\n```"),
        format!("Let me see what the file contains:\n{json}"),
        format!("I will read it.\n```json\n{json}\n```\nThen I can answer."),
        format!("First:\n```json\n{json}\n```\nThen:\n```json\n{json}\n```"),
        "I’ll read it now:\n```python\nread_file(path=\"a\")\n```".to_owned(),
    ] {
        check_malformed(&reply, "did not run");
    }
}

#[test]
fn talk_about_tools_is_the_answer() {
    for reply in [
        "I have these tools:\n- read_file(path): reads a file\n- search(pattern, path): finds text",
        "They are:\nread_file(path, start_line)\nsearch(pattern)",
        "read_file: reads the file at a path",
        "Function: search\nParameters:\n- query: the text",
        "| read_file | path: the file |",
        "[Tools](docs/tools.md) covers read_file and its path: see there.",
        "The helper is now:\n```python\ndef read_file(path: str):\n    pass\n```",
        "Now it works:\n```js\nconst hits = search({ pattern: 'a' });\n```",
        "Done. The form is:\n```html\n<search>\n<input name=\"pattern\">\n</search>\n```",
        &format!("Let me show you a call:\n```xml\n{READ}\n```\nIt reads a.txt."),
        &format!("A call looks like this:\n```xml\n{READ}\n```"),
    ] {
        check_prose(reply);
    }
}

#[test]
fn a_call_that_the_service_reports_and_does_not_give_goes_back() {
    let parse = |reply| Parser::parse(Arc::clone(&TOOLS), reply, Ending::WithCall);
    assert!(parse("Reading it.").malformed.is_some());
    assert_eq!(parse(READ).calls.len(), 1);
}

#[test]
fn a_call_that_is_both_in_the_text_and_lifted_runs_once() {
    let mut parser = Parser::new(Arc::clone(&TOOLS));
    parser.push(READ);
    for path in ["a.txt", "b.txt"] {
        parser.push_lifted("read_file".to_owned(), format!("{{\"path\": \"{path}\"}}"));
    }
    let paths: Vec<_> =
        parser.finish(Ending::WithCall).1.calls.iter().map(|call| call.arguments["path"].clone()).collect();
    assert_eq!(paths, ["a.txt", "b.txt"]);
}
