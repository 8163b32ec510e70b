//! Everything that needs permission, and the one function that decides it.

use helve_workspace::{ConfinedPath, Digest};
use url::Url;

use crate::context::Context;
use crate::grants::Request;
use crate::policy::host_of;
use crate::{Allowed, Caller, CommandLine, Grant, Policy, ServerLocation, ToolError, Verdict};

/// A path as the caller wrote it, and where that leads.
type NamedPath<'a> = (&'a str, &'a ConfinedPath);

#[derive(Clone, Copy)]
pub enum Effect<'a> {
    Read(NamedPath<'a>),
    /// `at_least` is what the files' text and use call for, whatever their names. It is slow to find, so it is given.
    Write {
        files: &'a [NamedPath<'a>],
        at_least: Verdict,
    },
    Run(&'a CommandLine),
    /// Running a permitted command or program outside the sandbox after all.
    Unsandboxed,
    /// Starting a program that outlives its call. `content` is all that decides what runs.
    Launch {
        command_line: &'a str,
        content: &'a str,
        can_be_contained: bool,
    },
    /// Opening a page in a browser that the user lets run.
    Open(&'a Url),
    Fetch(&'a Url),
    /// Starting or contacting an MCP server that the user has set up or approved.
    Connect(&'a ServerLocation),
    /// The first use of a project's server.
    TrustServer {
        location: &'a ServerLocation,
        entry: Digest,
    },
    AddServer(&'a ServerLocation),
    /// Calling another server's tool. `only_reads` is Helve's own knowledge, never the server's claim.
    RemoteCall {
        tool: &'a str,
        only_reads: bool,
    },
    /// Using a project's `checkCommand`. Each run is then a command like any other.
    TrustCheck(&'a str),
    /// Publishing a goal's changes with these commands. `is_wanted` if the settings say always to.
    Push {
        commands: &'a [String],
        is_wanted: bool,
    },
}

/// Why an effect is permitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// A rule allows it, or it needs no approval.
    Rule,
    /// A flag or a setting approves its whole kind.
    Flag,
    /// The user approved it earlier.
    Grant,
    /// The user kept a rule that covers it.
    KeptRule,
    /// The user approved it just now.
    Person,
}

pub(crate) enum Ruling {
    Permit(Basis),
    /// With the reason, if no flag or grant can spare the question.
    Ask(Option<&'static str>),
    Refuse(ToolError),
}

impl Ruling {
    pub(crate) fn refusal(self) -> Result<(), ToolError> {
        if let Self::Refuse(refusal) = self { Err(refusal) } else { Ok(()) }
    }
}

/// The order is: deny rule, earlier rejection, ask rule, allow rule, earlier approval, flag, kept rule, question.
pub(crate) fn decide(effect: Effect<'_>, context: &Context, caller: &Caller) -> Ruling {
    let earlier_answer = effect.grant().and_then(|grant| context.grants.answer(&grant));
    match (effect.verdict(context), earlier_answer) {
        (Verdict::Deny(reason), _) => Ruling::Refuse(ToolError::Refused(effect.denial(reason))),
        (_, Some(false)) => {
            Ruling::Refuse(ToolError::Refused("This command has already been rejected.\nDo without it.".into()))
        }
        (Verdict::Ask(reason), _) => Ruling::Ask(Some(reason)),
        (Verdict::Allow, _) => Ruling::Permit(Basis::Rule),
        (Verdict::Default, Some(true)) => Ruling::Permit(Basis::Grant),
        (Verdict::Default, None) if effect.is_covered_by(caller.allowed, context) => Ruling::Permit(Basis::Flag),
        (Verdict::Default, None) => match effect.request(context) {
            Some(request) if request.is_covered_by(&context.grants.rules(caller.chat.as_deref())) => {
                Ruling::Permit(Basis::KeptRule)
            }
            _ => Ruling::Ask(None),
        },
    }
}

impl<'a> Effect<'a> {
    /// What the user's rules say about it.
    fn verdict(self, Context { policy, workspace, .. }: &Context) -> Verdict {
        let allowed_by_default = |verdict| if verdict == Verdict::Default { Verdict::Allow } else { verdict };
        let never_allowed = |verdict: Verdict| verdict.max(Verdict::Default);
        match self {
            Self::Read((given, path)) => match policy.judge(given, path, workspace, Policy::reading) {
                // A file that is not there has no secret to give away.
                Verdict::Ask(_) if path.kind().is_err() => Verdict::Allow,
                verdict => allowed_by_default(verdict),
            },
            Self::Write { files, at_least } => {
                let judge = |(given, path): &NamedPath<'_>| policy.judge(given, path, workspace, Policy::writing);
                files.iter().map(judge).fold(at_least, Verdict::max)
            }
            Self::Run(line) => policy.running_line(line),
            // The command line does not show all that will run.
            Self::Launch { command_line, .. } => never_allowed(policy.running(command_line)),
            Self::Open(url) => allowed_by_default(policy.contacting(url)),
            Self::Fetch(url) => policy.contacting(url),
            Self::Connect(location) => allowed_by_default(policy.reaching(location)),
            // These ask anyway, so only a denial changes anything.
            Self::TrustServer { location, .. } | Self::AddServer(location) => match policy.reaching(location) {
                denial @ Verdict::Deny(_) => denial,
                _ => Verdict::Default,
            },
            Self::RemoteCall { tool, only_reads } => policy.calling(tool, only_reads),
            Self::Push { commands, .. } => {
                commands.iter().map(|command| policy.running(command)).fold(Verdict::Default, Verdict::max)
            }
            Self::Unsandboxed | Self::TrustCheck(_) => Verdict::Default,
        }
    }

    /// Whether it is approved in advance.
    fn is_covered_by(self, allowed: Allowed, context: &Context) -> bool {
        match self {
            Self::Write { .. } => allowed.writes,
            Self::Run(_) | Self::Launch { can_be_contained: true, .. } => {
                allowed.commands && (!allowed.needs_sandbox || context.policy.sandbox.mechanism().is_some())
            }
            Self::RemoteCall { .. } => allowed.commands && !allowed.needs_sandbox,
            Self::Push { is_wanted, .. } => is_wanted,
            _ => false,
        }
    }

    /// What a kept rule would have to cover, if a person can keep one for it.
    pub(crate) fn request(self, context: &'a Context) -> Option<Request<'a>> {
        match self {
            Self::Run(line) => Some(Request::Run(line, &context.policy)),
            Self::Write { files, .. } => Some(Request::Write(files.iter().map(|(_, path)| *path).collect())),
            _ => None,
        }
    }

    /// What any approval of it is remembered as.
    pub(crate) fn grant(self) -> Option<Grant> {
        match self {
            Self::Run(line) => Some(Grant::Command(line.text.clone())),
            Self::Launch { content, .. } => Some(Grant::Launch(Digest::of(content))),
            Self::Fetch(url) => Some(Grant::Host(host_of(url).to_owned())),
            Self::TrustServer { entry, .. } => Some(Grant::Server(entry)),
            Self::TrustCheck(command) => Some(Grant::Check(Digest::of(command))),
            _ => None,
        }
    }

    fn denial(self, reason: &str) -> String {
        let (subject, verb) = match self {
            Self::Read((given, _)) => (given.to_owned(), "read"),
            Self::Write { files, .. } => {
                (files.iter().map(|(given, _)| *given).collect::<Vec<_>>().join(" and "), "changed")
            }
            Self::Run(_) | Self::Unsandboxed | Self::TrustCheck(_) => ("This command".to_owned(), "run"),
            Self::Launch { .. } => ("This program".to_owned(), "run"),
            Self::Fetch(url) => (host_of(url).to_owned(), "contacted"),
            Self::Connect(location) | Self::TrustServer { location, .. } | Self::AddServer(location) => {
                (format!("The server at {location}"), "used")
            }
            Self::RemoteCall { tool, .. } => (tool.to_owned(), "used"),
            Self::Open(url) => return format!("{url} may not be opened: {reason}."),
            Self::Push { .. } => return format!("git and gh may not be run: {reason}."),
        };
        format!("{subject} may not be {verb}: {reason}.\nDo without it, or ask the user.")
    }
}
