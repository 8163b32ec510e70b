//! Dialects that name the tool in their marks, and then give its arguments as one object.

use super::{CallReader, Dialect, Echo, Evidence, Marks, Opened, Place, Read, Reading};
use crate::literal::{self, Scanner, Syntax};
use crate::peek::{Lookahead, Peeked};
use crate::{ToolSet, ToolShape};

/// The closing mark is optional: servers stop at it, and the object's brackets show where it ends.
pub(super) struct Headed(pub(super) Marks, pub(super) Syntax);

impl Dialect for Headed {
    fn open(&'static self, ahead: Lookahead<'_>, place: Place<'_>) -> Peeked<Option<Opened>> {
        let Some(head) = ahead.matching(self.0.0)?.filter(|_| self.0.may_open_at(place)) else { return Ok(None) };
        let object = head.rest.after_whitespace()?;
        if object.first()? != Some('{') {
            return Ok(None);
        }
        let is_marked = place.follows_wrapper || ahead.text[..object.since(ahead)].contains('<');
        let Some(tool) = place.tools.find(head.name) else {
            return Ok(is_marked.then(|| Opened::Fault(place.tools.no_such_tool(head.name))));
        };
        let start = object.since(ahead);
        let scanner = Scanner::default();
        let reader = Reader { dialect: self, tool: tool.clone(), start, scanner };
        Ok(Some(Opened::Call(Box::new(reader), Evidence::Marked)))
    }

    fn claims(&self, ahead: Lookahead<'_>) -> Peeked<bool> {
        self.0.begins(ahead)
    }
}

struct Reader {
    dialect: &'static Headed,
    tool: ToolShape,
    start: usize,
    scanner: Scanner,
}

impl CallReader for Reader {
    fn tool(&self) -> Option<&str> {
        Some(&self.tool.name)
    }

    fn read(&mut self, call: Lookahead<'_>, _: &ToolSet) -> Peeked<Read> {
        let Headed(Marks(opener, closer), syntax) = self.dialect;
        let object = call.skip(self.start);
        let length = match self.scanner.scan(object)? {
            Ok(length) => length,
            Err(length) => {
                return Ok(Read { length: self.start + length, reading: Reading::Broken(self.tool.left_open()) });
            }
        };
        let rest = object.skip(length);
        let after_closer = rest.after_whitespace()?.matching(closer)?.filter(|_| !closer.is_empty());
        let reading = match self.tool.call_with(literal::parse(&object.text[..length], *syntax)) {
            Ok(call) if *syntax == Syntax::Gemma => {
                let closers = literal::quotes_without_escapes().map(|quote| format!("{quote} (,) }}"));
                Reading::Unescaped { call, echo: Echo::of(&self.tool, opener, closers), is_as_taught: false }
            }
            Ok(call) => Reading::Calls(vec![call]),
            Err(fault) => Reading::Wrong(fault),
        };
        Ok(Read { length: after_closer.map_or(rest, |found| found.rest).since(call), reading })
    }
}
