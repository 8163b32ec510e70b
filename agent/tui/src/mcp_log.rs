//! Shows the calls of MCP clients in the transcript.

use helve_gate::{Arguments, JOBS_GROUP, Observer, Outcome, ToolSpec};
use helve_session::{Call, CallEnd, Text, Tone};

use crate::update::{Update, Updates};

/// A client may make very many calls.
const KEPT_RESULT_CHARS: usize = 2000;

pub(crate) struct McpLog(pub(crate) Updates);

impl Observer for McpLog {
    fn notice(&self, message: &str) {
        let _ = self.0.send(Update::Notice(Text::new(Tone::Warning, message)));
    }

    fn finished(&self, caller: &str, tool: &ToolSpec, arguments: &Arguments, outcome: &Outcome) {
        if tool.group != JOBS_GROUP {
            let _ = self.0.send(Update::ClientCall(Box::new(Call {
                tool: format!("{caller:.30}: {}", tool.name),
                kind: tool.meta.kind,
                subject: tool.subject(arguments).to_owned(),
                result: format!("{:.KEPT_RESULT_CHARS$}", outcome.output.text).into(),
                end: Some(CallEnd {
                    status: outcome.status,
                    summary: outcome.output.summary.clone(),
                    size: None,
                    is_auto_approved: outcome.is_auto_approved(),
                }),
                ..Call::default()
            })));
        }
    }
}
