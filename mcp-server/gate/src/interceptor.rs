//! Wraps a gate's calls, for work whose effects must be limited and recorded.

use futures::future::BoxFuture;
use helve_workspace::{ConfinedPath, FileChange};

use crate::{Arguments, CommandReport, Outcome, ToolError, ToolSpec};

/// Work that has been permitted and has not begun. The interceptor awaits it once, or refuses it.
pub type Permitted<'a, T> = BoxFuture<'a, Result<T, ToolError>>;

/// It can only narrow what the policy and the user allow. No person is asked during a write or a command, so it may
/// hold a lock around those.
pub trait CallInterceptor: Send + Sync {
    /// The error says why not, as the end of a sentence.
    fn may_write(&self, path: &ConfinedPath) -> Result<(), String>;

    fn write<'a>(&'a self, changes: Vec<FileChange>, commit: Permitted<'a, ()>) -> Permitted<'a, ()>;

    /// Lines of bash to run before the next command, if that is a check.
    fn check_prelude(&self) -> Option<String>;

    fn command<'a>(&'a self, command: &'a str, run: Permitted<'a, CommandReport>) -> Permitted<'a, CommandReport>;

    /// Around all of a call, with any question that it asks.
    fn call<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: &'a Arguments,
        run: BoxFuture<'a, Outcome>,
    ) -> BoxFuture<'a, Outcome>;
}
