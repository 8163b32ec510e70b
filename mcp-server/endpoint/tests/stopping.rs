#![cfg(test)]

use helve_endpoint::Endpoint;
use helve_gate::{Allowed, Caller, Gate};
use helve_workspace::Workspace;
use rmcp::ServiceExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

#[tokio::test]
async fn a_call_that_arrives_while_the_endpoint_stops_is_answered_and_not_run() {
    let folder = tempfile::tempdir().unwrap();
    let gate = Gate::new(Workspace::open(&[folder.path()]).unwrap(), helve_tools::BUILT_IN.clone());
    let allowed = Allowed { writes: true, ..Allowed::default() };
    let endpoint = Endpoint::new(gate, Caller { allowed, ..Caller::default() });
    let (client, server) = tokio::io::duplex(4096);
    let serving = endpoint.clone();
    tokio::spawn(async { serving.serve(server).await.unwrap().waiting().await });

    let mut client = BufReader::new(client);
    let mut write = async |path: &str| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({ "_meta": meta, "name": "write_file", "arguments": { "path": path, "content": "x" } });
        let call = json!({ "jsonrpc": "2.0", "id": path, "method": "tools/call", "params": params });
        client.write_all(format!("{call}\n").as_bytes()).await.unwrap();
        let mut line = String::new();
        client.read_line(&mut line).await.unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"]["content"][0]["text"].clone()
    };
    write("before").await;
    endpoint.answer_open_calls().await;
    assert_eq!(write("after").await, "Helve's endpoint is stopping, so nothing was run.");
    assert_eq!(["before", "after"].map(|name| folder.path().join(name).exists()), [true, false]);
}
