//! The one gate that every tool call passes, whoever makes it.
//!
//! [`Gate::call`] validates the arguments and runs the [`Tool`]. A tool reaches the world only through its
//! [`Call`], which confines paths, applies the [`Policy`], asks the [`Approver`] and commits.

mod approval;
mod call;
mod caller;
mod editor;
mod gate;
mod interceptor;
mod jobs;
mod links;
mod outcome;
mod policy;
mod printable;
mod registered;
mod registry;
mod schema;
mod source;
mod tool;
mod validation;

pub use approval::{Approver, Decision, Detail, Proposal, Review};
pub use call::{
    Call, CommandReport, Containment, LaunchRequest, Launcher, ServerLocation, ServerQuestion, Sockets, WriteKind,
    WritePath,
};
pub use caller::{Allowed, Caller, KnownFiles, Observer, ReadableFolders, Timeouts};
pub use editor::Editor;
pub use gate::Gate;
pub use interceptor::{CallInterceptor, Permitted};
pub use jobs::{JOBS_GROUP, Job, JobHandle};
pub use outcome::{Excerpt, Outcome, Output, Picture, Status, ToolError, WrittenFile};
pub use policy::{
    CommandRule, HostRule, PathRule, Permissions, Place, Policy, Rules, SandboxMode, SandboxSettings, TOKEN_PREFIX,
    Tokens, ToolRule, Verdict,
};
pub use printable::printable;
pub use registered::Registered;
pub use registry::Registry;
pub use schema::flat_schema;
pub use source::{FoundTool, Source};
pub use tool::{Arguments, Hints, Tool, ToolSpec};
pub use validation::write_whole_numbers_as_integers;
