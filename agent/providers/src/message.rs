use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, Text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: Text,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl Message {
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: Text::from(content.into()), images: Vec::new() }
    }

    pub(crate) fn sent_text(&self) -> &str {
        self.content.as_sent(self.role)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub media_type: String,
    pub base64: std::sync::Arc<str>,
}

impl Image {
    /// The largest image that the hosted services accept.
    pub const MAX_BYTES: u64 = 20 << 20;

    pub(crate) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }

    /// The error says what is wrong with it, as the end of a sentence.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, &'static str> {
        let media_type = match bytes {
            _ if bytes.len() as u64 > Self::MAX_BYTES => return Err("is over 20 MiB. Scale it down"),
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => return Err("is not a PNG, JPEG, GIF or WebP image. Convert it to one"),
        };
        Ok(Self {
            media_type: media_type.to_owned(),
            base64: base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes).into(),
        })
    }
}
