//! What in a tool's listing is known to break real MCP clients.

use serde_json::Value;

use crate::report::{Judgement, Verdict};
use crate::schema::{inside, types_of};
use crate::tool::Tool;

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const WITH_SCHEMAS: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
/// The formats of numbers that Ajv's usual plugin knows.
const KNOWN_FORMATS: [&str; 4] = ["double", "float", "int32", "int64"];

pub struct Rule {
    pub name: &'static str,
    /// A client refuses the tool, or the whole list. Otherwise it is only a warning.
    is_fatal: bool,
    /// Which clients it affects, and what to do.
    text: &'static str,
    applies: Check,
}

enum Check {
    Tool(fn(&Tool, &[Tool]) -> bool),
    /// Of the root of `inputSchema` and of `outputSchema`.
    Roots(fn(&Value) -> bool),
    /// Of every part of `inputSchema`, which is all that a model's API is sent.
    Inputs(fn(&Value) -> bool),
    Everywhere(fn(&Value) -> bool),
}

pub const RULES: [Rule; 11] = [
    Rule {
        name: "invalid-schema",
        is_fatal: true,
        text: "It is not a valid JSON Schema by itself, so Anthropic's API and clients that validate refuse it.",
        applies: Check::Roots(|schema| !is_valid(schema)),
    },
    Rule {
        name: "root-type",
        is_fatal: true,
        text: "Clients on TypeScript SDK 1.x lose the whole list unless the root has the type object.",
        applies: Check::Roots(|schema| schema["type"] != "object"),
    },
    Rule {
        name: "root-union",
        is_fatal: true,
        text: "Anthropic's API refuses allOf, anyOf or oneOf at the root of inputSchema. Put it inside a property.",
        applies: Check::Tool(|tool, _| COMBINATORS.iter().any(|keyword| tool.input.get(keyword).is_some())),
    },
    Rule {
        name: "array-items",
        is_fatal: true,
        text: "VS Code refuses an array without `items`. Add it, even beside prefixItems.",
        applies: Check::Inputs(|schema| types_of(schema).contains(&"array") && schema.get("items").is_none()),
    },
    Rule {
        name: "boolean-schema",
        is_fatal: true,
        text: "TypeScript SDK 1.x and the Inspector's strict mode refuse a bare `true` or `false`. Give it a type.",
        applies: Check::Everywhere(Value::is_boolean),
    },
    Rule {
        name: "duplicate-name",
        is_fatal: true,
        text: "Another tool has this name, so every client can call only one of them. Rename one.",
        applies: Check::Tool(|tool, all| all.iter().filter(|other| other.name == tool.name).count() > 1),
    },
    Rule {
        name: "tool-name",
        is_fatal: false,
        text: "OpenAI's API takes only 64 letters, digits, `_` and `-`, so its clients must rename or drop this tool.",
        applies: Check::Tool(|Tool { name, .. }, _| {
            name.len() > 64 || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        }),
    },
    Rule {
        name: "description",
        is_fatal: false,
        text: "It has no description, so in every client the model must guess when to use it.",
        applies: Check::Tool(|tool, _| tool.description.trim().is_empty()),
    },
    Rule {
        name: "ref",
        is_fatal: false,
        text: "Copilot CLI does not resolve a $ref. If your users have it, write the schema out in its place.",
        applies: Check::Inputs(|schema| schema.get("$ref").is_some()),
    },
    Rule {
        name: "type-list",
        is_fatal: false,
        text: "Gemini's function declarations take one type, and the Inspector warns of a list. Use anyOf.",
        applies: Check::Inputs(|schema| schema["type"].is_array()),
    },
    Rule {
        name: "number-format",
        is_fatal: false,
        text: "Clients on the TypeScript SDK log a warning for this `format`. Use minimum and maximum.",
        applies: Check::Everywhere(|schema| {
            types_of(schema).iter().any(|kind| ["integer", "number"].contains(kind))
                && schema["format"].as_str().is_some_and(|format| !KNOWN_FORMATS.contains(&format))
        }),
    },
];

/// `all` is the whole list.
pub(crate) fn judge(tool: &Tool, all: &[Tool], skipped_rules: &[String]) -> Judgement {
    let roots = [("inputSchema", Some(&tool.input)), ("outputSchema", tool.output.as_ref())];
    let roots: Vec<_> = roots.into_iter().filter_map(|(place, root)| Some((place.to_owned(), root?))).collect();
    let mut judgement = Judgement::of(Vec::new());
    for rule in RULES.iter().filter(|rule| !skipped_rules.iter().any(|name| name == rule.name)) {
        let places_in = |schemas: Vec<(String, &Value)>, applies: fn(&Value) -> bool| -> Vec<String> {
            schemas.into_iter().filter(|(_, schema)| applies(schema)).map(|(place, _)| place).take(5).collect()
        };
        let places = match rule.applies {
            Check::Tool(applies) => applies(tool, all).then(|| "the tool".to_owned()).into_iter().collect(),
            Check::Roots(applies) => places_in(roots.clone(), applies),
            Check::Inputs(applies) => places_in(subschemas(roots[..1].to_vec()), applies),
            Check::Everywhere(applies) => places_in(subschemas(roots.clone()), applies),
        };
        if !places.is_empty() {
            judgement.lines.push(format!("{}, at {:.300}:\n  {}", rule.name, places.join(", "), rule.text));
            let has_failed = rule.is_fatal || judgement.verdict == Verdict::Failed;
            judgement.verdict = if has_failed { Verdict::Failed } else { Verdict::Warning };
        }
    }
    judgement
}

fn is_valid(schema: &Value) -> bool {
    jsonschema::validator_for(schema).is_ok()
}

/// These, and all that are in them.
fn subschemas(mut all: Vec<(String, &Value)>) -> Vec<(String, &Value)> {
    let mut next = 0;
    while let Some((place, schema)) = all.get(next).cloned() {
        for keyword in WITH_SCHEMAS {
            let named = schema[keyword].as_object().into_iter().flatten();
            all.extend(named.map(|(name, inner)| (inside(&format!("{place}/{keyword}"), name), inner)));
        }
        for keyword in COMBINATORS.into_iter().chain(["prefixItems", "items"]) {
            let listed = schema[keyword].as_array().into_iter().flatten().enumerate();
            all.extend(listed.map(|(index, inner)| (format!("{place}/{keyword}/{index}"), inner)));
        }
        let is_single =
            |keyword: &&str| schema[*keyword].is_object() || (*keyword == "items" && schema["items"] == true);
        let singles = ["items", "additionalProperties"].into_iter().filter(is_single);
        all.extend(singles.map(|keyword| (format!("{place}/{keyword}"), &schema[keyword])));
        next += 1;
    }
    all
}
