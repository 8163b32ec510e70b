//! Lenient reading of what stays JSON: launch configurations, and the messages of Node's inspector.

use serde_json::Value;

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The inspector counts lines from 0.
pub(crate) fn line_of(location: &Value) -> Option<usize> {
    usize::try_from(location["lineNumber"].as_u64()?).ok()?.checked_add(1)
}
