//! A goal while it runs. Every change to it goes through here, and is saved and shown.

use std::sync::Arc;

use helve_conversation::{AgentRunner, Halt, Report};
use helve_workspace::{Digest, real_path};
use parking_lot::Mutex;
use tokio::sync::{Notify, RwLock};

use crate::GoalSettings;
use crate::latest_checks::LatestChecks;
use crate::runners::Runners;
use crate::scanner::Scanner;
use crate::settings::NOTES_FOLDER;
use crate::state::{Files, Goal, Scope, why_no_check};
use crate::store::Store;
use crate::view;

pub(crate) struct RunningGoal {
    pub(crate) runner: AgentRunner,
    pub(crate) settings: GoalSettings,
    pub(crate) store: Store,
    pub(crate) scanner: Arc<Scanner>,
    /// A command locks this for writing, so that any change during it is the command's.
    pub(crate) effects: RwLock<()>,
    pub(crate) mail: Notify,
    pub(crate) runners: Runners,
    pub(crate) checks: LatestChecks,
    goal: Mutex<Goal>,
    /// The goal's steps and tokens before this run, which has a budget of its own.
    spent_before: (u32, u64),
    obstacle: Mutex<Option<String>>,
}

impl RunningGoal {
    pub(crate) fn new(goal: Goal, store: Store, settings: GoalSettings, runner: AgentRunner, runners: Runners) -> Self {
        let gate = &runner.settings().gate;
        let own = [NOTES_FOLDER.into(), settings.report_folder()]
            .map(|folder| real_path(&gate.workspace().first_root().join(folder)));
        let left_out = own.into_iter().chain(gate.policy().private.clone()).collect();
        let scanner = Arc::new(Scanner::new(gate.workspace().clone(), settings.test_paths(), left_out));
        let (effects, mail, obstacle, checks) = Default::default();
        Self {
            runners,
            checks,
            spent_before: (goal.steps, goal.tokens),
            goal: goal.into(),
            runner,
            settings,
            store,
            scanner,
            effects,
            mail,
            obstacle,
        }
    }

    /// The user's `checkCommand`, unless it cannot fail.
    pub(crate) fn project_check(&self) -> Option<&String> {
        let command = self.runner.settings().check.command.as_ref()?;
        let Some(why) = why_no_check(command) else { return Some(command) };
        self.runner.warn_once(format!("Your `checkCommand` does not count, since it {why}."));
        None
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&Goal) -> T) -> T {
        look(&self.goal.lock())
    }

    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Goal) -> T) -> T {
        let mut goal = self.goal.lock();
        let result = change(&mut goal);
        let Goal { plan, ledger, .. } = &mut *goal;
        plan.mark_stale(ledger);
        if let Err(problem) = self.store.save(&goal) {
            self.block(problem);
        }
        self.runner.show(view::status(&goal, None));
        result
    }

    pub(crate) fn show_with(&self, report: Report) {
        self.runner.show(self.read(|goal| view::status(goal, Some(report))));
    }

    /// The files as they are now. The caller holds `effects`.
    pub(crate) async fn scan(&self) -> Result<Files, String> {
        let (also, never) = self.read(|goal| (goal.ledger.written.clone(), goal.ledger.by_products.clone()));
        let scanner = Arc::clone(&self.scanner);
        tokio::task::spawn_blocking(move || scanner.scan(&also, &never)).await.map_err(|error| error.to_string())?
    }

    /// Picks up changes that others have made. It is skipped while a command runs, since that ends with a scan.
    pub(crate) async fn rescan(&self) -> Result<(), Halt> {
        if let Ok(_alone) = self.effects.try_write() {
            let files = self.scan().await.map_err(Halt::failed)?;
            self.goal.lock().ledger.files = files;
        }
        Ok(())
    }

    /// The digest of all files as they are now, once no command runs.
    pub(crate) async fn fingerprint(&self) -> Result<Digest, String> {
        let _alone = self.effects.write().await;
        let files = self.scan().await?;
        let fingerprint = files.fingerprint(&Scope::everything());
        self.goal.lock().ledger.files = files;
        Ok(fingerprint)
    }

    /// No agent takes another step. The first reason stands.
    pub(crate) fn block(&self, reason: String) {
        self.obstacle.lock().get_or_insert(reason);
    }

    pub(crate) fn check_not_ended(&self) -> Result<(), Halt> {
        if self.runner.stop().is_cancelled() {
            return Err(Halt::interrupted());
        }
        self.obstacle.lock().clone().map_or(Ok(()), |reason| Err(Halt::blocked(reason)))
    }

    /// The counts are saved with the next change.
    pub(crate) fn take_step(&self) -> Result<(), Halt> {
        let max_steps = self.settings.max_steps();
        let budget = self.settings.token_budget();
        let mut goal = self.goal.lock();
        if goal.steps - self.spent_before.0 >= max_steps {
            self.block(format!(
                "Its budget of {max_steps} steps is spent. Raise it with --max-steps or `goals.maxSteps`."
            ));
        } else if budget > 0 && goal.tokens - self.spent_before.1 >= budget {
            self.block(format!(
                "Its budget of {budget} tokens is spent. Raise it with --token-budget or `goals.tokenBudget`."
            ));
        }
        self.check_not_ended().map(|()| goal.steps = goal.steps.saturating_add(1))
    }

    pub(crate) fn spend(&self, tokens: u64) {
        let mut goal = self.goal.lock();
        goal.tokens = goal.tokens.saturating_add(tokens);
    }
}
