//! From a response's bytes to text that a model can read.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use encoding_rs::Encoding;
use helve_gate::ToolError;
use helve_http::root_cause;
use helve_workspace::TextFile;

/// Wide enough to leave most paragraphs and all code unwrapped.
const COLUMNS: usize = 400;
const MAX_DEPTH: usize = 2000;
const PARSING_TIME: Duration = Duration::from_secs(10);
/// Elements that have no end tag, or need none.
const SELF_ENDING: &str = "area base br circle col dd dt ellipse embed hr img input li line link meta option p path \
    polygon polyline rect source stop td th tr use wbr";
const TEXT_SUBTYPES: [&str; 5] = ["json", "xml", "javascript", "yaml", "toml"];

pub(crate) struct WebPage {
    pub(crate) bytes: Vec<u8>,
    is_html: bool,
    encoding: Option<&'static Encoding>,
}

impl WebPage {
    /// Fails for a `Content-Type` that is not text. One that is missing or invalid counts as plain text.
    pub(crate) fn of_type(content_type: &str) -> Result<Self, ToolError> {
        let media_type = content_type.parse().unwrap_or(mime::TEXT_PLAIN);
        let essence = media_type.essence_str();
        if media_type.type_() != mime::TEXT && !TEXT_SUBTYPES.iter().any(|end| essence.ends_with(end)) {
            return Err(not_text(essence));
        }
        let encoding =
            media_type.get_param(mime::CHARSET).and_then(|label| Encoding::for_label(label.as_str().as_bytes()));
        Ok(Self { bytes: Vec::new(), is_html: essence.contains("html"), encoding })
    }

    pub(crate) fn into_text(self) -> Result<String, ToolError> {
        let text = match self.encoding {
            Some(encoding) => Some(encoding.decode(&self.bytes).0.into_owned()),
            None => TextFile::decode(&self.bytes).map(|file| file.text),
        };
        let text = text.filter(|text| !text.contains('\0')).ok_or_else(|| not_text("binary"))?;
        if !self.is_html {
            return Ok(text);
        }
        // The time limit covers only parsing, and laying out a deep page can take far longer.
        if depth_of(&text) > MAX_DEPTH {
            return Err(ToolError::Failed(
                "The page's HTML is nested too deeply to be read.\nTry another page.".into(),
            ));
        }
        render(&text, PARSING_TIME)
    }
}

fn render(html: &str, time_limit: Duration) -> Result<String, ToolError> {
    let plain = html2text::config::plain().raw_mode(true).allow_width_overflow();
    let input = TimedInput { rest: html.as_bytes(), deadline: Instant::now() + time_limit };
    plain.string_from_read(input, COLUMNS).map_err(|error| {
        ToolError::Failed(format!("The page's HTML cannot be read: {}.\nTry another page.", root_cause(&error)))
    })
}

/// The parser reads as it goes, so a failing read stops it at the deadline.
struct TimedInput<'a> {
    rest: &'a [u8],
    deadline: Instant,
}

impl Read for TimedInput<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() >= self.deadline {
            return Err(io::Error::other("it takes too long"));
        }
        self.rest.read(buffer)
    }
}

/// Estimates how deeply the elements are nested, from the tags alone.
fn depth_of(html: &str) -> usize {
    let mut is_in_script = false;
    let tags = html.split('<').filter(|tag| {
        let starts = |name: &str| tag.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        // In a script, `i<n` is not a tag.
        is_in_script = starts("script") || (is_in_script && !starts("/script"));
        !is_in_script && !starts("/script")
    });
    let depths = tags.scan(0_usize, |depth, tag| {
        let name = tag.trim_start_matches('/').split(|character: char| !character.is_ascii_alphanumeric()).next();
        if name.is_some_and(|name| {
            !name.is_empty() && !SELF_ENDING.split(' ').any(|known| known.eq_ignore_ascii_case(name))
        }) {
            *depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { *depth + 1 };
        }
        Some(*depth)
    });
    depths.max().unwrap_or_default()
}

fn not_text(kind: &str) -> ToolError {
    ToolError::Failed(format!("That is {kind:.100}, and only text can be fetched.\nFind a page that describes it."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_and_scripts_are_not_taken_for_nesting() {
        let (shapes, code) = ("<circle r='1'/>".repeat(9), "if (i<n) i++;".repeat(9));
        assert_eq!(depth_of(&format!("<div><svg>{shapes}</svg><script>{code}</script><b><i>x</i></b></div>")), 3);
    }

    #[test]
    fn the_media_type_decides_what_is_text_and_what_is_html() {
        let page = WebPage::of_type(r#"Application/XHTML+xml; Charset="Shift_JIS""#).unwrap();
        assert_eq!((page.is_html, page.encoding), (true, Some(encoding_rs::SHIFT_JIS)));
        assert!(["", "nonsense", "application/ld+json"].iter().all(|kind| !WebPage::of_type(kind).unwrap().is_html));
        assert!(WebPage::of_type("application/pdf").is_err());
    }

    #[test]
    fn parsing_ends_when_its_time_is_up() {
        assert_eq!(render("<p>tide</p>", PARSING_TIME).unwrap(), "tide\n");
        assert!(render("<p>tide</p>", Duration::ZERO).unwrap_err().to_string().contains("takes too long"));
    }
}
