//! From a prompt's blocks to the user's message.

use std::fmt::Write;
use std::path::Path;

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource};
use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use helve_conversation::UserMessage;
use helve_providers::Image;
use helve_workspace::real_path;

pub(crate) fn user_message(blocks: Vec<ContentBlock>, root: &Path) -> Result<UserMessage> {
    let mut message = UserMessage::default();
    for block in blocks {
        match block {
            ContentBlock::Text(block) => message.text.push_str(&block.text),
            // The text already has this mention. The link only marks where it ends.
            ContentBlock::ResourceLink(link) if message.text.contains(&format!("@{}", link.name)) => {
                message.picked.push(link.name);
            }
            ContentBlock::ResourceLink(link) => {
                let space = if message.text.ends_with(|last: char| !last.is_whitespace()) { " " } else { "" };
                let path = path_of(&link.uri, root);
                write!(message.text, "{space}{}", path.as_ref().map_or(link.uri, |path| format!("@{path}")))?;
                message.picked.extend(path);
            }
            ContentBlock::Resource(embedded) => {
                let EmbeddedResourceResource::TextResourceContents(contents) = embedded.resource else {
                    bail!("Helve takes no binary attachments. Attach text or an image.");
                };
                let source = path_of(&contents.uri, root).unwrap_or(contents.uri);
                write!(message.text, "\n\n{source}:\n{}\n", fenced(&contents.text))?;
            }
            ContentBlock::Image(image) => {
                let bytes = BASE64_STANDARD.decode(image.data).context("The image is not valid base64")?;
                message.images.push(Image::from_bytes(&bytes).map_err(|problem| anyhow!("The image {problem}."))?);
            }
            _ => bail!("Helve takes text, files and images. Leave out the other attachments."),
        }
    }
    check_not_empty(&message.text)?;
    Ok(message)
}

pub(crate) fn check_not_empty(text: &str) -> Result<()> {
    ensure!(!text.trim().is_empty(), "The message is empty. Say what the agent should do.");
    Ok(())
}

fn path_of(uri: &str, root: &Path) -> Option<String> {
    let file = real_path(&url::Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()?);
    let relative = file.strip_prefix(root).ok().filter(|relative| !relative.as_os_str().is_empty());
    Some(helve_workspace::platform::with_slashes(relative.unwrap_or(&file)).into_owned())
}

/// As a Markdown code block that nothing in `text` can close.
pub(crate) fn fenced(text: &str) -> String {
    let fence = helve_wording::backticks_around(text, 3);
    format!("{fence}\n{}\n{fence}", text.trim_end_matches('\n'))
}
