//! Tools that are not built in. They are found when they are needed, and may change while Helve runs.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use helve_workspace::Digest;

use crate::{Call, Registered, ToolError, ToolSpec};

/// How long an MCP client's list of tools waits for a source. Some clients give up after ten seconds.
pub const LISTING_PATIENCE: Duration = Duration::from_secs(5);
/// In the `_meta` of an error, `true` under this key says that it is a deliberate refusal, and no crash.
pub const REFUSAL_MARK: &str = "helve/refusal";

/// Only `load` and `find` may start anything, and only through their [`Call`].
pub trait Source: Send + Sync {
    /// A [stub](ToolSpec::stub) for each group, under the group's own name and with its summary.
    fn groups(&self) -> Vec<ToolSpec>;

    /// A stub for each of `names` that may be one of its tools.
    fn claims(&self, names: &[&str]) -> Vec<ToolSpec>;

    /// Those that it has found so far.
    fn known(&self) -> Vec<Arc<Registered>>;

    /// Brings a group's known tools up to date, and returns what else a model should be told of it.
    fn load<'a>(&'a self, group: &'a str, call: &'a Call) -> BoxFuture<'a, Result<String, ToolError>>;

    /// Loads a tool that `claims` has returned, in its current version.
    fn find<'a>(&'a self, name: &'a str, call: &'a Call) -> BoxFuture<'a, Result<Arc<Registered>, ToolError>>;

    /// It changes whenever the tools may have.
    fn stamp(&self) -> Digest;
}
