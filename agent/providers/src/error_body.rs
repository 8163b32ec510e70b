//! Reads an error out of a response's body or event, in any of the shapes that services use.

use serde_json::Value;

pub(crate) const NO_MESSAGE: &str = "(no message)";

/// Under status 200, these words in an error's type or code stand for a status.
const STATUS_WORDS: [(&str, u16); 8] = [
    ("rate_limit", 429),
    ("resource_exhausted", 429),
    ("overloaded", 529),
    ("unavailable", 503),
    ("timeout", 504),
    ("server", 500),
    ("api_error", 500),
    ("invalid_request", 400),
];

pub(crate) struct BodyError<'a>(&'a Value);

impl<'a> BodyError<'a> {
    pub(crate) fn find(body: &'a Value) -> Option<Self> {
        let body = body.get(0).unwrap_or(body);
        let places = ["/error", "/x_groq/error", "/choices/0/error", "/response/error"];
        let error = places.iter().filter_map(|place| body.pointer(place)).find(|error| !error.is_null());
        error.or_else(|| (body["object"] == "error" || body["type"] == "error").then_some(body)).map(Self)
    }

    pub(crate) fn message(&self) -> String {
        let Self(error) = self;
        let own = error.as_str().or_else(|| error["message"].as_str());
        let mut message = own.map_or_else(|| error.to_string(), str::to_owned);
        // A router's own message says only that the service behind it has failed.
        let metadata = &error["metadata"];
        match &metadata["raw"] {
            Value::Null => {}
            Value::String(raw) => message = format!("{message}: {}", describe(raw)),
            raw => message = format!("{message}: {}", describe(&raw.to_string())),
        }
        // The message alone may not name the parameter or the kind of fault.
        let labels = [&error["param"], &error["code"], &metadata["error_type"], &metadata["provider_name"]]
            .into_iter()
            .chain(metadata["reasons"].as_array().into_iter().flatten())
            .filter_map(Value::as_str)
            .filter(|label| !message.contains(label));
        let window = error["n_ctx"].as_u64().map(|tokens| format!("n_ctx {tokens}"));
        let labels: Vec<&str> = labels.chain(window.as_deref()).collect();
        if labels.is_empty() { message } else { format!("{message} ({})", labels.join(", ")) }
    }

    /// The status that it would have had, if the response had not begun already.
    pub(crate) fn status(&self) -> Option<u16> {
        let Self(error) = self;
        let labels = [&error["code"], &error["status_code"], &error["type"], &error["status"]];
        let labels = labels.into_iter().chain([&error["metadata"]["error_type"]]);
        labels.map(|label| label.to_string().trim_matches('"').to_lowercase()).find_map(|label| {
            let named = || STATUS_WORDS.iter().find(|(word, _)| label.contains(word)).map(|(_, status)| *status);
            label.parse().ok().filter(|status| (400..600).contains(status)).or_else(named)
        })
    }
}

/// A short description of an unexpected response body.
pub(crate) fn describe(body: &str) -> String {
    let body = body.trim();
    if let Ok(json) = serde_json::from_str::<Value>(body) {
        let plain = || json["message"].as_str().or_else(|| json["detail"].as_str()).unwrap_or(body).to_owned();
        return BodyError::find(&json).map_or_else(plain, |error| error.message());
    }
    if body.starts_with('<') {
        let title = body.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
        let title = title.map(|(title, _)| format!(" titled \"{}\"", title.trim())).unwrap_or_default();
        return format!(
            "an HTML page{title}. A proxy or sign-in page may be in the way, or the base URL may be wrong."
        );
    }
    if body.is_empty() { NO_MESSAGE.to_owned() } else { body.to_owned() }
}
