//! The Debug Adapter Protocol, over any pair of streams.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use crate::framing::read_message;
use crate::link::{Event, Link, Pending, PendingRequests};
use crate::protocol::{Envelope, ErrorBody, read};

#[derive(Clone)]
pub(crate) struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    pending: Arc<PendingRequests>,
}

impl Connection {
    /// Its last event is always `terminated`.
    pub(crate) fn open(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        events: mpsc::UnboundedSender<Event>,
    ) -> Self {
        let connection = Self { outgoing: write_in_order(writer), pending: Arc::default() };
        let receiving = connection.clone();
        tokio::spawn(async move {
            let mut reader = BufReader::new(reader);
            while let Some(message) = read_message(&mut reader).await {
                receiving.receive(read(message), &events);
            }
            receiving.pending.close();
            let _ = events.send(Event::new("terminated", ()));
        });
        connection
    }

    fn receive(&self, envelope: Envelope, events: &mpsc::UnboundedSender<Event>) {
        let Envelope { r#type, seq, command, event, request_seq, success, message, body } = envelope;
        match r#type.as_str() {
            "event" => drop(events.send(Event { name: event, body })),
            "response" if success => self.pending.answer(request_seq, Ok(body)),
            "response" => {
                let error = read::<ErrorBody>(body).error.format.or(message);
                self.pending.answer(request_seq, Err(error.unwrap_or("The debugger refused.".to_owned())));
            }
            // An adapter that got no answer would wait for ever.
            "request" => self.write(&json!({
                "type": "response", "seq": 0, "request_seq": seq, "command": command,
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
        let (seq, answer) = self.pending.add();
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
