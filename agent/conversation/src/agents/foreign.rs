//! The limits in an agent's file that was written for Claude Code, Copilot or opencode.
//!
//! Nothing is ever allowed in advance. Where a limit cannot be put in Helve's terms, a stricter one stands in.

use helve_gate::{CommandRule, PathRule, Rules, Tool, ToolRule};
use helve_tools::frontmatter::Document;
use helve_tools::{BUILT_IN, ReadFile, RunCommand};
use serde_json::Value;

use super::definition::{AgentDefinition, Mode};
use super::tool_names;

/// The fields that are read here.
pub(super) const FIELDS: [&str; 9] = [
    "agents",
    "disable",
    "disable-model-invocation",
    "disallowedTools",
    "hooks",
    "infer",
    "permission",
    "permissionMode",
    "user-invocable",
];
const EVERYTHING: [&str; 3] = ["*", "**", "**/*"];

/// Whether `permissions` is opencode's, by tool, and not Helve's own.
pub(super) fn are_by_tool(permissions: &Value) -> bool {
    let is_tool = |key: &String| key == "*" || tool_names::meaning(key).is_some();
    permissions.is_array() || permissions.as_object().is_some_and(|rules| rules.keys().any(is_tool))
}

/// Sets `tools` from the file's list or switches, and applies its other limits. An error is the end of a sentence.
pub(super) fn apply(document: &Document, definition: &mut AgentDefinition) -> Result<(), String> {
    let value = |key| document.value(key).map_err(|problem| format!("its `{key}` is wrong: {problem:.300}."));
    let is = |key, word: &str| document.text(key).is_some_and(|text| text.eq_ignore_ascii_case(word));
    if is("disable", "true") {
        return Err("it is disabled.".to_owned());
    }
    definition.is_foreign |= document.keys().any(|key| FIELDS.contains(&key));
    match value("tools")? {
        Value::Null => {}
        Value::Object(switches) => definition.switch_tools(&switches),
        list => definition.name_tools(&names_in("tools", &list)?),
    }
    for name in names_in("disallowedTools", &value("disallowedTools")?)? {
        match name.split_once('(') {
            Some((tool, pattern)) => definition.limit(tool, pattern.trim_end_matches(')'), "deny"),
            None => definition.take_away(&name),
        }
    }
    for rules in [value("permission")?, Some(value("permissions")?).filter(are_by_tool).unwrap_or_default()] {
        definition.add_rules(&rules)?;
    }
    if value("agents")?.as_array().is_some_and(|names| !names.contains(&"*".into())) {
        definition.take_away("agent");
    }
    // Helve runs no hooks, and they may be the agent's only limits.
    if document.text("hooks").is_some() {
        definition.limit("*", "*", "ask");
    }
    definition.permissions.read_only |= is("permissionMode", "plan");
    if is("disable-model-invocation", "true") || is("infer", "false") {
        definition.mode = Some(Mode::Primary);
    } else if is("user-invocable", "false") {
        definition.mode = Some(Mode::Subagent);
    }
    Ok(())
}

fn names_in(key: &str, list: &Value) -> Result<Vec<String>, String> {
    match list {
        Value::Null => Ok(Vec::new()),
        Value::String(list) => Ok(tool_names::split(list).into_iter().map(str::to_owned).collect()),
        list => serde_json::from_value(list.clone())
            .map_err(|error| format!("its `{key}` is wrong: {error:.300}. Write names with commas between them.")),
    }
}

impl AgentDefinition {
    fn name_tools(&mut self, names: &[String]) {
        let are_theirs = names.iter().any(|name| name == "*" || tool_names::meaning(name).is_some());
        self.is_foreign |= are_theirs;
        self.tools = match names {
            _ if !are_theirs => Some(names.to_vec()),
            _ if names.iter().any(|name| name == "*") => None,
            _ => {
                let own: Vec<String> = names.iter().flat_map(|name| tool_names::meaning_among_theirs(name)).collect();
                // An empty list would pass for an agent that is meant to have no tools.
                Some(if own.is_empty() { names.to_vec() } else { own })
            }
        };
    }

    /// For `tools: { write: false }`, where a tool that is not named stays on.
    fn switch_tools(&mut self, switches: &serde_json::Map<String, Value>) {
        self.is_foreign = true;
        let named =
            |is_on: bool| switches.iter().filter(move |(_, value)| (**value == true) == is_on).map(|(name, _)| name);
        named(false).for_each(|name| self.take_away(name));
        let own = named(true).filter_map(|name| tool_names::meaning(if name == "edit" { "Edit" } else { name }));
        if let Some(tools) = &mut self.tools {
            tools.extend(own.flatten());
        }
    }

    /// As `TOOL: EFFECT`, as `TOOL: { PATTERN: EFFECT }`, or as a list of rules.
    fn add_rules(&mut self, rules: &Value) -> Result<(), String> {
        let mut all: Vec<[Option<&str>; 3]> = Vec::new();
        match rules {
            Value::Null => return Ok(()),
            Value::Array(rules) => all.extend(rules.iter().map(|rule| {
                [rule["action"].as_str(), rule["resource"].as_str().or(Some("*")), rule["effect"].as_str()]
            })),
            Value::Object(by_tool) => {
                for (tool, rules) in by_tool {
                    match rules.as_object() {
                        Some(by_pattern) => all.extend(
                            by_pattern.iter().map(|(pattern, effect)| [Some(&**tool), Some(pattern), effect.as_str()]),
                        ),
                        None => all.push([Some(tool), Some("*"), rules.as_str()]),
                    }
                }
            }
            effect => all.push([Some("*"), Some("*"), effect.as_str()]),
        }
        self.is_foreign = true;
        let mut before_blanket_denial = None;
        for rule in all {
            match rule {
                [Some("*"), Some(_), Some("deny")] => {
                    before_blanket_denial = self.tools.replace(Vec::new()).or_else(|| Some(usual_tools()));
                }
                [Some(tool), Some(pattern), Some(effect @ ("allow" | "ask" | "deny"))] => {
                    // The later rule wins, so it can give back a whole tool.
                    if let Some((earlier, tools)) = before_blanket_denial.as_ref().zip(self.tools.as_mut())
                        && EVERYTHING.contains(&pattern)
                    {
                        let meant = tool_names::meaning(tool).unwrap_or_default();
                        tools.extend(meant.into_iter().filter(|name| earlier.contains(name)));
                    }
                    self.limit(tool, pattern, effect);
                }
                _ => return Err("a rule in its permissions is not allow, ask or deny. Correct it.".to_owned()),
            }
        }
        Ok(())
    }

    fn limit(&mut self, tool: &str, pattern: &str, effect: &str) {
        let rules = match effect {
            "allow" => return,
            "deny" if EVERYTHING.contains(&pattern) => return self.take_away(tool),
            "deny" => &mut self.permissions.deny,
            _ => &mut self.permissions.ask,
        };
        if tool == "*" {
            return ["bash", "edit", "fetch"].into_iter().for_each(|tool| self.limit(tool, pattern, effect));
        }
        if add_rule(rules, &tool_names::meaning(tool).unwrap_or_default(), pattern).is_none() {
            self.take_away(tool);
        }
    }

    fn take_away(&mut self, name: &str) {
        let lost: Vec<String> = match name {
            "*" => usual_tools(),
            // To opencode, writing is a kind of editing.
            "write" => tool_names::meaning_among_theirs("edit"),
            name => tool_names::meaning_among_theirs(name),
        };
        let rules: Vec<ToolRule> = lost.iter().filter_map(|name| name.clone().try_into().ok()).collect();
        // It may be some server's tool, in words that no rule has. Then the agent has no server's.
        if rules.is_empty() && !lost.iter().any(|name| BUILT_IN.offers(name)) && name.contains(['_', '*']) {
            self.permissions.deny.tools.extend(ToolRule::try_from("*".to_owned()));
        }
        self.permissions.deny.tools.extend(rules);
        let is_lost =
            |own: &String| lost.contains(own) || BUILT_IN.spec(own).is_ok_and(|own| lost.contains(&own.group));
        if usual_tools().iter().any(is_lost) {
            self.tools.get_or_insert_with(usual_tools).retain(|own| !is_lost(own));
        }
    }
}

fn usual_tools() -> Vec<String> {
    tool_names::usual_tools().map(|tool| tool.name.clone()).collect()
}

/// `None` if Helve has no such rule for `tools`.
fn add_rule(rules: &mut Rules, tools: &[String], pattern: &str) -> Option<()> {
    // To opencode, `*` also stands for slashes.
    let deeper = pattern
        .rsplit_once("/*")
        .filter(|(_, end)| !end.contains('/'))
        .map(|(start, end)| format!("{start}/**/*{end}"));
    let path =
        || PathRule::try_from(deeper.clone().filter(|_| !pattern.contains("**")).unwrap_or(pattern.to_owned())).ok();
    match tools.first()?.as_str() {
        RunCommand::NAME => rules.commands.push(command_rule(pattern)?),
        ReadFile::NAME => rules.read.push(path()?),
        tool if BUILT_IN.spec(tool).ok()?.hints.changes_files() => rules.write.push(path()?),
        _ => return None,
    }
    Some(())
}

/// The words before the first wildcard or shell syntax. A rule that asks or denies covers any further ones.
fn command_rule(pattern: &str) -> Option<CommandRule> {
    let start = pattern.trim_end_matches(":*");
    let start = start.strip_suffix('*').filter(|start| start.ends_with(char::is_alphanumeric)).unwrap_or(start);
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "-_./=:@+".contains(c));
    let words: Vec<&str> = start.split_whitespace().take_while(is_plain).collect();
    CommandRule::try_from(if EVERYTHING.contains(&pattern) { "*".to_owned() } else { words.join(" ") }).ok()
}
