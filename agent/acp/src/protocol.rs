//! The `_helve/…` methods. `schemas/acp.json`, and from it the extension's types, are generated from these.

mod hub;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use helve_conversation::{Agent, ApprovalId, EventKind, SlashCommand};
use helve_gate::{ApprovalMode, JobHandle, ListedGrant, Offer, Review, RuleScope, RunningCommand, Status};
use helve_host::models::Models;
use helve_host::{ProviderEntry, TriedProvider};
use helve_session::{Change, Draft, EntryId, Queue, RequestId};
use helve_workspace::TurnId;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::hub::Invited;
pub(crate) use self::hub::{
    About, Access, Decided, FileText, Invite, Leave, ListDevices, ListLive, LiveChat, LiveChats, PairedDevices,
    ReadAbout, ReadFile, RevokeDevice, Save, Saved, Setting, StopServing,
};

pub(crate) trait Method {
    const NAME: &str;
    type Result;
}

#[derive(JsonSchema)]
#[schemars(inline)]
#[expect(dead_code, reason = "it is there for its schema")]
struct Signature<P, R> {
    params: P,
    result: R,
}

/// Declares a table of methods: a struct with a field for each, whose schema lists them.
macro_rules! methods {
    ($(#[$about:meta])* $table:ident { $($field:ident $name:literal: $params:ident => $result:ty,)* }) => {
        $(#[$about])*
        #[derive(JsonSchema)]
        #[expect(dead_code, reason = "it is there for its schema")]
        struct $table {
            $(#[schemars(rename = $name)] $field: Signature<$params, $result>,)*
        }
        $(impl Method for $params {
            const NAME: &str = $name;
            type Result = $result;
        })*
    };
}

methods! {
    /// Requests from the editor.
    AgentRequests {
        configure "_helve/configure": Configure => Nothing,
        command "_helve/command": RunCommand => Nothing,
        result "_helve/result": ReadResult => CallResult,
        models "_helve/models": ListModels => Models,
        try_provider "_helve/tryProvider": TryProvider => TriedProvider,
        save "_helve/save": Save => Saved,
        leave "_helve/leave": Leave => Nothing,
        about "_helve/about": ReadAbout => About,
        live "_helve/live": ListLive => LiveChats,
        file "_helve/file": ReadFile => FileText,
        commands "_helve/commands": ListCommands => Commands,
        files "_helve/files": FindFiles => Files,
        earlier "_helve/earlier": ReadEarlier => Earlier,
        grants "_helve/grants": ListGrants => KeptGrants,
        revoke "_helve/revoke": Revoke => KeptGrants,
        stop_command "_helve/stopCommand": StopCommand => Nothing,
        start "_helve/mcp/start": StartMcp => McpState,
        stop "_helve/mcp/stop": StopMcp => Nothing,
        registration "_helve/mcp/registration": Register => Registration,
        invite "_helve/serve/invite": Invite => Invited,
        stop_serving "_helve/serve/stop": StopServing => PairedDevices,
        devices "_helve/serve/devices": ListDevices => PairedDevices,
        revoke_device "_helve/serve/revoke": RevokeDevice => PairedDevices,
    }
}

methods! {
    /// Requests to the editor. Helve withdraws one with `$/cancel_request`.
    EditorRequests {
        approve "_helve/approve": Approve => Answer,
        before_write "_helve/beforeWrite": BeforeWrite => Buffer,
        after_write "_helve/afterWrite": AfterWrite => NewErrors,
        debug "_helve/debug": DebugRequest => DebugResponse,
    }
}

methods! {
    AgentNotifications {
        debug "_helve/debug/event": DebugEvent => Nothing,
    }
}

methods! {
    EditorNotifications {
        events "_helve/events": Events => Nothing,
        chat "_helve/chat": ChatUpdate => Nothing,
        background "_helve/background": Background => Nothing,
        unwritten "_helve/unwritten": Unwritten => Nothing,
        call "_helve/mcp/call": McpCall => Nothing,
        decided "_helve/mcp/decided": Decided => Nothing,
        warning "_helve/warning": Warning => Nothing,
    }
}

/// The methods that Helve adds to the Agent Client Protocol.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "it is there for its schema")]
struct Protocol {
    agent_requests: AgentRequests,
    agent_notifications: AgentNotifications,
    editor_requests: EditorRequests,
    editor_notifications: EditorNotifications,
    new_session_meta: NewSessionMeta,
}

pub fn extension_schema() -> Schema {
    SchemaSettings::draft07().for_serialize().into_generator().into_root_schema_for::<Protocol>()
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Nothing {}

/// Sent before any session is opened, and again after each change.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Configure {
    /// In the shape of `config.jsonc`, which they override.
    #[serde(default)]
    pub(crate) settings: Map<String, Value>,
    /// API keys, by provider.
    #[serde(default)]
    pub(crate) keys: HashMap<String, String>,
    /// By provider, the `address` that its key was given for. The key is sent to no other.
    #[serde(default, rename = "keyAddresses")]
    pub(crate) key_addresses: HashMap<String, String>,
    /// For each root, globs of the paths that `_helve/files` leaves out.
    #[serde(default)]
    pub(crate) excluded: Vec<Vec<String>>,
    pub(crate) access: Access,
    /// With `noFolder`, conversations are kept here, so that they can be loaded after a restart. The editor makes and
    /// deletes this folder.
    #[serde(rename = "temporaryFolder")]
    pub(crate) temporary_folder: Option<PathBuf>,
    /// Sessions that open from now on send `_helve/chat` in place of `_helve/events`.
    #[serde(default)]
    pub(crate) transcript: bool,
}

/// What `session/new` takes as `_meta.helve`.
#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct NewSessionMeta {
    /// With `noFolder` and no `temporaryFolder`: the messages and answers to go on from.
    pub(crate) earlier: Vec<(String, String)>,
}

/// It is answered at once. What comes of it follows as updates.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunCommand {
    pub(crate) session_id: String,
    pub(crate) command: ChatCommand,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum ChatCommand {
    /// It waits for the running turn, and is returned if that ends without an answer.
    Send {
        message: Draft,
    },
    /// Like `send`, with the message as a bug to find with the debugger.
    Debug {
        message: Draft,
    },
    /// Restores the files that were changed for the message of this number.
    Undo {
        number: usize,
    },
    /// Takes the files and the chat back to before the message of this number.
    Rewind {
        number: usize,
    },
    Compact,
    /// Goes on with the last turn, or sends its message again if the conversation never took it.
    Retry,
    /// Returns a waiting message.
    Unqueue {
        id: RequestId,
    },
    /// Ends the running turn, and returns all waiting messages.
    Stop,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReadResult {
    pub(crate) session_id: String,
    pub(crate) call: EntryId,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct CallResult {
    /// What the model received. `null` if the call has had no result.
    pub(crate) text: Option<Arc<str>>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "it is there for its schema")]
pub(crate) struct ListModels {
    /// With it, the chat's own choice of a model counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<String>,
}

/// Lists the models of a provider that is not in the settings yet.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct TryProvider {
    pub(crate) provider: ProviderEntry,
    pub(crate) key: String,
}

#[derive(JsonSchema)]
pub(crate) struct ListCommands {}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Commands {
    pub(crate) commands: Vec<SlashCommand>,
    pub(crate) agents: Vec<Arc<Agent>>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct FindFiles {
    pub(crate) text: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Files {
    pub(crate) paths: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadEarlier {
    pub(crate) turn: TurnId,
    pub(crate) path: String,
}

/// A file as it was before a turn changed it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Earlier {
    /// Absolute.
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListGrants {
    /// With it, those that were kept for this chat are listed too.
    pub(crate) session_id: Option<String>,
}

/// The answer has those that are left.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Revoke {
    pub(crate) session_id: Option<String>,
    pub(crate) id: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct KeptGrants {
    pub(crate) grants: Vec<ListedGrant>,
}

/// The commands that run in the background now, whoever started them. It is sent after each start and end.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Background {
    pub(crate) commands: Vec<RunningCommand>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StopCommand {
    pub(crate) id: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StartMcp {
    /// Where it listened the last time in this workspace.
    pub(crate) last: Option<Ports>,
    /// Start only if `mcp.autoStart` is set.
    #[serde(default)]
    pub(crate) is_automatic: bool,
}

/// The two differ if the one in the settings was taken.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Ports {
    pub(crate) wanted: u16,
    pub(crate) used: u16,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct McpState {
    pub(crate) endpoint: Option<McpAddress>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct McpAddress {
    pub(crate) url: String,
    pub(crate) token: String,
    pub(crate) ports: Ports,
}

#[derive(JsonSchema)]
pub(crate) struct StopMcp {}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Register {
    pub(crate) client: helve_endpoint::Client,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Registration {
    pub(crate) text: String,
    pub(crate) instructions: String,
}

/// Characters that could hide or reorder text are spelled out in all of it but `review`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Approve {
    /// `null` for an MCP client's call, which belongs to the workspace.
    pub(crate) session_id: Option<String>,
    pub(crate) id: ApprovalId,
    /// The call that asks. It may ask more than once.
    pub(crate) job: JobHandle,
    pub(crate) caller: String,
    pub(crate) title: String,
    pub(crate) caution: Option<String>,
    /// The command to run, or the address to fetch.
    pub(crate) command: Option<String>,
    pub(crate) plan: Option<String>,
    /// Set for every question. It may be empty.
    pub(crate) choices: Option<Vec<String>>,
    /// It asks for a `reply` that must be neither shown nor stored.
    pub(crate) is_secret: bool,
    pub(crate) review: Option<Arc<Review>>,
    /// Set if the answer may be `remember`.
    pub(crate) offer: Option<Offer>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "camelCase")]
pub(crate) enum Answer {
    Accept,
    /// Accepts a change, with this text for the file, or this plan, in place of the proposed one.
    Amend {
        text: String,
    },
    /// Accepts, and keeps the offered rule or else `rule`. If that is wrong, Helve asks again and says why. `text` is as
    /// for `amend`.
    Remember {
        scope: RuleScope,
        rule: Option<String>,
        text: Option<String>,
    },
    Reject {
        reason: String,
    },
    /// Answers a question, or approves a plan with this remark.
    Reply {
        text: String,
    },
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct BeforeWrite {
    pub(crate) path: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Buffer {
    pub(crate) has_unsaved_edits: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct AfterWrite {
    pub(crate) path: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NewErrors {
    pub(crate) errors: Vec<String>,
}

/// A loaded session's past comes as one of these, before the answer to `session/load`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Events {
    pub(crate) session_id: String,
    pub(crate) events: Vec<EventKind>,
}

/// What has changed in a session. A session's first one has all of it, and comes before the answer that opens it.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChatUpdate {
    pub(crate) session_id: String,
    /// Only in the first. It is the same as on an earlier connection if the chat has stayed open since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) instance: Option<String>,
    /// `_helve/models` may have a new answer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_new_model: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) changes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) status: Option<helve_session::Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) queue: Option<Queue>,
    /// The primary agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agent: Option<String>,
    /// Comes with each status. The config option `approvals` changes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) approval_mode: Option<ApprovalMode>,
    /// The message with this id has been taken, and will not be returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) taken: Option<String>,
    /// Messages to put back into the message box, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) returned: Vec<Draft>,
}

/// A change was accepted, and then could not be made.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Unwritten {
    pub(crate) job: JobHandle,
    pub(crate) reason: String,
}

/// An MCP client's call has ended.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct McpCall {
    pub(crate) caller: String,
    pub(crate) tool: String,
    pub(crate) subject: String,
    pub(crate) status: Status,
    pub(crate) summary: String,
    pub(crate) result: String,
    pub(crate) is_auto_approved: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Warning {
    pub(crate) message: String,
}

/// A request of the Debug Adapter Protocol, for the session that Helve follows, or one of the `helve/…` commands.
#[derive(Serialize, JsonSchema)]
pub(crate) struct DebugRequest {
    pub(crate) command: String,
    pub(crate) arguments: Value,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct DebugResponse {
    pub(crate) body: Value,
    pub(crate) error: Option<String>,
}

/// An event of the session that Helve follows.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct DebugEvent {
    pub(crate) event: String,
    #[serde(default)]
    pub(crate) body: Value,
}
