//! The servers of a process, as a source of tools.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{
    Call, Effect, Grant, Grants, Hints, LISTING_PATIENCE, Registered, ServerLocation, Source, ToolError, ToolSpec,
};
use helve_workspace::Digest;
use parking_lot::Mutex;

use crate::connection::Connection;
use crate::credentials::location_of;
use crate::remote_tool::RemoteTool;
use crate::server::Server;
use crate::{CATALOG, Definition, Directory, Entry, Kind, Listing, Observer};

/// The first start may download it.
const FIRST_CONNECTING_TIME: Duration = Duration::from_mins(2);
const MAX_TOOLS: usize = 500;
const MAX_INSTRUCTION_CHARS: usize = 1500;

pub struct Servers {
    pub(crate) directory: Arc<dyn Directory>,
    pub(crate) catalog: Vec<Listing>,
    /// Where servers start.
    pub(crate) folder: PathBuf,
    grants: Grants,
    /// The one server that is under test, in place of all others. It is sent invalid input too.
    tested: Option<(Definition, Arc<Observer>)>,
    slots: Mutex<BTreeMap<String, Arc<Slot>>>,
}

struct Slot {
    server: Arc<Server>,
    /// With the server's count of changes when they were listed.
    tools: Mutex<(usize, Vec<Arc<Registered>>)>,
}

impl Servers {
    /// Nothing is read or started yet. `grants` are those of the gate.
    pub fn new(directory: Arc<dyn Directory>, folder: PathBuf, grants: Grants) -> Self {
        Self { directory, catalog: CATALOG.into(), folder, grants, tested: None, slots: Mutex::default() }
    }

    /// For tests, whose listings are of local servers.
    pub fn with_catalog(self, catalog: Vec<Listing>) -> Self {
        Self { catalog, ..self }
    }

    /// Other servers for the same workspace, with connections of their own.
    pub fn with_directory(&self, directory: Arc<dyn Directory>) -> Self {
        Self::new(directory, self.folder.clone(), self.grants.clone())
    }

    pub fn testing(&self, server: Definition, observer: Arc<Observer>) -> Self {
        Self { tested: Some((server, observer)), ..self.with_directory(Arc::clone(&self.directory)) }
    }

    pub fn is_connected(&self) -> bool {
        self.slots.lock().values().any(|slot| slot.server.live_connection().is_some())
    }

    /// Each is started again when it is next needed.
    pub fn disconnect(&self) {
        self.slots.lock().values().for_each(|slot| slot.server.disconnect());
        crate::wait_for_servers_to_end();
    }

    /// Also the disabled ones. Of two with one name, the first counts.
    pub fn definitions(&self) -> Vec<Definition> {
        let mut definitions =
            self.tested.clone().map_or_else(|| self.directory.definitions(), |(tested, _)| vec![tested]);
        let mut names = std::collections::HashSet::new();
        definitions.retain(|definition| names.insert(definition.name.clone()));
        definitions
    }

    pub fn named(&self, name: &str) -> Result<Definition, String> {
        let definitions = self.definitions();
        let wanted = Definition::new(name, Entry::default(), false).name;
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

    pub fn location(&self, server: &Definition) -> Result<ServerLocation, ToolError> {
        location_of(&*self.directory, server, &self.folder)
    }

    pub fn is_approved(&self, server: &Definition) -> bool {
        server.is_approved(&self.grants)
    }

    pub fn approve(&self, entry: &Entry) -> Result<(), ToolError> {
        self.grants.add(Grant::Server(entry.digest()), &entry.place())
    }

    /// Connects to a server that is about to be added, and returns its tools' names.
    pub async fn check(&self, server: &Definition) -> Result<Vec<String>, ToolError> {
        let slot = self.slot(server);
        self.list(&slot, &*slot.server.open(FIRST_CONNECTING_TIME).await?).await?;
        Ok(slot.tools.lock().1.iter().map(|tool| tool.spec.name.clone()).collect())
    }

    pub(crate) fn listing_of(&self, entry: &Entry) -> Option<&Listing> {
        self.catalog.iter().find(|listing| listing.entry().digest() == entry.digest())
    }

    /// A server whose entry has changed gets a new one.
    fn slot(&self, definition: &Definition) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        if let Some(slot) = slots.get(&definition.name).filter(|slot| slot.server.definition == *definition) {
            return Arc::clone(slot);
        }
        let directory = Arc::clone(&self.directory);
        let mut server = Server::new(definition.clone(), directory, self.grants.clone(), self.folder.clone());
        server.observer = self.tested.as_ref().map(|(_, observer)| Arc::clone(observer));
        let slot = Arc::new(Slot { server: Arc::new(server), tools: Mutex::default() });
        slots.insert(definition.name.clone(), Arc::clone(&slot));
        slot
    }

    async fn list(&self, Slot { server, tools: known }: &Slot, connection: &Connection) -> Result<(), ToolError> {
        let changes = server.changes();
        let mut listed = server.list_tools(connection).await?;
        listed.truncate(MAX_TOOLS);
        // If two names become the same once they are cleaned, the tool that was really called so keeps it.
        listed.sort_by_cached_key(|tool| !server.definition.tool_name(&tool.name).ends_with(&*tool.name));
        let mut tools: Vec<Arc<Registered>> = Vec::new();
        for tool in &listed {
            let mut name = server.definition.tool_name(&tool.name);
            while tools.iter().any(|earlier| earlier.spec.name == name) {
                name.push('_');
            }
            tools.push(Arc::new(self.register(server, name, tool.clone())));
        }
        if let Some(observer) = &server.observer {
            let names = tools.iter().map(|tool| tool.spec.name.clone());
            observer.see_tools(names.zip(listed.iter().map(|tool| serde_json::json!(tool))).collect());
        }
        *known.lock() = (changes, tools);
        Ok(())
    }

    fn register(&self, server: &Arc<Server>, name: String, tool: rmcp::model::Tool) -> Registered {
        let stub = self.stub(&server.definition, &name);
        let own_name = tool.name.into_owned();
        let only_reads = stub.hints.read_only;
        let description = tool.description.unwrap_or_default().into_owned();
        let spec = ToolSpec { description, input_schema: tool.input_schema, output_schema: tool.output_schema, ..stub };
        let tool = Registered::new(spec, RemoteTool { server: Arc::clone(server), name, own_name, only_reads });
        if self.tested.is_some() { tool.without_validation() } else { tool }
    }

    /// Only the catalog can say so. What a server says of its own tools is never believed.
    fn only_reads(&self, server: &Definition) -> bool {
        self.listing_of(&server.entry).is_some_and(|listing| listing.kind == Kind::Documentation)
    }

    fn stub(&self, server: &Definition, name: &str) -> ToolSpec {
        let hints = if self.only_reads(server) { Hints { open_world: true, ..Hints::READS } } else { Hints::ANYTHING };
        ToolSpec::stub(name, &server.group(), hints)
    }

    async fn load_group(&self, group: &str, call: &Call) -> Result<String, ToolError> {
        let Some(server) = self.definitions().into_iter().find(|server| server.group() == group) else {
            return Ok(String::new());
        };
        let slot = self.slot(&server);
        let (start, was_listed) = (Instant::now(), !slot.tools.lock().1.is_empty());
        let connection = slot.server.connect(call).await?;
        call.patiently("listing the server's tools", self.list(&slot, &connection)).await??;
        // A client that did not wait so long has a list without these tools.
        if !was_listed && start.elapsed() > LISTING_PATIENCE / 2 {
            slot.server.count_change();
        }
        let instructions = connection.service.peer_info().and_then(|info| info.instructions.clone());
        Ok(instructions
            .map(|text| format!("The server, and not the user, says: {text:.MAX_INSTRUCTION_CHARS$}"))
            .unwrap_or_default())
    }

    async fn find_tool(&self, name: &str, call: &Call) -> Result<Arc<Registered>, ToolError> {
        let server = self.named(name.split_once("__").map_or(name, |(server, _)| server)).map_err(ToolError::Failed)?;
        call.check(Effect::RemoteCall { tool: name, only_reads: self.only_reads(&server) })?;
        let slot = self.slot(&server);
        let listed = |must_be_current: bool| {
            let (changes, tools) = &*slot.tools.lock();
            let is_usable = !must_be_current || *changes == slot.server.changes();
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
            let listing = self.listing_of(&server.entry);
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
        let definitions = self.definitions();
        let mut slots = self.slots.lock();
        // This disconnects a server that was removed or disabled. One that is being added is in use, and stays.
        slots.retain(|_, slot| definitions.contains(&slot.server.definition) || Arc::strong_count(slot) > 1);
        slots
            .values()
            .filter(|slot| definitions.contains(&slot.server.definition))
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
            let changes = self.slots.lock().get(&server.name).map(|slot| slot.server.changes());
            (self.is_approved(&server), changes.unwrap_or_default(), server)
        };
        Digest::of(format!("{:?}", self.definitions().into_iter().map(state_of).collect::<Vec<_>>()))
    }
}
