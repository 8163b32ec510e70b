//! The ways in which models write a call. Adding one is a file here and a row in [`DIALECTS`].

mod foreign;
mod tags;

pub(crate) use tags::ended_early;

use crate::markdown::Position;
use crate::peek::{Ahead, Peeked};
use crate::{Malformed, ToolCall, ToolSet};

/// Says whether a call starts here, and if so who reads it.
type Dialect = fn(Ahead<'_>, Position, &ToolSet) -> Peeked<Option<Box<dyn CallReader>>>;

const DIALECTS: &[Dialect] = &[foreign::open, tags::open];

/// Reads one call as it streams.
pub(crate) trait CallReader: Send {
    /// The tool being called, if that is known yet.
    fn tool(&self) -> Option<&str>;

    /// `call` starts where the call does, and grows from one use to the next. Once it has ended, this must answer.
    fn read(&mut self, call: Ahead<'_>) -> Peeked<Read>;
}

pub(crate) struct Read {
    /// How much of the text belongs to the call.
    pub(crate) length: usize,
    pub(crate) call: Result<ToolCall, Malformed>,
}

/// A call whose start already shows that it is wrong.
impl CallReader for Malformed {
    fn tool(&self) -> Option<&str> {
        None
    }

    fn read(&mut self, _: Ahead<'_>) -> Peeked<Read> {
        Ok(Read { length: 0, call: Err(self.clone()) })
    }
}

pub(crate) fn open(ahead: Ahead<'_>, position: Position, tools: &ToolSet) -> Peeked<Option<Box<dyn CallReader>>> {
    DIALECTS.iter().find_map(|open| open(ahead, position, tools).transpose()).transpose()
}
