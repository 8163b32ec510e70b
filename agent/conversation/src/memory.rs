//! What the model knows. It changes only by records, so a reopened conversation is exactly as it was left.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use helve_gate::ReadableFolders;
use helve_providers::{ContextSize, Image};

use crate::items::{Item, ItemKind, Items};
use crate::seen::Seen;
use crate::window::Calibration;
use crate::{ContextUse, Record};

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) items: Items,
    pub(crate) start_date: Option<String>,
    pub(crate) seen: Seen,
    /// The skills whose instructions are among the items.
    pub(crate) skills: BTreeMap<String, PathBuf>,
    /// The groups of tools whose descriptions are among the items.
    pub(crate) groups: BTreeSet<String>,
    pub(crate) readable: ReadableFolders,
    calibration: Calibration,
}

impl Memory {
    pub(crate) fn of(records: &[Record]) -> Self {
        let mut memory = Self::default();
        for record in records {
            memory.apply(record);
        }
        memory
    }

    /// The next request's size, if `extra_chars` were added to it.
    pub(crate) fn context(&self, extra_chars: u64, window: ContextSize) -> ContextUse {
        self.calibration.measure(self.items.chars() + extra_chars, window)
    }

    /// How long a result may be, if `extra_chars` come before it.
    pub(crate) fn room(&self, extra_chars: u64, window: ContextSize) -> usize {
        self.calibration.room(self.context(extra_chars, window))
    }

    pub(crate) fn apply(&mut self, record: &Record) {
        let item =
            |kind, text: &Arc<str>, images: &[Image]| Item { kind, text: Arc::clone(text), images: images.into() };
        match record {
            Record::Opening { date, messages } => {
                self.start_date = Some(date.clone());
                self.items = Items::new(messages.clone(), Vec::new());
            }
            Record::System { content } => self.items.replace_system(content),
            Record::User { content, images, .. } => self.items.push(item(ItemKind::User, content, images)),
            Record::Reply { content, .. } => self.items.push(item(ItemKind::Reply, content, &[])),
            Record::Result { content, images, .. } => self.items.push(item(ItemKind::Result, content, images)),
            Record::Note { content } => self.items.push(item(ItemKind::Note, content, &[])),
            Record::Seen { path, version } => self.seen.know(path.clone(), *version),
            Record::Skill { name, folder } => {
                self.readable.grant(folder);
                self.skills.insert(name.clone(), folder.clone());
            }
            Record::Group { name } => drop(self.groups.insert(name.clone())),
            Record::Usage(calibration) => self.calibration = *calibration,
            Record::Compacted { content } => {
                self.items.replace_all(vec![item(ItemKind::Note, content, &[])]);
                // The model no longer sees those files, skills and tools.
                (self.seen, self.skills, self.groups, self.calibration) = Default::default();
            }
            Record::Partial { .. }
            | Record::Retract
            | Record::Agent { .. }
            | Record::Subagent { .. }
            | Record::SubagentProgress { .. }
            | Record::Board(_)
            | Record::Changed(_)
            | Record::TurnEnded { .. }
            | Record::Undone { .. }
            | Record::Rewound { .. } => {}
        }
    }
}
