//! Fails when a generated file has drifted from the types that it comes from. `scripts/generate` rewrites them.

use std::fmt::Write;
use std::path::PathBuf;

use expect_test::expect_file;
use helve_gate::ToolSpec;
use schemars::schema_for;

fn in_repository(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "..", "..", path].iter().collect()
}

fn every_tool() -> Vec<ToolSpec> {
    helve_host::Host::open(&[]).unwrap().built_in_tools()
}

fn check_json(path: &str, value: &impl serde::Serialize) {
    expect_file![in_repository(path)].assert_eq(&format!("{}\n", serde_json::to_string_pretty(value).unwrap()));
}

#[test]
fn tool_schemas() {
    let tools = every_tool();
    for spec in &tools {
        check_json(
            &format!("schemas/tools/{}.json", spec.name),
            &helve_endpoint::tool_object(spec, helve_endpoint::Detail::Full),
        );
    }
    let files = std::fs::read_dir(in_repository("schemas/tools")).unwrap().count();
    assert_eq!(files, tools.len(), "schemas/tools holds a file for a tool that is gone");
}

#[test]
fn format_schemas() {
    check_json("schemas/tool-test.json", &schema_for!(helve_tool_tester::Case));
    check_json("schemas/config.json", &schema_for!(helve_host::config::UserConfig));
    check_json("schemas/project-config.json", &schema_for!(helve_host::config::ProjectConfig));
    let output = schemars::generate::SchemaSettings::default().for_serialize().into_generator();
    check_json("schemas/event.json", &output.into_root_schema_for::<helve_conversation::Event>());
    check_json("schemas/acp.json", &helve_acp::extension_schema());
}

#[test]
fn tool_reference() {
    let mut page = "# Tool reference\n\n\
        Generated from the tools' definitions by `scripts/generate`. Their JSON Schemas are in\n\
        [`schemas/tools`](../schemas/tools), and [Files and approval](files.md) has the rules that they share.\n"
        .to_owned();
    for spec in every_tool() {
        describe(&mut page, &spec);
    }
    expect_file![in_repository("docs/tools.md")].assert_eq(&page);
}

fn describe(page: &mut String, spec: &ToolSpec) {
    writeln!(page, "\n## `{}`\n\n{}\n\nGroup: `{}`.\n", spec.name, spec.description, spec.group).unwrap();
    writeln!(page, "| Argument | Type | Required | Meaning |\n|---|---|---|---|").unwrap();
    for (name, schema) in spec.arguments() {
        let kind = schema["type"].as_str().unwrap();
        let meaning = schema["description"].as_str().unwrap();
        let required = if spec.requires(name) { "yes" } else { "no" };
        writeln!(page, "| `{name}` | {kind} | {required} | {} |", meaning.replace('|', "\\|")).unwrap();
    }
}
