//! `fetch_url`, against a server of the test's own on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::Arc;

use helve_evals::ScriptedModel;
use parking_lot::Mutex;
use serde_json::json;

use crate::support::pty::Terminal;
use crate::support::{ALLOW_ALL, Finished, HELVE, Project, assert_has, finish};

struct Site {
    port: u16,
    visits: Arc<Mutex<Vec<String>>>,
}

impl Site {
    fn start() -> Self {
        let (listener, visits) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
        let (port, seen) = (listener.local_addr().unwrap().port(), Arc::clone(&visits));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<String> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                seen.lock().push(path.to_owned());
                let (status, header, body) = Self::page(path, port);
                let _ = stream.write_all(
                    &[format!("HTTP/1.1 {status} X\r\n{header}\r\nConnection: close\r\n\r\n").into_bytes(), body]
                        .concat(),
                );
            }
        });
        Self { port, visits }
    }

    fn page(path: &str, port: u16) -> (u16, String, Vec<u8>) {
        let of_type = |kind: &str, body: &[u8]| (200, format!("Content-Type: {kind}"), body.to_vec());
        match path {
            "/page" => of_type("text/html; charset=latin1", b"<script>run()</script><h1>Caf\xe9</h1><p>a &lt; b</p>"),
            "/long" => of_type("text/plain", "0123456789\n".repeat(5000).as_bytes()),
            "/huge" => of_type("text/plain", &vec![b'x'; 3 << 20]),
            "/deep" => of_type("text/html", "<div><ul><li>".repeat(20_000).as_bytes()),
            "/image" => of_type("image/png", b"\x89PNG"),
            "/moved" => (302, "Location: /page".to_owned(), Vec::new()),
            "/away" => (302, format!("Location: http://localhost:{port}/page"), Vec::new()),
            "/loop" => (302, "Location: /loop".to_owned(), Vec::new()),
            _ => (404, "Content-Type: text/plain".to_owned(), Vec::new()),
        }
    }

    fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }
}

fn fetch(project: &Project, url: &str) -> Finished {
    project.call("fetch_url", &json!({ "url": url }), ALLOW_ALL)
}

#[test]
fn loopback_needs_a_rule_of_the_users_that_names_it() {
    let (site, project) = (Site::start(), Project::new(&[]));
    project.configure(&json!({ "permissions": { "allow": { "network": ["*"] } } }));
    project.write("helve.jsonc", json!({ "permissions": { "allow": { "network": [site.host()] } } }).to_string());
    for host in ["127.0.0.1", "localhost", "LOCALHOST.", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        fetch(&project, &format!("http://{host}:{}/page", site.port)).exits(1).prints("private network");
    }
    assert!(site.visits.lock().is_empty());

    project.configure(&json!({ "permissions": { "allow": { "network": [site.host()] } } }));
    fetch(&project, &format!("http://{}/away", site.host())).exits(1).prints("localhost is on this machine");
    project.write("helve.jsonc", r#"{"permissions": {"deny": {"network": ["*"]}}}"#);
    fetch(&project, &format!("http://{}/page", site.host())).exits(1).prints("may not be contacted");
    assert_eq!(*site.visits.lock(), ["/away"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_name_that_proves_to_be_loopback_is_not_contacted_using_bubblewrap() {
    let (site, project) = (Site::start(), Project::new(&[("hosts", "127.0.0.1 docs.test\n")]));
    let host = format!("docs.test:{}", site.port);
    let fetch_allowing = |rule: &str| {
        project.configure(&json!({ "permissions": { "allow": { "network": [rule] } } }));
        let mut command = Command::new("bwrap");
        command.args(["--dev-bind", "/", "/", "--ro-bind", "hosts", "/etc/hosts"]);
        command.args([HELVE, "tools", "call", "fetch_url", "-"]);
        command.current_dir(project.path("")).env_clear().envs(project.environment());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        finish(&mut command, json!({ "url": format!("http://{host}/page") }).to_string())
    };
    fetch_allowing("*").exits(1).prints("docs.test is on this machine");
    assert!(site.visits.lock().is_empty());
    fetch_allowing(&host).exits(0).prints("Café");
}

#[test]
fn only_text_of_a_bounded_size_comes_back() {
    let (site, project) = (Site::start(), Project::new(&[]));
    project.configure(&json!({ "permissions": { "allow": { "network": [site.host()] } } }));
    let get = |path| fetch(&project, &format!("http://{}{path}", site.host()));
    get("/moved").exits(0).prints("Café").prints("a < b").never_says("run()");
    get("/long").exits(0).prints("call fetch_url with start_line 3619");
    for (path, cause) in [
        ("/huge", "over 2 MiB"),
        ("/image", "image/png"),
        ("/loop", "redirects more"),
        ("/gone", "404"),
        ("/deep", "nested"),
    ] {
        get(path).exits(1).prints(cause);
    }
    fetch(&project, &format!("file://{}", project.path("").display())).exits(1).prints("https://");
}

/// It is refused before any lookup, so no request leaves the machine.
#[test]
fn another_host_is_asked_about_in_the_name_of_who_wants_it() {
    let (project, call) = (Project::new(&[]), "<fetch_url><url>https://docs.invalid/a?b=1</url></fetch_url>");
    fetch(&project, "https://docs.invalid/").exits(1).prints("permissions.allow.network");

    let model = ScriptedModel::start([call, "No luck.", call, "Not mine."]);
    let mut terminal =
        Terminal::start(&project, &["run", "@scout Look", "--base-url", &model.base_url(), "--model", "scripted"]);
    let question = terminal.expect("Accept?");
    assert!(
        ["Fetch from docs.invalid", "scout agent", "/a?b=1"].iter().all(|part| question.contains(part)),
        "{question}"
    );
    terminal.press("n\n");
    terminal.exits(0);
    project.run(&model, &[]).exits(0);
    assert_has(model.requests()[3].last_message(), "the build agent does not have it");
}
