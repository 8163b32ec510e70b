//! rmcp drops a line that it cannot parse, and its client would wait for good. JavaScript sends one whenever it has cut
//! a string in the middle of an emoji.

use axum::body::Bytes;
use rmcp::ErrorData;
use rmcp::model::{CustomRequest, ErrorCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio_util::io::StreamReader;

const METHOD: &str = "_helve/unreadable";
/// A longer line goes on in pieces, for rmcp to refuse.
const MAX_LINE_BYTES: u64 = 17 << 20;

/// `input`, with a request that will be refused in place of each such line that has an id.
pub(crate) fn replace_in(input: impl AsyncRead + Send + Unpin + 'static) -> impl AsyncRead + Send + Unpin {
    let lines = futures::stream::try_unfold(BufReader::new(input), |mut input| async {
        let mut line = Vec::new();
        let length = (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await?;
        Ok::<_, std::io::Error>((length > 0).then(|| (Bytes::from(replacement_for(&line).unwrap_or(line)), input)))
    });
    StreamReader::new(Box::pin(lines))
}

fn replacement_for(line: &[u8]) -> Option<Vec<u8>> {
    /// The fields that are left out are skipped, however wrong they are inside.
    #[derive(Deserialize)]
    struct Envelope {
        id: Value,
        method: String,
    }
    let cause = serde_json::from_slice::<Value>(line).err()?;
    let Envelope { id, method } = serde_json::from_slice(line).ok()?;
    let problem = format!("This {method:.100} request cannot be read: {cause}. Send only whole Unicode characters.");
    let request = json!({ "jsonrpc": "2.0", "id": id, "method": METHOD, "params": { "problem": problem } });
    Some(format!("{request}\n").into_bytes())
}

pub(crate) fn error_for(request: CustomRequest) -> ErrorData {
    match request.params.as_ref().and_then(|params| params["problem"].as_str()) {
        Some(problem) if request.method == METHOD => ErrorData::parse_error(problem.to_owned(), None),
        _ => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None),
    }
}
