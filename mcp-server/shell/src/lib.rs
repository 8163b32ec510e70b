//! What a command line runs, by bash's grammar.
//!
//! [`Chain`] is for allowing: it exists only for a line that is understood whole. [`invocations`] is for forbidding: it
//! finds all that it can in any line.

mod chain;
mod invocations;
mod shell_call;
mod status;
mod word;

pub use chain::Chain;
pub use invocations::{invocations, reads_by_redirection};
pub use status::{hides_failure, suits_pipefail};
pub use word::Word;
