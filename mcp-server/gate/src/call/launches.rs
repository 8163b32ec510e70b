//! Permitting a program that runs on after its call, as one under a debugger does.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use helve_process::{Mechanism, ProcessGroup, Program};
use helve_workspace::Digest;

use super::Call;
use super::confinement::Confinement;
use crate::{Detail, Gate, Observer, ToolError, Verdict};

pub struct LaunchRequest {
    pub title: String,
    /// What the user's rules on commands are held against. They can forbid a launch, but not allow one.
    pub command_line: String,
    /// All that decides what runs. The user is asked once for each.
    pub content: String,
    pub containment: Containment,
}

/// What holds a program that nobody has approved in person.
#[derive(Clone, Copy, Debug)]
pub enum Containment {
    Sandbox(Sockets),
    /// Its tool does, as for a browser.
    Own,
    /// Nothing can, as when the editor starts it. So it is always asked about.
    None,
}

/// What a debugger cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sockets {
    None,
    /// Its own processes talk over loopback.
    AmongItself,
    /// It listens on a port for Helve.
    WithHelve,
}

/// Leave to start programs: in the sandbox, unless a person has approved them.
pub struct Launcher {
    gate: Gate,
    confinement: Option<Confinement>,
    withheld: Vec<String>,
    observer: Option<Arc<dyn Observer>>,
}

impl Call {
    pub async fn permit_launch(
        &self,
        LaunchRequest { title, command_line, content, containment }: LaunchRequest,
    ) -> Result<Launcher, ToolError> {
        let (digest, mut confinement) = (Digest::of(&content), None);
        let mut withheld = self.gate.policy.withheld_variables.clone();
        let ask =
            async |caution: Option<&str>| self.approve(title, Detail::Command { command: content }, caution).await;
        let is_approved = self.gate.approved_launches.lock().contains(&digest);
        match (self.gate.policy.running(&command_line), containment) {
            (Verdict::Deny(reason), _) => {
                return Err(ToolError::Refused(format!(
                    "This program may not be run: {reason}. Do without it, or ask the user."
                )));
            }
            (Verdict::Ask(reason), _) => drop(ask(Some(reason)).await?),
            _ if is_approved => {}
            (_, Containment::Sandbox(sockets)) if self.caller.allowed.commands => {
                match self.confine_launch(sockets).await {
                    Err(ToolError::Failed(cause)) => drop(ask(Some(&cause)).await?),
                    confined => (confinement, withheld) = (confined?, self.gate.policy.withheld_unasked()),
                }
            }
            (_, Containment::Own) if self.caller.allowed.commands => withheld = self.gate.policy.withheld_unasked(),
            _ => {
                ask(None).await?;
                self.gate.approved_launches.lock().insert(digest);
            }
        }
        self.has_run_command.store(true, Ordering::Relaxed);
        Ok(Launcher { gate: self.gate.clone(), confinement, withheld, observer: self.caller.observer.clone() })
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
        let (Gate { policy, workspace, .. }, observer) = (&self.gate, self.observer.as_deref());
        let note = self.confinement.take().and_then(|plan| plan.put_right(policy, workspace, observer));
        if let (Some(note), Some(observer)) = (note, observer) {
            observer.notice(&note);
        }
    }
}
