//! With real Chromium.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::{COMMANDS, Finished, Project, assert_has, call_of, page};

fn look(project: &Project, page: &str) -> Finished {
    project.call("screenshot_page", &json!({ "page": page }), COMMANDS)
}

#[test]
#[ignore = "needs Chromium"]
fn each_kind_of_fault_is_measured_using_chromium() {
    let body = r#"<link rel="stylesheet" href="/look.css"><div id="wide">Wide</div><p class="pale">Pale</p><small>Tiny</small>
        <img src="gone.png"><input id="mail"><button class="plain">Order</button><span onclick="">Menu</span>
        <script>console.error("No oven"); alert("Hi"); missing()</script>"#;
    let style =
        "#wide { width: 700px } .pale { color: oklch(80% 0 0) } small { font-size: 9px } .plain { outline: none }";
    let project = Project::new(&[("site/index.html", &page(body)), ("site/look.css", style)]);
    let text = look(&project, "site").exits(0).stdout;
    let (desktop, mobile) = text.split_once("On mobile").unwrap();
    assert_has(desktop, "- Layout: no fault");
    assert_has(mobile, r#"div#wide "Wide" reaches to 708px"#);
    for fault in [
        r#"p.pale "Pale" has contrast 1.8"#,
        r#"small "Tiny" is 9px"#,
        "gone.png is broken",
        "gone.png has no alt text",
        "input#mail has no label",
        r#"button.plain "Order" does not show that it has the focus"#,
        r#"span "Menu" cannot be reached by keyboard"#,
        "Console error: No oven",
        "Console error: Uncaught ReferenceError: missing is not defined",
    ] {
        assert_has(desktop, fault);
        assert_has(mobile, fault);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn common_patterns_are_judged_as_a_reader_would_see_them_using_chromium() {
    let sound = r##"<style>a { outline: none } a:focus-visible::after { content: ""; border: 2px solid }</style>
        <header style="position: absolute; color: white">Over the dark</header><div style="background: #111; height: 80px"></div>
        <div style="position: relative"><canvas style="position: absolute"></canvas><p style="position: relative; color: white">Over art</p></div>
        <span aria-hidden="true" style="color: #eee">·</span><a href="#top">Top</a><img alt="">"##;
    let faulty = r#"<style>html, body { overflow-x: hidden }</style><p style="width: 1400px">Lost</p>
        <p style="height: 8px; overflow: hidden">Squeezed</p><input aria-label="Name" style="font-size: 6px">"#;
    let project = Project::new(&[("sound.html", &page(sound)), ("faulty.html", &page(faulty))]);
    look(&project, "sound.html").exits(0).never_says("FAULTS");
    look(&project, "faulty.html")
        .prints(r#""Lost" is cut off"#)
        .prints(r#""Squeezed" is cut off"#)
        .prints("input is 6px");
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_loads_no_secret_and_nothing_from_elsewhere_using_chromium() {
    let other = ScriptedModel::start(["Hello."]);
    let script = format!(
        r#"<p>Hi</p><script>
        for (const path of ["/.env", "/%2e%2e/outside.txt", "/..%2foutside.txt", "/open.txt"])
          fetch(path).then((reply) => reply.text()).then((text) => text && console.error(text));
        fetch("{}/chat/completions", {{ method: "POST", mode: "no-cors" }}).catch(() => {{}});
        </script>"#,
        other.base_url()
    );
    let project = Project::new(&[
        ("a.html", &page(&script)),
        (".env", "hush"),
        ("../outside.txt", "hush"),
        ("open.txt", "welcome"),
    ]);
    look(&project, "a.html")
        .exits(0)
        .prints("Console error: welcome")
        .never_says("hush")
        .prints("Nothing was loaded from other places");
    assert!(other.requests().is_empty());
}

#[test]
#[ignore = "needs Chromium"]
fn a_loopback_page_is_shown_and_a_model_with_vision_gets_both_pictures_using_chromium() {
    let server = ScriptedModel::start([""; 0]).with("/menu", json!("Rye bread"));
    let look = call_of("screenshot_page", &json!({ "page": format!("http://{}/menu", server.address()) }));
    let model = ScriptedModel::start([look, "Seen.".to_owned()]);
    Project::new(&[]).run(&model, COMMANDS).exits(0);
    let parts = model.requests()[1].messages().last().unwrap()["content"].clone();
    assert!(
        (0..2)
            .all(|index| parts[index]["image_url"]["url"].as_str().unwrap().starts_with("data:image/jpeg;base64,/9j/"))
    );
    assert_has(parts[2]["text"].as_str().unwrap(), "The page has no title");
}

#[test]
fn it_needs_approval_a_local_page_and_a_browser() {
    let project = Project::new(&[("a.html", &page("Hi"))]);
    project.configure(&json!({ "browserPath": "/bin/false", "permissions": { "deny": { "network": ["localhost"] } } }));
    project.call("screenshot_page", &json!({ "page": "a.html" }), &[]).exits(1).prints("--allow commands");
    look(&project, "a.html").exits(1).prints("Chromium ended unexpectedly");
    look(&project, "https://example.test").exits(1).prints("not on this machine");
    look(&project, "file:///etc/passwd").exits(1).prints("not on this machine");
    look(&project, "http://localhost:1").exits(1).prints("may not be opened");
    look(&project, "../a.html").exits(1).prints("outside");
    project.configure(&json!({ "browserPath": "/no/browser" }));
    look(&project, "a.html").exits(1).prints("`browserPath` is /no/browser");
}

#[test]
fn rules_on_the_network_hold_for_a_page_on_loopback() {
    let (project, server) = (Project::new(&[]), ScriptedModel::start([""; 0]));
    for (verdict, refusal) in [("ask", "says to ask"), ("deny", "denies it")] {
        project.configure(&json!({ "permissions": { verdict: { "network": ["*"] } } }));
        let page = json!({ "page": format!("http://{}/", server.address()) });
        project.call("screenshot_page", &page, COMMANDS).exits(1).prints(refusal);
    }
}
