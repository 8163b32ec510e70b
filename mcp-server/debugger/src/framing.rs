//! Reading the Debug Adapter Protocol's messages from a stream of bytes.

use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

pub(crate) const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

/// Skips whatever an adapter prints between messages. `None` at the end, or at a message over the limit.
pub async fn read_message(reader: &mut (impl AsyncBufRead + Unpin)) -> Option<Value> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        reader.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).await.ok().filter(|read| *read > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, digits)) = line.split_once("content-length:") {
            length = digits.trim().parse::<u64>().ok();
        } else if let Some(length) = length.take_if(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            let length = Some(length).filter(|length| *length <= MAX_MESSAGE_BYTES)?;
            reader.take(length).read_to_end(&mut body).await.ok()?;
            if let Ok(message) = serde_json::from_str(&String::from_utf8_lossy(&body)) {
                return Some(message);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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
