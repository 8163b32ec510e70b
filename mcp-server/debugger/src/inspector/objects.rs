//! The inspector's scopes and objects, as variables.

use serde_json::{Value, json};

use super::Inspector;
use crate::link::{items, line_number, text};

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
    Listed(Vec<Value>),
}

impl Inspector {
    pub(super) fn scopes(&self, frame: &Value) -> Value {
        let (frame, remembered) = self.frame(frame);
        let chain = items(&frame["scopeChain"]).iter().filter(|scope| scope["type"] != "global");
        let mut references: Vec<Reference> = chain.map(|scope| Reference::Object(scope["object"].clone())).collect();
        if frame["this"]["type"] == "object" && !["global", "Object"].contains(&text(&frame["this"]["className"])) {
            references.push(Reference::Listed(vec![self.variable("this", &frame["this"])]));
        }
        let references = remembered.map_or(references, |variables| vec![Reference::Listed(variables)]);
        let scopes = references
            .into_iter()
            .map(|reference| json!({ "name": "Local", "variablesReference": self.refer(reference) }));
        json!({ "scopes": scopes.collect::<Vec<_>>() })
    }

    pub(super) async fn variables(&self, reference: &Value) -> Result<Value, String> {
        let index = line_number(reference).unwrap_or_default().wrapping_sub(1);
        let found = self.0.known.lock().pause.references.get(index).cloned();
        let mut object = match found.ok_or("That value is gone.")? {
            Reference::Listed(variables) => return Ok(json!({ "variables": variables })),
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
        Ok(json!({ "variables": variables.collect::<Vec<_>>() }))
    }

    pub(super) async fn evaluate(&self, frame: &Value, expression: &Value) -> Result<Value, String> {
        let (frame, remembered) = self.frame(frame);
        if let Some(variables) = remembered {
            let found = variables.iter().find(|variable| variable["name"] == *expression);
            let gone =
                "The exception has left this frame, so only its locals are known. Add a breakpoint here, and restart";
            return Ok(json!({ "result": found.ok_or(gone)?["value"] }));
        }
        let params = json!({
            "callFrameId": frame["callFrameId"], "expression": expression, "generatePreview": true, "silent": true,
            "throwOnSideEffect": true, "objectGroup": "backtrace", "timeout": 5000,
        });
        let evaluated = self.post("Debugger.evaluateOnCallFrame", &params).await?;
        if evaluated.get("exceptionDetails").is_some() {
            return Err(text(&evaluated["result"]["description"]).lines().next().unwrap_or_default().to_owned());
        }
        let mut variable = self.variable("", &evaluated["result"]);
        variable["result"] = variable["value"].take();
        Ok(variable)
    }

    fn frame(&self, id: &Value) -> (Value, Option<Vec<Value>>) {
        let pause = &self.0.known.lock().pause;
        (line_number(id).and_then(|id| pause.frames.get(id)).cloned().unwrap_or_default(), pause.remembered.clone())
    }

    fn variable(&self, name: &str, object: &Value) -> Value {
        let has_children = object["type"] == "object" && object.get("objectId").is_some();
        let reference = if has_children { self.refer(Reference::Object(object.clone())) } else { 0 };
        json!({ "name": name, "value": show(object), "type": object["type"], "variablesReference": reference })
    }

    fn refer(&self, reference: Reference) -> usize {
        let references = &mut self.0.known.lock().pause.references;
        references.push(reference);
        references.len()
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
    let (description, kind) = (text(&preview["description"]), text(&preview["subtype"]));
    if preview["type"] == "string" {
        return preview["description"].to_string();
    }
    if preview["type"] != "object" || ["date", "error", "null", "regexp"].contains(&kind) {
        return description.lines().next().unwrap_or_default().to_owned();
    }
    let is_list = kind.ends_with("array");
    let property = |property: &Value| {
        let value = if property["type"] == "string" {
            property["value"].to_string()
        } else {
            text(&property["value"]).to_owned()
        };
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
