//! Tells a crash from a deliberate refusal. Both come as a result with `isError`.

use std::sync::LazyLock;

use regex::Regex;

use crate::exceptions::{Exception, Kind};
use crate::tool::Tool;

/// What the runtimes of Python, JavaScript, Go, Rust, Java and .NET say of a mistake in the code.
const FAULTS: &str = r"(?x)
      object\ (has\ no\ attribute|is\ not\ (subscriptable|iterable|callable)) | object\ of\ type\ '\w+'\ has\ no\ len
    | unsupported\ operand\ type | not\ supported\ between\ instances | can\ only\ concatenate | unhashable\ type
    | (list|string|tuple)\ index\ out\ of\ range | name\ '\w+'\ is\ not\ defined | cannot\ access\ local\ variable
    | float\ division\ by\ zero | integer\ (division\ or\ )?modulo\ by\ zero | maximum\ recursion\ depth
    | (min|max)\(\)\ (arg|iterable\ argument)\ is | ^Error\ executing\ tool\ \S+:\ '[^']*'$
    | Cannot\ (read|set)\ properties\ of\ (undefined|null) | Cannot\ destructure | Cannot\ convert\ undefined\ or\ null
    | ^[\w$.()]+\ is\ not\ (a\ function|iterable)$ | Reduce\ of\ empty\ array | Maximum\ call\ stack\ size
    | Converting\ circular\ structure | serialize\ a\ BigInt | argument\ must\ be\ of\ type\ .*Received\ undefined
    | runtime\ error:\ (invalid\ memory|index\ out|slice\ bounds|integer\ divide) | panicked\ at
    | values\ to\ unpack | NullPointerException | NullReferenceException";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The author has said that it is meant, and that it needs no example to get past it.
    Declared,
    Deliberate,
    /// The language rejected a value. That is a crash, unless the value was odd or made up.
    RejectedValue,
    Unknown,
    Crash,
    BrokenOutput,
}

/// What came with an error.
pub(crate) struct Evidence {
    pub(crate) is_declared: bool,
    /// It came as JSON-RPC's internal error, and not as a result.
    pub(crate) is_internal: bool,
    /// `None` if they cannot be seen.
    pub(crate) exceptions: Option<Vec<Exception>>,
}

/// Also returns the exception behind it, if one was seen.
pub(crate) fn diagnose<'e>(tool: &Tool, message: &str, evidence: &'e Evidence) -> (Cause, Option<&'e Exception>) {
    static FAULT: LazyLock<Regex> = LazyLock::new(|| Regex::new(FAULTS).expect("a valid pattern"));
    // From version 2 on, the Python SDK hides the message of all but a deliberate error.
    let is_hidden = message == format!("Error executing tool {}", tool.name);
    let all = evidence.exceptions.as_deref().unwrap_or_default();
    let exception = if is_hidden { all.last() } else { all.iter().find(|own| message.contains(&own.message)) };
    let is_about = |model: &str| message.contains(&format!(" for {model}\n")) && message.contains("validation error");
    let output_model = tool.output.as_ref().and_then(|schema| schema["title"].as_str());
    let is_broken =
        ["Output validation error", "Invalid tools/call result"].iter().any(|words| message.contains(words));
    // The tool may have caught it, and answered in other words.
    let swallowed = all.iter().find(|own| own.kind == Kind::Fault && !own.traceback.contains("node_modules"));
    let cause = match exception.map(|exception| exception.kind) {
        _ if evidence.is_declared => Cause::Declared,
        _ if is_broken || output_model.is_some_and(is_about) => Cause::BrokenOutput,
        _ if is_hidden => Cause::Crash,
        _ if message.contains("Input validation error") || is_about(&format!("{}Arguments", tool.name)) => {
            Cause::Deliberate
        }
        Some(Kind::Refusal) => Cause::Deliberate,
        Some(Kind::Fault) => Cause::Crash,
        // A tool may raise the same words on purpose, but not what Node says of its own arguments.
        Some(Kind::Other) if !message.ends_with("Received undefined") => Cause::Unknown,
        _ if FAULT.is_match(message) => Cause::Crash,
        Some(_) => Cause::RejectedValue,
        None if evidence.is_internal => Cause::Crash,
        None if swallowed.is_some() => Cause::Unknown,
        // Nothing was thrown, so the tool has returned this.
        None if evidence.exceptions.is_some() || message.contains("error -32602") => Cause::Deliberate,
        None => Cause::Unknown,
    };
    (cause, exception.or(swallowed))
}
