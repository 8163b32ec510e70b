//! A value reaches its file without the protocol's marks, and with all of its own line breaks.

use serde_json::json;

use crate::dialects::{FORMS, written};
use crate::{check_call, check_malformed, parse};

fn invoke(tool: &str, arguments: &[(&str, &str)]) -> String {
    let values: Vec<_> =
        arguments.iter().map(|(name, value)| format!("<parameter name=\"{name}\">{value}</parameter>\n")).collect();
    format!("<invoke name=\"{tool}\">\n{}</invoke>", values.concat())
}

fn write(path: &str, content: &str) -> String {
    invoke("write_file", &[("path", path), ("content", content)])
}

fn edit(path: &str, old: &str, new: &str) -> String {
    invoke("edit_file", &[("path", path), ("old_text", old), ("new_text", new)])
}

#[test]
fn marks_that_cannot_be_the_files_are_taken_off() {
    for content in [
        "print(1)\n</content>\n",
        "<content>\nprint(1)\n</content>",
        "\n```python\nprint(1)\n```\n",
        "~~~~\nprint(1)\n~~~~",
        "<![CDATA[print(1)\n]]>",
        "\n<![CDATA[\nprint(1)\n]]>\n",
        "<![CDATA[\n```py\nprint(1)\n```\n]]>",
    ] {
        let reply = write("a.py", content);
        check_call(&reply, "write_file", &json!({ "path": "a.py", "content": "print(1)\n" }));
        assert_eq!(
            parse(&reply).transcript,
            "<write_file>\n<path>a.py</path>\n<content>\nprint(1)\n</content>\n</write_file>"
        );
    }
    let edited = json!({ "path": "a.xml", "old_text": "<a>", "new_text": "<b>" });
    check_call(&edit("a.xml</path>", "<![CDATA[<a>]]>", "<![CDATA[<b>]]>"), "edit_file", &edited);
    let command = invoke("run_command", &[("command", "<![CDATA[a && b]]>"), ("timeout_seconds", "<![CDATA[5]]>")]);
    check_call(&command, "run_command", &json!({ "command": "a && b", "timeout_seconds": 5 }));
}

#[test]
fn a_fence_comes_off_in_every_dialect() {
    for form in FORMS {
        let arguments = json!({ "path": "a.rs", "content": "```rust\nfn a() {}\n```\n" });
        let reply = written(form, "write_file", arguments.as_object().unwrap());
        check_call(&reply, "write_file", &json!({ "path": "a.rs", "content": "fn a() {}\n" }));
    }
}

#[test]
fn marks_that_may_be_either_send_the_call_back() {
    for reply in [
        write("a.py", "print(1)\n</write_file>\n"),
        write("a.py", "print(1)\n</tool_call>"),
        write("a.py", "print(1)\n<|im_end|>"),
        write("a.py", "<tool_result>\nprint(1)\n</tool_result>"),
        write("a.py", "<content>\nprint(1)\n"),
        write("a.py", "```python\nprint(1)\n"),
        write("a.py", "```python\nprint(1)\n```\nThat prints 1.\n"),
        write("a.py", "<![CDATA[a]]]]><![CDATA[>b]]>"),
        write("requirements.txt", "```\nflask\n```\n"),
        write("Makefile", "```make\nall:\n```\n"),
        write("README.md", "```markdown\n# Title\n```\n"),
        edit("a.py", "x = 1", "```python\nx = 2\n```"),
        edit("a.py", "x = 1", "x = 2</old_text>"),
        edit("a.xml", "one", "<![CDATA[two]]>"),
    ] {
        check_malformed(&reply, "would be saved");
    }
}

#[test]
fn a_value_that_runs_into_the_next_argument_goes_back() {
    for closer in ["</new_text>", "</old_text>", "</param>", ""] {
        let swallowing = format!("plum{closer}\n<parameter name=\"replace_all\">true");
        check_malformed(&edit("a.txt", "kiwi", &swallowing), "not closed before <replace_all>");
    }
    let qwen =
        "<function=run_command><parameter=command>ls</command><parameter=timeout_seconds>5</parameter></function>";
    check_malformed(qwen, "not closed before <timeout_seconds>");
}

#[test]
fn a_files_own_marks_stay() {
    for (path, content) in [
        ("a.md", "```sh\nmake\n```\n"),
        ("a.xml", "<content>\n<![CDATA[x]]>\n</content>\n"),
        ("a.xml", "<call>\n<parameter name=\"path\">a</parameter>\n</call>\n"),
        ("a.rst", "~~~~~\nTitle\n~~~~~\n\nText\n"),
        ("a.jinja", "<|im_start|>user\n{{ text }}<|im_end|>\n"),
    ] {
        check_call(&write(path, content), "write_file", &json!({ "path": path, "content": content }));
    }
    for (path, old, new) in [
        ("a.xml", "5</param>", "6</param>"),
        ("a.xml", "<a><![CDATA[5]]></a>", "<![CDATA[6]]>"),
        ("a.md", "TODO", "```sh\nmake\n```"),
        ("a.py", "```sh\na\n```", "```sh\nb\n```"),
    ] {
        check_call(&edit(path, old, new), "edit_file", &json!({ "path": path, "old_text": old, "new_text": new }));
    }
    let exact = json!({ "path": "a.py", "content": "```\nx\n```\n</content>" });
    check_call(&format!("<write_file>{exact}</write_file>"), "write_file", &exact);
}

#[test]
fn dialects_without_layout_keep_every_line_break() {
    let exact = FORMS
        .iter()
        .filter(|form| ["DSML", "arg_value", "<|open|>", "minimax[>"].iter().any(|mark| form.1.contains(mark)));
    let mut count = 0;
    for (form, each) in exact {
        let arguments = json!({ "path": "a", "old_text": "\nx\n", "new_text": "y\n\n" });
        let reply = written((form, &each.replace("\nVALUE", "VALUE")), "edit_file", arguments.as_object().unwrap());
        check_call(&reply, "edit_file", &arguments);
        assert!(!parse(&reply).calls[0].is_raw);
        count += 1;
    }
    assert_eq!(count, 5);
    let deleted_line = json!({ "path": "a", "old_text": "x\n", "new_text": "" });
    check_call(&edit("a", "x\n", ""), "edit_file", &deleted_line);
    check_call(&edit("a", "\nx\n\n", "\n"), "edit_file", &deleted_line);
}
