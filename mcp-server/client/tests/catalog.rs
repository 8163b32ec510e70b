//! The catalog's own servers cannot be reached from a test, so this one lists a real endpoint on loopback.
#![cfg(test)]

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_client::{Definition, Directory, Entry, Kind, Listing, Servers};
use helve_endpoint::{Endpoint, HttpServer};
use helve_gate::{Approver, Caller, Decision, Gate, Grants, Outcome, Policy, Proposal, Registry, Status};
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

struct Accepting;

impl Approver for Accepting {
    fn decide(&self, _: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        async { Decision::Accept }.boxed()
    }
}

async fn call(gate: &Gate, is_attended: bool, tool: &str, arguments: Value) -> Outcome {
    let caller = Caller { approver: is_attended.then(|| Arc::new(Accepting) as _), ..Caller::default() };
    gate.call(caller, tool, arguments.as_object().unwrap().clone(), &CancellationToken::new()).await
}

#[tokio::test]
async fn a_documentation_server_is_added_with_approval_and_then_needs_none() {
    let folder = tempfile::tempdir().unwrap();
    let (workspace, server) = (Workspace::open(&[folder.path()]).unwrap(), HttpServer::bind(0).await.unwrap());
    let listing = |name, kind| Listing { name, kind, place: format!("{}?{name}", server.url()).into(), summary: "" };
    let catalog = vec![listing("manuals", Kind::Documentation)];
    tokio::spawn(
        server
            .serve(Endpoint::new(Gate::new(workspace.clone(), helve_tools::BUILT_IN.clone()), Caller::default()), None),
    );
    let directory = Arc::new(ProjectFile(folder.path().join("helve.jsonc")));
    let servers = Arc::new(Servers::new(directory, folder.path().into(), Grants::default()).with_catalog(catalog));
    let gate = Gate::new(workspace, helve_client::register(Registry::default(), &servers));

    let manuals = json!({ "name": "manuals" });
    let denying = Policy {
        permissions: serde_json::from_value(json!({ "deny": { "network": ["127.0.0.1"] } })).unwrap(),
        ..Policy::default()
    };
    let planning = Policy { read_only: Some("it is planning"), ..Policy::default() };
    for (gate, is_attended) in [(&gate, false), (&gate.with_policy(denying), true), (&gate.with_policy(planning), true)]
    {
        assert_eq!(call(gate, is_attended, "add_server", manuals.clone()).await.status, Status::Refused);
    }
    assert_eq!(call(&gate, true, "add_server", manuals).await.status, Status::Done);
    let listed = call(&gate, false, "manuals__list_files", json!({})).await;
    assert!(listed.output.text.contains("helve.jsonc") && !listed.ran_command, "{listed:?}");
}
