//! Each model family's own way to write a call and to reason.

use serde_json::{Map, Value, json};

use crate::{READ, check_call, check_calls, check_malformed, check_prose, parse};

/// How a dialect writes `TOOL`: with `JSON` or `LIST` for all its arguments, or with `EACH` standing for the second
/// text, once for each `KEY` and `VALUE`.
pub(crate) const FORMS: [(&str, &str); 32] = [
    ("<function name=\"TOOL\">EACH</function>", "<param name=\"KEY\"><![CDATA[VALUE]]></param>"),
    ("<TOOL>\nEACH</TOOL>", "<KEY>\nVALUE</KEY>\n"),
    ("<tool_call>\n{\"name\": \"TOOL\", \"arguments\": JSON}\n</tool_call>", ""),
    ("<tool_call>\n<function=TOOL>\nEACH</function>\n</tool_call>", "<parameter=KEY>\nVALUE</parameter>\n"),
    ("[TOOL_CALLS][{\"name\": \"TOOL\", \"arguments\": JSON}]", ""),
    ("[TOOL_CALLS]TOOL[ARGS]JSON", ""),
    ("[TOOL_CALLS]TOOL[CALL_ID]a1b2c3d4e[ARGS]JSON", ""),
    ("<|python_tag|>{\"name\": \"TOOL\", \"parameters\": JSON}<|eom_id|>", ""),
    ("{\"name\": \"TOOL\", \"parameters\": JSON}", ""),
    ("<function=TOOL>JSON</function>", ""),
    ("[TOOL(LIST)]", ""),
    ("<|channel|>commentary to=functions.TOOL <|constrain|>json<|message|>JSON<|call|>", ""),
    ("<|start|>assistant to=TOOL<|channel|>commentary json<|message|>JSON<|call|>", ""),
    (
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>TOOL\n```json\nJSON\n```<｜tool▁call▁end｜>",
        "",
    ),
    ("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>TOOL<｜tool▁sep｜>JSON<｜tool▁call▁end｜><｜tool▁calls▁end｜>", ""),
    (
        "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"TOOL\">\nEACH</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
        "<｜DSML｜parameter name=\"KEY\" string=\"true\">\nVALUE</｜DSML｜parameter>\n",
    ),
    (
        "<｜｜DSML｜｜ calls><｜｜DSML｜｜ invoke name=\"TOOL\">EACH</｜｜DSML｜｜ invoke></｜｜DSML｜｜ calls>",
        "<｜｜DSML｜｜ parameter name=\"KEY\" string=\"true\">\nVALUE</｜｜DSML｜｜ parameter>",
    ),
    ("<tool_call>TOOL\nEACH</tool_call>", "<arg_key>KEY</arg_key>\n<arg_value>\nVALUE</arg_value>\n"),
    (
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.TOOL:0<|tool_call_argument_begin|>JSON<|tool_call_end|>",
        "",
    ),
    (
        "<|open|>tools<|sep|><|open|>call tool=\"TOOL\" index=\"1\"<|sep|>EACH<|close|>call<|sep|><|close|>tools<|sep|>",
        "<|open|>argument key=\"KEY\" type=\"string\"<|sep|>\nVALUE<|close|>argument<|sep|>",
    ),
    ("```tool_code\nTOOL(LIST)\n```", ""),
    ("```tool_code\nprint(default_api.TOOL(LIST))\n```", ""),
    ("<|tool_call>call:TOOL{EACH}<tool_call|>", "KEY:<|\"|>VALUE<|\"|>,"),
    (
        "<minimax:tool_call>\n<invoke name=\"TOOL\">EACH</invoke>\n</minimax:tool_call>",
        "<parameter name=\"KEY\">\nVALUE</parameter>",
    ),
    (
        "]<]minimax[>[<tool_call>]<]minimax[>[<invoke name=\"TOOL\">EACH]<]minimax[>[</invoke>]<]minimax[>[</tool_call>",
        "]<]minimax[>[<KEY>\nVALUE]<]minimax[>[</KEY>",
    ),
    (
        "<function_calls>\n<invoke name=\"TOOL\">EACH</invoke>\n</function_calls>",
        "<parameter name=\"KEY\">\nVALUE</parameter>",
    ),
    ("```json\n{\"tool\": \"TOOL\", \"parameters\": JSON}\n```", ""),
    ("<start_function_call>call:TOOL{EACH}<end_function_call>", "KEY:<escape>VALUE<escape>,"),
    ("<|START_ACTION|>[{\"tool_call_id\": \"0\", \"tool_name\": \"TOOL\", \"parameters\": JSON}]<|END_ACTION|>", ""),
    ("<|tool_call_start|>[TOOL(LIST)]<|tool_call_end|>", ""),
    ("<function_calls>TOOL(LIST)</function_calls>", ""),
    (
        "<atem:function_calls><atem:invoke name=\"TOOL\">EACH</atem:invoke>",
        "<atem:parameter name=\"KEY\">\nVALUE</atem:parameter>",
    ),
];

pub(crate) fn written((form, each): (&str, &str), tool: &str, arguments: &Map<String, Value>) -> String {
    let form = form.replace("TOOL_CALLS", "\0").replace("TOOL", tool).replace('\0', "TOOL_CALLS");
    let pairs = arguments.iter();
    if form.contains("JSON") {
        form.replace("JSON", &json!(arguments).to_string())
    } else if form.contains("LIST") {
        form.replace("LIST", &pairs.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(", "))
    } else {
        let one = |(key, value): (&String, &Value)| each.replace("KEY", key).replace("VALUE", value.as_str().unwrap());
        form.replace("EACH", &pairs.map(one).collect::<String>())
    }
}

fn in_every_form(tool: &'static str, arguments: Value) -> impl Iterator<Item = String> {
    FORMS.into_iter().map(move |form| written(form, tool, arguments.as_object().unwrap()))
}

#[test]
fn every_dialect_is_read_and_goes_into_history_as_taught() {
    for reply in in_every_form("read_file", json!({ "path": "a.txt" })) {
        check_call(&reply, "read_file", &json!({ "path": "a.txt" }));
        assert_eq!(parse(&reply).transcript.replace("<path>\n", "<path>"), READ);
        check_calls(&format!("{reply}\n{reply}"), &["read_file", "read_file"]);
        let parsed =
            parse(&format!("<think>Hm.</think>I will look.\n\n{reply}\n<tool_response>7</tool_response>It is 7."));
        assert_eq!((parsed.calls.len(), &*parsed.text), (1, "I will look."), "{reply}");
        check_calls(&format!("{reply}\nNo.\n</think>\nDone."), &[]);
        check_calls(&format!("It said:\n> {}", reply.replace('\n', "\n> ")), &[]);
        check_prose(&format!("It looks like this:\n````\n{reply}\n````\nThat is all."));
    }
}

#[test]
fn every_dialect_refuses_a_wrong_call() {
    for (tool, arguments, reason) in [
        ("paint_fence", json!({ "colour": "green" }), "no tool"),
        ("write_file", json!({ "path": "a" }), "no <content>"),
        ("write_file", json!({ "path": "a", "content": "b", "append": "true" }), "no argument <append>"),
        ("read_file", json!({ "path": "a", "start_line": "ten" }), "type integer"),
    ] {
        in_every_form(tool, arguments).for_each(|reply| check_malformed(&reply, reason));
    }
}

#[test]
fn no_dialect_runs_a_value_that_was_cut_off() {
    let arguments = json!({ "command": "rm -r build/cache", "timeout_seconds": "50" });
    for reply in in_every_form("run_command", arguments) {
        let whole = parse(&reply).calls;
        let value_start = reply.find("rm -r").unwrap();
        for (end, _) in reply.char_indices() {
            let cut = parse(&reply[..end]);
            assert!(cut.calls.is_empty() || cut.calls == whole, "{}", &reply[..end]);
            let is_in_value = (value_start..value_start + 17).contains(&end);
            assert!(cut.malformed.is_some() || !is_in_value, "{}", &reply[..end]);
        }
    }
}

#[test]
fn several_calls_share_a_wrapper_or_a_list() {
    let list = r#"{"name": "list_files", "arguments": {}}"#;
    let search = r#"{"name": "search", "arguments": {"pattern": "a"}}"#;
    for reply in [
        format!("[TOOL_CALLS][{list}, {search}]"),
        format!("<|python_tag|>{list}; {search}"),
        format!("<tool_call>\n{list}\n{search}\n</tool_call>"),
        format!("<tool_call>\n```json\n{list}\n```\n</tool_call>\nAnd:\n<tool_call>{search}</tool_call>"),
        format!("Both.\n```json\n{list}\n```\n```json\n{search}\n```"),
        format!(r#"{{"tool_calls": [{{"id": "1", "type": "function", "function": {list}}}, {search}]}}"#),
        "[TOOL_CALLS]list_files[ARGS]{}[TOOL_CALLS]search[ARGS]{\"pattern\": \"a\"}".to_owned(),
        "```tool_code\nlist_files()\nsearch(pattern='a')\n```".to_owned(),
        "<tool_call><list_files/></tool_call><search><parameter name=\"pattern\">a</parameter></search>".to_owned(),
    ] {
        check_calls(&reply, &["list_files", "search"]);
        assert!(!parse(&reply).text.contains(['<', '{', '`']), "{reply}");
    }
}

#[test]
fn python_strings_are_read_as_python_reads_them() {
    for (literal, text) in [
        (r"'it\'s \x41\101\u00e9\U0001F41D\ud83d\udc1d'", "it's AAé🐝🐝"),
        (r#""\d+\.\\""#, r"\d+\.\"),
        (r"r'C:\new'", r"C:\new"),
        ("\"\"\"one \"two\"\n(three\\\n)\"\"\"", "one \"two\"\n(three)"),
    ] {
        check_call(&format!("[search(pattern={literal})]"), "search", &json!({ "pattern": text }));
    }
    for wrong in ["f'{a}'", "'a' + 'b'", "'a' 'b'", "name", r"'\ud83d'", r"'\xZZ'", "'a', pattern='b'"] {
        check_malformed(&format!("[search(pattern={wrong})]"), "cannot be read");
    }
    check_malformed("[write_file('a', 'b')]", "has no name");
}

#[test]
fn data_and_sample_code_are_prose() {
    let call = r#"{"name": "read_file", "arguments": {"path": "a"}}"#;
    for reply in [
        format!("Send this:\n```json\n{call}\n```\nThe server then answers."),
        format!("For example:\n```json\n{call}\n```"),
        format!("A call would be:\n\n{call}"),
        format!("The body is {call}"),
        format!("Hermes writes <tool_call>{call}</tool_call> and stops."),
        "Hermes writes <tool_call>{...}</tool_call>, and Qwen <function=NAME><parameter=K>.".to_owned(),
        "<tool_call> is the marker that it uses.".to_owned(),
        r#"{"name": "search", "description": "Finds.", "parameters": {"type": "object"}}"#.to_owned(),
        r#"{"name": "search", "parameters": {"type": "object", "properties": {}}}"#.to_owned(),
        "The request:\n```json\n{\"name\": \"get_weather\", \"arguments\": {\"city\": \"Oslo\"}}\n```".to_owned(),
        "{\"name\": \"search\"}".to_owned(),
        "{\"name\": \"shop\", \"version\":".to_owned(),
        "Use it:\n```python\nread_file(path=\"a\")\n```".to_owned(),
        "read_file(path=\"a\") returns the text.".to_owned(),
        "list(range(3))".to_owned(),
        "[search](docs/search.md) has more.".to_owned(),
        "```html\n<search><form></form></search>\n```".to_owned(),
        "<list>\n<item>a</item>\n</list>".to_owned(),
        "analysis shows that the assistant is right.".to_owned(),
    ] {
        check_prose(&reply);
    }
}

#[test]
fn every_marker_of_reasoning_is_known() {
    for (opener, closer) in [
        ("<think>", "</think>"),
        ("[THINK]", "[/THINK]"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
        ("<|channel>thought\n", "<channel|>"),
        ("<mm:think>", "</mm:think>"),
        ("◁think▷", "◁/think▷"),
        ("", "<|close|>think<|sep|><|open|>response<|sep|>"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("<seed:think>", "</seed:think>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
        ("<thinking>", "</thinking>"),
        ("<thought>", "</thought>"),
        ("<reasoning>", "</reasoning>"),
    ] {
        let parsed = parse(&format!("{opener}Maybe\n{READ}\nNo.{closer}Done."));
        assert_eq!((parsed.calls.len(), &*parsed.text), (0, "Done."), "{closer}");
        assert_eq!(parsed.reasoning, format!("Maybe\n{READ}\nNo."));
    }
}
