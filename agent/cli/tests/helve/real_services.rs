//! Real Ollama and llama-server, with a 135M model. It is too small to use tools, so these test the wire.

use serde_json::{Value, json};

use crate::support::Project;

/// The events of one step.
fn step(project: &Project, url: &str, prompt: &str, flags: &[&str]) -> Vec<Value> {
    let arguments = ["run", prompt, "--base-url", url, "--model", "smollm2-135m", "--max-steps", "1", "--json"];
    project.helve(&[&arguments, flags].concat()).events()
}

fn field<'a>(events: &'a [Value], kind: &str, pointer: &str) -> &'a Value {
    events
        .iter()
        .find(|event| event["type"] == kind)
        .and_then(|event| event.pointer(pointer))
        .unwrap_or_else(|| panic!("no {kind} in {events:#?}"))
}

/// Streams a whole reply, learns the window and the prompt's true size, and reports overflow as that.
fn check_wire(url: &str, flags: &[&str], window: u64) -> Vec<Value> {
    let project = Project::new(&[]);
    let events = step(&project, url, "Say hello.", flags);
    assert!(field(&events, "replyEnded", "/text").is_string());
    assert_eq!(
        [field(&events, "stepStarted", "/context/size"), field(&events, "stepStarted", "/context/isAssumed")],
        [&json!(window), &json!(false)]
    );
    let id = events[0]["conversation"].as_str().unwrap();
    assert!(project.helve(&["history", "show", id, "--json"]).events().iter().any(|record| record["type"] == "usage"));

    // Each digit is a token, so this passes Helve's estimate and not the service's count.
    let overflow = step(&project, url, &"7".repeat(usize::try_from(window).unwrap() + 100), &[]);
    assert_eq!(field(&overflow, "stepStarted", "/step"), 1);
    assert_eq!(field(&overflow, "turnEnded", "/end"), "contextLimit", "{overflow:#?}");
    events
}

#[test]
#[ignore = "needs Ollama"]
fn ollama_using_models() {
    let url = format!("{}/v1", std::env::var("HELVE_TEST_OLLAMA").unwrap());
    let events = check_wire(&url, &["--effort", "xhigh"], 8192);
    assert!(events.iter().filter_map(|event| event["message"].as_str()).any(|said| said.contains("refuses `think`")));
    let project = Project::new(&[]);
    project.helve(&["models", "--base-url", &url]).exits(0).prints("smollm2-135m");
    project.helve(&["run", "Hi", "--base-url", &url, "--model", "absent"]).exits(1).says("ollama pull");
}

#[test]
#[ignore = "needs llama-server"]
fn llama_server_using_models() {
    check_wire(&format!("{}/v1", std::env::var("HELVE_TEST_LLAMA_SERVER").unwrap()), &["--effort", "low"], 2048);
}
