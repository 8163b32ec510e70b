//! The one gate that every tool call passes, whoever makes it.
//!
//! [`Gate::call`] validates the arguments and runs the [`Tool`]. A tool reaches the world only through its
//! [`Call`], which confines paths, applies the [`Policy`], asks the [`Approver`] and commits.

mod approval;
mod background;
mod call;
mod caller;
mod command_changes;
mod command_line;
mod confinement;
mod context;
mod editor;
mod effect;
mod elision;
mod execution;
mod gate;
mod grants;
mod groups;
mod interceptor;
mod jobs;
mod outcome;
mod policy;
mod printable;
mod reading;
mod registered;
mod registry;
mod review;
mod schema;
mod source;
mod spec;
mod tool;
mod validation;

pub use approval::{Approver, AskedFor, Decision, Detail, Proposal, Question, Remember};
pub use background::{BackgroundCommand, BackgroundCommands, RunningCommand};
pub use call::{
    Call, CommandRequest, Containment, LaunchRequest, Launcher, OtherTools, Permit, Sockets, WriteKind, WritePath,
};
pub use caller::{Allowed, ApprovalMode, Caller, CallingAgent, KnownFiles, Observer, ReadableFolders};
pub use command_changes::Period;
pub use command_line::CommandLine;
pub use editor::Editor;
pub use effect::{Basis, Effect};
pub use gate::Gate;
pub use grants::{Grant, Grants, ListedGrant, Offer, RuleScope};
pub use groups::*;
pub use interceptor::{CallInterceptor, Permitted};
pub use jobs::{Job, JobHandle, Timeouts};
pub use outcome::{
    CommandChanges, CommandReport, Excerpt, Loaded, Outcome, Output, Picture, Status, Todo, TodoStatus, ToolError,
    WrittenFile, left_to_user,
};
pub use policy::{
    CommandRule, Guidance, HostRule, PathRule, Permissions, Place, Policy, Rules, SandboxMode, SandboxSettings,
    ServerLocation, Tokens, ToolRule, Verdict, fresh_token,
};
pub use printable::printable;
pub use registered::Registered;
pub use registry::Registry;
pub use review::Review;
pub use schema::flat_schema;
pub use source::{LISTING_PATIENCE, REFUSAL_MARK, Source};
pub use spec::{Arguments, Evidence, Hints, Meta, ToolKind, ToolSpec, arguments_of};
pub use tool::{Handler, Tool};
pub use validation::write_whole_numbers_as_integers;
