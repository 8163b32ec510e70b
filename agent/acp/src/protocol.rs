//! The `_helve/…` methods. `schemas/acp.json`, and from it the extension's types, are generated from these.

mod chat;
mod editor;
mod hub;
mod mcp;
mod workspace;

use helve_host::TriedProvider;
use helve_host::models::Models;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;

pub(crate) use self::chat::{CallResult, ChatCommand, ChatUpdate, Events, ReadResult, RunCommand};
pub(crate) use self::editor::{
    AfterWrite, Answer, Approve, BeforeWrite, Buffer, DebugEvent, DebugRequest, DebugResponse, NewErrors, Unwritten,
};
pub use self::hub::Invited;
pub(crate) use self::hub::{
    About, Access, Decided, FileText, Invite, Leave, ListDevices, ListLive, LiveChat, LiveChats, PairedDevices,
    ReadAbout, ReadFile, RevokeDevice, Save, Saved, Setting, StopServing,
};
pub(crate) use self::mcp::{McpAddress, McpCall, McpState, Ports, Register, Registration, StartMcp, StopMcp};
pub(crate) use self::workspace::{
    Background, Commands, Configure, Earlier, Files, FindFiles, KeptGrants, ListCommands, ListGrants, ListModels,
    ReadEarlier, Revoke, StopCommand, TryProvider, Warning,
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
}

pub fn extension_schema() -> Schema {
    SchemaSettings::draft07().for_serialize().into_generator().into_root_schema_for::<Protocol>()
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Nothing {}
