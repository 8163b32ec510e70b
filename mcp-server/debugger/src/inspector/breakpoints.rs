//! Places breakpoints: by a file's URL, or through a source map in a script that was built from the file.

use std::fmt::Write;
use std::sync::Arc;

use futures::future::join_all;
use serde_json::{Value, json};

use super::Inspector;
use super::names::variables_in;
use super::position::position_of;
use super::script::{Described, Script};
use crate::json::{items, line_of};
use crate::link::Pending;
use crate::protocol::{Binding, BreakpointEvent, BreakpointList, Evaluate, SetBreakpoints};

pub(super) const DEPENDENCIES: &str = "/node_modules/";

pub(super) struct Point {
    pub(super) file: String,
    line: usize,
    condition: String,
    /// The inspector's id for it, unless the file runs transformed.
    by_url: Option<Value>,
    /// The same in each script that was built from its file.
    in_scripts: Vec<Value>,
    /// Its condition has names that the compiler has changed, so it is evaluated at each hit.
    is_evaluated_here: bool,
}

/// A request for a breakpoint in a script that has been sent, or why none could be.
struct Placing(usize, Arc<Script>, Result<Pending, &'static str>);

impl Inspector {
    pub(super) async fn set_breakpoints(&self, request: SetBreakpoints) -> Result<BreakpointList, String> {
        let file = &request.source.path.unwrap_or_default();
        let take_old = |kept: &mut Option<Point>| kept.take_if(|point| point.file == *file);
        let old: Vec<Point> = self.0.known.lock().breakpoints.iter_mut().filter_map(take_old).collect();
        join_all(old.iter().flat_map(|point| point.by_url.iter().chain(&point.in_scripts)).map(|id| self.remove(id)))
            .await;
        let scripts = self.0.known.lock().built.clone();
        let scripts: Vec<_> = scripts.into_iter().filter(|(_, script)| script.stands_for(file)).collect();
        let mut bindings = Vec::new();
        for wanted in request.breakpoints {
            let (line, condition) = (wanted.line, wanted.condition.unwrap_or_default());
            let mut set = Value::Null;
            if scripts.iter().all(|(_, script)| script.file != *file) {
                let params = json!({ "urlRegex": url_pattern(file), "lineNumber": line.saturating_sub(1), "condition": condition });
                set = self.post("Debugger.setBreakpointByUrl", &params).await?;
            }
            let by_url = set.get("breakpointId").cloned();
            let point =
                Point { file: file.clone(), line, condition, by_url, in_scripts: Vec::new(), is_evaluated_here: false };
            let index = {
                let breakpoints = &mut self.0.known.lock().breakpoints;
                breakpoints.push(Some(point));
                breakpoints.len() - 1
            };
            let mut bound = binding(index, line_of(&set["locations"][0]));
            for placing in scripts.iter().filter_map(|(id, script)| self.place(index, id, script)) {
                bound = self.bind(placing).await;
            }
            bindings.push(bound);
        }
        if file.replace('\\', "/").contains(DEPENDENCIES) {
            self.pass_over_libraries().await?;
        }
        Ok(BreakpointList { breakpoints: bindings })
    }

    /// All but the files that have a breakpoint.
    pub(super) fn pass_over_libraries(&self) -> Pending {
        let named: Vec<String> =
            self.0.known.lock().breakpoints.iter().flatten().map(|point| url_pattern(&point.file)).collect();
        let dependencies = if named.is_empty() {
            DEPENDENCIES.to_owned()
        } else {
            format!("^(?!{}).*{DEPENDENCIES}", named.join("|"))
        };
        self.post("Debugger.setBlackboxPatterns", &json!({ "patterns": ["^node:", dependencies] }))
    }

    /// The program waits, and answers nothing until it runs on. So all requests are sent first.
    pub(super) async fn on_held(self, described: Described) {
        let id = described.script_id.clone();
        let script = Arc::new(Script::new(described));
        let count = {
            let mut known = self.0.known.lock();
            known.built.insert(id.clone(), Arc::clone(&script));
            known.breakpoints.len()
        };
        let placings: Vec<Placing> = (0..count).filter_map(|index| self.place(index, &id, &script)).collect();
        drop(self.post("Helve.run", &json!({})));
        for placing in placings {
            let breakpoint = self.bind(placing).await;
            self.emit("breakpoint", BreakpointEvent { breakpoint });
        }
    }

    pub(super) fn on_resolved(&self, params: &Value) {
        let is_it = |kept: &Option<Point>| {
            kept.as_ref().is_some_and(|point| point.by_url.as_ref() == Some(&params["breakpointId"]))
        };
        let index = self.0.known.lock().breakpoints.iter().position(is_it);
        if let Some(index) = index {
            self.emit("breakpoint", BreakpointEvent { breakpoint: binding(index, line_of(&params["location"])) });
        }
    }

    fn place(&self, index: usize, script_id: &str, script: &Arc<Script>) -> Option<Placing> {
        let mut known = self.0.known.lock();
        let point = known.breakpoints.get_mut(index)?.as_mut().filter(|point| script.stands_for(&point.file))?;
        // By its URL, it would be on that line of the transformed code.
        drop(point.by_url.take_if(|_| script.file == point.file).map(|id| self.remove(&id)));
        point.is_evaluated_here |= variables_in(&point.condition).iter().any(|name| script.names.is_changed(name));
        let request = script.generated(&point.file, point.line).map(|(line, column)| {
            let location = json!({ "scriptId": script_id, "lineNumber": line, "columnNumber": column });
            let condition = if point.is_evaluated_here { "" } else { &point.condition };
            self.post("Debugger.setBreakpoint", &json!({ "location": location, "condition": condition }))
        });
        Some(Placing(index, Arc::clone(script), request))
    }

    /// V8 moves a breakpoint on to where it can stop, which may be on another line of the source.
    async fn bind(&self, Placing(index, script, request): Placing) -> Binding {
        let unbound = |reason: &str| Binding { message: Some(reason.to_owned()), ..binding(index, None) };
        let set = match request {
            Ok(request) => request.await.unwrap_or_default(),
            Err(reason) => return unbound(reason),
        };
        let mut known = self.0.known.lock();
        let place = set.get("actualLocation").and_then(|location| script.original(position_of(location)));
        match (known.breakpoints.get_mut(index).and_then(Option::as_mut), place) {
            (Some(point), Some((file, line, _))) if file == point.file => {
                point.in_scripts.push(set["breakpointId"].clone());
                binding(index, Some(line))
            }
            _ => {
                drop(set.get("breakpointId").map(|id| self.remove(id)));
                unbound("the built code has no place to stop for it")
            }
        }
    }

    pub(super) fn remove(&self, id: &Value) -> Pending {
        self.post("Debugger.removeBreakpoint", &json!({ "breakpointId": id }))
    }

    /// Whether the program has paused at a breakpoint whose condition is false.
    pub(super) async fn is_false_hit(&self, hits: &Value) -> bool {
        let is_hit =
            |point: &&Point| point.is_evaluated_here && point.in_scripts.iter().any(|id| items(hits).contains(id));
        let condition =
            self.0.known.lock().breakpoints.iter().flatten().find(is_hit).map(|point| point.condition.clone());
        let Some(condition) = condition else { return false };
        let evaluated = self.evaluate(Evaluate { expression: format!("!{condition}"), ..Evaluate::default() }).await;
        evaluated.is_ok_and(|evaluated| evaluated.result == "true")
    }
}

/// A breakpoint has no line until its script is loaded.
fn binding(index: usize, line: Option<usize>) -> Binding {
    Binding { id: index.try_into().ok(), verified: line.is_some(), line, message: None }
}

/// Versions of Node differ in which characters of a path they encode.
fn url_pattern(file: &str) -> String {
    let mut pattern = "^(file:///?)?".to_owned();
    for character in file.replace(std::path::MAIN_SEPARATOR, "/").chars() {
        if character.is_ascii_alphanumeric() || character == '/' {
            pattern.push(character);
            continue;
        }
        let [mut plain, mut encoded] = [const { String::new() }; 2];
        let _ = character.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(plain, "\\u{unit:04x}"));
        let _ = character.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| write!(encoded, "%{byte:02X}"));
        pattern.extend(["(", &plain, "|", &encoded, ")"]);
    }
    pattern + "$"
}
