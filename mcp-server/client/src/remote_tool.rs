//! One tool of another server.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Call, Detail, Effect, Handler, Output, Picture, Question, ToolError};
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, ErrorCode, ResourceContents};
use serde_json::Value;

use crate::error::ServerError;
use crate::server::Server;

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_PICTURES: usize = 4;
const PICTURE_TYPES: [&str; 4] = ["image/gif", "image/jpeg", "image/png", "image/webp"];

pub(crate) struct RemoteTool {
    pub(crate) server: Arc<Server>,
    pub(crate) name: String,
    /// What the server calls it.
    pub(crate) own_name: String,
    pub(crate) only_reads: bool,
}

impl Handler for RemoteTool {
    fn run<'a>(&'a self, arguments: &'a Value, call: &'a Call) -> BoxFuture<'a, Result<Output, ToolError>> {
        async move {
            let server = &self.server.definition;
            let shown = || Detail::command(format!("{} {arguments:#}", self.name));
            let effect = Effect::RemoteCall { tool: &self.name, only_reads: self.only_reads };
            call.permit(effect, || Question::new("Call this tool of another MCP server", shown())).await?;
            let connection = self.server.connect(call).await?;
            let request = CallToolRequestParams::new(self.own_name.clone())
                .with_arguments(arguments.as_object().cloned().unwrap_or_default());
            let limit = server.entry.timeout();
            let calling = tokio::time::timeout(limit, connection.service.call_tool(request));
            let answer = call.patiently("the server is working", calling).await?;
            // Running out of time cancels only that call. A server that does so twice in a row is taken to be stuck.
            let is_first_delay = !connection.is_late.swap(answer.is_err(), Ordering::Relaxed) && answer.is_err();
            let failure = match answer {
                Ok(Ok(result)) => {
                    self.server.observer.as_ref().inspect(|observer| observer.see_result(&result));
                    return output_of(result);
                }
                Ok(Err(ServiceError::McpError(error))) if error.code == ErrorCode::INTERNAL_ERROR => {
                    let problem = format!("The server {} had an internal error: {:.2000}", server.name, error.message);
                    return Err(ToolError::Broke(problem));
                }
                Ok(Err(error)) => connection.error_of(error).await,
                Err(_) => ServerError::Broken(format!("it gave no answer in {limit:?}, its `timeoutSeconds`")),
            };
            if !is_first_delay && !matches!(failure, ServerError::Refused(_)) {
                self.server.disconnect();
            }
            Err(failure.explain(&server.name))
        }
        .boxed()
    }
}

fn output_of(result: CallToolResult) -> Result<Output, ToolError> {
    let (mut texts, mut pictures) = (Vec::new(), Vec::new());
    for block in result.content {
        texts.push(match block {
            ContentBlock::Text(content) => content.text,
            ContentBlock::Image(image) => {
                let is_shown = PICTURE_TYPES.contains(&image.mime_type.as_str()) && pictures.len() < MAX_PICTURES;
                pictures.extend(
                    is_shown.then(|| Picture { media_type: image.mime_type.clone(), base64: image.data.into() }),
                );
                format!("[An image of type {:.40}]", image.mime_type)
            }
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => text,
                _ => "[A binary resource]".to_owned(),
            },
            ContentBlock::ResourceLink(link) => format!("[{}: {}]", link.name, link.uri),
            _ => "[Content that is not text]".to_owned(),
        });
    }
    let mut text = texts.join("\n");
    if text.is_empty() {
        text = result.structured_content.as_ref().map_or_else(|| "[No content]".to_owned(), Value::to_string);
    }
    if text.len() > MAX_TEXT_BYTES {
        text.replace_range(text.floor_char_boundary(MAX_TEXT_BYTES).., "\n[Cut at the limit of 1 MiB. Ask for less.]");
    }
    if result.is_error == Some(true) {
        return Err(ToolError::Failed(text));
    }
    let summary = format!("{:.24}", text.lines().next().unwrap_or_default());
    Ok(Output { pictures, structured: result.structured_content, ..Output::new(text, summary) })
}
