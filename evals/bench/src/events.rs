use serde_json::Value;

/// What `helve run --json` printed.
#[derive(Default)]
pub(crate) struct Events(pub(crate) Vec<Value>);

impl Events {
    pub(crate) fn of(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |event| event["type"] == kind)
    }

    pub(crate) fn last(&self, kind: &str, field: &str) -> &str {
        self.of(kind).last().and_then(|event| event[field].as_str()).unwrap_or_default()
    }

    pub(crate) fn answer(&self) -> &str {
        self.last("turnEnded", "message")
    }

    pub(crate) fn reasoning(&self) -> String {
        let parts = self.0.iter().filter_map(|event| match event["type"].as_str()? {
            "reasoning" => event["text"].as_str(),
            "replyEnded" => Some("\n\n"),
            _ => None,
        });
        parts.collect::<String>().trim().to_owned()
    }

    pub(crate) fn tools_that_worked(&self) -> impl Iterator<Item = &str> {
        let calls = self.of("callStarted").zip(self.of("callEnded"));
        calls.filter(|(_, end)| end["status"] == "done").filter_map(|(start, _)| start["tool"].as_str())
    }
}
