//! Tests Helve's tools or another MCP server's, with case files, saved tools' own tests, schema lints and generated
//! inputs. Results are handed to the caller, which shows them.

mod case;
mod generate;
mod lint;
mod report;
mod runner;
mod target;
mod tester;
mod tree;

pub use case::Case;
pub use report::{Report, Verdict};
pub use runner::check_output;
pub use target::Target;
pub use tester::{Plan, UnknownTool, run};
