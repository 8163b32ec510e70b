//! Tests Helve's tools or another MCP server's, with case files, saved tools' own tests, schema lints, snapshots and
//! generated inputs. Results are handed to the caller, which shows them.

mod case;
mod diagnosis;
mod example;
mod exceptions;
mod expectation;
mod explore;
mod generate;
mod lint;
mod plan;
mod report;
mod runner;
mod schema;
mod shrink;
mod snapshot;
mod target;
mod tester;
mod tool;
mod tree;

pub use case::Case;
pub use example::Example;
pub use lint::{RULES, Rule};
pub use plan::Plan;
pub use report::{Judgement, Report, Verdict};
pub use runner::check_output;
pub use target::Target;
pub use tester::{PlanError, run};
pub use tool::Tool;
