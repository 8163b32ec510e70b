//! The inspector's scopes and objects, as variables.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Value, json};

use super::Inspector;
use super::names::variables_in;
use super::position::{Position, position_of};
use super::preview::show;
use super::script::Script;
use crate::json::{items, text};
use crate::protocol::{Evaluate, Evaluated, GetVariables, Scope, ScopeList, Variable, VariableList};
use crate::values::{CATCH_SCOPE, RETURN_VALUE};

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
    /// With its frame's location.
    Scope(Value, Value),
    Listed(Vec<Variable>),
    Returned(Value),
}

impl Inspector {
    pub(super) fn scopes(&self, frame: i64) -> ScopeList {
        let (frame, remembered) = self.frame(frame);
        let chain = items(&frame["scopeChain"]).iter().filter(|scope| scope["type"] != "global");
        let name_of = |scope: &Value| if scope["type"] == "catch" { CATCH_SCOPE } else { "Local" };
        let returned = frame.get("returnValue").map(|value| Reference::Returned(value.clone()));
        let mut references: Vec<_> = returned.into_iter().map(|returned| ("Local", returned)).collect();
        references
            .extend(chain.map(|scope| (name_of(scope), Reference::Scope(scope.clone(), frame["location"].clone()))));
        if frame["this"]["type"] == "object" && !["global", "Object"].contains(&text(&frame["this"]["className"])) {
            references.push(("Local", Reference::Listed(vec![self.variable("this", &frame["this"])])));
        }
        let references = remembered.map_or(references, |variables| vec![("Local", Reference::Listed(variables))]);
        let scope = |(name, target): (&str, _)| Scope {
            name: name.into(),
            variables_reference: self.refer(target),
            expensive: false,
        };
        ScopeList { scopes: references.into_iter().map(scope).collect() }
    }

    pub(super) async fn variables(&self, request: GetVariables) -> Result<VariableList, String> {
        let index = usize::try_from(request.variables_reference).unwrap_or_default().wrapping_sub(1);
        let found = self.0.known.lock().pause.references.get(index).cloned();
        let mut object = match found.ok_or("That value is gone.")? {
            Reference::Listed(variables) => return Ok(VariableList { variables }),
            Reference::Scope(scope, location) => {
                return self.variables_of(&scope, &location).await.map(|variables| VariableList { variables });
            }
            Reference::Returned(value) => {
                let variables = vec![self.variable(RETURN_VALUE, &self.with_preview(value).await?)];
                return Ok(VariableList { variables });
            }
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
        let mut internal = items(&listed["internalProperties"]).to_vec();
        internal.retain(|property| text(&property["name"]).starts_with("[[Promise"));
        for property in &mut internal {
            property["value"] = self.with_preview(property["value"].take()).await?;
        }
        let properties = items(&listed["result"]).iter().chain(items(&listed["privateProperties"])).chain(&internal);
        let own = properties.filter(|property| shortened.is_none() || property["name"] != "length");
        let variables = own.map(|property| self.variable(text(&property["name"]), &property["value"]));
        Ok(VariableList { variables: variables.collect() })
    }

    pub(super) async fn with_preview(&self, value: Value) -> Result<Value, String> {
        let Some(id) = value.get("objectId") else { return Ok(value) };
        let params =
            json!({ "objectId": id, "functionDeclaration": "function () { return this; }", "generatePreview": true });
        Ok(self.post("Runtime.callFunctionOn", &params).await?["result"].clone())
    }

    /// By their names in the source.
    async fn variables_of(&self, scope: &Value, location: &Value) -> Result<Vec<Variable>, String> {
        let properties = self.properties_of(scope, true).await?;
        let Some(script) = self.built_script(location).filter(|script| script.is_mapped_near(position_of(location)))
        else {
            return Ok(properties
                .iter()
                .map(|property| self.variable(text(&property["name"]), &property["value"]))
                .collect());
        };
        let mut by_name = by_original_name(&properties, scope, &script);
        let names =
            properties.iter().filter_map(|property| script.names.original(text(&property["name"]), &range_of(scope)));
        let variable = |name| {
            Some(match meant_among(by_name.remove(name)?, &script, location) {
                Some(property) => self.variable(name, &property["value"]),
                None => {
                    Variable { name: name.to_owned(), value: "<several have this name>".into(), ..Variable::default() }
                }
            })
        };
        Ok(names.filter_map(variable).collect())
    }

    async fn properties_of(&self, scope: &Value, has_previews: bool) -> Result<Vec<Value>, String> {
        let wanted =
            json!({ "objectId": scope["object"]["objectId"], "ownProperties": true, "generatePreview": has_previews });
        Ok(items(&self.post("Runtime.getProperties", &wanted).await?["result"]).to_vec())
    }

    /// Binds each name that the compiler has changed to what it has become.
    async fn as_built(&self, expression: String, frame: &Value) -> Result<String, String> {
        let Some(script) = self.built_script(&frame["location"]) else { return Ok(expression) };
        let changed: Vec<&str> =
            variables_in(&expression).into_iter().filter(|name| script.names.is_changed(name)).collect();
        if changed.is_empty() {
            return Ok(expression);
        }
        let mut values = Vec::new();
        for name in &changed {
            values.push(self.built_name(name, &script, frame).await?);
        }
        Ok(format!("(({}) => ({expression}))({})", changed.join(", "), values.join(", ")))
    }

    async fn built_name(&self, name: &str, script: &Script, frame: &Value) -> Result<String, String> {
        for scope in items(&frame["scopeChain"]).iter().filter(|scope| scope["type"] != "global") {
            let properties = self.properties_of(scope, false).await?;
            if let Some(found) = by_original_name(&properties, scope, script).remove(name) {
                let ambiguous =
                    || format!("AmbiguityError: several variables are called {name}. Choose a line that uses it");
                let property = meant_among(found, script, &frame["location"]).ok_or_else(ambiguous)?;
                return Ok(text(&property["name"]).to_owned());
            }
        }
        script.names.member(name).cloned().ok_or_else(|| format!("ReferenceError: {name} is not defined"))
    }

    pub(super) async fn evaluate(&self, Evaluate { expression, frame_id, .. }: Evaluate) -> Result<Evaluated, String> {
        let (frame, remembered) = self.frame(frame_id);
        if let Some(variables) = remembered {
            let found = variables.into_iter().find(|variable| variable.name == expression);
            let gone =
                "The exception has left this frame, so only its locals are known. Add a breakpoint here, and restart";
            return Ok(Evaluated { result: found.ok_or(gone)?.value, variables_reference: 0 });
        }
        let expression = self.as_built(expression, &frame).await?;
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

fn by_original_name<'a>(
    properties: &'a [Value],
    scope: &Value,
    script: &'a Script,
) -> HashMap<&'a str, Vec<&'a Value>> {
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    for property in properties {
        if let Some(name) = script.names.original(text(&property["name"]), &range_of(scope)) {
            by_name.entry(name).or_default().push(property);
        }
    }
    by_name
}

/// A compiler for old JavaScript puts the variables of all blocks into their function's scope. Of several with one
/// name, only the current line can tell which is meant.
fn meant_among<'a>(mut found: Vec<&'a Value>, script: &Script, location: &Value) -> Option<&'a Value> {
    if found.len() > 1 {
        let (_, line, _) = script.original(position_of(location))?;
        found.retain(|property| script.names.is_used_on(text(&property["name"]), line));
    }
    found.pop().filter(|_| found.is_empty())
}

/// A module's scope has no locations.
fn range_of(scope: &Value) -> Range<Position> {
    position_of(&scope["startLocation"])..scope.get("endLocation").map_or((u32::MAX, 0), position_of)
}
