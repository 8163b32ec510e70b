//! The ways in which models write a call. Adding one is a row in [`DIALECTS`], in the notation of
//! [`pattern`](crate::pattern), and a row in [`WRAPPERS`] if it has marks around a whole set of calls.

mod echo;
mod envelope;
mod headed;
mod python;
mod raw;
mod tags;

pub(crate) use self::echo::Echo;
use self::headed::Headed;
use self::raw::Markup;
use crate::literal::Syntax;
use crate::markdown::Position;
use crate::peek::{Lookahead, Peeked};
use crate::value::Layout;
use crate::{Malformed, ToolCall, ToolSet};

/// The first that recognises a call reads it.
const DIALECTS: &[&dyn Dialect] = &[
    // qwen-xml, llama-function
    &Markup { call: Marks("<function=$>", "</function>"), values: &[PARAMETER, TAG], layout: Layout::OwnLines },
    // invoke, minimax-m2, Glimmer
    &Markup {
        call: Marks("<(atem:)invoke name=$*>", "</(atem:)invoke>"),
        values: &[PARAMETER, TAG],
        layout: Layout::Either,
    },
    // MiniCPM
    &Markup {
        call: Marks("<function name=$*>", "</function>"),
        values: &[PARAMETER, Marks("<param name=$*>", "</param>"), TAG],
        layout: Layout::Either,
    },
    // minimax-m3
    &Markup {
        call: Marks("]<]minimax[>[<invoke name=$>", "(]<]minimax[>[)</invoke>"),
        values: &[Marks("(]<]minimax[>[)<$>", "(]<]minimax[>[)</$>")],
        layout: Layout::Exact,
    },
    // deepseek-dsml
    &Markup {
        call: Marks("<｜(｜)DSML｜(｜) invoke name=$>", "</｜(｜)DSML｜(｜) invoke>"),
        values: &[Marks("<｜(｜)DSML｜(｜) parameter name=$*>", "</｜(｜)DSML｜(｜) parameter>")],
        layout: Layout::Exact,
    },
    // kimi-k3
    &Markup {
        call: Marks("<|open|>call tool=$*<|sep|>", "<|close|>call<|sep|>"),
        values: &[Marks("<|open|>argument key=$*<|sep|>", "<|close|>argument<|sep|>")],
        layout: Layout::Exact,
    },
    // kimi-k2
    &Headed(Marks("<|tool_call_begin|> $*<|tool_call_argument_begin|>", "<|tool_call_end|>"), Syntax::Json),
    // deepseek-v3
    &Headed(
        Marks("<｜tool▁call▁begin｜>function<｜tool▁sep｜>$ (```)(json)", "(```) <｜tool▁call▁end｜>"),
        Syntax::Json,
    ),
    // deepseek-v31
    &Headed(Marks("<｜tool▁call▁begin｜>$<｜tool▁sep｜>", "<｜tool▁call▁end｜>"), Syntax::Json),
    // harmony, with the recipient after or before the channel, and with or without its special tokens
    &Headed(Marks(HARMONY, "<|call|>"), Syntax::Json),
    // gemma4, FunctionGemma
    &Headed(Marks("call:$", ""), Syntax::Gemma),
    // mistral-args
    &Headed(Marks("$([CALL_ID]*)([ARGS])", ""), Syntax::Json),
    // hermes-json, mistral-array, llama-json, fenced-json, Cohere
    &envelope::Envelope,
    // pythonic, gemma3, LFM2, Olmo 3
    &python::Python,
    // glm
    &Markup {
        call: Marks("$", "</tool_call>"),
        values: &[Marks("<arg_key> $ </arg_key> <arg_value>", "</arg_value>")],
        layout: Layout::Exact,
    },
    // cline-tags, which the prompt teaches
    &tags::Tags,
];

const HARMONY: &str = "(<|channel|>)(commentary)(analysis) to=$ (<|channel|>)(commentary)(analysis) \
    (<|constrain|>)(json)(code) (<|message|>)";
const TAG: Marks = Marks("<$>", "</$>");
const PARAMETER: Marks = Marks("<(atem:)parameter( name)=$*>", "</(atem:)parameter>");

/// Models mix these freely, and servers drop some, so any may stand around any dialect and no closer is needed.
pub(crate) const WRAPPERS: &[Marks] = &[
    Marks("(]<]minimax[>[)<(minimax:)(seed:)tool_call(s)>", "(]<]minimax[>[)</(minimax:)(seed:)tool_call(s)>"),
    Marks("<(atem:)function_call(s)>", "</(atem:)function_call(s)>"),
    Marks("<｜(｜)DSML｜(｜) (tool_)(function_)calls>", "</｜(｜)DSML｜(｜) (tool_)(function_)calls>"),
    Marks("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
    Marks("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"),
    Marks("<|open|>tools<|sep|>", "<|close|>tools<|sep|>"),
    Marks("<|tool_call>", "<tool_call|>"),
    Marks("[TOOL_CALLS]", "</s>"),
    Marks("<|python_tag|>", "<|eom_id|>"),
    Marks("<start_function_call>", "<end_function_call>"),
    Marks("<|START_ACTION|>", "<|END_ACTION|>"),
    Marks("<|tool_call_start|>", "<|tool_call_end|>"),
];

/// The patterns that open and close something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Marks(pub(crate) &'static str, pub(crate) &'static str);

trait Dialect: Sync {
    /// Returns a reader if a call starts here.
    fn open(&'static self, ahead: Lookahead<'_>, place: Place<'_>) -> Peeked<Option<Opened>>;

    /// Whether this starts with a mark that only a call of this dialect has, even if it then goes wrong.
    fn claims(&self, _ahead: Lookahead<'_>) -> Peeked<bool> {
        Ok(false)
    }
}

/// Where a call might start.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) tools: &'a ToolSet,
    pub(crate) position: Position,
    pub(crate) follows_wrapper: bool,
    pub(crate) follows_prose: bool,
}

pub(crate) enum Opened {
    Call(Box<dyn CallReader>, Evidence),
    /// Its start already shows that it is wrong.
    Fault(Malformed),
}

/// How sure it is that text in the form of a call is meant as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// It has marks that only calls have.
    Marked,
    /// It could be data or sample code, so it must end the reply.
    Last,
    /// It could well be sample code, so it must be all of the reply.
    Alone,
}

/// Reads one call, or one list of them, as it streams.
pub(crate) trait CallReader: Send {
    /// The tool being called, if that is known yet.
    fn tool(&self) -> Option<&str>;

    /// `call` is the text from the call's start, as far as it has arrived. Once the reply has ended, this never returns
    /// `NeedMore`.
    fn read(&mut self, call: Lookahead<'_>, tools: &ToolSet) -> Peeked<Read>;
}

pub(crate) struct Read {
    /// How much of the text belongs to the call.
    pub(crate) length: usize,
    pub(crate) reading: Reading,
}

pub(crate) enum Reading {
    Calls(Vec<ToolCall>),
    /// A call with unescaped values, which could have held its marks. `is_as_taught` if it is exactly in the taught
    /// format.
    Unescaped {
        call: ToolCall,
        echo: Option<Echo>,
        is_as_taught: bool,
    },
    /// The call is complete but invalid.
    Wrong(Malformed),
    /// The call broke off, so where it ends is unknown.
    Broken(Malformed),
    /// It is ordinary data or code, unless marks say otherwise.
    NoCall(Malformed),
}

pub(crate) fn open(ahead: Lookahead<'_>, place: Place<'_>) -> Peeked<Option<Opened>> {
    for dialect in DIALECTS {
        if let Some(opened) = dialect.open(ahead, place)? {
            return Ok(Some(opened));
        }
    }
    for dialect in DIALECTS {
        if dialect.claims(ahead)? {
            return Ok(Some(Opened::Fault(place.tools.wrong_format())));
        }
    }
    Ok(None)
}

impl Marks {
    /// A bare name opens a call only straight after a wrapper.
    fn may_open_at(self, place: Place<'_>) -> bool {
        place.follows_wrapper || !self.0.starts_with('$')
    }

    /// Whether the opener matches up to its name. An opener that is a plain word does not count.
    fn begins(self, ahead: Lookahead<'_>) -> Peeked<bool> {
        let start = self.0.split('$').next().unwrap_or_default();
        Ok(!start.is_empty() && ahead.text.starts_with(['<', ']']) && ahead.matching(start)?.is_some())
    }
}
