//! The terminal UI in a real pseudo-terminal.

use helve_evals::{Reply, ScriptedModel};
use serde_json::json;

use crate::support::mcp::{Client, ToolResult, result};
use crate::support::screen::{CTRL_O, DOWN, ESCAPE, Screen, UP};
use crate::support::{Project, assert_has, call_of, command_call, delegate_call, edit_call, eventually, read_call};

#[test]
fn it_needs_a_terminal_and_gives_it_back_however_it_ends() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start([Reply::text("Hm, so").then_stall()]));
    project.helve(&[]).exits(2).says("helve run");
    project.helve(&["agent"]).exits(2).says("'agents'");
    for keys in ["\x03", "\x04", "/quit\r"] {
        Screen::open(&project, &model, &[]).press(keys).exits_restored(0);
    }
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("Go").shows("Hm").terminate().exits_restored(130);
    screen.shows("helve --resume");
    Screen::open(&project, &model, &["--continue"]).shows("› Go").shows("Hm").shows("Stopped.");
}

#[test]
fn markdown_streams_and_rows_open() {
    let first = format!("<think>First this.\nThen that.</think>Let me **look**.\n{}", read_call("a.txt"));
    let model = ScriptedModel::start([first.into(), Reply::text("- one\n- `two`").then_stall()]);
    let project = Project::new(&[("a.txt", "tide\n")]);
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("Read it").shows("Let me look.").shows("✓ read_file a.txt  1 line").shows("• one").shows("% · ");
    screen.hides("First this.").hides("tide").press(CTRL_O).press("\r").shows("│ tide");
    screen.press(UP).press("\r").shows("│ First this.").click("read_file a.txt").hides("tide");
    screen.press(ESCAPE).shows("Esc stops").press("\t").shows("once this turn has ended").send("Next").shows("↳ Next");
    // What was queued comes back, as it was meant to follow an answer.
    screen.press(ESCAPE).shows("Stopped.").shows("│ › Next");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_move_of_the_mouse_costs_no_redraw_that_was_due() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Hello."]));
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("Hi").answers("Hello.");
    for word in ["ebb", "flow", "tide"] {
        screen.press(&format!("{word}\x1b[<35;5;5M")).shows(word);
    }
}

#[test]
fn a_diff_is_rejected_with_a_reason_then_accepted_undone_and_rewound() {
    let project = Project::new(&[("a", "old\n")]);
    let model =
        ScriptedModel::start([edit_call("a", "old", "wrong"), edit_call("a", "old", "new"), "All done.".into()]);
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("Change it").shows("+wrong").shows("A key, ←→");
    let row = screen.text().lines().position(|line| line.contains("+wrong")).unwrap();
    assert_eq!(screen.now().cell(row.try_into().unwrap(), 3).unwrap().fgcolor(), vt100::Color::Idx(2));
    screen.press("you should call it new\r").shows("+new").shows("A key, ←→");
    assert_has(model.requests()[1].last_message(), "Their reason: you should call it new");
    screen.press("y\r").answers("Changed a  +1 −1");
    assert_eq!(project.read("a"), "new\n");

    screen.send("/undo").answers("Undone.");
    assert_eq!(project.read("a"), "old\n");
    screen.send("/rewind").shows("back to before").press("\r").hides("All done.").shows("│ › Change it");
}

#[test]
fn keys_meant_for_a_message_approve_nothing() {
    let (typed, has_typed) = std::sync::mpsc::channel();
    let call = Reply::text(command_call("touch made")).on_request(move || has_typed.recv().unwrap());
    let (project, model) = (Project::new(&[]), ScriptedModel::start([call, "Made.".into()]));
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("Go").press("and tr").shows("and tr");
    typed.send(()).unwrap();
    screen.shows("$ touch made").shows("Tab to answer").press("y").shows("and try");
    assert!(!project.has("made"));
    screen.press("\r").shows("↳ and try").shows("A key, ←→").press("y\r").answers("Made.").shows("› and try");
    assert!(project.has("made") && model.requests()[1].last_message().ends_with("and try"));
}

#[test]
fn the_todo_list_stays_in_view_until_all_is_done_and_the_next_message_comes() {
    let todos = |list: &str| call_of("set_todos", &json!({ "list": list }));
    let replies =
        [todos("[x] Moor\n[>] Unload\n[ ] Sail"), "Half.".into(), todos("[x] All"), "Whole.".into(), "Hi.".into()];
    let (project, model) = (Project::new(&[]), ScriptedModel::start(replies));
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("Go").answers("Half.").shows("Todos  1 of 3 done").shows("✓ Moor").shows("▸ Unload").shows("○ Sail");
    screen.send("Go on").answers("Whole.").shows("▎ ✓ All").send("Hello").answers("Hi.").hides("▎ Todos");
}

#[test]
fn an_edit_to_a_plan_outlasts_a_stop_and_goes_with_the_approval() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["1. Moor.", "Built."]));
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("/plan it").shows("say what to change").press("e\r").shows("Enter approves").press("0. Sail. ");
    screen.press(ESCAPE).shows("say what to change").press(ESCAPE).shows("still awaits your review");
    screen.send("/retry").shows("0. Sail. 1. Moor.").press(ESCAPE).shows("say what to change").press("y\r");
    screen.answers("Built.").shows("Approved as edited");
    assert_has(model.requests()[1].last_message(), "0. Sail. 1. Moor.");
}

#[test]
fn a_correction_to_a_plan_outlasts_a_stop_and_goes_with_the_approval() {
    let (project, model) = (
        Project::new(&[]),
        ScriptedModel::start([Reply::text("1. Moor."), Reply::text("Building it now").then_stall()]),
    );
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("/plan it").shows("say what to change").press("Use rope").shows("Use rope");
    screen.press(ESCAPE).shows("still awaits your review").hides("Use rope").send("/retry").shows("Use rope");
    screen.press("\x1b[A\r").shows("Approved, with this: Use rope").shows("Building");
    screen.send("/undo").shows("can be undone once this turn has ended");
}

#[test]
fn a_question_takes_a_choice_or_the_users_own_words() {
    let ask = r#"<ask_user>{"question": "Which?", "choices": ["Red", "Blue"]}</ask_user>"#;
    let (project, model) = (Project::new(&[]), ScriptedModel::start([ask, ask, "Fine."]));
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("Go").shows("2. Blue").press("2\r").shows("Which?  Blue");
    screen.shows("A number,").press("Green\r").answers("Fine.");
    assert_has(model.requests()[2].last_message(), "answered: Green");
}

#[test]
fn the_box_takes_lines_pastes_menus_and_recall() {
    let project = Project::new(&[("my notes.md", "4711\n"), ("explore", "A file.\n")]);
    let model = ScriptedModel::start(["First.", "Second.", "Third."]);
    let mut screen = Screen::open(&project, &model, &[]);
    screen.press("one\ntwo\\\r\x1b[200~three\rfour\x1b[201~\r").answers("First.");
    assert_eq!(model.requests()[0].last_message(), "one\ntwo\nthree\nfour");
    screen.press("See @my n").shows("my notes.md").press("\t\r").answers("Second.");
    assert_has(model.requests()[1].last_message(), "4711");
    // The rows for a shorter query can look the same, so wait for the whole query first.
    screen.press("@explo").shows("› @explo").shows("subagent ·").hides("general");
    screen.press(DOWN).press("\rwhat\r").answers("Third.");
    assert_has(model.requests()[2].last_message(), "A file.");

    screen.press("draft").press(UP).shows("│ › @explore what").press(DOWN).shows("│ › draft").press("\x03");
    screen.press("/hel").shows("Show the keys").press("\r").shows("Switches the agent");
}

#[test]
fn pickers_choose_the_agent_model_effort_and_conversation() {
    let list = json!({ "data": [{ "id": "scripted" }, { "id": "other" }] });
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Planned."]).with("/v1/models", list));
    let mut screen = Screen::open(&project, &model, &[]);
    screen.press("\t").shows(" plan ").send("/model").shows("Enter pick").press("oth\r").shows(" plan  other");
    screen.send("/effort").shows("X High").press("hig\r").shows("high effort").send("Think").answers("Planned.");
    let request = &model.requests()[0];
    assert_eq!([&request.body["model"], &request.body["reasoning_effort"]], ["other", "high"]);
    assert_has(request.system_message(), "You are planning");

    screen.send("/new").hides("Planned.").shows(" build ").send("/history").shows("Think").press("\r");
    screen.shows("Planned.").shows(" plan ");
}

#[test]
fn a_plan_is_edited_and_a_subagents_card_opens() {
    let project = Project::new(&[("a", "old\n")]);
    let work = [delegate_call("general", "Renew a"), edit_call("a", "old", "new"), "Renewed.".into(), "Built.".into()];
    let model = ScriptedModel::start(["1. Renew.".to_owned()].into_iter().chain(work));
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("/plan renew").shows(" plan ").shows("e Edit").press("e\r0. Rest.\n").press(ESCAPE).press("e\r\r");
    screen.shows("general agent: Edit a").shows("● @general Renew a").shows(" build ").shows("A key, ←→").press("y\r");
    assert_has(model.requests()[1].last_message(), "0. Rest.\n1. Renew.");
    screen.answers("Built.").hides("Renewed.").press(CTRL_O).press("\r").shows("Renewed.").shows("✓ edit_file a");
    screen.press(ESCAPE).shows("Built.");
}

#[test]
fn wide_text_is_laid_out_again_at_any_size_and_no_escape_gets_through() {
    let (wide, hostile) = ("日本語".repeat(12), "\x1b]0;owned\x07\x1b[?1049l");
    let project = Project::new(&[("a", hostile)]);
    let model = ScriptedModel::start([format!("{hostile}\n{}", read_call("a")), format!("{wide}終")]);
    let mut screen = Screen::open_with(&project, &model, &[], &[("NO_COLOR", "1")]);
    screen.send("Go").answers(&wide).shows("\\u{1b}]0;owned");
    screen.press(CTRL_O).press("\r").shows("│ \\u{1b}]0;owned").press(ESCAPE).hides("Enter opens");
    for (rows, columns) in [(1, 1), (3, 5), (50, 200), (24, 40)] {
        screen.resize(rows, columns).press("x\x7f");
    }
    screen.hides(&wide).shows(&format!("  {}\n", "日本語".repeat(6))).shows("  終");
    assert!(screen.now().alternate_screen());
    let output = screen.terminal.output();
    assert!(!output.contains("\x1b]") && !output.contains("38;5;"), "{output:?}");
}

#[test]
fn an_mcp_clients_diff_is_approved_here() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start([""; 0]));
    let mut screen = Screen::open_with(&project, &model, &[], &[("HELVE_MCP_TOKEN", "secret")]);
    let text = screen.send("/mcp 0").shows("--print-config").text();
    let url = text.split_whitespace().find(|word| word.starts_with("http://")).unwrap().to_owned();
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp").to_owned();
    let call = json!({ "name": "write_file", "arguments": { "path": "b", "content": "hi\n" } });
    let request = Client::stateless(&url).request("tools/call", call).bearer_auth("secret");
    let client = std::thread::spawn(move || ToolResult::of(&result(request.send().unwrap())));
    screen.shows(": Create b").shows("+hi").shows("A key, ←→").press("y\r").shows("write_file b");
    client.join().unwrap().is("Created b");
    screen.send("/mcp stop").shows("not being served");
    assert!(eventually(|| std::net::TcpStream::connect(&address).is_err()));
}

#[test]
fn a_burst_of_keys_is_taken_whole_without_another_key() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Tide"]));
    let typed = "low and high ".repeat(200) + "tide";
    Screen::open(&project, &model, &[]).press(&format!("{typed}\r")).answers("Tide");
    assert!(model.requests()[0].last_message().ends_with(&typed));
}
