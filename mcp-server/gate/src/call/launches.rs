//! Permitting a program that runs on after its call, as one under a debugger does.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;

use helve_process::{Mechanism, PrivateNetwork, ProcessGroup, Program, Trace};

use super::Call;
use crate::confinement::{Confinement, Needs};
use crate::execution::Guard;
use crate::{Basis, Detail, Effect, Question, ToolError};

pub struct LaunchRequest {
    pub title: String,
    /// The user's rules on commands are matched against this. They can forbid a launch, but not allow one.
    pub command_line: String,
    /// All that decides what runs. The user is asked once for each.
    pub content: String,
    pub containment: Containment,
}

/// What limits a program that no person has approved.
#[derive(Clone, Copy, Debug)]
pub enum Containment {
    Sandbox(Sockets),
    /// The tool itself, as with the browser.
    Own,
    /// Nothing, as when the editor starts it. So no flag covers it.
    None,
}

/// The sockets that a debugger needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sockets {
    None,
    /// Its own processes talk over loopback.
    AmongItself,
    /// It listens on a port for Helve.
    WithHelve,
}

/// Permission to start programs. They run in the sandbox, unless a person has approved them.
pub struct Launcher {
    guard: Guard,
    withheld: Vec<String>,
    network: Option<Arc<PrivateNetwork>>,
    /// Its programs are not traced, so this knows only how long they have run.
    trace: Trace,
}

impl Call {
    pub async fn launcher(
        &self,
        LaunchRequest { title, command_line, content, containment }: LaunchRequest,
    ) -> Result<Launcher, ToolError> {
        let can_be_contained = !matches!(containment, Containment::None);
        let effect = Effect::Launch { command_line: &command_line, content: &content, can_be_contained };
        let question = || Question::new(&title, Detail::command(&content));
        let mut is_approved = self.permit(effect, question).await?.basis != Basis::Flag;
        let mut confinement = None;
        if let (false, Containment::Sandbox(sockets)) = (is_approved, containment) {
            match self.confine_launch(sockets).await {
                Err(ToolError::Failed(cause)) => {
                    self.permit(Effect::Unsandboxed, || question().with_caution(cause)).await?;
                    is_approved = true;
                }
                confined => confinement = confined?,
            }
        }
        self.note_unwatched_program();
        let policy = &self.context.policy;
        let withheld = if is_approved { policy.withheld_variables.clone() } else { policy.withheld_unasked() };
        Ok(Launcher { guard: self.guard(confinement), withheld, network: None, trace: Trace::new(true) })
    }

    async fn confine_launch(&self, sockets: Sockets) -> Result<Option<Confinement>, ToolError> {
        let settings = &self.context.policy.sandbox;
        let mechanism = settings.mechanism();
        let has_own_loopback = matches!(mechanism, Some(Mechanism::Bubblewrap(_)));
        let needs_network = sockets == Sockets::WithHelve || (sockets == Sockets::AmongItself && !has_own_loopback);
        if needs_network && mechanism.is_some() && !settings.network {
            self.tell_user("This debugger needs sockets, so the sandbox lets its program use the network.");
        }
        self.confine(Needs::of_launch(needs_network)).await
    }
}

impl Launcher {
    /// Its processes have ids and a loopback of their own, and all end with the first.
    pub fn has_own_namespaces(&self) -> bool {
        self.guard.confinement.as_ref().is_some_and(|plan| matches!(plan.sandbox.mechanism, Mechanism::Bubblewrap(_)))
    }

    /// What its sandbox forbids, if it has one.
    pub fn limits(&self) -> Option<String> {
        self.guard.confinement.as_ref().map(Confinement::limits)
    }

    /// If a sandboxed command serves this port, its programs run in that command's network.
    pub fn reaching_local_port(mut self, port: u16) -> Self {
        self.network = PrivateNetwork::current().filter(|network| network.has_server_on(port));
        self
    }

    pub fn spawn(
        &self,
        mut words: Vec<OsString>,
        folder: &Path,
        prepare: impl FnOnce(&mut tokio::process::Command) + Send,
    ) -> io::Result<ProcessGroup> {
        words.splice(..0, self.network.as_deref().map(PrivateNetwork::wrapper).transpose()?.unwrap_or_default());
        let program = Program { words, folder: folder.to_owned(), withheld: self.withheld.clone() };
        program.spawn(self.guard.confinement.as_ref().map(|plan| &plan.sandbox), prepare)
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        self.guard.repair_now(&self.trace);
    }
}
