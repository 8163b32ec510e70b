//! An editor's side of `helve acp`, spoken by hand. The extension's tests use the official client.

use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::time::Duration;

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use super::{Project, Running};

/// It only turns a hang into a failure.
const TIME_LIMIT: Duration = Duration::from_mins(1);

/// Writes a client's messages, whatever carries them.
pub(crate) trait AcpClient {
    fn write(&mut self, message: String);

    fn next_id(&mut self) -> u64;

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write(message.to_string());
    }

    /// Returns its id.
    fn request(&mut self, method: &str, params: Value) -> u64 {
        let id = self.next_id();
        let mut request = json!({ "id": id, "method": method });
        request["params"] = params;
        self.send(request);
        id
    }

    fn prompt_in(&mut self, session: &Value, text: &str) -> u64 {
        self.request("session/prompt", json!({ "sessionId": session, "prompt": [{ "type": "text", "text": text }] }))
    }
}

pub(crate) struct Editor {
    process: Running,
    messages: mpsc::Receiver<Value>,
    requests: u64,
    pub(crate) session: Value,
}

impl AcpClient for Editor {
    fn write(&mut self, message: String) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn next_id(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }
}

impl Editor {
    /// With `configuration`, it sends `_helve/configure`, as Helve's own panel does. Without, it is a standard client.
    pub(crate) fn open(project: &Project, model: &ScriptedModel, flags: &[&str], configuration: Option<Value>) -> Self {
        let mut command = project.command(&["acp", "--base-url", &model.base_url(), "--model", "scripted"]);
        let mut process = Running(command.args(flags).spawn().unwrap());
        let (lines, (sender, messages)) = (BufReader::new(process.0.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let mut editor = Self { process, messages, requests: 0, session: Value::Null };
        editor.call("initialize", json!({ "protocolVersion": 1 }));
        if let Some(configuration) = configuration {
            editor.call("_helve/configure", configuration);
        }
        editor.session =
            editor.call("session/new", json!({ "cwd": project.path(""), "mcpServers": [] }))["sessionId"].clone();
        editor
    }

    /// What comes before the result is passed over.
    #[track_caller]
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        let response = self.until(|message| message["id"] == id && message["method"].is_null());
        assert!(response["error"].is_null(), "{response}");
        response["result"].clone()
    }

    pub(crate) fn prompt(&mut self, text: &str) -> u64 {
        self.prompt_in(&self.session.clone(), text)
    }

    pub(crate) fn answer(&mut self, request: &Value, result: &Value) {
        self.send(json!({ "id": request["id"], "result": result }));
    }

    #[track_caller]
    pub(crate) fn next(&self) -> Value {
        self.messages.recv_timeout(TIME_LIMIT).unwrap()
    }

    #[track_caller]
    pub(crate) fn until(&self, is_it: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.next()).find(is_it).unwrap()
    }
}
