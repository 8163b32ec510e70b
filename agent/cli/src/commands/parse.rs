use std::sync::Arc;

use anyhow::Result;
use helve_host::Host;
use helve_text_calls::{Attempt, Ending, Malformed, Parser};
use serde_json::json;

use crate::exit::Exit;
use crate::{input, terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Why the service ended the reply; `length` marks it as cut off
    #[arg(long, value_name = "REASON", default_value = "stop")]
    finish_reason: String,
}

pub(crate) fn run(host: &Host, arguments: &Arguments) -> Result<Exit> {
    let tools = Arc::new(helve_conversation::tool_set(&host.gate_without_settings()));
    let ending = if arguments.finish_reason == "length" { Ending::CutOff } else { Ending::Complete };
    let reply = Parser::parse(tools, &input::read_stdin()?, ending);
    let malformed = reply.malformed.map(|malformed| malformed.reason);
    let mut parsed =
        json!({ "calls": reply.calls, "text": reply.text, "reasoning": reply.reasoning, "malformed": malformed });
    if !reply.attempts.is_empty() {
        let show = |attempt: Attempt| {
            attempt.map_or_else(|slip: Malformed| json!({ "malformed": slip.reason }), |call| json!(call))
        };
        parsed["attempts"] = reply.attempts.into_iter().map(show).collect();
    }
    terminal::print_json(&parsed)?;
    Ok(Exit::Success)
}
