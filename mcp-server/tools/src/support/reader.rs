//! What form a result should take.

use helve_gate::Call;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reader {
    /// A saved tool may write back what it read, so it gets all that it asked for and no note, or else an error.
    Program,
    /// A script, a test case or a mention gets exact lines, and then notes.
    Plain,
    /// A model gets what tells most in the fewest tokens.
    Model,
}

impl Reader {
    pub(crate) fn of(call: &Call) -> Self {
        match call.view_room() {
            _ if call.is_nested() => Self::Program,
            Some(_) => Self::Model,
            None => Self::Plain,
        }
    }
}
