//! The format that the prompt teaches: `<tool><argument>raw value</argument></tool>`, or `<tool>{JSON}</tool>`.
//!
//! Its marks are ordinary tags, so it takes more care than the others to tell a call from other markup.

use super::raw::{Markup, Reader, has_body};
use super::{Dialect, Evidence, Opened, PARAMETER, Place, TAG};
use crate::aliases;
use crate::markdown::Position;
use crate::peek::{Lookahead, Peeked, TagKind};
use crate::value::Layout;

pub(super) static TAUGHT: Markup = Markup { call: TAG, values: &[TAG, PARAMETER], layout: Layout::OwnLines };

pub(super) struct Tags;

impl Dialect for Tags {
    fn open(&'static self, ahead: Lookahead<'_>, place: Place<'_>) -> Peeked<Option<Opened>> {
        let Place { tools, position, .. } = place;
        let Some(tag) = ahead.tag()? else { return Ok(cut_in_opening_tag(ahead, place)) };
        if tag.kind == TagKind::Close {
            return Ok(None);
        }
        let has_body = tag.kind == TagKind::Open && has_body(tag.rest)?;
        // A tool's exact name is proof enough, so the call can be announced sooner.
        let needs_proof = has_body && tools.find(tag.name).is_none_or(|tool| tool.name != tag.name);
        let child = if needs_proof { tag.rest.after_whitespace()?.tag()? } else { None };
        let child = child.filter(|child| child.kind == TagKind::Open);
        // `<list>` or `<view>` may be any markup, unless an argument follows.
        let tool = tools.find(tag.name).filter(|tool| {
            tool.name == tag.name
                || (has_body && tag.name.contains('_'))
                || child.is_some_and(|child| tool.argument(child.name).is_some())
        });
        let Some(tool) = tool else {
            let has_arguments = has_body
                && (tag.name.contains('_') || child.is_some_and(|child| aliases::is_typical_argument(child.name)));
            // As in `<bash>ls</bash>`. With a tag inside that is no argument, it is other markup.
            let is_bare_alias = child.is_none() && tools.find(tag.name).is_some();
            let looks_like_a_call = position == Position::LineStart && (has_arguments || is_bare_alias);
            return Ok(looks_like_a_call.then(|| Opened::Fault(tools.no_such_tool(tag.name))));
        };
        // A tag with no body that is part of a sentence is only being mentioned.
        let is_word = tag.kind == TagKind::Open && tag.rest.one_of([". ", ", ", " "])?.is_some();
        if (position == Position::MidSentence || is_word) && !has_body {
            return Ok(None);
        }
        let mut reader = Reader::new(&TAUGHT, tool, tag.name, tag.rest.since(ahead));
        match tag.kind {
            TagKind::WithAttributes => {
                return Ok(Some(Opened::Fault(tool.fault("Arguments go in tags, not in attributes."))));
            }
            TagKind::Empty => reader.close(),
            TagKind::Open | TagKind::Close => {}
        }
        Ok(Some(Opened::Call(Box::new(reader), Evidence::Marked)))
    }
}

fn cut_in_opening_tag(ahead: Lookahead<'_>, place: Place<'_>) -> Option<Opened> {
    let start = ahead.text.strip_prefix('<').filter(|start| ahead.ended && start.len() > 2)?;
    let tool = place.tools.tools.iter().find(|tool| tool.name.starts_with(start))?;
    Some(Opened::Fault(tool.fault(&format!("The reply ended before </{}>.", tool.name))))
}
