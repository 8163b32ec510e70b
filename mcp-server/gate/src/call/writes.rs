//! Approving and committing changes to files.

use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use helve_workspace::{ConfinedPath, Diff, Digest, FileChange, MIB};

use super::{Call, WritePath, off_thread};
use crate::{Detail, Effect, Period, Policy, Question, Review, ToolError, Verdict, WrittenFile, elision};

/// Of a file whose text is kept for showing the change afterwards.
const MAX_KEPT_BYTES: usize = 1 << 20;

const MAX_ERRORS_SHOWN: usize = 20;

const GIT_TIME_LIMIT: Duration = Duration::from_secs(5);

const ELISION: Verdict =
    Verdict::Ask("A placeholder may take the place of real text, so this needs approval unless it is written out.");
const GIT_IS_SILENT: Verdict =
    Verdict::Ask("Git did not say in time whether this file is one of its hooks, so the change needs approval.");

/// How much of a file's new text the caller supplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKind {
    Whole,
    Passage,
}

struct Prepared {
    change: FileChange,
    record: WrittenFile,
}

impl Prepared {
    fn new(change: FileChange, is_whole: bool, diff: &Diff) -> Result<Self, ToolError> {
        change.check()?;
        let is_short = [&change.before, &change.after].into_iter().flatten().all(|bytes| bytes.len() <= MAX_KEPT_BYTES);
        let record = WrittenFile {
            path: change.path.clone(),
            before: change.before.as_ref().map(Digest::of),
            after: change.after.as_ref().map(Digest::of),
            whole: is_whole,
            is_amended: false,
            review: is_short.then(|| Review::of(&change)).flatten(),
            added: diff.added,
            removed: diff.removed,
        };
        Ok(Self { change, record })
    }

    /// If the user's text differs from the proposal, also returns a note that tells the caller so.
    fn amended(self, text: &str) -> Result<(Self, Option<String>), ToolError> {
        let change = self.change.amended(text)?;
        if change.after == self.change.after {
            return Ok((self, None));
        }
        if change.after == change.before {
            let reverted =
                "The user reverted every part of this change, and nothing was written. Ask what they want instead.";
            return Err(ToolError::Rejected { message: reverted.to_owned(), reason: String::new() });
        }
        let edits = FileChange::new(change.path.clone(), self.change.after, change.after.clone());
        let difference = FileChange { charset: change.charset, ..edits }.diff().unified;
        let note = format!(
            "The user edited your change before accepting it. Keep their edits. \
             From your version to what was written:\n{}",
            difference.trim_end()
        );
        let diff = change.diff();
        let mut prepared = Self::new(change, false, &diff)?;
        prepared.record.is_amended = true;
        Ok((prepared, Some(note)))
    }
}

impl Call {
    /// Replaces `before` by `after`, once that is approved and if the file is still unchanged. `None` is no file.
    pub async fn write(
        &self,
        target: WritePath,
        kind: WriteKind,
        before: Option<Vec<u8>>,
        after: Option<Vec<u8>>,
    ) -> Result<WrittenFile, ToolError> {
        let verb = match (&before, &after, kind) {
            (None, ..) => "Create",
            (_, None, _) => "Delete",
            (.., WriteKind::Whole) => "Replace",
            (.., WriteKind::Passage) => "Edit",
        };
        let title =
            format!("{verb} {}{}", target.path, target.reason.map(|reason| format!("\n{reason}")).unwrap_or_default());
        let change = FileChange { charset: target.charset, ..FileChange::new(target.path, before, after) };
        let tokens = self.context.policy.tokens.clone();
        let prepare = move || {
            if change
                .before
                .as_ref()
                .zip(change.after.as_ref())
                .is_some_and(|(old, new)| tokens.would_be_lost(old, new))
            {
                return Err(ToolError::Refused(format!(
                    "{} holds a secret that was hidden from the model, and this would overwrite it. Nothing was written.\nUse \
                     edit_file on the other lines.",
                    change.path
                )));
            }
            let diff = change.diff();
            Ok((Prepared::new(change, kind == WriteKind::Whole, &diff)?, diff.unified))
        };
        let (mut prepared, diff) = self.blocking(prepare).await?;
        self.refuse_blind_replacement(&prepared)?;
        let elision = elision::warning(&diff);
        let mut amendment = None;
        if !target.is_approved {
            // A change that removes nothing can lose nothing.
            let may_lose_text = elision.is_some() && prepared.record.removed > 0;
            let by_text = if may_lose_text { ELISION } else { Verdict::Allow };
            let at_least = by_text.max(self.verdict_by_use(&prepared.record.path).await?);
            let effect = Effect::Write { files: &[(&target.given, &prepared.record.path)], at_least };
            let detail = || Detail::of_change(&prepared.change, diff);
            let question = || Question { warning: elision.clone(), ..Question::new(title, detail()) };
            amendment = self.permit(effect, question).await?.amendment;
        }
        let write = async {
            let mut note = None;
            if let Some(text) = amendment {
                (prepared, note) = self.blocking(move || prepared.amended(&text)).await?;
            }
            let record = prepared.record.clone();
            self.commit(vec![prepared]).await?;
            self.notes.lock().extend(note);
            Ok(record)
        };
        let record = write.await.inspect_err(|error| self.report_unwritten(error))?;
        if let Some(warning) = elision.filter(|_| !self.has_asked.load(Ordering::Relaxed)) {
            self.tell_user(&format!("{}: {warning}", record.path));
            self.notes.lock().push(format!("{warning} If text is missing, put it back."));
        }
        self.note_new_errors(&record.path).await;
        Ok(record)
    }

    /// Gives the file at `from`, which holds `bytes`, the unused name `to`.
    pub async fn rename(&self, from: WritePath, to: WritePath, bytes: Vec<u8>) -> Result<(), ToolError> {
        let (old_path, new_path) = (from.path.clone(), to.path.clone());
        // Create first, so that a crash in between leaves two copies and not none.
        let prepare = move || {
            let create = FileChange {
                attributes: from.path.attributes(),
                ..FileChange::new(to.path, None, Some(bytes.clone()))
            };
            let changes = [create, FileChange::new(from.path, Some(bytes), None)];
            changes.into_iter().map(|change| Prepared::new(change, false, &Diff::default())).collect()
        };
        let changes = self.blocking(prepare).await?;
        let files = &[(from.given.as_str(), &old_path), (to.given.as_str(), &new_path)];
        let detail = Detail::Write { diff: format!("--- {old_path}\n+++ {new_path}\n"), review: None };
        let question = || Question::new(format!("Move {old_path} to {new_path}"), detail);
        let at_least = self.verdict_by_use(&old_path).await?.max(self.verdict_by_use(&new_path).await?);
        self.permit(Effect::Write { files, at_least }, question).await?;
        self.commit(changes).await.inspect_err(|error| self.report_unwritten(error))?;
        self.note_new_errors(&new_path).await;
        Ok(())
    }

    /// This asks git, which waits for ever if its settings include a pipe or a file on a stalled mount.
    async fn verdict_by_use(&self, path: &ConfinedPath) -> Result<Verdict, ToolError> {
        let (path, workspace) = (path.clone(), self.context.workspace.clone());
        let asking = self.blocking(move || Ok(Policy::writing_by_use(&path, &workspace)));
        tokio::time::timeout(GIT_TIME_LIMIT, asking).await.unwrap_or(Ok(GIT_IS_SILENT))
    }

    fn report_unwritten(&self, error: &ToolError) {
        if let Some(editor) = self.context.editor.as_ref().filter(|_| self.has_asked.load(Ordering::Relaxed)) {
            editor.report_unwritten(self.job.handle(), &error.to_string());
        }
    }

    async fn note_new_errors(&self, path: &ConfinedPath) {
        let Some(editor) = &self.context.editor else { return };
        let errors = self.cancellation().run_until_cancelled(editor.new_errors(&path.absolute())).await;
        let Some(errors) = errors.filter(|errors| !errors.is_empty()) else { return };
        let shown: Vec<String> = errors.iter().take(MAX_ERRORS_SHOWN).map(|error| format!("\n{error:.500}")).collect();
        let more = if errors.len() > shown.len() {
            format!("\n…and {} more.", errors.len() - shown.len())
        } else {
            String::new()
        };
        self.notes.lock().push(format!("The editor reports new errors after this change:{}{more}", shown.concat()));
    }

    async fn commit(&self, changes: Vec<Prepared>) -> Result<(), ToolError> {
        let Some(interceptor) = &self.context.interceptor else { return self.commit_now(changes).await };
        let planned = changes.iter().map(|prepared| prepared.change.clone()).collect();
        interceptor.write(planned, self.commit_now(changes).boxed()).await
    }

    /// Once begun this is not cancelled, so that every write is recorded.
    async fn commit_now(&self, changes: Vec<Prepared>) -> Result<(), ToolError> {
        for Prepared { change, .. } in &changes {
            let checked = self.cancellation().run_until_cancelled(self.context.check_saved(&change.path)).await;
            checked.ok_or_else(ToolError::cancelled)??;
        }
        if self.cancellation().is_cancelled() {
            return Err(ToolError::cancelled());
        }
        self.record_background(Period::During, true).await;
        let undo = self.context.undo.clone();
        let turn = self.turn.clone();
        let stop = self.cancellation().clone();
        let (written, result) = off_thread(move || {
            changes.iter().skip(1).try_for_each(|later| later.change.check())?;
            let mut written = Vec::new();
            let result = changes.into_iter().try_for_each(|Prepared { change, record }| {
                match &undo {
                    Some(undo) => undo.commit::<ToolError>(&turn, &change, &|| stop.is_cancelled())?,
                    None => change.commit()?,
                }
                written.push(record);
                Ok(())
            });
            Ok((written, result))
        })
        .await?;
        self.written.lock().extend(written);
        result
    }

    fn refuse_blind_replacement(&self, Prepared { change, record }: &Prepared) -> Result<(), ToolError> {
        let Some(known_files) = &self.caller.known_files else { return Ok(()) };
        let known = known_files.get(&change.path.absolute());
        if !record.whole || change.before.as_ref().is_none_or(Vec::is_empty) || known == record.before.as_ref() {
            return Ok(());
        }
        if change.before.as_ref().is_some_and(|bytes| bytes.len() as u64 > MIB) {
            return Err(ToolError::Refused(format!(
                "{} is too large to be read and replaced whole.\nUse edit_file.",
                change.path
            )));
        }
        let problem = match known {
            Some(_) => "has changed since it was read",
            None => "already exists, and has not been read in full",
        };
        Err(ToolError::Refused(format!(
            "{} {problem}, so nothing was written.\nRead it with read_file first, or change a part with edit_file.",
            change.path
        )))
    }
}
