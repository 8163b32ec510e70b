//! The Debug Adapter Protocol, over any pair of streams.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use crate::framing::read_message;
use crate::link::{Event, Link, Pending, Unanswered};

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
