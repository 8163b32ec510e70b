//! Replies that could be taken in more than one way. `docs/text-protocol.md` gives the reason for each choice.

use std::sync::Arc;

use helve_text_calls::{Ending, Parser};
use serde_json::json;

use crate::dialects::{FORMS, written};
use crate::{READ, TOOLS, check_call, check_calls, check_malformed, check_prose, parse};

fn hermes(tool: &str, arguments: &str) -> String {
    format!("<tool_call>{{\"name\": \"{tool}\", \"arguments\": {arguments}}}</tool_call>")
}

#[test]
fn a_call_in_reasoning_that_never_ends_does_not_run() {
    let call = hermes("list_files", "{}");
    check_malformed(&format!("<think>I will look.\n{call}"), "only reasoning");
    check_malformed(&format!("<think>I will look.\n{call}</think>"), "only reasoning");
}

#[test]
fn a_whole_call_before_a_cut_off_one_does_not_run() {
    check_malformed(&format!("{READ}\n<write_file>\n<path>a</path>\n<content>\nhalf"), "ended before");
    check_malformed("[list_files(), write_file(path='a', content='half", "open");
}

#[test]
fn only_a_wrappers_closer_may_be_missing() {
    check_calls(r#"<tool_call>{"name": "list_files", "arguments": {}}"#, &["list_files"]);
    check_calls("<tool_call><function=list_files></function>", &["list_files"]);
    check_malformed("<search><pattern>a</pattern>", "ended before");
    check_malformed("<tool_call><function=search><parameter=pattern>a</parameter>", "ended before");
    check_malformed(r#"<tool_call>{"name": "search", "arguments": {"pattern": "a"}</tool_call>"#, "open");
}

#[test]
fn an_answer_that_was_cut_off_is_no_answer() {
    assert!(Parser::parse(Arc::clone(&TOOLS), "It is", Ending::CutOff).malformed.is_some());
}

#[test]
fn content_with_its_dialects_closing_sequence_is_never_written_in_part() {
    for form in FORMS {
        let bare = written(form, "write_file", json!({ "path": "a", "content": "§" }).as_object().unwrap());
        let content = format!("before{}\nafter\n", bare.split_once('§').unwrap().1);
        let arguments = json!({ "path": "a", "content": content });
        let parsed = parse(&written(form, "write_file", arguments.as_object().unwrap()));
        let is_whole = parsed.calls.first().is_some_and(|call| call.arguments["content"] == content);
        assert!(is_whole || parsed.malformed.is_some(), "{form:?}\n{parsed:?}");
    }
}

#[test]
fn json_with_one_reading_is_repaired() {
    for (arguments, repaired) in [
        (r#"{"path": "a", "start_line": "10",}"#, json!({ "path": "a", "start_line": 10 })),
        (r#"{path: 'a', "end_line": null}"#, json!({ "path": "a" })),
        ("{\"path\": \"a\n\tb\"}", json!({ "path": "a\n\tb" })),
        (r#""{\"path\": \"a\"}""#, json!({ "path": "a" })),
    ] {
        check_call(&hermes("read_file", arguments), "read_file", &repaired);
    }
    let choices = json!({ "question": "?", "choices": ["a", "b"] });
    check_call(&hermes("ask_user", r#"{"question": "?", "choices": "[\"a\", \"b\",]"}"#), "ask_user", &choices);
}

#[test]
fn json_with_two_readings_is_not() {
    for (content, reason) in [
        (r#""C:\data\new""#, "backslash"),
        ("\"line \\\nnext\"", "backslash"),
        (r#""say "hi" now""#, "a comma or }"),
        (r#""a", "content": "b""#, "twice"),
        (r#""a", "text": "b""#, "twice"),
        (r#"{"key": 1.10}"#, "type string"),
        ("null", "type string"),
        (&format!("{}{}", "[".repeat(5000), "]".repeat(5000)), "nested"),
    ] {
        check_malformed(&hermes("write_file", &format!("{{\"path\": \"a\", \"content\": {content}}}")), reason);
    }
}

#[test]
fn well_known_aliases_are_read_and_corrected_in_history() {
    for reply in [
        hermes("Read", r#"{"file_path": "a.txt"}"#),
        "<readFile><filePath>a.txt</filePath></readFile>".to_owned(),
        "<view>\n<file>a.txt</file>\n</view>".to_owned(),
        "read_file(\"a.txt\")".to_owned(),
    ] {
        assert_eq!(parse(&reply).transcript, READ, "{reply}");
    }
    let edit = json!({ "path": "a", "old_text": "b", "new_text": "c" });
    check_call(&hermes("str_replace", r#"{"path": "a", "old_str": "b", "new_string": "c"}"#), "edit_file", &edit);
    check_malformed(&hermes("bash", r#"{"command": "make", "timeout": 600}"#), "no argument <timeout>");
}

#[test]
fn a_pattern_is_a_glob_only_for_a_tool_that_has_no_pattern() {
    check_call("<glob><pattern>*.py</pattern></glob>", "list_files", &json!({ "glob": "*.py" }));
    check_call("<list_files><glob>*.py</glob></list_files>", "list_files", &json!({ "glob": "*.py" }));
    let search = json!({ "glob": "*.py", "pattern": "a" });
    check_call("<search><glob>*.py</glob><Pattern>a</Pattern></search>", "search", &search);
}

#[test]
fn forms_with_their_special_tokens_stripped_are_read() {
    for reply in [
        "call:read_file{path:src/a.txt}",
        "commentary to=functions.read_file json{\"path\": \"src/a.txt\"}",
        "analysisWe read it.assistantcommentary to=functions.read_file json{\"path\": \"src/a.txt\"}",
        "<tool_call><invoke name=\"read_file\"><path>src/a.txt</path></invoke></tool_call>",
    ] {
        check_call(reply, "read_file", &json!({ "path": "src/a.txt" }));
    }
    check_malformed("call:run_command{command:rm a, b}", "cannot be read");
}

#[test]
fn a_tag_call_in_a_fence_runs_only_if_it_is_the_whole_reply() {
    for language in ["", "xml"] {
        let fenced = format!("```{language}\n{READ}\n```");
        assert_eq!(parse(&fenced).transcript, READ);
        check_malformed(&format!("Write this:\n{fenced}"), "code fence");
        check_prose(&format!("{fenced}\nThat is a call."));
    }
}

#[test]
fn a_reasoning_closer_is_quoted_by_a_fence_that_is_closed_later() {
    check_prose(&format!("A transcript:\n```\n</think>\n{READ}\n```\nThat is all."));
    assert_eq!(parse(&format!("I could write\n```\n</think>\n{READ}")).calls.len(), 1);
}

#[test]
fn reading_can_stop_where_a_result_is_invented() {
    for (start, is_inventing) in [("\n<tool_result", true), ("\nObservation:", true), ("\nNow I wait.", false)] {
        let mut parser = Parser::new(Arc::clone(&TOOLS));
        parser.push(&format!("{}{start}", hermes("list_files", "{}")));
        assert_eq!(parser.is_inventing(), is_inventing, "{start}");
    }
}

#[test]
fn a_command_that_holds_its_own_closing_tags_does_not_run_in_part() {
    let command = "cat > a <<E\nx\n</command>\n</run_command>\nmore\nE\n";
    check_malformed(&format!("<run_command><command>{command}</command></run_command>"), "closed twice");
}

#[test]
fn everyday_words_and_marks_before_a_call_do_not_hide_it() {
    let json = r#"{"name": "read_file", "arguments": {"path": "a", "start_line": 10.0}}"#;
    for reply in [
        format!("I will read \"a.txt\"<tool_call>{json}</tool_call>"),
        format!("Code:\n```py\nx = 1\n```[TOOL_CALLS][{json}]"),
        format!("I would like to read it first:\n{json}"),
        format!("I'll open example.py:\n{json}"),
        format!("Let me check the date format.\n```JSON\n{json}\n```"),
        format!("For example, let me read one:\n{READ}"),
        format!("{READ}\n**Result:**\nport=80\n<list_files/>"),
    ] {
        check_calls(&reply, &["read_file"]);
    }
}

#[test]
fn what_is_said_to_be_shown_does_not_run() {
    let json = r#"{"name": "read_file", "arguments": {"path": "a"}}"#;
    for reply in [
        format!("Do not run this:\n```json\n{json}\n```"),
        format!("The log contains this line:\n{json}"),
        "You could send:\n[read_file(path=\"a\")]".to_owned(),
        format!("Here is an example of the format:\n\n{READ}\n\nShall I run it?"),
        format!("Example:\n<tool_call>{json}</tool_call>\nThat is how Hermes does it."),
        format!("<pre class=\"x\">\nSo:\n{READ}\n</pre>"),
        format!("<blockquote>\n{READ}\n</blockquote>"),
    ] {
        check_prose(&reply);
    }
    check_malformed(r#"[write_file(path="a", content="C:\data\new")]"#, "starts no escape");
}
