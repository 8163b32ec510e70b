//! A workspace's debugger: its breakpoints, and its latest session.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use helve_gate::{Call, Containment, LaunchRequest, Launcher, ToolError};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::mpsc;

use crate::adapter::{self, Recipe};
use crate::backend::{Backend, Origin};
use crate::breakpoints::Breakpoints;
use crate::config::Adapters;
use crate::launch::{Kind, Launch, Target};
use crate::link::{EditorDebugger, Link, LinkError, ask};
use crate::protocol::{EditorTypes, Join};
use crate::secrets::mask;
use crate::session::Session;
use crate::trace::Trace;

/// It includes building a Go program, or the editor's `preLaunchTask`.
const START_TIME: Duration = Duration::from_mins(1);
const JOIN_TIME: Duration = Duration::from_secs(10);
const EXPLANATION_TIME: Duration = Duration::from_millis(200);
pub(crate) const NO_SESSION: &str = "There is no debug session.\nStart one with start_debug_session.";

type Editor = Arc<dyn EditorDebugger>;

pub struct Debugger {
    adapters: Box<dyn Fn() -> Adapters + Send + Sync>,
    editor: OnceLock<Editor>,
    pub(crate) breakpoints: Arc<Breakpoints>,
    latest: Mutex<Option<Arc<Session>>>,
    last_target: Mutex<Option<Arc<Target>>>,
    /// Held while a session is being started or joined, but not while a person decides.
    changing: tokio::sync::Mutex<()>,
}

/// A launch that is permitted.
enum Plan {
    InEditor(Editor),
    Headless(Box<Recipe>, Arc<Launcher>),
}

impl Drop for Debugger {
    fn drop(&mut self) {
        self.latest.lock().iter().for_each(|session| session.abandon(None));
    }
}

impl Debugger {
    /// `adapters` gives the user's `debugAdapters` as they are now.
    pub fn new(adapters: impl Fn() -> Adapters + Send + Sync + 'static) -> Self {
        Self {
            adapters: Box::new(adapters),
            editor: OnceLock::new(),
            breakpoints: Arc::default(),
            latest: Mutex::default(),
            last_target: Mutex::default(),
            changing: tokio::sync::Mutex::default(),
        }
    }

    /// From now on, programs are debugged in the editor where it can. A process has only one editor.
    pub fn use_editor(&self, editor: Editor) {
        let _ = self.editor.set(editor);
    }

    /// Ends the program that a chat was debugging, and removes its breakpoints.
    pub async fn end_chat(&self, chat: &str) {
        let _changing = self.changing.lock().await;
        let own = self.latest.lock().take_if(|session| session.chat.as_deref() == Some(chat));
        if let Some(session) = &own {
            session.end().await;
            self.breakpoints.lock().trace = None;
            *self.last_target.lock() = None;
        }
        let removed = self.breakpoints.lock().own.extract_if(.., |point| point.chat.as_deref() == Some(chat)).count();
        let latest = self.latest.lock().clone();
        if let Some(link) = self.link_for(latest.as_deref()).filter(|_| removed > 0 || own.is_some()) {
            let _ = self.breakpoints.send_all(link).await;
        }
    }

    pub(crate) fn last_target(&self) -> Option<Arc<Target>> {
        self.last_target.lock().clone()
    }

    /// The latest session. If that is over and the person has started one in the editor, that is joined.
    pub(crate) async fn current(&self, call: &Call) -> Option<Arc<Session>> {
        let _changing = self.changing.lock().await;
        let latest = self.latest.lock().clone();
        if latest.as_ref().is_some_and(|session| !session.has_ended()) {
            return latest;
        }
        self.breakpoints.follow_edits();
        let Some(editor) = self.editor.get() else { return latest };
        let backend = listen_to(editor, Origin::Joined);
        let joined = ask(&**editor, Join {}).await.unwrap_or_default();
        let Some(name) = &joined.name else { return latest };
        self.breakpoints.lock().trace = None;
        self.breakpoints.reset(false);
        let session = Session::follow(name, backend, &self.breakpoints, call);
        *self.latest.lock() = Some(Arc::clone(&session));
        let _ = self.breakpoints.send_all(&**editor).await;
        if joined.is_stopped {
            let _ = tokio::time::timeout(JOIN_TIME, session.until_not_running()).await;
        }
        Some(session)
    }

    pub(crate) async fn live(&self, call: &Call) -> Option<Arc<Session>> {
        self.current(call).await.filter(|session| !session.has_ended())
    }

    /// Sends the ordinary breakpoints again, after a trace or a check of their conditions.
    pub(crate) async fn restore_breakpoints(&self, session: &Session) {
        let _changing = self.changing.lock().await;
        if self.latest.lock().as_deref().is_some_and(|latest| !std::ptr::eq(latest, session)) {
            return;
        }
        self.breakpoints.reset(!session.has_ended());
        if let Some(link) = self.link_for(Some(session)) {
            let _ = self.breakpoints.send_all(link).await;
        }
    }

    pub(crate) async fn session(&self, call: &Call) -> Result<Arc<Session>, ToolError> {
        self.current(call).await.ok_or_else(|| ToolError::Failed(NO_SESSION.to_owned()))
    }

    /// Tells the running debugger of a change. The editor is always told, so that the person sees the breakpoint.
    pub(crate) async fn send_breakpoints(&self, live: Option<&Session>, file: &Path) -> Result<(), LinkError> {
        let Some(link) = self.link_for(live) else { return Ok(()) };
        self.breakpoints.send(link, file).await
    }

    /// Where breakpoints go: to the running debugger, or else to the editor.
    fn link_for<'a>(&'a self, session: Option<&'a Session>) -> Option<&'a dyn Link> {
        let live = session.filter(|session| !session.has_ended()).map(|session| &*session.link as &dyn Link);
        live.or_else(|| self.editor.get().map(|editor| &**editor as &dyn Link))
    }

    /// `None` if `session` has been replaced, since the trace is then the newer one's.
    pub(crate) fn with_trace_of<T>(&self, session: &Session, work: impl FnOnce(&mut Option<Trace>) -> T) -> Option<T> {
        let is_latest = self.latest.lock().as_deref().is_some_and(|latest| std::ptr::eq(latest, session));
        is_latest.then(|| work(&mut self.breakpoints.lock().trace))
    }

    /// Ends the last session once the new one is permitted. Also returns notes on the launch for the caller.
    pub(crate) async fn start(
        &self,
        call: &Call,
        target: Arc<Target>,
        mut trace: Option<Trace>,
    ) -> Result<(Arc<Session>, String), ToolError> {
        let adapters = (self.adapters)();
        let mut launch = Launch::of(&target, &adapters, call).await?;
        if let Some(trace) = &trace {
            launch.remove("stopOnEntry");
            launch.remove("stopAtEntry");
            launch.include_libraries(std::iter::once(trace.point.path.absolute()));
        } else {
            launch.include_libraries(self.breakpoints.files().into_iter());
        }
        let needs_inspector =
            trace.as_ref().is_some_and(|trace| launch.is_better_traced_here(trace.point.path.relative()));
        let editor = self.editor.get().filter(|_| !needs_inspector);
        let plan = permit(&launch, editor, &adapters, call).await?;
        let _changing = self.changing.lock().await;
        let earlier = self.latest.lock().take();
        if let Some(earlier) = earlier {
            earlier.end().await;
        }
        self.breakpoints.follow_edits();
        let is_in_editor = matches!(plan, Plan::InEditor(_));
        if let Some(trace) = &mut trace {
            trace.is_logged = launch.kind() == Kind::Python || (launch.kind() == Kind::Node && is_in_editor);
        }
        self.breakpoints.lock().trace = trace;
        self.breakpoints.reset(true);
        *self.last_target.lock() = Some(target);

        let starting = tokio::time::timeout(START_TIME, self.run(plan, &launch, call));
        let late = || {
            let advice = "Run it with run_command to see why.";
            ToolError::Failed(format!("{} did not start within {} s.\n{advice}", launch.name, START_TIME.as_secs()))
        };
        let started = call.patiently("the debugger is starting", starting).await;
        let started = started.and_then(|started| started.map_err(|_| late())?);
        if started.is_err() {
            self.breakpoints.lock().trace = None;
            let failed = self.latest.lock().take();
            futures::future::join_all(failed.iter().map(|session| session.end())).await;
        }
        let has_unused_task = !is_in_editor && launch.configuration.get("preLaunchTask").is_some();
        let note =
            if has_unused_task { "[Its preLaunchTask works only in the editor, and was left out.]\n" } else { "" };
        Ok((started?, note.to_owned()))
    }

    async fn run(&self, plan: Plan, launch: &Launch, call: &Call) -> Result<Arc<Session>, ToolError> {
        let follow = |backend| {
            let session = Session::follow(&launch.name, backend, &self.breakpoints, call);
            Arc::clone(self.latest.lock().insert(session))
        };
        let (session, started) = match plan {
            Plan::InEditor(editor) => {
                let session = follow(listen_to(&editor, Origin::Editor));
                self.breakpoints.send_all(&*editor).await?;
                let (exceptions, functions) = launch.failure_breakpoints();
                let arguments = json!({
                    "configuration": launch.configuration, "folder": launch.folder.to_string_lossy(),
                    "exceptions": exceptions, "functions": functions, "isTrace": self.breakpoints.lock().trace.is_some(),
                });
                (session, editor.send("helve/launch", arguments).await.map(drop).map_err(LinkError::Refused))
            }
            Plan::Headless(mut recipe, launcher) => {
                recipe.find_rust_test(launch, &launcher).await?;
                let (backend, capabilities) = adapter::connect(&recipe, launch, launcher).await?;
                let session = follow(backend);
                // A program that crashes at once may end the debugger before it has answered.
                let started = tokio::select! {
                    biased;
                    started = adapter::run(&session, &recipe, launch, capabilities) => started,
                    () = session.until_ended() => Ok(()),
                };
                (session, started)
            }
        };
        let Err(error) = started else { return Ok(session) };
        let _ = tokio::time::timeout(EXPLANATION_TIME, session.until_ended()).await;
        let message =
            format!("{} could not be started: {:.500}\n{}", launch.name, error.to_string(), session.take_output());
        Err(ToolError::Failed(mask(message.trim_end())))
    }
}

/// The editor debugs whatever it has an extension for.
async fn permit(launch: &Launch, editor: Option<&Editor>, adapters: &Adapters, call: &Call) -> Result<Plan, ToolError> {
    // The editor reads the file itself, but that needs the same permission.
    let variables = launch.file_variables(call).await?;
    let mut request = LaunchRequest {
        title: format!("Debug {}", launch.name),
        command_line: launch.command_line(),
        content: launch.tasks.iter().fold(format!("{:#}", launch.configuration), |content, tasks| {
            format!("{content}\n\n.vscode/tasks.json:\n{tasks}")
        }),
        containment: Containment::None,
    };
    if let Some(editor) = editor
        && ask(&**editor, EditorTypes {}).await?.types.iter().any(|known| known == launch.adapter_type())
    {
        call.launcher(request).await?;
        return Ok(Plan::InEditor(Arc::clone(editor)));
    }
    let recipe = Recipe::of(launch, adapters, variables)?;
    request.containment = Containment::Sandbox(recipe.sockets);
    Ok(Plan::Headless(recipe.into(), call.launcher(request).await?.into()))
}

fn listen_to(editor: &Editor, origin: Origin) -> Backend {
    let (sender, events) = mpsc::unbounded_channel();
    editor.listen(sender);
    Backend { origin, link: Arc::clone(editor) as Arc<dyn Link>, events, process: None }
}
