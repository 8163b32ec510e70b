//! What holds for any text.

use std::sync::Arc;

use helve_text_calls::{Delta, Ending, Parser, Reply, ToolCall};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::dialects::{FORMS, written};
use crate::{READ, TOOLS, cases, parse, write};

/// The parsed reply, and the text that a screen would be left showing.
fn stream<'a>(chunks: impl IntoIterator<Item = &'a str>, ending: Ending) -> (Reply, String) {
    let mut parser = Parser::new(Arc::clone(&TOOLS));
    let early: Vec<Delta> = chunks.into_iter().flat_map(|chunk| parser.push(chunk)).collect();
    let (late, reply) = parser.finish(ending);
    let mut shown = String::new();
    for delta in early.into_iter().chain(late) {
        match delta {
            Delta::Text(text) => shown.push_str(&text),
            Delta::Retract => shown.clear(),
            Delta::Reasoning(_) | Delta::Call(_) => {}
        }
    }
    (reply, shown)
}

fn characters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}

fn any_reply() -> impl Strategy<Value = String> {
    let fragments = "<read_file> </read_file> <write_file> </write_file> <edit_file> </edit_file> <list_files/> <path> \
        </path> <content> </content> <old_text> </old_text> <new_text> </new_text> <start_line> </start_line> <think> \
        </think> [THINK] [/THINK] ◁think▷ <tool_result> <tool_call> <no_tool> <result> Output: <pre> </pre> <!-- --> , Word <|end|> ` ``` ~~~ > < </ { } \" \\ . 7 é word \
        </tool_call> <function=search> </function> <parameter=path> </parameter> [TOOL_CALLS] [ARGS] ```json ```tool_code \
        search( ) [ ] ' ''' <|\"|> call:search{ to=search {\"name\": \"search\" analysis assistantfinal ]<]minimax[>[";
    let mut pieces: Vec<String> = fragments.split_whitespace().map(str::to_owned).collect();
    pieces.extend(
        [" ", "    ", "\n", "\n", "\n\n", "\r\n", READ, READ, "<search>{\"pattern\": \"}\"}</search>"]
            .map(str::to_owned),
    );
    pieces.extend([write("x\n"), write("</content>\n"), " ".repeat(300), "`".repeat(300)]);
    let recorded: Vec<String> = cases().map(|case| case["reply"].as_str().unwrap().to_owned()).collect();
    pieces.extend(FORMS.map(|form| written(form, "search", json!({ "pattern": "a" }).as_object().unwrap())));
    let piece = prop_oneof![10 => prop::sample::select(pieces), 1 => prop::sample::select(recorded)];
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat())
}

/// Anything at all, or text that is full of marks.
fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![prop::collection::vec(any::<char>(), 0..30).prop_map(String::from_iter), any_reply()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn chunking_makes_no_difference(reply in any_reply(), cuts: Vec<prop::sample::Index>, is_cut: bool) {
        let ending = if is_cut { Ending::CutOff } else { Ending::Complete };
        let whole = stream([reply.as_str()], ending);
        prop_assert_eq!(whole.1.trim(), whole.0.text.trim());
        prop_assert_eq!(&stream(characters(&reply), ending), &whole);

        let mut edges: Vec<usize> = cuts.iter().take(8).map(|cut| reply.floor_char_boundary(cut.index(reply.len() + 1))).collect();
        edges.extend([0, reply.len()]);
        edges.sort_unstable();
        prop_assert_eq!(&stream(edges.windows(2).map(|edge| &reply[edge[0]..edge[1]]), ending), &whole);
    }

    #[test]
    fn any_call_reads_back_as_it_was_rendered(path in any_text(), old in any_text(), new in any_text()) {
        let calls = [
            ("write_file", json!({ "path": path, "content": new })),
            ("edit_file", json!({ "path": "a", "old_text": old, "new_text": new, "replace_all": true })),
            ("ask_user", json!({ "question": old, "choices": [path] })),
        ]
        .map(|(name, arguments)| ToolCall { name: name.into(), arguments: serde_json::from_value(arguments).unwrap(), is_raw: false });
        let rendered = calls.each_ref().map(|call| TOOLS.render_call(call)).join("\n");
        prop_assert_eq!(json!(parse(&rendered).calls), json!(calls), "{}", rendered);
    }

    #[test]
    fn a_dialect_with_escapes_carries_any_text(content in any_text(), form in prop::sample::select(&FORMS[..])) {
        let arguments = json!({ "path": "a", "content": format!("Start{content}end") });
        if form.1.is_empty() {
            let parsed = parse(&written(form, "write_file", arguments.as_object().unwrap()));
            prop_assert_eq!(json!(parsed.calls), json!([{ "name": "write_file", "arguments": arguments }]));
        }
    }
}
