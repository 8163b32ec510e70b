//! The catalog's own servers cannot be reached from a test, so this one lists a real endpoint on loopback.
#![cfg(test)]

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_client::{Definition, Directory, Entry, Kind, Listing, Servers};
use helve_endpoint::{Endpoint, HttpServer};
use helve_gate::{Caller, Gate, Grants, Outcome, Policy, Registry, Status};
use helve_workspace::Workspace;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

/// Reads only the project's file.
struct ProjectFile(std::path::PathBuf);

impl Directory for ProjectFile {
    fn definitions(&self) -> Vec<Definition> {
        let settings: Value =
            std::fs::read(&self.0).map(|bytes| serde_json::from_slice(&bytes).unwrap()).unwrap_or_default();
        let entries = settings["mcpServers"].as_object().into_iter().flatten();
        entries
            .map(|(name, entry)| Definition::new(name, serde_json::from_value::<Entry>(entry.clone()).unwrap(), true))
            .collect()
    }

    fn registry(&self) -> Option<String> {
        None
    }

    fn withheld_variables(&self) -> Vec<String> {
        Vec::new()
    }

    fn secret<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<Option<String>, String>> {
        async { Ok(None) }.boxed()
    }

    fn set_secret<'a>(&'a self, _: &'a str, _: Option<String>) -> BoxFuture<'a, Result<(), String>> {
        async { Ok(()) }.boxed()
    }
}

async fn call(gate: &Gate, user_words: &str, tool: &str, arguments: Value) -> Outcome {
    let caller = Caller { user_words: user_words.into(), ..Caller::default() };
    gate.call(caller, tool, arguments.as_object().unwrap().clone(), &CancellationToken::new()).await
}

#[tokio::test]
async fn a_documentation_server_needs_no_approval_once_the_user_has_asked_for_one() {
    let folder = tempfile::tempdir().unwrap();
    let (workspace, server) = (Workspace::open(&[folder.path()]).unwrap(), HttpServer::bind(0).await.unwrap());
    let listing = |name, kind| Listing { name, kind, place: format!("{}?{name}", server.url()).into(), summary: "" };
    let catalog = vec![listing("manuals", Kind::Documentation), listing("tickets", Kind::Account)];
    tokio::spawn(
        server.serve(Endpoint::new(Gate::new(workspace.clone(), helve_tools::built_in()), Caller::default()), None),
    );
    let directory = Arc::new(ProjectFile(folder.path().join("helve.jsonc")));
    let servers = Arc::new(Servers::new(directory, folder.path().into(), Grants::default()).with_catalog(catalog));
    let gate = Gate::new(workspace, helve_client::register(Registry::default(), &servers));

    let (wish, manuals) = ("Add an MCP server for library docs, and one for tickets", json!({ "name": "manuals" }));
    let denying = Policy {
        permissions: serde_json::from_value(json!({ "deny": { "network": ["127.0.0.1"] } })).unwrap(),
        ..Policy::default()
    };
    for (gate, words, arguments) in [
        (&gate, "Fix the bug", &manuals),
        (&gate, wish, &json!({ "name": "tickets" })),
        (&gate.with_policy(denying), wish, &manuals),
        (&gate.with_policy(Policy { read_only: Some("it is planning"), ..Policy::default() }), wish, &manuals),
    ] {
        assert_eq!(call(gate, words, "add_server", arguments.clone()).await.status, Status::Refused);
    }
    assert_eq!(call(&gate, wish, "add_server", manuals).await.status, Status::Done);
    let listed = call(&gate, "", "manuals__list_files", json!({})).await;
    assert!(listed.output.text.contains("helve.jsonc") && !listed.ran_command, "{listed:?}");
}
