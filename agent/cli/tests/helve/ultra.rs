use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::goals::heard;
use crate::support::screen::Screen;
use crate::support::{
    ALLOW_ALL, Project, Running, assert_has, call_of, closed_port, command_call, edit_call, eventually, finish, page,
    read_call, spawn, write_call,
};

const REVIEWER: &str = "You review work";

fn project() -> Project {
    Project::new(&[("README.md", "A bakery.\n")])
}

fn ultra(project: &Project, model: &ScriptedModel, flags: &[&str]) -> std::process::Command {
    project.configure(&json!({ "effort": "high", "providers": [{ "name": "team", "baseUrl": model.base_url(), "maxConcurrent": 4 }] }));
    project.command(&[&["run", "Build it", "--model", "scripted", "--variant", "ultra"], ALLOW_ALL, flags].concat())
}

/// It must write `ID.sh`.
fn component(id: &str, depends_on: &[&str]) -> Value {
    json!({ "id": id, "task": "Write it.", "depends_on": depends_on, "scope": [format!("{id}.sh")], "checks": [format!("sh {id}.sh")] })
}

fn plan_call(components: &[Value]) -> String {
    call_of("set_plan", &json!({ "brief": "Keep it POSIX.", "components": components }))
}

fn worker(id: &str) -> String {
    format!("as the worker of {id}:")
}

fn writes(id: &str) -> [String; 2] {
    [write_call(&format!("{id}.sh"), ":\n"), format!("Here is {id}.")]
}

fn review_call(findings: &Value) -> String {
    call_of("submit_review", &json!({ "summary": "I read it.", "findings": findings }))
}

fn review(path: &str, findings: &Value) -> [String; 3] {
    [read_call(path), review_call(findings), "Reviewed.".into()]
}

fn message_call(to: &str, text: &str) -> String {
    call_of("send_message", &json!({ "to": to, "text": text }))
}

#[test]
fn a_team_follows_its_plan_through_integration_and_review() {
    let project = project();
    let plans = [
        plan_call(&[component("dough", &["bread"]), component("bread", &["dough"])]),
        plan_call(&[component("bread", &["dough"]), component("dough", &[])]),
    ];
    let finding = json!([{ "component": "bread", "problem": "It has no crust." }]);
    let trespass =
        write_call("bread.sh", "mine") + &message_call("bread", "Knead gently") + &message_call("coordinator", "Rye?");
    let model = ScriptedModel::start(plans.into_iter().chain(["Planned.".into(), "Noted.".into()]))
        .and_for(&worker("dough"), [trespass].into_iter().chain(writes("dough")))
        .and_for(
            &worker("bread"),
            writes("bread").into_iter().chain([edit_call("bread.sh", ":", ": crust"), "Crusty.".into()]),
        )
        .and_for(REVIEWER, review("bread.sh", &finding).into_iter().chain(review("bread.sh", &json!([]))));
    let run = finish(&mut ultra(&project, &model, &[]), "").exits(0);
    let run = run.says("costs many more tokens").says("dough → bread: Knead gently").prints("Verified: 2 components");
    assert_eq!(run.stderr.matches("check sh dough.sh").count(), 3, "once, and in both integrations: {}", run.stderr);
    for part in [
        "The dependencies form a cycle",
        "bread.sh may not be changed: it is outside your scope (dough.sh)",
        "The brief:\nKeep it POSIX.",
        "The handover of dough:\nHere is dough.",
        "[A message from dough, not from the user] Knead gently",
        "[A message from dough, not from the user] Rye?",
        "The review found: It has no crust.",
    ] {
        assert_has(&heard(&model), part);
    }
    assert!(model.requests().iter().all(|request| request.body["reasoning_effort"] == "high"));
    let of_reviewer = model.requests().into_iter().filter(|request| request.system_message().contains(REVIEWER));
    assert!(of_reviewer.into_iter().all(|request| !request.body.to_string().contains("Knead gently")));
    assert_has(&project.report("ultra", ".md"), "## Review 1\n\nI read it.\n\n- bread: It has no crust.");

    project.helve(&["undo"]).exits(0);
    assert!(!project.has("dough.sh") && !project.has("bread.sh"));
}

#[test]
fn commands_run_one_at_a_time_and_one_that_strays_is_reported() {
    let project = project();
    let alone = |more: &str| command_call(&format!("mkdir busy && sleep 0.2 && rmdir busy{more}"));
    let model = ScriptedModel::start([
        plan_call(&[component("a", &[]), component("b", &[])]),
        "Planned.".into(),
        "Noted.".into(),
    ])
    .and_for(&worker("a"), [alone("; echo more >> README.md")].into_iter().chain(writes("a")))
    .and_for(&worker("b"), [alone("")].into_iter().chain(writes("b")))
    .and_for(REVIEWER, review("b.sh", &json!([])));
    finish(&mut ultra(&project, &model, &[]), "")
        .exits(0)
        .says("A command of a went outside its scope")
        .never_says("command of b");
    assert!(!heard(&model).contains("File exists"));
    assert_has(&project.report("ultra", ".md"), "## Changes outside a scope\n\n- A command of a");
}

#[test]
fn workers_and_reviewers_that_merely_claim_complete_nothing() {
    let idle = json!({ "id": "a", "task": "Write it.", "scope": ["a.sh"], "checks": ["test -f README.md"] });
    let model = ScriptedModel::start([plan_call(&[idle])].into_iter().chain(["It is all done."; 5].map(String::from)))
        .and_for(&worker("a"), ["Done."; 3]);
    finish(&mut ultra(&project(), &model, &[]), "").exits(3).says("Nothing in a.sh has changed");

    let approval = review_call(&json!([]));
    for replies in [
        [approval.clone(), "Fine.".into()],
        [read_call("a.sh") + &approval, "Fine.".into()],
        [read_call("README.md"), approval.clone()],
    ] {
        let model = ScriptedModel::start([plan_call(&[component("a", &[])]), "Planned.".into()])
            .and_for(&worker("a"), writes("a"))
            .and_for(REVIEWER, replies.into_iter().chain(["Fine."; 3].map(String::from)));
        finish(&mut ultra(&project(), &model, &[]), "").exits(3).says("The reviewer gave no review");
    }
}

#[test]
fn a_check_that_components_share_runs_once_for_each_state_of_the_files() {
    let project = project();
    project.write("all.sh", "echo >> runs.log\n");
    let part = |id, earlier: &[&str]| json!({ "id": id, "task": "Write it.", "depends_on": earlier, "scope": [format!("{id}.sh")], "checks": ["sh all.sh"] });
    let model =
        ScriptedModel::start([plan_call(&[part("a", &[]), part("b", &["a"]), part("c", &["b"])]), "Planned.".into()])
            .and_for(REVIEWER, review("a.sh", &json!([])));
    let model = ["a", "b", "c"].into_iter().fold(model, |model, id| model.and_for(&worker(id), writes(id)));
    finish(&mut ultra(&project, &model, &[]), "").exits(0);
    assert_eq!(project.read("runs.log").len(), 3);
    assert_has(&project.report("ultra", ".md"), "- `b.sh`: the last reviewer did not read it.");
}

#[test]
#[ignore = "needs Chromium and Python"]
fn a_worker_serves_its_page_and_a_placeholder_does_not_pass_using_chromium() {
    let (project, port) = (project(), closed_port().1.port());
    let address = format!("http://127.0.0.1:{port}/index.html");
    let site = json!({ "id": "site", "task": "Build it.", "scope": ["index.html"], "page": address, "shows": ["Rye  BREAD"], "pilot": true });
    let art =
        |references: &[&str]| call_of("set_art_direction", &json!({ "direction": "Plain.", "references": references }));
    let serve = json!({ "command": format!("python3 -u -m http.server -b 127.0.0.1 {port}"), "background": true });
    let building = |body: &str| {
        [write_call("index.html", &page(&format!(r#"<link rel="icon" href="data:,">{body}"#))), "Built.".into()]
    };
    let pages = ["<h1>Coming soon</h1>", "<ul><li>Buns</ul>", "<ul><li>Rye bread</ul>"].into_iter().flat_map(building);
    let model = ScriptedModel::start([
        art(&[]),
        read_call("README.md"),
        art(&["./README.md"]) + &plan_call(&[site]),
        "Planned.".into(),
    ])
    .and_for(&worker("site"), [call_of("run_command", &serve)].into_iter().chain(pages))
    .and_for(REVIEWER, review("index.html", &json!([])));
    finish(&mut ultra(&project, &model, &[]), "").exits(0);
    for part in ["An art direction needs a reference", r#"shows only "Coming soon""#, r#"does not show "Rye  BREAD""#] {
        assert_has(&heard(&model), part);
    }
}

#[test]
fn after_a_kill_interrupted_workers_are_named_and_nothing_verified_is_redone() {
    let project = project();
    let model = ScriptedModel::start([plan_call(&[component("a", &[]), component("b", &["a"])]), "Planned.".into()])
        .and_for(&worker("a"), writes("a"))
        .and_for(&worker("b"), [Reply::text("Let me think").then_stall()]);
    let running = Running(spawn(&mut ultra(&project, &model, &[])));
    assert!(eventually(|| model.requests().len() == 5));
    drop(running);

    let resume = call_of("resume_component", &json!({ "id": "b", "note": "Start afresh." }));
    let model = ScriptedModel::start([resume, "Resumed.".into()])
        .and_for(&worker("b"), writes("b"))
        .and_for(REVIEWER, review("b.sh", &json!([])));
    finish(&mut ultra(&project, &model, &[]), "").exits(0).says("b  interrupted");
    assert_has(model.requests()[0].last_message(), "These workers were interrupted");
    assert_has(
        model.requests()[2].last_message(),
        "An earlier worker was interrupted. See what it left before you go on.\nStart afresh.",
    );
    assert_eq!(model.requests().len(), 7);
}

#[test]
fn a_question_needs_no_team_and_plan_stays_read_only() {
    let model = ScriptedModel::start([call_of("answer_question", &json!({ "answer": "A bakery." })), "There.".into()]);
    finish(&mut ultra(&project(), &model, &[]), "").exits(0).prints("nothing was changed or verified.\n\nA bakery.");
    let model = ScriptedModel::start(["1. Bake."]);
    assert_eq!(finish(&mut ultra(&project(), &model, &["--agent", "plan"]), "").exits(0).stdout, "1. Bake.\n");
    assert_eq!(model.requests()[0].body["reasoning_effort"], "high");
}

#[test]
#[ignore = "needs Chromium"]
fn a_web_page_is_built_after_an_art_direction_and_a_pilot_using_chromium() {
    let project = project();
    let ui = |id: &str, pilot| json!({ "id": id, "task": "Build it.", "scope": [format!("{id}.html")], "page": format!("{id}.html"), "pilot": pilot });
    let plan = plan_call(&[ui("menu", false), ui("index", true)]);
    let art = call_of("set_art_direction", &json!({ "direction": "Warm and plain.", "references": ["README.md"] }));
    let pale = write_call("index.html", &page(r#"<h1 style="color: #ccc">Bakery</h1><a href="menu.html">Menu</a>"#));
    let model = ScriptedModel::start([plan.clone(), read_call("README.md") + &art, art + &plan, "Planned.".into()])
        .and_for(&worker("index"), [pale, "Built.".into(), edit_call("index.html", "#ccc", "#420"), "Darker.".into()])
        .and_for(
            &worker("menu"),
            [write_call("menu.html", &page("<h1>Menu</h1><label>Loaves <input></label>")), "Built.".into()],
        )
        .and_for(REVIEWER, review("menu.html", &json!([])));
    finish(&mut ultra(&project, &model, &[]), "").exits(0);
    let heard = heard(&model);
    for part in ["call set_art_direction first", "README.md has not been inspected", "Art direction:\nWarm and plain."]
    {
        assert_has(&heard, part);
    }
    assert!(heard.find(r#"h1 "Bakery" has contrast 1.60"#).unwrap() < heard.find(&worker("menu")).unwrap());
    let report = project.report("ultra", ".md");
    assert_eq!(report.matches("- Interaction: no fault").count(), 4);
    let picture = report.split_once("[On mobile](").unwrap().1.split_once(')').unwrap().0;
    assert!(std::fs::read(project.path(&format!(".helve/reports/{picture}"))).unwrap().starts_with(&[0xff, 0xd8]));
}

#[test]
fn the_terminal_shows_the_live_tree_the_workers_and_the_report() {
    let project = project();
    let model = ScriptedModel::start([
        plan_call(&[component("dough", &[]), component("bread", &["dough"])]),
        "Planned.".into(),
    ])
    .and_for(
        &worker("dough"),
        [Reply::text(message_call("bread", "Knead gently")), Reply::text("Still kneading it").then_stall()],
    );
    let mut screen = Screen::open(&project, &model, &["--effort", "ultra"]);
    screen.shows("ultra effort, more tokens");
    screen.send("Build it");
    for text in ["● dough  working on dough.sh", "  ○ bread  waits for dough", "dough → bread: Knead gently", "@dough"]
    {
        screen.shows(text);
    }
    screen.press("\x1b");
    screen.shows("! dough  interrupted");
    screen.press("\x0f");
    screen.shows("Enter opens it");
    screen.press("\r");
    screen.shows("Ultra: interrupted");
}

#[test]
fn a_page_in_a_folders_scope_is_ui_work_too_and_a_command_can_do_a_workers_task() {
    let site = json!({ "id": "site", "task": "Build it.", "scope": ["site"], "checks": ["test -f site/index.html"] });
    let config = json!({ "id": "config", "task": "Write it.", "scope": ["app.json"], "checks": ["test -f app.json"] });
    let giving_up = call_of("report_blocked", &json!({ "reason": "So be it" }));
    let model = ScriptedModel::start([plan_call(&[site, config]), "Planned.".into(), giving_up])
        .and_for(&worker("site"), [write_call("site/index.html", "Hi"), "Built.".into()])
        .and_for(&worker("config"), [command_call("echo {} > app.json"), "Written.".into()]);
    finish(&mut ultra(&project(), &model, &[]), "")
        .exits(3)
        .says("site/index.html, which is UI work")
        .says("config  verified");
}

#[test]
fn a_message_for_a_primary_agent_starts_no_goal() {
    let (project, model) = (project(), ScriptedModel::start([write_call("a", "x\n")]));
    project
        .ask("@plan a file", &model, &[&["--effort", "ultra"], ALLOW_ALL].concat())
        .exits(1)
        .says("is a primary agent");
    assert!(model.requests().is_empty());
}

#[test]
fn work_that_follows_an_answer_is_reported() {
    let answer = call_of("answer_question", &json!({ "answer": "It has no dough." }));
    let model = ScriptedModel::start([answer, plan_call(&[component("dough", &[])]), "Planned.".into()])
        .and_for(&worker("dough"), writes("dough"))
        .and_for(REVIEWER, review("dough.sh", &json!([])));
    finish(&mut ultra(&project(), &model, &[]), "").exits(0).prints("Verified: 1 component");
}
