//! The inspector's description of a value, as text.

use serde_json::Value;

use crate::json::{items, text};

pub(super) fn show(object: &Value) -> String {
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
