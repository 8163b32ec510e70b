//! Decides which of the inspector's pauses to report, and lists their frames.

use serde_json::{Value, json};

use super::Inspector;
use super::objects::Reference;
use super::position::position_of;
use crate::json::{items, line_of, text};
use crate::protocol::{GetVariables, Scope, Source, Stack, StackFrame, Variable};

const MAX_CAUGHT: usize = 100;

#[derive(Default)]
pub(super) struct Pause {
    pub(super) frames: Vec<Value>,
    pub(super) exception: Option<String>,
    /// What each `variablesReference` stands for, counted from 1.
    pub(super) references: Vec<Reference>,
    /// The innermost own frame's variables, if the program has left these frames since.
    pub(super) remembered: Option<Vec<Variable>>,
}

impl Inspector {
    /// Node pauses on every exception, since a test runner catches failed assertions and the module loader catches what
    /// an ES module throws. Whether one was fatal shows only after its frames are gone, so the latest frames are saved.
    pub(super) async fn on_pause(self, params: Value) {
        let frames = items(&params["callFrames"]).to_vec();
        let is_crash = params["callFrames"][0]["functionName"] == "helveSeesCrash";
        let is_exception = is_crash || matches!(text(&params["reason"]), "exception" | "promiseRejection");
        let mut thrown = params["data"].clone();
        if is_crash {
            let wanted = json!({ "callFrameId": params["callFrames"][0]["callFrameId"], "expression": "error" });
            thrown = self.post("Debugger.evaluateOnCallFrame", &wanted).await.unwrap_or_default()["result"].clone();
        }
        let described = thrown["description"].as_str().map_or_else(|| thrown["value"].to_string(), str::to_owned);
        let exception = is_exception.then(|| described.split("\n    at ").next().unwrap_or_default().to_owned());
        let own = frames.iter().position(|frame| self.is_own(frame));
        let is_at_return = self.note_ending(&params, exception.as_deref()).await;
        let is_in_added_code = frames.first().is_some_and(|top| {
            let script = self
                .built_script(&top["location"])
                .filter(|script| script.is_mapped_near(position_of(&top["location"])));
            script.is_some_and(|script| script.original(position_of(&top["location"])).is_none())
        });
        let depth = frames.len();
        self.0.known.lock().pause = Pause { frames, exception, ..Pause::default() };
        let is_false_hit = self.is_false_hit(&params["hitBreakpoints"]).await;
        let is_hit = !items(&params["hitBreakpoints"]).is_empty() && !is_false_hit;
        let is_too_deep = {
            let known = &mut *self.0.known.lock();
            known.step_was_interrupted |= is_exception || is_at_return || is_false_hit;
            known.step_was_interrupted && depth > known.step_depth
        };

        let is_fatal = thrown["uncaught"] == true || text(&thrown["className"]).ends_with("AssertionError");
        let is_stepping = !is_crash && self.0.known.lock().expected == "step";
        let counts = match own {
            _ if is_crash => {
                let known = &mut *self.0.known.lock();
                let same = known.caught.take_if(|caught| caught.exception == known.pause.exception);
                same.map(|caught| known.pause = caught).is_some()
            }
            _ if is_at_return => false,
            _ if !is_exception && is_hit => true,
            _ if is_false_hit && !is_stepping => false,
            _ if !is_exception => !(is_too_deep || (is_stepping && is_in_added_code)),
            Some(_) if is_fatal => true,
            Some(index) => {
                let variables = self.remember(index).await;
                let mut known = self.0.known.lock();
                known.caught = Some(Pause { remembered: Some(variables), ..std::mem::take(&mut known.pause) });
                false
            }
            None => false,
        };
        if counts {
            let expected = self.0.known.lock().expected;
            let reason = match (is_exception, is_hit) {
                (true, _) => "exception",
                (_, true) => "breakpoint",
                _ => expected,
            };
            self.emit("stopped", json!({ "reason": reason, "threadId": 1, "outcome": self.finish_leaving() }));
        } else {
            // If a step was under way, keep stepping.
            let step = match self.0.known.lock().is_entering {
                _ if is_too_deep || is_at_return => "Debugger.stepOut",
                true if !is_exception => "Debugger.stepInto",
                _ => "Debugger.stepOver",
            };
            if is_exception {
                self.count_caught().await;
            }
            let _ = self.post(if is_stepping { step } else { "Debugger.resume" }, &json!({})).await;
        }
    }

    /// Each pause takes milliseconds, which a program that throws in a loop cannot afford.
    async fn count_caught(&self) {
        self.0.known.lock().caught_count += 1;
        if self.0.known.lock().caught_count == MAX_CAUGHT {
            let _ = self.post("Debugger.setPauseOnExceptions", &json!({ "state": "uncaught" })).await;
            let output = format!("[After {MAX_CAUGHT} caught exceptions, only plainly uncaught ones stop this run.]\n");
            self.emit("output", json!({ "category": "important", "output": output }));
        }
    }

    async fn remember(&self, frame: usize) -> Vec<Variable> {
        let mut variables = Vec::new();
        for Scope { variables_reference, .. } in self.scopes(frame.try_into().unwrap_or_default()).scopes {
            let listed = self.variables(GetVariables { variables_reference, start: None, count: None }).await;
            variables.extend(listed.unwrap_or_default().variables);
        }
        // Their children can no longer be read once the program goes on.
        variables.into_iter().map(|variable| Variable { variables_reference: 0, ..variable }).collect()
    }

    pub(super) fn stack_trace(&self) -> Stack {
        let describe = |(id, frame): (i64, Value)| {
            let url = self.url_of(&frame);
            let file =
                url::Url::parse(&url).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
            let mut path = file.map_or(url, |file| file.display().to_string());
            let mut line = line_of(&frame["location"]).unwrap_or(1);
            let mut column = position_of(&frame["location"]).1 as usize + 1;
            let mut name = text(&frame["functionName"]);
            let script = self.built_script(&frame["location"]);
            if let Some(script) = &script {
                name = script.names.function(name, position_of(&frame["functionLocation"]));
                match script.original(position_of(&frame["location"])) {
                    Some(place) => (path, line, column) = (place.0.to_owned(), place.1, place.2),
                    // The line is not one of the file's.
                    None if script.is_transformed => path += " (transformed)",
                    None => {}
                }
            }
            StackFrame {
                id,
                name: name.to_owned(),
                source: Source { path: Some(path), name: None },
                line,
                column,
                ..StackFrame::default()
            }
        };
        let frames = self.0.known.lock().pause.frames.clone();
        Stack { stack_frames: (0..).zip(frames).map(describe).collect() }
    }

    fn is_own(&self, frame: &Value) -> bool {
        let url = self.url_of(frame);
        url.starts_with("file:") && !url.contains(super::breakpoints::DEPENDENCIES)
    }

    fn url_of(&self, frame: &Value) -> String {
        self.0.known.lock().scripts.get(text(&frame["location"]["scriptId"])).cloned().unwrap_or_default()
    }
}
