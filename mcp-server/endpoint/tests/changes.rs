//! A tool that is saved just as a client is promised news of it. The pipe holds one byte, which stops the server there.
#![cfg(test)]

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use helve_endpoint::Endpoint;
use helve_gate::{Caller, Gate, Registry};
use helve_toolbox::{FOLDER, Toolbox};
use helve_workspace::Workspace;
use rmcp::ServiceExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

/// Sends `request`, saves a tool once the reply has begun, sends `then`, and returns the message after the reply.
async fn told_after(request: Value, then: Option<Value>) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let workspace = Workspace::open(&[folder.path()]).unwrap();
    let toolbox = Arc::new(Toolbox::new(workspace.clone(), None));
    let endpoint = Endpoint::new(Gate::new(workspace, Registry::default().with_source(toolbox)), Caller::default());
    let (client, server) = tokio::io::duplex(1);
    tokio::spawn(async { endpoint.serve(server).await.unwrap().waiting().await });

    let mut client = BufReader::new(client);
    client.write_all(format!("{request}\n").as_bytes()).await.unwrap();
    client.fill_buf().await.unwrap();
    fs::create_dir_all(folder.path().join(FOLDER)).unwrap();
    fs::write(folder.path().join(FOLDER).join("count.js"), "").unwrap();
    client.read_line(&mut String::new()).await.unwrap();
    if let Some(message) = then {
        client.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }
    let told = tokio::time::timeout(Duration::from_secs(30), client.lines().next_line()).await;
    serde_json::from_str(&told.expect("the client was never told").unwrap().unwrap()).unwrap()
}

#[tokio::test]
async fn a_change_counts_from_the_acknowledgement_of_a_subscription() {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({ "_meta": meta, "notifications": { "toolsListChanged": true } });
    let listen = json!({ "jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": params });
    assert_eq!(told_after(listen, None).await["method"], "notifications/tools/list_changed");
}

#[tokio::test]
async fn a_change_counts_from_the_reply_to_initialize() {
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let initialize = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
    let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    assert_eq!(told_after(initialize, Some(initialized)).await["method"], "notifications/tools/list_changed");
}
