//! The inspector's scopes and objects, as variables.

use serde_json::{Value, json};

use super::Inspector;
use crate::json::{items, text};
use crate::protocol::{Evaluate, Evaluated, GetVariables, Scope, ScopeList, Variable, VariableList};

/// Listing a longer array would take seconds.
const FIRST_ITEMS: &str = "function () { return Array.prototype.slice.call(this, 0, 200); }";
const BY_KEY: &str = "function () { const all = Object.create(null); let count = 0; \
    for (const [key, value] of this) { all[typeof key === 'object' ? count : key] = value; if (++count > 200) break; } \
    return all; }";
const ENTRIES: &str =
    "function () { const all = []; for (const entry of this) if (all.push(entry) > 200) break; return all; }";

#[derive(Clone)]
pub(super) enum Reference {
    Object(Value),
    Listed(Vec<Variable>),
}

impl Inspector {
    pub(super) fn scopes(&self, frame: i64) -> ScopeList {
        let (frame, remembered) = self.frame(frame);
        let chain = items(&frame["scopeChain"]).iter().filter(|scope| scope["type"] != "global");
        let mut references: Vec<Reference> = chain.map(|scope| Reference::Object(scope["object"].clone())).collect();
        if frame["this"]["type"] == "object" && !["global", "Object"].contains(&text(&frame["this"]["className"])) {
            references.push(Reference::Listed(vec![self.variable("this", &frame["this"])]));
        }
        let references = remembered.map_or(references, |variables| vec![Reference::Listed(variables)]);
        let scope = |target| Scope { name: "Local".into(), variables_reference: self.refer(target), expensive: false };
        ScopeList { scopes: references.into_iter().map(scope).collect() }
    }

    pub(super) async fn variables(&self, request: GetVariables) -> Result<VariableList, String> {
        let index = usize::try_from(request.variables_reference).unwrap_or_default().wrapping_sub(1);
        let found = self.0.known.lock().pause.references.get(index).cloned();
        let mut object = match found.ok_or("That value is gone.")? {
            Reference::Listed(variables) => return Ok(VariableList { variables }),
            Reference::Object(object) => object,
        };
        let shortened = match text(&object["subtype"]) {
            "array" | "typedarray" => Some(FIRST_ITEMS),
            "map" => Some(BY_KEY),
            "set" => Some(ENTRIES),
            _ => None,
        };
        if let Some(function) = shortened {
            let params = json!({ "objectId": object["objectId"], "functionDeclaration": function, "silent": true });
            object = self.post("Runtime.callFunctionOn", &params).await?["result"].clone();
        }
        let wanted = json!({ "objectId": object["objectId"], "ownProperties": true, "generatePreview": true });
        let listed = self.post("Runtime.getProperties", &wanted).await?;
        let properties = items(&listed["result"]).iter().chain(items(&listed["privateProperties"]));
        let own = properties.filter(|property| shortened.is_none() || property["name"] != "length");
        let variables = own.map(|property| self.variable(text(&property["name"]), &property["value"]));
        Ok(VariableList { variables: variables.collect() })
    }

    pub(super) async fn evaluate(&self, Evaluate { expression, frame_id, .. }: Evaluate) -> Result<Evaluated, String> {
        let (frame, remembered) = self.frame(frame_id);
        if let Some(variables) = remembered {
            let found = variables.into_iter().find(|variable| variable.name == expression);
            let gone =
                "The exception has left this frame, so only its locals are known. Add a breakpoint here, and restart";
            return Ok(Evaluated { result: found.ok_or(gone)?.value, variables_reference: 0 });
        }
        let params = json!({
            "callFrameId": frame["callFrameId"], "expression": expression, "generatePreview": true, "silent": true,
            "throwOnSideEffect": true, "objectGroup": "backtrace", "timeout": 5000,
        });
        let evaluated = self.post("Debugger.evaluateOnCallFrame", &params).await?;
        if evaluated.get("exceptionDetails").is_some() {
            return Err(text(&evaluated["result"]["description"]).lines().next().unwrap_or_default().to_owned());
        }
        let Variable { value, variables_reference, .. } = self.variable("", &evaluated["result"]);
        Ok(Evaluated { result: value, variables_reference })
    }

    fn frame(&self, id: i64) -> (Value, Option<Vec<Variable>>) {
        let pause = &self.0.known.lock().pause;
        let frame = usize::try_from(id).ok().and_then(|id| pause.frames.get(id));
        (frame.cloned().unwrap_or_default(), pause.remembered.clone())
    }

    fn variable(&self, name: &str, object: &Value) -> Variable {
        let has_children = object["type"] == "object" && object.get("objectId").is_some();
        let variables_reference = if has_children { self.refer(Reference::Object(object.clone())) } else { 0 };
        Variable { name: name.into(), value: show(object), r#type: text(&object["type"]).into(), variables_reference }
    }

    fn refer(&self, reference: Reference) -> i64 {
        let references = &mut self.0.known.lock().pause.references;
        references.push(reference);
        references.len().try_into().unwrap_or_default()
    }
}

fn show(object: &Value) -> String {
    match (text(&object["type"]), &object["preview"]) {
        // A getter, or a variable that is not yet assigned.
        ("", _) => "<no value>".to_owned(),
        ("string" | "boolean", _) => object["value"].to_string(),
        ("undefined", _) => "undefined".to_owned(),
        _ if object["subtype"] == "null" => "null".to_owned(),
        (_, Value::Null) => text(&object["description"]).to_owned(),
        (_, preview) => show_preview(preview),
    }
}

fn show_preview(preview: &Value) -> String {
    let description = text(&preview["description"]);
    let kind = text(&preview["subtype"]);
    if preview["type"] == "string" {
        return preview["description"].to_string();
    }
    if preview["type"] != "object" || ["date", "error", "null", "regexp"].contains(&kind) {
        return description.lines().next().unwrap_or_default().to_owned();
    }
    let is_list = kind.ends_with("array");
    let property = |property: &Value| {
        let value = &property["value"];
        let value = if property["type"] == "string" { value.to_string() } else { text(value).to_owned() };
        if is_list { value } else { format!("{}: {value}", text(&property["name"])) }
    };
    let entry = |entry: &Value| {
        entry.get("key").into_iter().chain([&entry["value"]]).map(show_preview).collect::<Vec<_>>().join(" => ")
    };
    let mut parts: Vec<String> = match preview.get("entries") {
        Some(entries) => items(entries).iter().map(entry).collect(),
        None => items(&preview["properties"]).iter().map(property).collect(),
    };
    parts.extend((preview["overflow"] == true).then(|| "…".to_owned()));
    match (is_list, description) {
        (true, _) if parts.len() <= 10 => format!("[{}]", parts.join(", ")),
        (true, _) => format!("{description} [{}]", parts.join(", ")),
        (false, "Object") => format!("{{{}}}", parts.join(", ")),
        (false, _) => format!("{description} {{{}}}", parts.join(", ")),
    }
}
