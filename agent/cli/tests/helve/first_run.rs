//! What someone sees who has set nothing up.

use helve_evals::{Reply, ScriptedModel};

use crate::support::pty::Terminal;
use crate::support::{Project, assert_has, closed_port, eventually, finish, write_call};
use crate::tls::Authority;

fn type_in(terminal: &mut Terminal, question: &str, answer: &str) -> String {
    let before = terminal.expect(question);
    assert!(!question.starts_with("API key") || eventually(|| !terminal.echoes()));
    terminal.press(&format!("{answer}\n"));
    before
}

#[test]
fn with_no_service_it_asks_for_one_and_saves_only_what_answers() {
    let (project, (_held, nothing)) = (Project::new(&[]), closed_port());
    let model =
        ScriptedModel::start([Reply::raw(400, "no such model"), "OK".into(), "Welcome.".into(), "Again.".into()]);
    let mut terminal = Terminal::start_with(&project, &[], &[("OLLAMA_HOST", &nothing.to_string())]);
    type_in(&mut terminal, "Service (", "99");
    assert_has(&type_in(&mut terminal, "Service (", "1"), "Type a number from 1");
    type_in(&mut terminal, "Base URL", &nothing.to_string());
    type_in(&mut terminal, "API key", "");
    assert_has(&type_in(&mut terminal, "Service (", "1"), "Cannot reach");
    type_in(&mut terminal, "Base URL", &model.base_url());
    type_in(&mut terminal, "API key", "sk-typed-in");
    type_in(&mut terminal, "Model", "misspelt");
    assert_has(&type_in(&mut terminal, "Service (", "1"), "Nothing was saved.");
    assert!(!project.has("../home/config.jsonc"));

    type_in(&mut terminal, "Base URL", "");
    type_in(&mut terminal, "API key", "sk-typed-in");
    type_in(&mut terminal, "Model", "scripted");
    // The test's user has no keychain.
    assert_has(&type_in(&mut terminal, "Press Enter", ""), "variable HELVE_127_0_0_1_KEY");
    terminal.expect("describe");
    terminal.press("Hello\r");
    terminal.expect("Welcome.");
    assert_eq!(model.requests()[2].headers["authorization"], "Bearer sk-typed-in");
    let settings = project.read("../home/config.jsonc");
    assert_has(&settings, "127.0.0.1/scripted");
    assert!(!(settings + &terminal.output()).contains("sk-typed-in"));

    Terminal::start(&project, &[]).expect("describe");
    project.helve(&["run", "Hi"]).exits(1).says("HELVE_127_0_0_1_KEY, is not set");
    finish(project.command(&["run", "Hi"]).env("HELVE_127_0_0_1_KEY", "sk-later"), "").exits(0);
    assert_eq!(model.requests()[3].headers["authorization"], "Bearer sk-later");
}

#[test]
fn a_gateway_with_its_own_authority_that_forbids_its_list_of_models_can_be_set_up() {
    let (company, model) = (Authority::new("Company"), ScriptedModel::start(["OK", "Hello."]).refusing_lookups(403));
    let project = Project::new(&[("company.pem", &company.0.pem())]);
    // It accepts connections and never answers, as some other program on a model service's port might.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut terminal =
        Terminal::start_with(&project, &[], &[("OLLAMA_HOST", &silent.local_addr().unwrap().to_string())]);
    type_in(&mut terminal, "Service (", "1");
    type_in(&mut terminal, "Base URL", &company.serve(&model, "localhost", false));
    type_in(&mut terminal, "API key", "");
    assert_has(&type_in(&mut terminal, "PEM file", "company.pem"), "is not trusted");
    assert_has(&type_in(&mut terminal, "Model", "scripted"), "answered 403");
    terminal.expect("describe");
    drop(silent);
    project.helve(&["run", "Hi"]).exits(0).prints("Hello.");
}

#[test]
fn the_set_up_can_be_skipped() {
    let (project, (_held, nothing)) = (Project::new(&[]), closed_port());
    let mut terminal = Terminal::start_with(&project, &[], &[("OLLAMA_HOST", &nothing.to_string())]);
    type_in(&mut terminal, "Service (", "");
    terminal.expect("describe");
}

#[test]
fn init_has_the_agent_draft_instructions_unless_a_skill_has_its_name() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([write_call("AGENTS.md", "Run make.\n"), "Drafted.".into(), "Done.".into()]);
    let words = ["run", "/init in German", "--model", "scripted", "--base-url", &model.base_url()];
    let mut terminal = Terminal::start(&project, &words);
    terminal.answer("y");
    terminal.exits(0);
    assert_has(model.requests()[0].last_message(), "Draft the file AGENTS.md");
    assert_has(model.requests()[0].last_message(), "in German");
    assert_eq!(project.read("AGENTS.md"), "Run make.\n");

    project.write(".agents/skills/init/SKILL.md", "---\nname: init\ndescription: Starts\n---\nPrime the pump.");
    project.ask("/init", &model, &[]).exits(0);
    assert_has(model.requests()[2].last_message(), "Prime the pump.");
}
