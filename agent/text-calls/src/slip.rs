//! One wrong call among others. It costs only itself, if it is certain where the others start and end.

use crate::dialect::Echo;
use crate::peek::Lookahead;
use crate::{Attempt, Malformed};

pub(crate) struct Slip {
    /// The wrong call, with the others of its block.
    pub(crate) attempts: Vec<Attempt>,
    /// The length of the block, if it was read to its end.
    pub(crate) length: Option<usize>,
}

impl Slip {
    pub(crate) fn at_start(fault: Malformed) -> Self {
        Self { attempts: vec![Err(fault)], length: None }
    }

    /// Where the text after it starts. `text` starts where the slip does.
    pub(crate) fn end_in(&self, text: &str) -> Option<usize> {
        self.length.or_else(|| {
            let name = Lookahead { text, ended: true }.tag().ok()??.name;
            let closer = format!("</{name}>");
            // With a closer too many, one of them is part of a value.
            let is_balanced = text.matches(&closer).count() <= text.matches(&format!("<{name}")).count();
            text.find(&closer).filter(|_| is_balanced).map(|start| start + closer.len())
        })
    }
}

/// Whether `text` is really the rest of the file text of the call before it, which `echo` watches.
pub(crate) fn continues_earlier_call(text: &str, echo: &Echo) -> bool {
    let places = text.char_indices().map(|(at, _)| Lookahead { text: &text[at..], ended: true });
    let mut own = places.take_while(|ahead| echo.ends_at(*ahead).is_ok_and(|has_ended| !has_ended));
    own.any(|ahead| echo.fault_at(ahead).is_ok_and(|fault| fault.is_some()))
}
