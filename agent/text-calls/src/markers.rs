//! The fixed strings by which models mark reasoning, results and the edges of a message.

/// Each opener of reasoning, with its closer.
pub(crate) const REASONING: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<mm:think>", "</mm:think>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|channel|>analysis<|message|>", END_OF_MESSAGE),
];

/// This ends any message, so alone it does not show that there was reasoning.
const END_OF_MESSAGE: &str = "<|end|>";

/// Tokens that a server left in the text, and that mean nothing to the reader.
pub(crate) const FRAMING: &[&str] =
    &[END_OF_MESSAGE, "<|start|>assistant", "<|channel|>final<|message|>", "<|return|>", "<|im_end|>"];

/// How a tool's result starts. Only Helve writes results, so in a reply one is made up.
pub(crate) const RESULTS: &[&str] =
    &["<tool_result", "<tool_response", "<tool_output", "<function_result", "<|tool_response", "[TOOL_RESULTS]"];

/// Every marker and every call starts with one of these.
pub(crate) const FIRST_CHARACTERS: [char; 3] = ['<', '[', '◁'];

pub(crate) fn reasoning_openers() -> impl Iterator<Item = &'static str> {
    REASONING.iter().map(|(opener, _)| *opener)
}

pub(crate) fn closer_of(opener: &str) -> &'static str {
    REASONING.iter().find(|(known, _)| *known == opener).map_or(END_OF_MESSAGE, |(_, closer)| closer)
}

/// The closers that count without their opener, which a chat template often supplies itself.
pub(crate) fn lone_closers() -> impl Iterator<Item = &'static str> {
    REASONING.iter().map(|(_, closer)| *closer).filter(|closer| *closer != END_OF_MESSAGE)
}
