//! What the model knows. It changes only by records, so a reopened conversation is exactly as it was left.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use helve_gate::{ReadableFolders, Status, Todo};
use helve_providers::{ContextSize, Image};
use helve_tools::skills::Skill;
use helve_workspace::{Digest, TurnId};

use crate::items::{CallInfo, Item, ItemKind, Items, latest_step};
use crate::seen::Seen;
use crate::window::{Calibration, chars_in, limit_of, summary_chars};
use crate::{ContextUse, Mention, Record};

/// However full the window is, a result may be long enough to say what went wrong.
const LEAST_ROOM: u64 = 600;
const MAX_CHANGED_FILES_NAMED: usize = 50;

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) items: Items,
    pub(crate) start_date: Option<String>,
    /// What the system message says of the project.
    pub(crate) facts: String,
    pub(crate) seen: Seen,
    /// The skills whose instructions are among the items.
    pub(crate) skills: BTreeMap<String, PathBuf>,
    skill_versions: BTreeMap<String, Digest>,
    /// The groups of tools whose descriptions are among the items.
    pub(crate) groups: BTreeSet<String>,
    pub(crate) readable: ReadableFolders,
    pub(crate) calibration: Calibration,
    todos: Vec<Todo>,
    /// Each turn, and the files that it has changed, unless it was undone.
    changed_files: Vec<(TurnId, BTreeSet<String>)>,
    /// The index of the note that was added when room was last made.
    progress_note: Option<usize>,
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

    /// About how many characters make `percent` of the window.
    pub(crate) fn share_of(&self, window: ContextSize, percent: u64) -> u64 {
        self.calibration.chars_for(window.tokens.saturating_mul(percent) / 100)
    }

    /// How long each of `count` results may be, if `extra_chars` come before them. A third of what is left is kept for
    /// later steps. If room can be made, each may take a quarter of the window, however full that is now.
    pub(crate) fn room(&self, extra_chars: u64, count: usize, window: ContextSize, can_make_room: bool) -> usize {
        let limit = self.calibration.chars_for(limit_of(window.tokens));
        let each = |taken: u64| limit.saturating_sub(taken + extra_chars) / 3 * 2 / count.max(1) as u64;
        let mut room = each(self.items.chars());
        let quarter = self.share_of(window, 25);
        if can_make_room && room < quarter {
            let items = self.items.list();
            let (earlier, latest) = items.split_at(latest_step(items));
            let staying: u64 = earlier.iter().filter(|item| item.is_kept).chain(latest).map(Item::size).sum();
            room = room.max(each(self.opening_chars() + staying + 2 * summary_chars(window)).min(quarter));
        }
        usize::try_from(room.max(LEAST_ROOM)).unwrap_or(usize::MAX)
    }

    /// The paragraphs that tell the model how far it has come, once its earlier steps are out of its sight.
    pub(crate) fn progress(&self) -> impl Iterator<Item = String> {
        let files: BTreeSet<&str> =
            self.changed_files.iter().flat_map(|(_, files)| files).map(String::as_str).collect();
        let named = helve_wording::listed(&files, MAX_CHANGED_FILES_NAMED);
        let changed = (!files.is_empty()).then(|| format!("[You have changed: {named}]"));
        let lines: Vec<String> = self.todos.iter().map(ToString::to_string).collect();
        changed.into_iter().chain((!lines.is_empty()).then(|| format!("[Your todo list:]\n{}", lines.join("\n"))))
    }

    /// Whether the model has another text of `skill` than its file now has.
    pub(crate) fn has_outdated(&self, skill: &Skill) -> bool {
        self.skills.contains_key(&skill.name)
            && self.skill_versions.get(&skill.name).is_some_and(|version| *version != skill.version())
    }

    /// Whether the model had the last word.
    pub(crate) fn ends_with_reply(&self) -> bool {
        self.items.list().last().is_some_and(|item| matches!(item.kind, ItemKind::Reply { .. }))
    }

    pub(crate) fn opening_chars(&self) -> u64 {
        self.items.opening().iter().map(chars_in).sum()
    }

    pub(crate) fn apply(&mut self, record: &Record) {
        match record {
            Record::Opening { date, facts, messages } => {
                self.start_date = Some(date.clone());
                self.facts.clone_from(facts);
                // The user may have run commands before any model was asked.
                self.items = Items::new(messages.clone(), self.items.list().to_vec());
            }
            Record::System { content, project } => self.items.replace_system(content, project.as_deref()),
            Record::User { turn, content, words, images, mentions, .. } => {
                self.changed_files.push((turn.clone(), BTreeSet::new()));
                self.items.push(user_item(true, content, *words, images, mentions));
            }
            Record::Interjection { content, words, images, mentions, .. } => {
                self.items.push(user_item(false, content, *words, images, mentions));
            }
            Record::Reply { content, text, .. } => {
                self.items.push(Item::new(ItemKind::Reply { prose: text.as_str().into() }, content, &[]));
            }
            Record::Result { tool, subject, call, status, summary, content, images, .. } => {
                let call = CallInfo {
                    tool: tool.clone(),
                    subject: subject.clone(),
                    label: if call.is_empty() { format!("{tool} {subject:.100}") } else { call.clone() },
                    summary: summary.clone(),
                    has_succeeded: *status == Status::Done,
                };
                self.items.push(Item::new(ItemKind::Result(call), content, images));
            }
            Record::Note { content } => self.items.push(Item::new(ItemKind::Note, content, &[])),
            Record::Reduced { texts, unseen, note, .. } => {
                let nothing = Arc::default();
                let outdated_note = self.progress_note.take().map(|index| (index, &nothing));
                let is_new = |(index, _): &(usize, &Arc<str>)| texts.iter().all(|(other, _)| other != index);
                self.items
                    .replace(texts.iter().map(|(index, text)| (*index, text)).chain(outdated_note.filter(is_new)));
                for path in unseen {
                    self.seen.forget(path);
                }
                if !note.is_empty() {
                    self.progress_note = Some(self.items.list().len());
                    self.items.push(Item::new(ItemKind::Note, &note.as_str().into(), &[]));
                }
            }
            Record::Todos { todos } => self.todos.clone_from(todos),
            Record::Changed(file) => {
                if let Some((_, files)) = self.changed_files.last_mut() {
                    files.insert(file.path.clone());
                }
            }
            Record::Undone { turn, kept } => {
                if let Some((_, files)) = self.changed_files.iter_mut().find(|(own, _)| own == turn) {
                    files.retain(|file| kept.contains(file));
                }
            }
            Record::Seen { path, version } => self.seen.know(path.clone(), *version),
            Record::Skill { name, folder, version } => {
                self.skill_versions.extend(version.map(|version| (name.clone(), version)));
                self.items.keep_last();
                self.readable.grant(folder);
                self.skills.insert(name.clone(), folder.clone());
            }
            Record::Group { name } => {
                self.items.keep_last();
                self.groups.insert(name.clone());
            }
            Record::Usage(calibration) => self.calibration = *calibration,
            Record::Compacted { content } => {
                self.items.replace_all(vec![Item::new(ItemKind::Note, content, &[])]);
                // The model no longer sees those files, skills and tools.
                (self.seen, self.skills, self.groups, self.calibration, self.progress_note) = Default::default();
            }
            Record::Partial { .. }
            | Record::Retract
            | Record::Unsent { .. }
            | Record::Agent { .. }
            | Record::Subagent { .. }
            | Record::SubagentProgress { .. }
            | Record::Board(_)
            | Record::TurnEnded { .. }
            | Record::Rewound { .. } => {}
        }
    }
}

fn user_item(
    starts_turn: bool,
    content: &Arc<str>,
    words: Option<usize>,
    images: &[Image],
    mentions: &[Mention],
) -> Item {
    // Without `words`, there is no telling where the attachments start.
    let attached = mentions.iter().filter(|mention| mention.is_attached && words.is_some());
    let attached = attached.map(|mention| mention.path.clone()).collect();
    Item::new(ItemKind::User { starts_turn, words: words.unwrap_or(content.len()), attached }, content, images)
}
