use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_snapshot::Snapshots;
use helve_workspace::{ConfinedPath, Digest, FileError, UndoStore, Workspace};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::effect::decide;
use crate::policy::Links;
use crate::registry::Limit;
use crate::{
    Arguments, BackgroundCommands, Call, CallInterceptor, Caller, Editor, Effect, Grants, Job, OtherTools, Outcome,
    Output, Permissions, Permit, Policy, Question, Registered, Registry, Source, ToolError, ToolSpec,
    write_whole_numbers_as_integers,
};

/// How often a write that nobody reviewed is prepared afresh because another writer came first.
const MAX_ATTEMPTS: usize = 200;

/// The rules that the settings have now, or why they cannot be read.
type CurrentRules = dyn Fn() -> Result<Permissions, String> + Send + Sync;

/// The gate of one process. Cheap to clone.
#[derive(Clone)]
pub struct Gate {
    context: Context,
    registry: Arc<Registry>,
    current_rules: Option<Arc<CurrentRules>>,
    links: Arc<Links>,
}

impl Gate {
    /// Until it is given stores, its writes cannot be undone and no approval outlasts it.
    pub fn new(workspace: Workspace, registry: Registry) -> Self {
        let context = Context {
            workspace,
            policy: Arc::default(),
            grants: Grants::default(),
            jobs: Arc::default(),
            undo: None,
            snapshots: None,
            background: BackgroundCommands::default(),
            editor: None,
            interceptor: None,
            has_described_sandbox: Arc::default(),
        };
        Self { context, registry: Arc::new(registry), current_rules: None, links: Arc::default() }
    }

    /// `data` is the workspace's own data folder.
    pub fn with_stores(mut self, data: &Path, grants: Grants) -> Self {
        self.context.undo = Some(UndoStore::at(data.join("undo")));
        self.context.snapshots = Some(Snapshots::at(data.join("snapshot")));
        self.context.grants = grants;
        self
    }

    /// The same gate under newer settings. Calls that are under way keep theirs.
    pub fn with_policy(&self, policy: Policy) -> Self {
        let mut gate = self.clone();
        gate.context.policy = Arc::new(policy);
        gate
    }

    /// Each call then runs under the rules that the settings have at its start.
    pub fn following_rules(self, rules: impl Fn() -> Result<Permissions, String> + Send + Sync + 'static) -> Self {
        Self { current_rules: Some(Arc::new(rules)), ..self }
    }

    pub fn with_editor(mut self, editor: Arc<dyn Editor>) -> Self {
        self.context.editor = Some(editor);
        self
    }

    pub fn with_interceptor(mut self, interceptor: Arc<dyn CallInterceptor>) -> Self {
        self.context.interceptor = Some(interceptor);
        self
    }

    pub fn with_tools(mut self, more: Registry) -> Self {
        Arc::make_mut(&mut self.registry).extend(more);
        self
    }

    /// Adds a source whose tools win over those of the same name in other sources.
    pub fn preferring(mut self, source: Arc<dyn Source>) -> Self {
        Arc::make_mut(&mut self.registry).prefer(source);
        self
    }

    /// The user's answer about a command then holds for its repeats.
    pub fn for_new_goal(mut self) -> Self {
        self.context.grants = self.context.grants.for_new_goal();
        self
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
        &self.context.policy
    }

    pub fn undo(&self) -> Option<&UndoStore> {
        self.context.undo.as_ref()
    }

    pub fn workspace(&self) -> &Workspace {
        &self.context.workspace
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    pub fn grants(&self) -> &Grants {
        &self.context.grants
    }

    pub fn background_commands(&self) -> &BackgroundCommands {
        &self.context.background
    }

    /// Fails if the editor has unsaved edits to `path`.
    pub async fn check_saved(&self, path: &ConfinedPath) -> Result<(), FileError> {
        self.context.check_saved(path).await
    }

    /// [`Call::check`], for an effect of Helve's own.
    pub fn check(&self, effect: Effect<'_>) -> Result<(), ToolError> {
        decide(effect, &self.context, &Caller::default()).refusal()
    }

    /// [`Call::permit`], for an effect of Helve's own.
    pub async fn permit(
        &self,
        caller: Caller,
        effect: Effect<'_>,
        question: Question,
        cancel: &CancellationToken,
    ) -> Result<Permit, ToolError> {
        self.new_call(caller, Job::new(None, cancel.child_token())).await?.permit(effect, || question).await
    }

    /// Runs a call to its end. Stop it with `cancel` and not by dropping it, so that a write is always recorded.
    pub async fn call(&self, caller: Caller, tool: &str, arguments: Arguments, cancel: &CancellationToken) -> Outcome {
        self.run_call(tool, arguments, caller, Job::new(None, cancel.child_token())).await
    }

    /// Starts a call that may outlive the request for it. A repeat of an unanswered call gets the same job.
    pub fn start(&self, caller: Caller, tool: &str, mut arguments: Arguments) -> Job {
        arguments.sort_keys();
        let key = Digest::of(serde_json::to_vec(&(tool, &arguments)).unwrap_or_default());
        if let Some(job) = self.context.jobs.rejoin(key) {
            return job;
        }
        let job = Job::new(Some(key), CancellationToken::new());
        let gate = self.clone();
        let tool = tool.to_owned();
        let running = job.clone();
        tokio::spawn(async move { running.finish(gate.run_call(&tool, arguments, caller, running.clone()).await) });
        job
    }

    /// Cancels the calls from [`Self::start`] that wait for a person or a command.
    pub fn cancel_jobs(&self) {
        self.context.jobs.cancel_all();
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
        let call =
            &Call::new(self.context.clone(), Box::new(self.clone()), caller, Job::new(None, cancel.child_token()));
        let groups: Vec<String> = self.registry.found_groups().map(|(_, stub)| stub.group).collect();
        let loaded = futures::future::join_all(groups.iter().map(|group| call.load_group(group))).await;
        (self.registry.known(), loaded.into_iter().filter_map(|loaded| Some(loaded.err()?.to_string())).collect())
    }

    async fn new_call(&self, caller: Caller, job: Job) -> Result<Call, ToolError> {
        let rules = self.current_rules.as_ref().map(|rules| rules()).transpose().map_err(ToolError::Refused)?;
        let links = self.links.current(&self.context.workspace).await;
        let gate = self.with_policy(self.context.policy.updated(rules, &links));
        Ok(Call::new(gate.context.clone(), Box::new(gate), caller, job))
    }

    async fn run_call(&self, tool: &str, mut arguments: Arguments, caller: Caller, job: Job) -> Outcome {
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
        let outcome = match (&self.context.interceptor, &arguments) {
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

impl OtherTools for Gate {
    fn is_built_in(&self, name: &str) -> bool {
        self.registry.is_built_in(name)
    }

    fn offers_group(&self, group: &str) -> bool {
        self.registry.specs().any(|spec| spec.group == group)
    }

    fn groups_on_demand(&self) -> Vec<String> {
        self.registry.groups_on_demand().into_iter().map(|(name, _)| name).collect()
    }

    fn load_group<'a>(&'a self, group: &'a str, call: &'a Call) -> BoxFuture<'a, Result<String, ToolError>> {
        self.registry.load_group(group, call).boxed()
    }

    fn run<'a>(&'a self, tool: &'a str, arguments: Arguments, caller: Caller, job: Job) -> BoxFuture<'a, Outcome> {
        self.run_call(tool, arguments, caller, job).boxed()
    }
}

async fn outcome_of(tool: &Registered, arguments: &Value, call: &Call) -> Outcome {
    let running = AssertUnwindSafe(attempt(tool, arguments, call)).catch_unwind();
    let result = call.amid_background(!tool.spec.hints.read_only, running).await.unwrap_or_else(|_| {
        Err(ToolError::Broke(format!("{} failed through a bug in Helve. Please report it.", tool.spec.name)))
    });
    let mut outcome = Outcome::from(result);
    call.record_effects(&mut outcome);
    // A script may write back what it reads, so it needs the real text. Secrets are hidden in its own result.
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
