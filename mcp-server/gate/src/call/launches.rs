//! Permitting a program that runs on after its call, as one under a debugger does.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use helve_process::{Mechanism, ProcessGroup, Program};

use super::Call;
use crate::confinement::Confinement;
use crate::context::Context;
use crate::{Basis, Detail, Effect, Observer, Question, ToolError};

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
    context: Context,
    confinement: Option<Confinement>,
    withheld: Vec<String>,
    observer: Option<Arc<dyn Observer>>,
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
        self.has_run_command.store(true, Ordering::Relaxed);
        let policy = &self.context.policy;
        let withheld = if is_approved { policy.withheld_variables.clone() } else { policy.withheld_unasked() };
        Ok(Launcher { context: self.context.clone(), confinement, withheld, observer: self.caller.observer.clone() })
    }

    async fn confine_launch(&self, sockets: Sockets) -> Result<Option<Confinement>, ToolError> {
        let mut policy = (*self.policy()).clone();
        let mechanism = policy.sandbox.mechanism();
        let has_own_loopback = matches!(mechanism, Some(Mechanism::Bubblewrap(_)));
        let needs_network = sockets == Sockets::WithHelve || (sockets == Sockets::AmongItself && !has_own_loopback);
        if needs_network && mechanism.is_some() && !std::mem::replace(&mut policy.sandbox.network, true) {
            let notice = "This debugger needs sockets, so the sandbox lets its program use the network.";
            self.caller.observer.iter().for_each(|observer| observer.notice(notice));
        }
        self.confine(policy.into()).await
    }
}

impl Launcher {
    /// Its processes have ids and a loopback of their own, and all end with the first.
    pub fn has_own_namespaces(&self) -> bool {
        self.confinement.as_ref().is_some_and(|plan| matches!(plan.sandbox.mechanism, Mechanism::Bubblewrap(_)))
    }

    pub fn spawn(
        &self,
        words: Vec<OsString>,
        folder: &Path,
        prepare: impl FnOnce(&mut tokio::process::Command) + Send,
    ) -> io::Result<ProcessGroup> {
        let program = Program { words, folder: folder.to_owned(), withheld: self.withheld.clone() };
        program.spawn(self.confinement.as_ref().map(|plan| &plan.sandbox), prepare)
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let Context { policy, workspace, .. } = &self.context;
        let observer = self.observer.as_deref();
        let note = self.confinement.take().and_then(|plan| plan.repair(policy, workspace, observer));
        if let (Some(note), Some(observer)) = (note, observer) {
            observer.notice(&note);
        }
    }
}
