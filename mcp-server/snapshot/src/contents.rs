//! Keeps the bytes of the files that a scan found changed: as a copy in the pack, or as the name of git's own copy.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use helve_workspace::{ConfinedPath, MIB};
use parking_lot::Mutex;

use crate::listing::{Content, Entry, FileState, Folder, Listing, blob_id};
use crate::repository::Repository;
use crate::scan::in_parallel;

const MAX_FILE_BYTES: u64 = 16 * MIB;
const MAX_COPIED_BYTES: u64 = 256 * MIB;
/// Small files may go beyond that by this much, so that new source files find room beside a folder full of data.
const RESERVE_BYTES: u64 = 64 * MIB;
/// Up to this much is copied even if git has it, as a copy survives the loss of `.git`.
const ALWAYS_COPIED_BYTES: u64 = 32 * MIB;
/// Reading more than this to find it in git would hold up a command for too long.
const MAX_HASHED_BYTES: u64 = 4096 * MIB;

/// Copies of files, one after another. It is only appended to, also by other processes.
pub(crate) struct Pack {
    pub(crate) name: String,
    file: Mutex<File>,
}

impl Pack {
    pub(crate) fn new(file: File, name: String) -> Self {
        Self { name, file: file.into() }
    }

    pub(crate) fn open(folder: &Path, name: String) -> io::Result<Self> {
        Ok(Self::new(File::options().read(true).append(true).open(folder.join(&name))?, name))
    }

    pub(crate) fn len(&self) -> u64 {
        self.file.lock().metadata().map_or(0, |found| found.len())
    }

    pub(crate) fn read(&self, offset: u64, size: u64) -> Option<Vec<u8>> {
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(offset)).ok()?;
        let mut bytes = Vec::new();
        Read::by_ref(&mut *file).take(size).read_to_end(&mut bytes).ok().map(|_| bytes)
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        self.file.lock().sync_data()
    }

    /// `copied` is how many bytes are in use.
    fn append(&self, files: &mut [(ConfinedPath, &mut FileState)], mut copied: u64) -> io::Result<()> {
        let file = self.file.lock();
        helve_workspace::lock_within(&file, std::time::Duration::from_secs(5), &|| false)?;
        let mut write = || {
            let mut offset = file.metadata()?.len();
            let mut writer = BufWriter::new(&*file);
            for (path, state) in files.iter_mut() {
                if !take_room(&mut copied, state.stamp.size, MAX_COPIED_BYTES) {
                    break;
                }
                // It may have changed since it was listed. Its stamp then has too, and it is read again next time.
                let Some(bytes) = read(path, state).filter(|bytes| bytes.len() as u64 == state.stamp.size) else {
                    continue;
                };
                writer.write_all(&bytes)?;
                state.content = Content::Copied(blob_id(&bytes), offset);
                offset += state.stamp.size;
            }
            writer.flush()
        };
        let written = write();
        file.unlock().and(written)
    }
}

pub(crate) struct Keeper<'a> {
    pub(crate) root: &'a ConfinedPath,
    pub(crate) repository: Option<&'a Repository>,
    pub(crate) pack: &'a Pack,
    pub(crate) earlier: &'a Listing,
}

impl Keeper<'_> {
    /// Leaves no file unread. Returns how many were.
    pub(crate) fn keep(&self, listing: &mut Listing) -> io::Result<usize> {
        let copied = copied_bytes(listing);
        let has_unread = |listed: &Folder| listed.files().any(|(_, file)| file.content == Content::Unread);
        let mut unread = Vec::new();
        for (folder, listed) in listing.iter_mut().filter(|(_, listed)| has_unread(listed)) {
            for (name, entry) in &mut Arc::make_mut(listed).entries {
                if let Entry::File(state @ FileState { content: Content::Unread, .. }) = entry {
                    state.content = Content::Unknown;
                    unread.extend(self.root.found(&folder.join(name)).map(|path| (path, state)));
                }
            }
        }
        let count = unread.len();
        // Small files first: they are the likeliest to be somebody's work.
        unread.sort_by_key(|(_, state)| state.stamp.size);
        let (mut used, limit) =
            if self.repository.is_some() { (0, MAX_HASHED_BYTES) } else { (copied, MAX_COPIED_BYTES) };
        unread.retain(|(_, state)| state.stamp.size <= MAX_FILE_BYTES && take_room(&mut used, state.stamp.size, limit));

        let indexes: Vec<usize> = (0..unread.len()).collect();
        let hash = |index: &usize| (*index, read(&unread[*index].0, unread[*index].1).map(|bytes| blob_id(&bytes)));
        for (index, id) in in_parallel(&indexes, hash) {
            let (path, state) = &mut unread[index];
            let earlier = self.earlier_content(&path.absolute()).filter(|earlier| earlier.id() == id);
            state.content = earlier.or(id.map(Content::Hashed)).unwrap_or(Content::Unknown);
        }
        let is_unkept = |(_, state): &(ConfinedPath, &mut FileState)| matches!(state.content, Content::Hashed(_));
        unread.retain(is_unkept);
        let bytes: u64 = unread.iter().map(|(_, state)| state.stamp.size).sum();
        if let Some(repository) =
            self.repository.filter(|_| bytes > ALWAYS_COPIED_BYTES.min(MAX_COPIED_BYTES.saturating_sub(copied)))
        {
            let stored = repository.stored(unread.iter().filter_map(|(_, state)| state.content.id()));
            for (_, state) in &mut unread {
                let id = state.content.id().filter(|id| stored.contains(id));
                state.content = id.map_or(state.content, Content::InGit);
            }
            unread.retain(is_unkept);
        }
        self.pack.append(&mut unread, copied).map(|()| count)
    }

    fn earlier_content(&self, path: &Path) -> Option<Content> {
        match self.earlier.get(path.parent()?)?.get(path.file_name()?.to_str()?)? {
            Entry::File(file) => Some(file.content),
            _ => None,
        }
    }
}

fn take_room(used: &mut u64, size: u64, limit: u64) -> bool {
    let fits = *used + size <= limit + if size <= MIB / 4 { RESERVE_BYTES } else { 0 };
    *used += if fits { size } else { 0 };
    fits
}

pub(crate) fn copied_bytes(listing: &Listing) -> u64 {
    let files = listing.values().flat_map(|folder| folder.files());
    files.filter(|(_, file)| matches!(file.content, Content::Copied(..))).map(|(_, file)| file.stamp.size).sum()
}

fn read(path: &ConfinedPath, state: &FileState) -> Option<Vec<u8>> {
    if state.is_link() { path.link_target() } else { path.read(MAX_FILE_BYTES).ok() }
}
