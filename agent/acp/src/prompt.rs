//! From a prompt's blocks to the user's message.

use std::fmt::Write;
use std::path::Path;

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource, ResourceLink, TextResourceContents};
use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use helve_conversation::{Action, Request, UserMessage};
use helve_providers::Image;
use helve_session::Draft;
use helve_workspace::real_path;

/// For a message that is only a picture.
const ONLY_IMAGES: &str = "Look at this.";
const MAX_IMAGES: usize = 20;
const MAX_ID_BYTES: usize = 100;

pub(crate) fn request(mut blocks: Vec<ContentBlock>, root: &Path) -> Result<Request> {
    let is_text = |block: &ContentBlock| matches!(block, ContentBlock::Text(_));
    let typed = Request::parse(user_message(blocks.iter().filter(|block| is_text(block)).cloned().collect(), root)?);
    // Some editors add the open file unasked. That must not hide a command, nor become its argument.
    match typed.action {
        Action::Ask => {}
        Action::Background(_)
        | Action::Compact(_)
        | Action::Permissions(_)
        | Action::Retry
        | Action::Rewind(_)
        | Action::Undo(_) => return Ok(typed),
        Action::Developer(ref words) if words.is_empty() => return Ok(typed),
        _ => {
            let first_text = blocks.iter().position(is_text).unwrap_or_default();
            blocks.rotate_left(first_text);
        }
    }
    let mut message = user_message(blocks, root)?;
    if message.text.trim().is_empty() && !message.images.is_empty() {
        ONLY_IMAGES.clone_into(&mut message.text);
    }
    check_not_empty(&message.text)?;
    Ok(Request::parse(message))
}

fn user_message(blocks: Vec<ContentBlock>, root: &Path) -> Result<UserMessage> {
    let mut message = UserMessage::default();
    for block in blocks {
        match block {
            ContentBlock::Text(block) => message.text.push_str(&block.text),
            ContentBlock::ResourceLink(link) => add_link(&mut message, &link, root),
            ContentBlock::Resource(embedded) => match embedded.resource {
                EmbeddedResourceResource::TextResourceContents(TextResourceContents { uri, text, .. }) => {
                    let source = path_of(&uri, root).map_or_else(|| uri.clone(), |path| path + &lines_of(&uri));
                    write!(message.text, "\n\n{source}:\n{}\n", fenced(&text))?;
                }
                EmbeddedResourceResource::BlobResourceContents(blob) => message.images.push(image_in(&blob.blob)?),
                _ => bail!("Helve takes no binary attachments. Attach text or an image."),
            },
            ContentBlock::Image(image) => message.images.push(image_in(&image.data)?),
            _ => bail!("Helve takes text, files and images. Leave out the other attachments."),
        }
    }
    Ok(message)
}

/// A link's name is only a label. Where the text mentions that label, the file's real path takes its place.
fn add_link(message: &mut UserMessage, link: &ResourceLink, root: &Path) {
    let path = path_of(&link.uri, root);
    let mention = path.as_ref().map_or_else(|| link.uri.clone(), |path| format!("@{path}{}", lines_of(&link.uri)));
    let label = format!("@{}", link.name);
    let ends_there = |end: usize| {
        !message.text[end..]
            .trim_start_matches('.')
            .starts_with(|c: char| c.is_alphanumeric() && c.is_ascii() || c == '/')
    };
    let mut places = message.text.match_indices(&label).map(|(start, _)| start..start + label.len());
    if let Some(place) = places.find(|place| ends_there(place.end)) {
        message.text.replace_range(place, &mention);
    } else {
        let space = if message.text.ends_with(|last: char| !last.is_whitespace()) { " " } else { "" };
        message.text.extend([space, &mention]);
    }
    message.picked.extend(path);
}

/// The selection in an address that ends like `#L10:20`, as words to put after its path.
fn lines_of(uri: &str) -> String {
    let Some((_, selection)) = uri.rsplit_once("#L") else { return String::new() };
    match selection.split_once([':', '-']) {
        Some((first, last)) => format!(" (lines {first} to {})", last.trim_start_matches('L')),
        None => format!(" (line {selection})"),
    }
}

/// A draft's images come from outside, so their types are read from their bytes.
pub(crate) fn checked(mut draft: Draft) -> Result<Draft> {
    ensure!(draft.images.len() <= MAX_IMAGES, "A message may have {MAX_IMAGES} images. Send the others in the next.");
    ensure!(
        draft.id.as_ref().is_none_or(|id| id.len() <= MAX_ID_BYTES),
        "A message's id may have {MAX_ID_BYTES} bytes."
    );
    draft.images = draft.images.iter().map(|image| image_in(&image.base64)).collect::<Result<_>>()?;
    if draft.text.trim().is_empty() && !draft.images.is_empty() {
        ONLY_IMAGES.clone_into(&mut draft.text);
    }
    Ok(draft)
}

fn image_in(base64: &str) -> Result<Image> {
    let bytes = BASE64_STANDARD.decode(base64).context("The image is not valid base64")?;
    Image::from_bytes(&bytes).map_err(|problem| anyhow!("The image {problem}."))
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
