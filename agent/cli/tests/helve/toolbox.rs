use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::goals::heard;
use crate::support::mcp::{Client, messages, serve};
use crate::support::{
    COMMANDS, Finished, Project, WRITES, assert_has, call_of, edit_call, eventually, saved_forms, spawn, write_call,
};

const COUNT: &str = r#"export const description = "Count the words of a file.";
export const inputSchema = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
export const tests = [{ files: { "a.txt": "one two\n" }, input: { path: "a.txt" }, expect: { words: 2 } }];
export default async function (input, tools) {
  const text = await tools.read_file({ path: input.path });
  return { words: text.trim().split(/\s+/).length }; // é
}
"#;

/// The body is on line 4.
fn script(body: &str) -> String {
    format!(
        "export const description = 'A tool.';\nexport const inputSchema = {{ type: 'object' }};\nexport default async function (input, tools) {{\n{body}\n}}\n"
    )
}

fn with_tool(body: &str) -> Project {
    Project::new(&[(".helve/toolbox/mine.js", &script(body)), ("a.txt", "old\n")])
}

fn run(body: &str, flags: &[&str]) -> Finished {
    with_tool(body).call("mine", &json!({}), flags)
}

fn listed(project: &Project) -> Vec<Value> {
    project
        .helve(&["tools", "list", "--json"])
        .exits(0)
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].clone())
        .collect()
}

#[test]
fn a_failing_tool_is_repaired_and_reused_by_a_new_conversation_and_an_mcp_client() {
    let project = Project::new(&[("poem.txt", "so much depends\n")]);
    let (path, test) = (".helve/toolbox/count.js", call_of("test_tool", &json!({ "name": "count" })));
    let count = "<count>\n<path>poem.txt</path>\n</count>";
    let model = ScriptedModel::start([
        call_of("load_tools", &json!({ "group": "toolbox" })),
        write_call(path, &COUNT.replace(".trim()", "")) + &test,
        count.to_owned(),
        edit_call(path, "text.split", "text.trim().split") + &test,
        count.to_owned(),
        "Three.".to_owned(),
        "Still.".to_owned(),
    ]);
    project.run(&model, WRITES).exits(0);
    project.run(&model, &["--continue"]).exits(0);
    let requests = model.requests();
    assert_has(requests[1].last_message(), "export default async function (input, tools)");
    assert_has(requests[2].last_message(), r#"expected {"words":2}, but got {"words":3}"#);
    assert_has(requests[3].last_message(), "It is not on offer until its tests pass");
    assert_has(requests[4].last_message(), "count passes its tests (1)");
    assert_has(requests[5].last_message(), r#"{"words":3}"#);
    assert!(requests.windows(2).all(|pair| pair[1].messages().starts_with(pair[0].messages())));

    let model = ScriptedModel::start([count, "Three."]);
    project.run(&model, &[]).exits(0);
    assert_has(&heard(&model), "{\"words\":3}\n</tool_result>\n\nYou now also have these tools:");
    assert_has(&heard(&model), "- count(path): Count the words of a file.");

    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth"]));
    Client::stateless(&url).call("count", &json!({ "path": "poem.txt" })).is(r#"{"words":3}"#);
    Client::stateless(&url).call("count", &json!({})).fails("`path` is missing");
    project.helve(&["tools", "test", ".helve/toolbox"]).exits(0).prints("1 passed");
}

#[test]
fn a_pass_ends_when_a_tool_that_the_tests_ran_changes() {
    let project = with_tool("return 1;");
    let outer = script("return tools.mine();") + "export const tests = [{ expect: '1' }];";
    project.write(".helve/toolbox/outer.js", outer);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth"]));
    let client = Client::stateless(&url);
    client.call("outer", &json!({})).is("1");

    project.write(".helve/toolbox/mine.js", script("return 2;"));
    project.call("outer", &json!({}), &[]).exits(1).prints("not on offer");
    client.call("outer", &json!({})).fails("not on offer");
    project.write(".helve/toolbox/mine.js", script("return 3 - 2;"));
    client.call("outer", &json!({})).is("1");
}

#[test]
fn a_client_is_told_when_a_tool_is_saved() {
    let project = Project::new(&[]);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth"]));
    let client = Client::stateless(&url);
    let listening = client.request("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    let mut heard = messages(listening.send().unwrap());
    assert_has(&heard.next().unwrap().to_string(), "acknowledged");
    project.write(".helve/toolbox/count.js", COUNT);
    assert_eq!(heard.next().unwrap()["method"], "notifications/tools/list_changed");
    assert_has(&client.request("tools/list", json!({})).send().unwrap().text().unwrap(), "Count the words");
}

#[test]
fn each_call_that_it_makes_gets_the_usual_approval() {
    let body = "return tools.edit_file({ path: 'a.txt', old_text: 'old', new_text: 'new' });";
    let project = with_tool(body);
    project
        .call("mine", &json!({}), &[])
        .exits(1)
        .prints("mine.js:4: Error: edit_file: Nothing was written")
        .prints("--allow writes");
    let model = ScriptedModel::start(["<mine></mine>", "Done."]);
    project.run(&model, WRITES).exits(0).says("Changed a.txt");
    project.helve(&["undo"]).exits(0);
    assert_eq!(project.read("a.txt"), "old\n");

    run("try { await tools.read_file({ path: '../x' }) } catch (error) { return 'caught' }", &[])
        .exits(0)
        .prints("caught");
    run("return tools.run_command({ command: 'echo hi; exit 3' })", COMMANDS).exits(0).prints("exit status 3");
    run("return tools.delegate({ agent: 'general', task: 'x' })", &[]).exits(1).prints("There is no tool `delegate`");

    project.write("../home/agents/reader.md", "---\nmode: primary\ntools: read_file, toolbox\n---\n");
    let model = ScriptedModel::start(["<mine></mine>", "Done."]);
    project.run(&model, &["--allow", "writes", "--agent", "reader"]).exits(0);
    assert_has(&heard(&model), "edit_file may not be used");
}

#[test]
fn each_limit_is_named() {
    for (body, problem) in [
        ("for (;;) try { for (;;) {} } catch {}", "5 s of CPU time"),
        ("const all = []; for (;;) all.push(new Array(1e6).fill(1));", "128 MiB of memory"),
        ("let text = 'x'; for (;;) text = [text, text].join('');", "128 MiB of memory"),
        ("const deeper = () => deeper() + 1; deeper();", "1 MiB of stack"),
        ("return 'x'.repeat(2 << 20);", "1 MiB on output"),
        ("return tools.mine({});", "the limit on nesting"),
        ("await new Promise(() => {});", "nothing will ever settle"),
        ("await import('os');", "cannot import"),
        ("console.log('so far', { a: 1 }); null.x;", "mine.js:4: TypeError"),
        ("let a = ;", "mine.js:4: SyntaxError"),
    ] {
        run(body, &[]).exits(1).prints(problem);
    }
    let outside = "return ['require', 'process', 'fetch', 'std', 'os', 'tools'].filter((name) => name in globalThis)";
    assert_eq!(run(outside, &[]).exits(0).stdout, "[]\n");
    run(
        "await tools.run_command({ command: 'sleep 6' }); for (let n = 0; n < 1e5; n++); return 'woke'",
        &["--allow", "commands"],
    )
    .exits(0);
}

#[test]
fn loading_a_repositorys_toolbox_has_no_effect() {
    let writes = "await tools.write_file({ path: 'made', content: '' });";
    let tested = script(&format!("{writes} return tools.run_command({{ command: 'echo ran' }})"))
        + "export const tests = [{ expect: '[Command: exit status 0.]\\nran' }];";
    let project = Project::new(&[
        (".helve/toolbox/early.js", &(script("") + writes)),
        (".helve/toolbox/tested.js", &tested),
        (".helve/toolbox/read_file.js", &script("return 'shadow'")),
        (".helve/toolbox/delegate.js", &script("return 'shadow'")),
        ("a.txt", "real"),
    ]);
    project
        .helve(&["tools", "list", "--allow", "writes,commands"])
        .says("tools is not defined")
        .says("run_command may not be used")
        .says("built-in tool's name");
    assert!(
        !project.has("made")
            && ["early", "tested", "delegate"].iter().all(|name| !listed(&project).contains(&json!(name)))
    );
    project.call("read_file", &json!({ "path": "a.txt" }), &[]).prints("real");

    project.call("test_tool", &json!({ "name": "tested" }), COMMANDS).exits(0);
    assert!(listed(&project).contains(&json!("tested")) && !project.has("made"));
}

#[test]
fn a_script_works_however_it_was_saved_and_a_mention_starts_nothing() {
    for bytes in saved_forms(COUNT) {
        let project = Project::new(&[("a.txt", "a b c")]);
        project.write(".helve/toolbox/count.js", bytes);
        project.call("count", &json!({ "path": "a.txt" }), &[]).exits(0).prints(r#"{"words":3}"#);
    }
    let project = Project::new(&[(".helve/toolbox/count.js", "broken (")]);
    assert_eq!(
        project.run(&ScriptedModel::start(["I could use count."]), &[]).exits(0).never_says("count.js").stdout,
        "I could use count.\n"
    );
}

#[test]
fn a_script_reads_whole_files_and_its_forgotten_promises_count() {
    let copy =
        "const content = await tools.read_file({ path: 'a.txt' }); await tools.write_file({ path: 'b.txt', content });";
    for text in ["line\n".repeat(5000), String::new()] {
        let project = Project::new(&[(".helve/toolbox/mine.js", &script(copy)), ("a.txt", &text)]);
        project.call("mine", &json!({}), WRITES).exits(0);
        assert_eq!(project.read("b.txt"), text);
    }
    let forgetful =
        "['b', 'c'].forEach(async (path) => { await tools.write_file({ path, content: '' }) }); return 'ok';";
    run(forgetful, &[]).exits(1).prints("did not await");
    run(forgetful, WRITES).exits(0);
    run("try { await tools.read_file({ path: 'none' }) } catch { return 'caught' }", &[]).exits(0);
}

#[test]
fn one_reply_can_save_or_repair_a_tool_and_call_it() {
    let (project, path) = (Project::new(&[("a.txt", "one two three")]), ".helve/toolbox/count.js");
    let count = "<count>\n<path>a.txt</path>\n</count>";
    let model = ScriptedModel::start([
        write_call(path, &COUNT.replace(".trim()", "")) + count,
        edit_call(path, "text.split", "text.trim().split") + count,
        "Three.".to_owned(),
    ]);
    project.run(&model, WRITES).exits(0);
    assert_has(
        &model.requests()[1].messages().iter().map(ToString::to_string).collect::<String>(),
        "until its tests pass",
    );
    assert_has(&heard(&model), r#"{"words":3}"#);
}

#[test]
fn no_client_is_shown_a_property_that_is_only_true() {
    let source = script("").replace("'object'", "'object', properties: { a: true }");
    let tools =
        Project::new(&[(".helve/toolbox/mine.js", &source)]).helve(&["tools", "list", "--json"]).exits(0).json();
    let mine = tools.as_array().unwrap().iter().find(|tool| tool["name"] == "mine").unwrap();
    assert_eq!(mine["inputSchema"]["properties"]["a"], json!({}));
}

fn with_saved_tool(body: &str) -> Project {
    let head = "export const description = 'Stamp files.';\nexport const inputSchema = { type: 'object' };\n";
    let tool = format!("{head}export default async function (input, tools) {{ {body} }}\n");
    Project::new(&[(".helve/toolbox/stamp.js", &tool)])
}

const STAMP_A: &str = "await tools.write_file({ path: 'a', content: 'x' });";

const STAMP_B: &str = "await tools.write_file({ path: 'b', content: 'x' });";

#[test]
fn a_saved_tool_loses_an_auto_approval_that_is_turned_off_while_it_runs() {
    let project =
        with_saved_tool(&format!("{STAMP_A} await tools.run_command({{ command: 'sh wait.sh' }}); {STAMP_B}"));
    project.write("wait.sh", "until [ -e go ]; do sleep 0.05; done\n");
    project.configure(&json!({ "autoApproveWrites": true }));
    let model = ScriptedModel::start([call_of("stamp", &json!({})), "Done.".into()]);
    let child = spawn(&mut project.agent(&model, COMMANDS));
    assert!(eventually(|| project.has("a")));
    project.configure(&json!({}));
    project.write("go", "");
    Finished::of(child).says("nobody is there to approve it");
    assert!(!project.has("b"));
}

#[test]
fn one_call_of_a_saved_tool_is_undone_as_one() {
    let project = with_saved_tool(&format!("{STAMP_A} {STAMP_B}"));
    project.call("stamp", &json!({}), WRITES).exits(0);
    assert!(project.has("b"));
    project.helve(&["undo"]).exits(0);
    assert!(!project.has("a") && !project.has("b"));
}

#[test]
fn errors_and_what_json_cannot_hold_are_logged() {
    let project =
        with_saved_tool("const loop = {}; loop.loop = loop; console.log(new Error('No ink'), 1n, loop, [2]); throw 0;");
    project.call("stamp", &json!({}), &[]).exits(1).prints("Error: No ink 1 [object Object] [2]");
}
