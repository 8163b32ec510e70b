//! Notices when someone else saves a file that the command writes too.
//!
//! Inotify tells of each save, but not whose it was. The tracer knows how many the command has begun, so a further one is
//! somebody else's.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use crate::report::Report;

/// A watched folder, which may be renamed, and a name in it.
type Key = (i32, OsString);

pub(super) struct Saves {
    pub(super) events: Arc<OwnedFd>,
    folders: HashMap<i32, PathBuf>,
    /// How many of the command's own saves of each file have not been seen yet.
    expected: HashMap<Key, u32>,
}

impl Saves {
    pub(super) fn new() -> io::Result<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?.into();
        Ok(Self { events, folders: HashMap::new(), expected: HashMap::new() })
    }

    /// The command is about to open `path` for writing, or to move `source` there.
    pub(super) fn expect(&mut self, path: &Path, source: Option<&Path>) {
        // A file that is still open is closed under its new name.
        let still_open = source.and_then(|source| self.watch(source)).and_then(|key| self.expected.remove(&key));
        if let Some(key) = self.watch(path) {
            *self.expected.entry(key).or_default() += 1 + still_open.unwrap_or_default();
        }
    }

    /// Past the system's limit on watches, only the times of a file tell of another's save.
    fn watch(&mut self, path: &Path) -> Option<Key> {
        let folder = path.parent()?;
        let watch = inotify::add_watch(&*self.events, folder, WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO).ok()?;
        self.folders.insert(watch, folder.to_owned());
        Some((watch, path.file_name()?.to_owned()))
    }

    /// Reports the saves since the last call. It must come soon after each, since the system merges equal events.
    pub(super) fn report(&mut self, report: &dyn Fn(Report)) {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&*self.events, &mut buffer);
        while let Ok(event) = reader.next() {
            let Some((folder, name)) = self.folders.get(&event.wd()).zip(event.file_name()) else { continue };
            let name = OsStr::from_bytes(name.to_bytes());
            let key = (event.wd(), name.to_owned());
            let expected = self.expected.remove(&key);
            self.expected.extend(expected.filter(|count| *count > 1).map(|count| (key, count - 1)));
            let path = folder.join(name).to_string_lossy().as_ref().into();
            report(Report::Saved { path, time: SystemTime::now(), is_own: expected.is_some() });
        }
    }
}
