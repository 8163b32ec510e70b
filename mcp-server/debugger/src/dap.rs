//! The Debug Adapter Protocol's framing, over any pair of streams.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use crate::link::{Event, Link, Pending, Unanswered};

pub(crate) const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

#[derive(Clone)]
pub(crate) struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    unanswered: Arc<Unanswered>,
}

impl Connection {
    /// Its last event is always `terminated`.
    pub(crate) fn open(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        events: mpsc::UnboundedSender<Event>,
    ) -> Self {
        let connection = Self { outgoing: write_in_order(writer), unanswered: Arc::default() };
        let receiving = connection.clone();
        tokio::spawn(async move {
            let mut reader = BufReader::new(reader);
            while let Some(message) = read_message(&mut reader).await {
                receiving.receive(message, &events);
            }
            receiving.unanswered.close();
            let _ = events.send(Event::new("terminated", Value::Null));
        });
        connection
    }

    fn receive(&self, mut message: Value, events: &mpsc::UnboundedSender<Event>) {
        let body = message.get_mut("body").map(Value::take).unwrap_or_default();
        match message["type"].as_str() {
            Some("event") => drop(events.send(Event::new(message["event"].as_str().unwrap_or_default(), body))),
            Some("response") if message["success"] == true => self.unanswered.answer(&message["request_seq"], Ok(body)),
            Some("response") => {
                let complaint = body["error"]["format"].as_str().or(message["message"].as_str());
                self.unanswered
                    .answer(&message["request_seq"], Err(complaint.unwrap_or("The debugger refused.").to_owned()));
            }
            // An adapter that got no answer would wait for ever.
            Some("request") => self.write(&json!({
                "type": "response", "seq": 0, "request_seq": message["seq"], "command": message["command"],
                "success": false, "message": "Helve supports no reverse requests.",
            })),
            _ => {}
        }
    }

    fn write(&self, message: &Value) {
        let text = message.to_string();
        let _ = self.outgoing.send(format!("Content-Length: {}\r\n\r\n{text}", text.len()));
    }
}

impl Link for Connection {
    fn send(&self, command: &str, arguments: Value) -> Pending {
        let (seq, answer) = self.unanswered.add();
        self.write(&json!({ "type": "request", "seq": seq, "command": command, "arguments": arguments }));
        answer
    }
}

pub(crate) fn write_in_order(mut writer: impl AsyncWrite + Send + Unpin + 'static) -> mpsc::UnboundedSender<String> {
    let (sender, mut texts) = mpsc::unbounded_channel::<String>();
    tokio::spawn(async move {
        while let Some(text) = texts.recv().await
            && writer.write_all(text.as_bytes()).await.is_ok()
        {}
    });
    sender
}

/// Passes over what an adapter prints between messages. `None` at the end, or at a message past the limit.
async fn read_message(reader: &mut (impl AsyncBufRead + Unpin)) -> Option<Value> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        reader.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).await.ok().filter(|read| *read > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, digits)) = line.split_once("content-length:") {
            length = digits.trim().parse::<u64>().ok();
        } else if let Some(length) = length.take_if(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            reader
                .take(Some(length).filter(|length| *length <= MAX_MESSAGE_BYTES)?)
                .read_to_end(&mut body)
                .await
                .ok()?;
            if let Ok(message) = serde_json::from_str(&String::from_utf8_lossy(&body)) {
                return Some(message);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn noise_and_broken_messages_are_passed_over() {
        let mut stream = "warning: old\n\nContent-Length: 2\r\n\r\n{]hi content-length:8\r\nOther: 1\r\n\r\n{\"é\":1}\
            Content-Length: 99999999999\r\n\r\n{}"
            .as_bytes();
        assert_eq!(read_message(&mut stream).await, Some(json!({ "é": 1 })));
        assert_eq!(read_message(&mut stream).await, None);
    }
}
