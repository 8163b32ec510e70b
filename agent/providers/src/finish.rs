//! How a reply ended, mapped from the many finish reasons that services use.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finish {
    Complete,
    /// Complete, and the service says that it holds a call.
    WithCall,
    /// The finish reason is not one that Helve knows.
    Unknown(String),
    /// The service's length limit cut the reply short.
    Length,
    /// The server took something for a call, and failed to read it.
    GarbledCall,
}

/// Gemini's finish reason for a garbled call. Other servers' errors about one are mapped to it too.
pub(crate) const GARBLED: &str = "malformed_function_call";

const COMPLETE: &str = "stop stop_sequence stop_token end end_turn eos eos_token complete completed done finished \
    normal success";
const WITH_CALL: &str = "tool_calls tool_call tool_use function_call";
// The lists below match as substrings, since gateways add to a reason, as in `content_filter: RECITATION`.
const GARBLED_CALL: &str = "malformed_function_call unexpected_tool_call";
const LENGTH: &str = "length max_tokens max_output max_new_tokens token_limit context_window pause_turn";
const STOPPED: &str = "abort block cancel censor error fail filter guardrail incomplete insufficient interrupt \
    language malformed moderat other policy prohibit recitation refus repetition safety sensitive spii time too_many \
    toxic unload";

impl Finish {
    /// `None` if the service filtered the reply or broke it off.
    pub(crate) fn of(reason: &str) -> Option<Self> {
        let word = reason.trim().to_ascii_lowercase().replace('-', "_");
        let is_one_of = |words: &str| words.split(' ').any(|known| known == word);
        let has_one_of = |parts: &str| parts.split(' ').any(|part| word.contains(part));
        if is_one_of(COMPLETE) {
            Some(Self::Complete)
        } else if is_one_of(WITH_CALL) {
            Some(Self::WithCall)
        } else if has_one_of(GARBLED_CALL) {
            Some(Self::GarbledCall)
        } else if has_one_of(LENGTH) {
            Some(Self::Length)
        } else if has_one_of(STOPPED) {
            None
        } else {
            Some(Self::Unknown(reason.to_owned()))
        }
    }

    /// Whether `reason` says that the reply is not whole.
    pub(crate) fn is_fault(reason: &str) -> bool {
        matches!(Self::of(reason), None | Some(Self::Length | Self::GarbledCall))
    }
}
