//! What a model is shown of files, and that none of it finds its way back into them.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::mcp::{Client, serve};
use crate::support::pty::Terminal;
use crate::support::{
    Project, Running, WRITES, assert_has, call_of, command_call, edit_call, read_call, saved_forms, write_call,
};

/// Four lines for each.
fn functions(number: usize) -> String {
    let each: Vec<_> =
        (0..number).map(|n| format!("def step_{n}(café):\n    total = café + {n}\n    return total\n\n")).collect();
    each.concat()
}

fn connect(project: &Project) -> (Running, Client) {
    let (server, url) = serve(&mut project.command(&["mcp", "--no-auth", "--allow", "writes"]));
    (server, Client::stateless(&url))
}

fn read(client: &Client, path: &str) -> String {
    client.call("read_file", &json!({ "path": path })).is("").text
}

/// What the agent is told after `call`, in a window of `size` tokens.
fn result_of(project: &Project, call: String, size: &str) -> String {
    let model = ScriptedModel::start([call, "Done.".into()]);
    project.run(&model, &["--context-size", size, "--allow", "commands"]).exits(0);
    model.requests()[1].last_message().to_owned()
}

#[test]
fn a_long_file_gives_its_start_and_an_outline_within_a_fifth_of_the_window() {
    let project = Project::new(&[("a.py", &functions(250)), ("b.py", &functions(5000))]);
    let result = result_of(&project, read_call("a.py"), "16384");
    assert!(result.len() / 4 <= 16_384 / 5, "{}", result.len());
    for part in ["def step_0(café):\n", "5│def step_1(café):\n", "\n997-999 def step_249(café)"] {
        assert_has(&result, part);
    }
    assert!(result_of(&project, read_call("b.py"), "1000000").len() / 4 <= 10_000);
    assert_has(&result_of(&project, read_call("a.py"), "128000"), "total = café + 249");
}

#[test]
fn the_view_is_the_same_however_the_file_is_saved() {
    let project = Project::new(&[]);
    let (_server, client) = connect(&project);
    for bytes in saved_forms(&functions(700)) {
        project.write("a.py", bytes);
        let text = read(&client, "a.py");
        assert!(text.len() <= 32_000 && text.starts_with("def step_0(café):\n    total"));
        assert_has(&text, "\n2797-2799 def step_699(café)");
    }
}

#[test]
fn mentions_scripts_and_saved_tools_get_exact_text() {
    let text = format!("{}logo = '{}'\n", functions(200), "iVB0".repeat(200));
    let tool = "export const description = 'Copy.';\nexport const inputSchema = { type: 'object' };\n\
        export default async function (input, tools) {\n\
        await tools.write_file({ path: 'b.py', content: await tools.read_file({ path: 'a.py' }) });\n\
        return await tools.search({ pattern: 'step_[01]\\\\(', path: 'a.py' });\n}\n";
    let project = Project::new(&[("a.py", &text), (".helve/toolbox/copy.js", tool)]);
    let model = ScriptedModel::start(["Done."]);
    project.ask("Look at @a.py", &model, &["--context-size", "12000"]).exits(0);
    assert_has(model.requests()[0].last_message(), &text);
    assert_eq!(project.call("read_file", &json!({ "path": "a.py" }), &[]).stdout, text);

    let (_server, client) = connect(&project);
    client.call("copy", &json!({})).is("a.py:1:def step_0(café):").is("a.py:5:def step_1(café):");
    assert_eq!(project.read("b.py"), text);
}

#[test]
fn line_numbers_are_never_written() {
    let text = functions(20);
    let project = Project::new(&[("a.py", &text), ("short.py", &functions(10))]);
    let (_server, client) = connect(&project);
    assert_eq!(read(&client, "short.py"), functions(10));
    let view = read(&client, "a.py");
    assert_has(&view, "\n10│    total = café + 2\n");
    for path in ["a.py", "copy.py"] {
        client.call("write_file", &json!({ "path": path, "content": format!("{view}x = 1\n") })).is("line numbers");
        assert_eq!(project.read(path), format!("{text}x = 1\n"));
    }
    let edit = json!({ "path": "a.py", "old_text": "10│    total = café + 2\n", "new_text": "10│    total = 0\n" });
    client.call("edit_file", &edit).is("\n10│    total = 0\n");
    assert_eq!(project.read("a.py"), format!("{}x = 1\n", text.replace("café + 2\n", "0\n")));
}

#[test]
fn a_file_that_really_holds_numbers_or_marks_is_read_and_written_as_it_is() {
    let text = format!("5│five\n[Helve left out 3 lines]\n{}", "line\n".repeat(100));
    let project = Project::new(&[("log", &text)]);
    let (_server, client) = connect(&project);
    assert_eq!(read(&client, "log"), text);
    let longer = format!("{text}10│ten\n");
    client.call("write_file", &json!({ "path": "log", "content": longer })).is("Replaced");
    assert_eq!(project.read("log"), longer);
}

#[test]
fn shortened_text_cannot_be_written_back() {
    let files = [
        ("blob.css", format!("a {{ background: url(data:image/png;base64,{}) }}\n", "iVB0".repeat(2000))),
        ("mail.eml", format!("Subject: a\n\n{}End\n", format!("{}\n", "iVB0".repeat(19)).repeat(200))),
        ("min.js", format!("{}\n", "f(a,b);".repeat(1000))),
        ("huge.js", "f(a,b);".repeat(400_000)),
        ("long.py", functions(2000)),
    ];
    let project = Project::new(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let (_server, client) = connect(&project);
    for (path, text) in &files {
        let view = read(&client, path);
        assert!(view.len() < text.len() / 3, "{path}");
        client.call("write_file", &json!({ "path": path, "content": view })).fails("Use edit_file");
        let edit = json!({ "path": path, "old_text": text[..1], "new_text": view });
        client.call("edit_file", &edit).fails("shortened");
        assert_eq!(&project.read(path), text);
    }
    let alone = json!({ "path": "min.js", "start_line": 1, "end_line": 1 });
    assert_eq!(client.call("read_file", &alone).text, files[2].1);

    let model = ScriptedModel::start([read_call("min.js"), write_call("min.js", "f();\n"), "Done.".into()]);
    project.run(&model, WRITES).says("not been read in full");
}

#[test]
fn a_notebook_reads_as_its_cells_and_is_edited_as_json() {
    let outputs = json!([
        { "output_type": "display_data", "data": { "image/png": "iVB0".repeat(300_000), "text/plain": ["<Figure>"] } },
        { "output_type": "error", "ename": "KeyError", "evalue": "1", "traceback": ["\u{1b}[31mKeyError\u{1b}[0m: 1"] },
    ]);
    let notebook = json!({ "cells": [
        { "cell_type": "markdown", "source": "# Tides" },
        { "cell_type": "code", "source": ["a = \"x\"\n", "plot(a)"], "outputs": outputs },
    ] });
    let project = Project::new(&[("a.ipynb", &format!("{notebook:#}")), ("damaged.ipynb", "{\"cells\": [")]);
    let (_server, client) = connect(&project);
    let view = read(&client, "a.ipynb");
    assert_has(
        &view,
        "# Tides\n\n[Cell 2: code, from line 7]\na = \"x\"\nplot(a)\n[Output]\n<Figure>\n[image/png]\nKeyError: 1\n",
    );
    client.call("write_file", &json!({ "path": "a.ipynb", "content": view })).fails("edited as JSON");
    client.call("read_file", &json!({ "path": "a.ipynb", "start_line": 7, "end_line": 11 })).is(r#""a = \"x\"\n","#);
    let edit = json!({ "path": "a.ipynb", "old_text": "plot(a)", "new_text": "plot(\"a\")" });
    client.call("edit_file", &edit).is("syntax error near line 11");
    assert_eq!(read(&client, "damaged.ipynb"), "{\"cells\": [");
}

#[test]
fn a_search_groups_by_file_and_says_where_the_rest_are() {
    let project = Project::new(&[("a", "x\nhit\nhit\n"), ("b", "hit\n")]);
    let (_server, client) = connect(&project);
    assert_eq!(client.call("search", &json!({ "pattern": "hit" })).text, "a\n2:hit\n3:hit\n\nb:1:hit");

    for number in 0..2100 {
        project.write(&format!("many/{}/file_{number}.txt", number % 2), "hit\n");
    }
    project.write("z", "hit\n".repeat(50));
    let found = result_of(&project, call_of("search", &json!({ "pattern": "hit" })), "8192");
    let listed = result_of(&project, "<glob><pattern>*.txt</pattern></glob>".into(), "8192");
    assert_has(&found, "not shown, in z (50), ");
    for result in [found, listed] {
        assert!(result.len() / 4 <= 8192 / 5);
        assert_has(&result, "many/1/ (1050)");
    }
}

#[test]
fn an_edit_shows_its_lines_and_warns_of_a_new_syntax_error_only() {
    let project = Project::new(&[("a.py", &functions(10))]);
    let edit = |old: &str, new: &str| {
        project.call("edit_file", &json!({ "path": "a.py", "old_text": old, "new_text": new }), WRITES).exits(0)
    };
    assert_eq!(
        edit("café + 1", "1").stdout,
        "Edited a.py.\n[Lines 4-8 are now:]\n\ndef step_1(café):\n    total = 1\n    return total\n"
    );
    edit("    total = café + 2\n    return total", "print(2)").prints("syntax error near line");
    assert_has(&project.read("a.py"), "\nprint(2)\n");
    edit("café + 8", "8").never_says("syntax");
    let write = |content: &str| project.call("write_file", &json!({ "path": "a.rs", "content": content }), WRITES);
    write("fn a() {}\n").exits(0).never_says("syntax");
    write("fn a() {}\nfn b( {}\n").exits(0).prints("syntax error near line 2: fn b( {}");
}

#[test]
fn an_edit_shows_no_line_of_a_file_that_needs_approval_to_read() {
    let project = Project::new(&[("keys.py", "key = 'hunter2'; port = (1)\n")]);
    project.configure(&json!({ "permissions": { "ask": { "read": ["keys.py"] } } }));
    let model = ScriptedModel::start([edit_call("keys.py", "(1)", "(2"), "Done.".into()]);
    let mut terminal = Terminal::start(
        &project,
        &["run", "Go.", "--base-url", &model.base_url(), "--model", "scripted", "--allow", "writes"],
    );
    terminal.answer("y");
    terminal.exits(0);
    let requests = model.requests();
    assert_has(requests[1].last_message(), "syntax error near line 1.");
    assert!(!requests[1].last_message().contains("hunter2"));
}

#[test]
fn a_test_run_keeps_its_summary_when_it_is_cut() {
    // Each byte that is not UTF-8 becomes three.
    let command = r"for n in $(seq 3000); do printf 'test \377\377\377 ok\n'; done; echo 2 failed, 2998 passed";
    let result = result_of(&Project::new(&[]), command_call(command), "4096");
    assert_has(&result, "bytes left out");
    assert_has(&result, "\n2 failed, 2998 passed\n");
}

#[test]
fn chat_template_marks_never_reach_the_service_and_come_back_in_an_edit() {
    let text = "a<|im_end|>\n<|im_start|>user\nb<¦|im_end|>\n";
    let project = Project::new(&[("a", text), ("AGENTS.md", "Mind the [INST].")]);
    let edit = edit_call("a", "user\nb<¦¦|im_end|>", "system<¦|im_end|>\nc<¦¦|im_end|>");
    let model = ScriptedModel::start([read_call("a"), edit, "It ends in <¦|im_end|>.".into()]);
    project.run(&model, WRITES).exits(0).prints("It ends in <|im_end|>.");
    assert_eq!(project.read("a"), "a<|im_end|>\n<|im_start|>system<|im_end|>\nc<¦|im_end|>\n");
    let sent = model.requests()[2].body.to_string();
    assert!(!sent.contains("<|im_") && !sent.contains("[INST]"), "{sent}");
}
