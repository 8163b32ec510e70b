use serde_json::Value;

/// A tool under test.
pub struct Tool {
    /// As its server calls it.
    pub name: String,
    /// The gate's name for it.
    pub full_name: String,
    pub description: String,
    pub(crate) input: Value,
    pub(crate) output: Option<Value>,
    /// It says so itself.
    pub(crate) only_reads: bool,
    /// As `tools/list` gives it.
    pub listed: Value,
}

impl Tool {
    pub(crate) fn new(full_name: String, listed: Value) -> Self {
        let text = |key: &str| listed[key].as_str().unwrap_or_default().to_owned();
        Self {
            name: text("name"),
            full_name,
            description: text("description"),
            input: listed["inputSchema"].clone(),
            output: listed.get("outputSchema").cloned(),
            only_reads: listed["annotations"]["readOnlyHint"] == true,
            listed,
        }
    }
}
