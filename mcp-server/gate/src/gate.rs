use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use futures::FutureExt;
use helve_workspace::{ConfinedPath, Digest, FileError, UndoStore, Workspace};
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::jobs::Jobs;
use crate::links::Links;
use crate::registry::Limit;
use crate::{
    Arguments, Call, CallInterceptor, Caller, Editor, Job, Outcome, Output, Permissions, Policy, Registered, Registry,
    Source, ToolError, ToolSpec, write_whole_numbers_as_integers,
};

/// How often a write that nobody reviewed is prepared afresh because another writer came first.
const MAX_ATTEMPTS: usize = 200;

/// The rules that the settings have now, or why they cannot be read.
type CurrentRules = dyn Fn() -> Result<Permissions, String> + Send + Sync;

/// The gate of one process. Cheap to clone.
#[derive(Clone)]
pub struct Gate {
    pub(crate) workspace: Workspace,
    pub(crate) policy: Arc<Policy>,
    pub(crate) jobs: Arc<Jobs>,
    pub(crate) undo: Option<UndoStore>,
    pub(crate) has_described_sandbox: Arc<AtomicBool>,
    pub(crate) editor: Option<Arc<dyn Editor>>,
    pub(crate) approved_launches: Arc<Mutex<HashSet<Digest>>>,
    pub(crate) approved_hosts: Arc<Mutex<HashSet<String>>>,
    pub(crate) context: Vec<Arc<dyn Any + Send + Sync>>,
    pub(crate) interceptor: Option<Arc<dyn CallInterceptor>>,
    /// If the user is to be asked only once about each command: whether they approved it.
    pub(crate) decided_commands: Option<Arc<Mutex<HashMap<String, bool>>>>,
    registry: Arc<Registry>,
    current_rules: Option<Arc<CurrentRules>>,
    links: Arc<Links>,
}

impl Gate {
    /// With no `undo`, writes cannot be undone.
    pub fn new(workspace: Workspace, registry: Registry, undo: Option<UndoStore>) -> Self {
        let registry = Arc::new(registry);
        Self {
            workspace,
            policy: Arc::default(),
            jobs: Arc::default(),
            undo,
            has_described_sandbox: Arc::default(),
            editor: None,
            approved_launches: Arc::default(),
            approved_hosts: Arc::default(),
            context: Vec::new(),
            interceptor: None,
            decided_commands: None,
            registry,
            current_rules: None,
            links: Arc::default(),
        }
    }

    /// The same gate under newer settings. Calls that are under way keep theirs.
    pub fn with_policy(&self, policy: Policy) -> Self {
        Self { policy: Arc::new(policy), ..self.clone() }
    }

    /// Each call then runs under the rules that the settings have at its start.
    pub fn following_rules(self, rules: impl Fn() -> Result<Permissions, String> + Send + Sync + 'static) -> Self {
        Self { current_rules: Some(Arc::new(rules)), ..self }
    }

    /// Adds a value that particular tools look for by its type, whoever calls them.
    pub fn with_context(mut self, value: impl Any + Send + Sync) -> Self {
        self.context.push(Arc::new(value));
        self
    }

    pub fn with_editor(self, editor: Arc<dyn Editor>) -> Self {
        Self { editor: Some(editor), ..self }
    }

    pub fn with_interceptor(self, interceptor: Arc<dyn CallInterceptor>) -> Self {
        Self { interceptor: Some(interceptor), ..self }
    }

    pub fn with_tools(mut self, more: Registry) -> Self {
        Arc::make_mut(&mut self.registry).extend(more);
        self
    }

    /// Adds a source that keeps its tools' names, whichever other source has them too.
    pub fn preferring(mut self, source: Arc<dyn Source>) -> Self {
        Arc::make_mut(&mut self.registry).prefer(source);
        self
    }

    /// For long work. The user's answer about a command then holds for its repeats, which run in the sandbox.
    pub fn asking_once(self) -> Self {
        Self { decided_commands: Some(Arc::default()), ..self }
    }

    /// The same gate, as an entry point that offers only some of the tools sees it.
    pub fn offering(&self, keep: impl Fn(&ToolSpec) -> bool + Send + Sync + 'static) -> Self {
        self.within(Limit { keeps: Arc::new(keep), reason: None })
    }

    /// Like [`Self::offering`], but a call to one of the others is refused for `reason`, the end of a sentence.
    pub fn limited_to(&self, keep: impl Fn(&ToolSpec) -> bool + Send + Sync + 'static, reason: &str) -> Self {
        self.within(Limit { keeps: Arc::new(keep), reason: Some(reason.into()) })
    }

    fn within(&self, limit: Limit) -> Self {
        let mut narrowed = self.clone();
        Arc::make_mut(&mut narrowed.registry).limit(limit);
        narrowed
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn undo(&self) -> Option<&UndoStore> {
        self.undo.as_ref()
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Refuses a write that would come between the user and edits that they have not saved.
    pub async fn check_saved(&self, path: &ConfinedPath) -> Result<(), FileError> {
        match &self.editor {
            Some(editor) if editor.has_unsaved_edits(&path.absolute()).await => {
                Err(FileError::Unsaved(path.to_string()))
            }
            _ => Ok(()),
        }
    }

    /// Runs a call to its end. Stop it with `cancel` and not by dropping it, so that a write is always recorded.
    pub async fn call(&self, caller: Caller, tool: &str, arguments: Arguments, cancel: &CancellationToken) -> Outcome {
        self.run(caller, tool, arguments, Job::new(None, cancel.child_token())).await
    }

    /// Starts a call that may outlive the request for it. A repeat of an unanswered call gets the same job.
    pub fn start(&self, caller: Caller, tool: &str, mut arguments: Arguments) -> Job {
        arguments.sort_keys();
        let key = Digest::of(serde_json::to_vec(&(tool, &arguments)).unwrap_or_default());
        if let Some(job) = self.jobs.rejoin(key) {
            return job;
        }
        let job = Job::new(Some(key), CancellationToken::new());
        let (gate, tool, running) = (self.clone(), tool.to_owned(), job.clone());
        tokio::spawn(async move { gate.run(caller, &tool, arguments, running).await });
        job
    }

    /// Withdraws every proposal that is still open.
    pub fn withdraw_all(&self) {
        self.jobs.cancel_all();
    }

    /// Makes sure that the tool `name` is known as it is now, and with `whole_group` the rest of its group too.
    pub async fn discover(
        &self,
        caller: Caller,
        name: &str,
        whole_group: bool,
        cancel: &CancellationToken,
    ) -> Result<(), ToolError> {
        let call = self.new_call(caller, Job::new(None, cancel.child_token())).await?;
        let tool = self.registry.find(name, &call).await?;
        if whole_group { call.load_group(&tool.spec.group).await.map(drop) } else { Ok(()) }
    }

    /// Every tool that can be had without asking anyone, and why any group could not.
    pub async fn list(&self, cancel: &CancellationToken) -> (Vec<Arc<Registered>>, Vec<String>) {
        let caller = Caller { how_to_be_asked: "use it once from a chat", ..Caller::default() };
        let call = &Call::new(self.clone(), caller, Job::new(None, cancel.child_token()));
        let groups: Vec<String> = self.registry.found_groups().map(|(_, stub)| stub.group).collect();
        let loaded = futures::future::join_all(groups.iter().map(|group| call.load_group(group))).await;
        (self.registry.known(), loaded.into_iter().filter_map(|loaded| Some(loaded.err()?.to_string())).collect())
    }

    async fn run(&self, caller: Caller, tool: &str, arguments: Arguments, job: Job) -> Outcome {
        let outcome = self.run_call(tool, arguments, caller, job.clone()).await;
        job.finish(&outcome);
        outcome
    }

    async fn new_call(&self, caller: Caller, job: Job) -> Result<Call, ToolError> {
        let rules = self.current_rules.as_ref().map(|rules| rules()).transpose().map_err(ToolError::Refused)?;
        let links = self.links.current(&self.workspace).await;
        Ok(Call::new(self.with_policy(self.policy.updated(rules, &links)), caller, job))
    }

    pub(crate) async fn run_call(&self, tool: &str, mut arguments: Arguments, caller: Caller, job: Job) -> Outcome {
        let call = match self.new_call(caller, job).await {
            Ok(call) => call,
            Err(refusal) => return refusal.into(),
        };
        let tool = match self.registry.find(tool, &call).await {
            Ok(tool) => tool,
            Err(unavailable) => return unavailable.into(),
        };
        arguments.values_mut().for_each(write_whole_numbers_as_integers);
        let arguments = Value::Object(arguments);
        let started = Instant::now();
        let running = outcome_of(&tool, &arguments, &call);
        let outcome = match (&self.interceptor, &arguments) {
            (Some(interceptor), Value::Object(arguments)) => {
                interceptor.call(&tool.spec, arguments, running.boxed()).await
            }
            _ => running.await,
        };
        let Outcome { status, written, was_asked, .. } = &outcome;
        log::info!(
            "call {:.100}: {status:?} in {:.1?}, wrote {}, asked {was_asked}",
            tool.spec.name,
            started.elapsed(),
            written.len()
        );
        if let (Some(observer), Value::Object(arguments)) = (&call.caller().observer, &arguments) {
            observer.finished(&call.caller().name, &tool.spec, arguments, &outcome);
        }
        outcome
    }
}

async fn outcome_of(tool: &Registered, arguments: &Value, call: &Call) -> Outcome {
    let result = AssertUnwindSafe(attempt(tool, arguments, call)).catch_unwind().await.unwrap_or_else(|_| {
        Err(ToolError::Broke(format!("{} failed through a bug in Helve. Please report it.", tool.spec.name)))
    });
    let mut outcome = Outcome::from(result);
    call.record_effects(&mut outcome);
    // A program may write back what it reads. Its own result passes here too.
    if !call.is_nested() {
        for text in [&mut outcome.output.text, &mut outcome.output.summary] {
            call.policy().tokens.hide(text);
        }
    }
    outcome.output.cut_to(call.result_room());
    outcome
}

async fn attempt(tool: &Registered, arguments: &Value, call: &Call) -> Result<Output, ToolError> {
    for _ in 1..MAX_ATTEMPTS {
        match tool.run(arguments, call).await {
            Err(ToolError::File(FileError::Changed(_))) if call.can_start_over() => {}
            result => return result,
        }
    }
    tool.run(arguments, call).await
}
