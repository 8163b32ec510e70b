//! A connected debugger, before a session takes it over.

use std::sync::Arc;

use helve_gate::Launcher;
use helve_process::{ProcessGroup, Reaper};
use tempfile::TempDir;

use crate::link::{Events, Link};

pub(crate) struct Backend {
    pub(crate) origin: Origin,
    pub(crate) link: Arc<dyn Link>,
    pub(crate) events: Events,
    pub(crate) process: Option<Process>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Headless,
    Editor,
    /// The user started it in the editor.
    Joined,
}

/// The debugger and its program end when this is dropped, or when Helve ends for any reason.
pub(crate) struct Process {
    pub(crate) _group: ProcessGroup,
    pub(crate) reaper: Reaper,
    pub(crate) launcher: Arc<Launcher>,
    pub(crate) _scratch: Arc<TempDir>,
}

impl Process {
    /// Debuggers put their program in a process group of its own.
    pub(crate) fn adopt(&mut self, id: u32) {
        // An id from another PID namespace means nothing here. Such a sandbox ends its processes by itself.
        if !self.launcher.has_own_namespaces() {
            self.reaper.add(id);
        }
    }
}
