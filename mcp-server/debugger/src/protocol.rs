//! The parts of the Debug Adapter Protocol that Helve uses.
//!
//! Adapters stray from the specification, so a field that is missing, null or of the wrong type reads as its default.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

/// A request's arguments, which also name its command and the body of its response.
pub(crate) trait Request: Serialize + Send {
    type Response: DeserializeOwned + Default;
    fn command(&self) -> &'static str;
}

/// Declares a struct for each row. A row that starts with a command also implements [`Request`].
macro_rules! messages {
    ($($($command:literal -> $response:ty:)? $name:ident { $($(#[$option:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Clone, Default, Deserialize, Serialize)]
        #[serde(rename_all = "camelCase")]
        pub(crate) struct $name {$(
            #[serde(default, deserialize_with = "lenient", skip_serializing_if = "is_null")]
            $(#[$option])*
            pub(crate) $field: $kind,
        )*}

        $(impl Request for $name {
            type Response = $response;
            fn command(&self) -> &'static str { $command }
        })?
    )*};
}

messages! {
    "initialize" -> Capabilities: Initialize {
        #[serde(rename = "clientID")] client_id: String,
        #[serde(rename = "adapterID")] adapter_id: String,
        path_format: String, lines_start_at1: bool, columns_start_at1: bool, supports_variable_type: bool,
    }
    "setBreakpoints" -> BreakpointList: SetBreakpoints { source: Source, breakpoints: Vec<SourceBreakpoint> }
    "setFunctionBreakpoints" -> (): SetFunctionBreakpoints { breakpoints: Vec<FunctionBreakpoint> }
    "setInstructionBreakpoints" -> (): SetInstructionBreakpoints { breakpoints: Vec<InstructionBreakpoint> }
    "setExceptionBreakpoints" -> (): SetExceptionBreakpoints { filters: Vec<String>, filter_options: Value }
    "configurationDone" -> (): ConfigurationDone {}
    "threads" -> ThreadList: Threads {}
    "pause" -> (): Pause { thread_id: i64 }
    "stackTrace" -> Stack: StackTrace { thread_id: i64, start_frame: usize, levels: usize }
    "scopes" -> ScopeList: Scopes { frame_id: i64 }
    "variables" -> VariableList: GetVariables { variables_reference: i64, start: Option<u32>, count: Option<usize> }
    "evaluate" -> Evaluated: Evaluate { expression: String, frame_id: i64, context: String }
    "exceptionInfo" -> Thrown: ExceptionInfo { thread_id: i64 }
    "disassemble" -> Disassembly: Disassemble {
        memory_reference: String, instruction_offset: i64, instruction_count: i64,
    }
    "disconnect" -> (): Disconnect { terminate_debuggee: Option<bool> }
    // Only the inspector knows this. The next stop then has an `outcome`.
    "helve/watchReturns" -> (): WatchReturns {}
    // Only the editor knows these.
    "helve/types" -> TypeList: EditorTypes {}
    "helve/join" -> Joined: Join {}

    // The bodies of responses, and their parts.
    Capabilities { exception_breakpoint_filters: Vec<ExceptionFilter>, supports_configuration_done_request: bool }
    ExceptionFilter { filter: String, default: bool }
    Source { path: Option<String>, name: Option<String> }
    SourceBreakpoint { line: usize, condition: Option<String>, log_message: Option<String> }
    FunctionBreakpoint { name: String }
    InstructionBreakpoint { instruction_reference: String, condition: String }
    Disassembly { instructions: Vec<Disassembled> }
    Disassembled { address: String, instruction: String, symbol: Option<String> }
    BreakpointList { breakpoints: Vec<Binding> }
    Binding { id: Option<i64>, verified: bool, line: Option<usize>, message: Option<String> }
    ThreadList { threads: Vec<Thread> }
    Thread { id: i64 }
    Stack { stack_frames: Vec<StackFrame> }
    StackFrame {
        id: i64, name: String, source: Source, line: usize, column: usize,
        instruction_pointer_reference: Option<String>,
    }
    ScopeList { scopes: Vec<Scope> }
    Scope { name: String, variables_reference: i64, expensive: bool }
    VariableList { variables: Vec<Variable> }
    Variable { name: String, value: String, r#type: String, variables_reference: i64 }
    Evaluated { result: String, variables_reference: i64 }
    Thrown { exception_id: String, description: String, break_mode: String }
    TypeList { types: Vec<String> }
    Joined { name: Option<String>, is_stopped: bool }

    // The bodies of events.
    StoppedEvent {
        reason: String, thread_id: i64, description: String, text: String, preserve_focus_hint: bool,
        outcome: Option<String>,
    }
    OutputEvent { category: String, output: String }
    BreakpointEvent { breakpoint: Binding }
    ProcessEvent { system_process_id: Option<u32> }
    ExitedEvent { exit_code: Option<i64> }

    // What surrounds a body on the wire, and the body of a failed response.
    Envelope {
        r#type: String, seq: Value, command: String, event: String, success: bool, message: Option<String>,
        #[serde(rename = "request_seq")] request_seq: Option<u64>, body: Value,
    }
    ErrorBody { error: ErrorMessage }
    ErrorMessage { format: Option<String> }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Motion {
    Continue,
    StepOver,
    /// In JavaScript, a line may have several.
    StepStatement,
    StepInto,
    StepOut,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Resume {
    #[serde(skip)]
    pub(crate) motion: Motion,
    pub(crate) thread_id: i64,
}

impl Request for Resume {
    type Response = ();
    fn command(&self) -> &'static str {
        match self.motion {
            Motion::Continue => "continue",
            Motion::StepOver | Motion::StepStatement => "next",
            Motion::StepInto => "stepIn",
            Motion::StepOut => "stepOut",
        }
    }
}

pub(crate) fn read<T: DeserializeOwned + Default>(json: Value) -> T {
    serde_json::from_value(json).unwrap_or_default()
}

fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(field: D) -> Result<T, D::Error> {
    Value::deserialize(field).map(read)
}

fn is_null(field: &impl Serialize) -> bool {
    json!(field).is_null()
}

#[test]
fn a_bad_field_spoils_no_other_and_an_absent_one_is_not_sent() {
    let stack: Stack =
        read(json!({ "stackFrames": [{ "id": 7, "name": null, "line": -1, "source": "?" }, { "line": 3 }] }));
    assert_eq!(stack.stack_frames.iter().map(|frame| (frame.id, frame.line)).collect::<Vec<_>>(), [(7, 0), (0, 3)]);
    assert_eq!(json!(Disconnect::default()), json!({}));
}
