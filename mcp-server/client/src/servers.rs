//! The servers of a process. Each is connected when it is first needed, and stays so.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Call, Hints, Registered, ServerQuestion, Source, ToolError, ToolSpec};
use helve_workspace::{Digest, private};
use parking_lot::Mutex;

use crate::connection::{Connection, Listener};
use crate::remote_tool::RemoteTool;
use crate::trouble::Trouble;
use crate::{CATALOG, Definition, Directory, Entry, Listing};

pub(crate) const CONNECTING_TIME: Duration = Duration::from_secs(30);
/// A short `timeoutSeconds` is meant for calls, and a start takes longer.
const LEAST_CONNECTING_TIME: Duration = Duration::from_secs(15);
/// The first start may download it.
const FIRST_CONNECTING_TIME: Duration = Duration::from_mins(2);
const MAX_PAGES: usize = 50;
const MAX_TOOLS: usize = 500;
const MAX_INSTRUCTION_CHARS: usize = 1500;

pub struct Servers {
    pub(crate) directory: Arc<dyn Directory>,
    pub(crate) catalog: Vec<Listing>,
    /// Where servers start.
    pub(crate) folder: PathBuf,
    /// An empty file for each entry of a project's that the user has approved.
    approvals: PathBuf,
    /// The one server that is under test, in place of all others. It is sent invalid input too.
    tested: Option<Definition>,
    slots: Mutex<BTreeMap<String, Arc<Slot>>>,
    own: Weak<Self>,
}

struct Slot {
    definition: Arc<Definition>,
    /// Held while it connects, so that callers share one connection.
    turn: tokio::sync::Mutex<()>,
    connection: Mutex<Option<Arc<Connection>>>,
    listener: Listener,
    /// With the listener's count when they were listed.
    tools: Mutex<(usize, Vec<Arc<Registered>>)>,
}

impl Servers {
    /// Nothing is read or started yet.
    pub fn new(directory: Arc<dyn Directory>, folder: PathBuf, approvals: PathBuf) -> Arc<Self> {
        Self::with_catalog(directory, folder, approvals, CATALOG.into())
    }

    pub fn with_catalog(
        directory: Arc<dyn Directory>,
        folder: PathBuf,
        approvals: PathBuf,
        catalog: Vec<Listing>,
    ) -> Arc<Self> {
        Self::build(directory, folder, approvals, catalog, None)
    }

    /// Other servers for the same workspace, with connections of their own.
    pub fn with_directory(&self, directory: Arc<dyn Directory>) -> Arc<Self> {
        Self::build(directory, self.folder.clone(), self.approvals.clone(), self.catalog.clone(), None)
    }

    pub fn testing(&self, server: Definition) -> Arc<Self> {
        let directory = Arc::clone(&self.directory);
        Self::build(directory, self.folder.clone(), self.approvals.clone(), self.catalog.clone(), Some(server))
    }

    fn build(
        directory: Arc<dyn Directory>,
        folder: PathBuf,
        approvals: PathBuf,
        catalog: Vec<Listing>,
        tested: Option<Definition>,
    ) -> Arc<Self> {
        Arc::new_cyclic(|own| Self {
            directory,
            catalog,
            folder,
            approvals,
            tested,
            slots: Mutex::default(),
            own: own.clone(),
        })
    }

    /// Also the disabled ones. Of two with one name, the first counts.
    pub fn definitions(&self) -> Vec<Definition> {
        let mut definitions = self.tested.clone().map_or_else(|| self.directory.definitions(), |tested| vec![tested]);
        let mut names = std::collections::HashSet::new();
        definitions.retain(|definition| names.insert(definition.name.clone()));
        definitions
    }

    pub fn named(&self, name: &str) -> Result<Definition, String> {
        let (definitions, wanted) = (self.definitions(), Definition::new(name, Entry::default(), false).name);
        let names: Vec<&str> = definitions.iter().map(|definition| definition.name.as_str()).collect();
        let advice = if names.is_empty() {
            "Add one with `helve servers add`".to_owned()
        } else {
            format!("There are: {}", names.join(", "))
        };
        definitions
            .iter()
            .find(|definition| definition.name == wanted)
            .cloned()
            .ok_or_else(|| format!("There is no server \"{name:.60}\". {advice}."))
    }

    pub fn is_approved(&self, server: &Definition) -> bool {
        !server.is_from_project || self.approval_of(&server.entry).exists()
    }

    pub fn approve(&self, entry: &Entry) -> Result<(), ToolError> {
        private::create_file(&self.approval_of(entry), b"")
            .map_err(|error| ToolError::Failed(format!("The approval could not be saved: {error}.")))
    }

    fn approval_of(&self, entry: &Entry) -> PathBuf {
        self.approvals.join(entry.digest().to_string())
    }

    /// Connects to a server that is about to be added, and returns its tools' names.
    pub async fn check(&self, server: &Definition) -> Result<Vec<String>, ToolError> {
        let slot = self.slot(server);
        let connection = self.open(&slot, FIRST_CONNECTING_TIME).await?;
        self.list(&slot, &connection).await?;
        Ok(slot.tools.lock().1.iter().map(|tool| tool.spec.name.clone()).collect())
    }

    pub(crate) async fn connect(&self, server: &Definition, call: &Call) -> Result<Arc<Connection>, ToolError> {
        let Definition { name, entry, .. } = server;
        if entry.is_disabled() {
            return Err(ToolError::Refused(format!(
                "The server {name} is disabled. Only the user can enable it, in the settings."
            )));
        }
        let location =
            entry.location().map_err(|problem| ToolError::Failed(format!("The server {name} {problem}.")))?;
        let (slot, is_approved) = (self.slot(server), self.is_approved(server));
        let alive = slot.connection.lock().clone().filter(|connection| connection.is_alive() && is_approved);
        if let Some(connection) = alive {
            return call.check_server(&location).map(|()| connection);
        }
        let question = (!is_approved).then(|| ServerQuestion {
            title: format!("Use this project's MCP server {name}"),
            shown: entry.describe(),
            caution: format!(
                "The server {name} comes from helve.jsonc and runs outside the sandbox. \
                 An approval holds until its entry changes."
            ),
        });
        call.permit_server(&location, question).await?;
        if !is_approved {
            self.approve(entry)?;
        }
        call.patiently("connecting to the server", self.open(&slot, CONNECTING_TIME)).await?
    }

    async fn open(&self, slot: &Slot, time_limit: Duration) -> Result<Arc<Connection>, ToolError> {
        let (server, _turn) = (&*slot.definition, slot.turn.lock().await);
        if let Some(connection) = slot.connection.lock().clone().filter(|connection| connection.is_alive()) {
            return Ok(connection);
        }
        let opening = async {
            let (entry, oauth) = self.with_secrets(server).await?;
            Connection::open(&entry, &self.folder, oauth, slot.listener.clone()).await
        };
        let time_limit = if server.entry.timeout_seconds.is_some() {
            server.entry.timeout().max(LEAST_CONNECTING_TIME)
        } else {
            time_limit
        };
        let opened = tokio::time::timeout(time_limit, Box::pin(opening)).await;
        let connection =
            opened.unwrap_or_else(|_| Err(Trouble::Broken(format!("it did not answer in {time_limit:?}"))));
        let connection = Arc::new(connection.map_err(|trouble| trouble.explain(&server.name))?);
        Ok(Arc::clone(slot.connection.lock().insert(connection)))
    }

    pub(crate) fn disconnect(&self, server: &Definition) {
        self.slot(server).connection.lock().take();
    }

    /// One whose entry has changed starts afresh.
    fn slot(&self, server: &Definition) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        if let Some(slot) = slots.get(&server.name).filter(|slot| *slot.definition == *server) {
            return Arc::clone(slot);
        }
        let (turn, connection, listener, tools) = Default::default();
        let slot = Arc::new(Slot { definition: Arc::new(server.clone()), turn, connection, listener, tools });
        slots.insert(server.name.clone(), Arc::clone(&slot));
        slot
    }

    async fn list(&self, slot: &Slot, connection: &Connection) -> Result<(), ToolError> {
        let (server, changes) = (&slot.definition, slot.listener.0.load(Ordering::Relaxed));
        let listing = tokio::time::timeout(
            CONNECTING_TIME.min(server.entry.timeout()),
            connection.service.list_all_tools_with_max_pages(MAX_PAGES),
        );
        let trouble = match Box::pin(listing).await {
            Ok(Ok(listed)) => {
                let mut tools: Vec<Arc<Registered>> = Vec::new();
                let mut listed: Vec<_> = listed.items.into_iter().take(MAX_TOOLS).collect();
                // Where two names become one, the tool that really has it keeps it.
                listed.sort_by_cached_key(|tool| !server.tool_name(&tool.name).ends_with(&*tool.name));
                for tool in listed {
                    let mut name = server.tool_name(&tool.name);
                    while tools.iter().any(|earlier| earlier.spec.name == name) {
                        name.push('_');
                    }
                    tools.push(Arc::new(self.register(server, name, tool)));
                }
                *slot.tools.lock() = (changes, tools);
                return Ok(());
            }
            Ok(Err(error)) => connection.trouble(error).await,
            Err(_) => Trouble::Broken("it did not list its tools in time".to_owned()),
        };
        self.disconnect(server);
        Err(trouble.explain(&server.name))
    }

    fn register(&self, server: &Arc<Definition>, name: String, tool: rmcp::model::Tool) -> Registered {
        let stub = self.stub(server, &name);
        let (own_name, only_reads) = (tool.name.into_owned(), stub.hints.read_only);
        let description = tool.description.unwrap_or_default().into_owned();
        let spec = ToolSpec { description, input_schema: tool.input_schema, output_schema: tool.output_schema, ..stub };
        let remote = RemoteTool { servers: self.own.clone(), server: Arc::clone(server), name, own_name, only_reads };
        if self.tested.is_some() { Registered::unguarded(spec, remote) } else { Registered::found(spec, remote) }
    }

    /// What a server says of its own tools' effects is never believed.
    fn stub(&self, server: &Definition, name: &str) -> ToolSpec {
        let only_reads = server.entry.is_documentation(&self.catalog);
        ToolSpec::stub(
            name,
            &server.group(),
            if only_reads { Hints { open_world: true, ..Hints::READS } } else { Hints::ANYTHING },
        )
    }

    async fn load_group(&self, group: &str, call: &Call) -> Result<String, ToolError> {
        let Some(server) = self.definitions().into_iter().find(|server| server.group() == group) else {
            return Ok(String::new());
        };
        let connection = self.connect(&server, call).await?;
        call.patiently("listing the server's tools", self.list(&self.slot(&server), &connection)).await??;
        let instructions = connection.service.peer_info().and_then(|info| info.instructions.clone());
        Ok(instructions
            .map(|text| format!("The server, and not the user, says: {text:.MAX_INSTRUCTION_CHARS$}"))
            .unwrap_or_default())
    }

    async fn find_tool(&self, name: &str, call: &Call) -> Result<Arc<Registered>, ToolError> {
        let server = self.named(name.split_once("__").map_or(name, |(server, _)| server)).map_err(ToolError::Failed)?;
        call.check_remote_call(name, server.entry.is_documentation(&self.catalog))?;
        let slot = self.slot(&server);
        let listed = |must_be_current: bool| {
            let (changes, tools) = &*slot.tools.lock();
            let is_usable = !must_be_current || *changes == slot.listener.0.load(Ordering::Relaxed);
            tools.iter().find(|tool| tool.spec.name == name && is_usable).cloned()
        };
        if let Some(tool) = listed(true) {
            return Ok(tool);
        }
        self.load_group(&server.group(), call).await?;
        listed(false).ok_or_else(|| {
            let names: Vec<String> = slot.tools.lock().1.iter().map(|tool| tool.spec.name.clone()).collect();
            ToolError::Failed(format!(
                "There is no tool {name:.100}. The server {} has: {:.4000}.",
                server.name,
                names.join(", ")
            ))
        })
    }
}

impl Source for Servers {
    fn groups(&self) -> Vec<ToolSpec> {
        let enabled = self.definitions().into_iter().filter(|server| !server.entry.is_disabled());
        let describe = |server: Definition| {
            let listing = self.catalog.iter().find(|listing| listing.entry().digest() == server.entry.digest());
            let description = listing.map_or("an MCP server's tools", |listing| listing.summary).to_owned();
            ToolSpec { description, ..self.stub(&server, &server.group()) }
        };
        enabled.map(describe).collect()
    }

    fn claims(&self, names: &[&str]) -> Vec<ToolSpec> {
        let prefixed: Vec<(&str, &str)> =
            names.iter().filter_map(|name| Some((name.split_once("__")?.0, *name))).collect();
        let definitions =
            if prefixed.iter().all(|(server, _)| server.is_empty()) { Vec::new() } else { self.definitions() };
        let claim = |(prefix, name)| Some(self.stub(definitions.iter().find(|server| server.name == prefix)?, name));
        prefixed.into_iter().filter_map(claim).collect()
    }

    fn known(&self) -> Vec<Arc<Registered>> {
        if self.slots.lock().is_empty() {
            return Vec::new();
        }
        let (definitions, mut slots) = (self.definitions(), self.slots.lock());
        // One that has been removed or disabled ends here, unless it is only now being added.
        slots.retain(|_, slot| definitions.contains(&slot.definition) || Arc::strong_count(slot) > 1);
        slots
            .values()
            .filter(|slot| definitions.contains(&slot.definition))
            .flat_map(|slot| slot.tools.lock().1.clone())
            .collect()
    }

    fn load<'a>(&'a self, group: &'a str, call: &'a Call) -> BoxFuture<'a, Result<String, ToolError>> {
        self.load_group(group, call).boxed()
    }

    fn find<'a>(&'a self, name: &'a str, call: &'a Call) -> BoxFuture<'a, Result<Arc<Registered>, ToolError>> {
        self.find_tool(name, call).boxed()
    }

    fn stamp(&self) -> Digest {
        let state_of = |server: Definition| {
            let changes = self.slots.lock().get(&server.name).map(|slot| slot.listener.0.load(Ordering::Relaxed));
            (self.is_approved(&server), changes.unwrap_or_default(), server)
        };
        Digest::of(format!("{:?}", self.definitions().into_iter().map(state_of).collect::<Vec<_>>()))
    }
}
