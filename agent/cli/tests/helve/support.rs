pub(crate) mod acp;
pub(crate) mod goals;
pub(crate) mod keychain;
pub(crate) mod mcp;
pub(crate) mod processes;
pub(crate) mod pty;
pub(crate) mod screen;
pub(crate) mod serve;
pub(crate) mod servers;
pub(crate) mod services;

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use helve_evals::ScriptedModel;
use serde_json::Value;
use tokio::net::TcpSocket;

pub(crate) const HELVE: &str = env!("CARGO_BIN_EXE_helve");
pub(crate) const WRITES: &[&str] = &["--allow", "writes"];
pub(crate) const COMMANDS: &[&str] = &["--allow", "commands"];
pub(crate) const ALLOW_ALL: &[&str] = &["--allow", "writes,commands"];

/// A workspace, and a user with nothing set up.
pub(crate) struct Project {
    folder: tempfile::TempDir,
}

impl Project {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(project.path("")).unwrap();
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    /// `../home` is `HELVE_HOME`, and `../user` is `HOME`.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        helve_workspace::real_path(&self.folder.path().join("project").join(path))
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn configure(&self, settings: &Value) {
        self.write("../home/config.jsonc", format!("{settings:#}"));
    }

    /// `path` in Helve's data folder for this workspace, which must be the only one that has data.
    pub(crate) fn data(&self, path: &str) -> PathBuf {
        fs::read_dir(self.path("../home/data/workspaces")).unwrap().next().unwrap().unwrap().path().join(path)
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub(crate) fn environment(&self) -> [(&'static str, std::ffi::OsString); 3] {
        let path = std::env::var_os("PATH").unwrap();
        [("HELVE_HOME", self.path("../home").into()), ("HOME", self.path("../user").into()), ("PATH", path)]
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(HELVE);
        command.args(arguments).current_dir(self.path("")).env_clear().envs(self.environment());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs `script` as the user would, with a name for git to use. Returns its output.
    #[track_caller]
    pub(crate) fn shell(&self, script: &str) -> String {
        self.write("../user/.gitconfig", "[user]\nname = Test\nemail = test@example.org\n");
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(self.path("")).env_clear().envs(self.environment());
        let finished = finish(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), "");
        finished.exits(0).stdout.trim_end().to_owned()
    }

    pub(crate) fn helve(&self, arguments: &[&str]) -> Finished {
        finish(&mut self.command(arguments), "")
    }

    pub(crate) fn call(&self, tool: &str, arguments: &Value, flags: &[&str]) -> Finished {
        finish(self.command(&["tools", "call", tool, "-"]).args(flags), arguments.to_string())
    }

    /// `helve run` with a stock prompt, not yet started.
    pub(crate) fn agent(&self, model: &ScriptedModel, flags: &[&str]) -> Command {
        self.asking("Do the task.", model, flags)
    }

    /// `helve run`, not yet started.
    pub(crate) fn asking(&self, prompt: &str, model: &ScriptedModel, flags: &[&str]) -> Command {
        let mut command = self.command(&["run", prompt, "--base-url", &model.base_url(), "--model", "scripted"]);
        command.args(flags);
        command
    }

    pub(crate) fn ask(&self, prompt: &str, model: &ScriptedModel, flags: &[&str]) -> Finished {
        finish(&mut self.asking(prompt, model, flags), "")
    }

    pub(crate) fn run(&self, model: &ScriptedModel, flags: &[&str]) -> Finished {
        finish(&mut self.agent(model, flags), "")
    }
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Finished {
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    Finished::of(child)
}

/// With no stdin, since `helve run` waits 5 s for a silent pipe.
pub(crate) fn spawn(command: &mut Command) -> Child {
    command.stdin(Stdio::null()).spawn().unwrap()
}

impl Finished {
    pub(crate) fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// On stdout.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} on stdout in {self:#?}");
        self
    }

    /// On stderr.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} on stderr in {self:#?}");
        self
    }

    /// On neither stream.
    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} in {self:#?}");
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub(crate) fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Ends its process, even if the test fails.
pub(crate) struct Running(pub(crate) Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// An address that refuses connections. While the socket is held, no other test's server can take it.
pub(crate) fn closed_port() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// It ignores the developer's proxy.
pub(crate) fn http_client() -> reqwest::blocking::Client {
    helve_http::prepare_tls();
    reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// The limit only turns a hang into a failure.
pub(crate) fn eventually(mut is_done: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !is_done() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(5));
    }
    true
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

pub(crate) fn call_of(tool: &str, arguments: &Value) -> String {
    format!("<{tool}>\n{arguments}\n</{tool}>")
}

pub(crate) fn read_call(path: &str) -> String {
    format!("<read_file>\n<path>{path}</path>\n</read_file>")
}

pub(crate) fn write_call(path: &str, content: &str) -> String {
    format!("<write_file>\n<path>{path}</path>\n<content>\n{content}</content>\n</write_file>")
}

pub(crate) fn edit_call(path: &str, old: &str, new: &str) -> String {
    format!(
        "<edit_file>\n<path>{path}</path>\n<old_text>\n{old}\n</old_text>\n<new_text>\n{new}\n</new_text>\n</edit_file>"
    )
}

pub(crate) fn command_call(command: &str) -> String {
    format!("<run_command>\n<command>{command}</command>\n</run_command>")
}

pub(crate) fn delegate_call(agent: &str, task: &str) -> String {
    format!("<delegate>\n<agent>{agent}</agent>\n<task>{task}</task>\n</delegate>")
}

/// `text` in each form that editors save it in.
pub(crate) fn saved_forms(text: &str) -> [Vec<u8>; 6] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|latin| u8::try_from(latin).unwrap()).collect(),
    ]
}

pub(crate) fn page(body: &str) -> String {
    let viewport = r#"<meta name="viewport" content="width=device-width">"#;
    format!(r#"<!doctype html><html lang="en">{viewport}<title>Bakery</title><body>{body}</body></html>"#)
}
