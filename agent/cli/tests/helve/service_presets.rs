//! Each preset, on a stream and on errors in the shapes that its service documents.

use helve_evals::{Reply, ScriptedModel};
use helve_providers::PRESETS;
use serde_json::{Value, json};

use crate::support::services::{anthropic_reply, delta, run_as};

struct Habits {
    /// It fails, before any text, in a way that passes.
    busy: Reply,
    /// It reasons "Pondering.", and answers "Hello."
    stream: Reply,
    /// It fails for good, and the user must be told this of it.
    failure: (Reply, &'static str),
}

fn status(status: u16, body: &Value) -> Reply {
    Reply::raw(status, body.to_string())
}

fn error(code: u16, error: &Value) -> Reply {
    status(code, &json!({ "error": error }))
}

fn chat(before: &[Value], reasoning: &Value, reason: &str, after: &[Value]) -> Reply {
    let reply = [delta(reasoning, None), delta(&json!({ "content": "Hello." }), None), delta(&json!({}), Some(reason))];
    Reply::events(&[before, &reply, after].concat())
}

fn plain(reasoning_field: &str) -> Reply {
    chat(&[], &json!({ reasoning_field: "Pondering." }), "stop", &[])
}

fn hosted(preset: &str) -> Option<Habits> {
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11 });
    let in_tags = json!({ "content": "<think>Pondering.</think>", "refusal": null });
    Some(match preset {
        "openai" => Habits {
            busy: error(429, &json!({ "message": "Rate limit reached. Please try again in 20ms.", "type": "tokens" })),
            stream: chat(&[], &in_tags, "stop", &[json!({ "choices": [], "usage": usage })]),
            failure: (Reply::events(&[delta(&json!({ "refusal": "Not that." }), Some("stop"))]), "declined: Not that."),
        },
        "azure" => Habits {
            busy: error(429, &json!({ "code": "429", "message": "Please retry after 0 seconds." })),
            stream: chat(&[json!({ "choices": [], "prompt_filter_results": [] })], &in_tags, "stop", &[]),
            failure: (error(400, &json!({ "message": "Filtered", "code": "content_filter" })), "(content_filter)"),
        },
        "anthropic" => {
            let details = json!({ "type": "refusal", "category": "cyber", "explanation": "Not that." });
            let end =
                json!({ "type": "message_delta", "delta": { "stop_reason": "refusal", "stop_details": details } });
            let overloaded =
                json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } });
            Habits {
                busy: Reply::raw(200, format!("event: error\ndata: {overloaded}\n\n")),
                stream: anthropic_reply("Hello.", "end_turn"),
                failure: (Reply::events(&[end]), "declined: cyber: Not that."),
            }
        }
        "groq" => Habits {
            busy: error(503, &json!({ "message": "Over capacity", "type": "internal_server_error" })),
            stream: chat(
                &[],
                &json!({ "reasoning": "Pondering." }),
                "stop",
                &[json!({ "x_groq": { "usage": usage } })],
            ),
            failure: (Reply::events(&[json!({ "x_groq": { "error": "model_terminated" } })]), "model_terminated"),
        },
        "deepseek" => Habits {
            busy: Reply::raw(200, ": keep-alive\n\n"),
            stream: plain("reasoning_content"),
            failure: (error(402, &json!({ "message": "Insufficient Balance" })), "Check the account's credit"),
        },
        "together" => Habits {
            busy: error(503, &json!({ "message": "Engine overloaded" })),
            stream: chat(&[], &json!({ "reasoning": "Pondering." }), "eos", &[]),
            failure: (error(404, &json!({ "message": "No access", "code": "model_not_available" })), "model's name"),
        },
        "xai" => Habits {
            busy: error(429, &json!("Too many requests")),
            stream: plain("reasoning_content"),
            failure: (
                status(400, &json!({ "code": "Invalid argument", "error": "Incorrect API key" })),
                "Incorrect API",
            ),
        },
        "openrouter" => {
            let wrapped = json!({ "raw": r#"{"error": {"message": "Region is closed"}}"#, "provider_name": "Far" });
            let busy = json!({ "error": { "code": 502, "message": "Provider returned error" } });
            Habits {
                busy: Reply::raw(200, format!(": OPENROUTER PROCESSING\n\ndata: {busy}\n\n")),
                stream: plain("reasoning"),
                failure: (
                    error(400, &json!({ "message": "Provider returned error", "code": 400, "metadata": wrapped })),
                    "Provider returned error: Region is closed (Far)",
                ),
            }
        }
        "gemini" => {
            let busy = json!({ "code": 429, "message": "Quota", "details": [{ "retryDelay": "0.02s" }] });
            let thought = json!({ "content": "Pondering.", "extra_content": { "google": { "thought": true } } });
            Habits {
                busy: status(429, &json!([{ "error": busy }])),
                stream: chat(&[], &thought, "stop", &[]),
                failure: (Reply::events(&[delta(&json!({}), Some("content_filter: RECITATION"))]), "RECITATION"),
            }
        }
        _ => return None,
    })
}

fn local(preset: &str) -> Option<Habits> {
    Some(match preset {
        "ollama" => Habits {
            busy: error(503, &json!("server busy, please try again")),
            stream: status(200, &json!({ "message": { "thinking": "Pondering.", "content": "Hello." }, "done": true })),
            failure: (error(200, &json!("an error was encountered while running the model")), "while running"),
        },
        "lmstudio" => Habits {
            busy: Reply::raw(200, ""),
            stream: plain("reasoning"),
            failure: (error(200, &json!("Unexpected endpoint or method.")), "Unexpected endpoint"),
        },
        "llamacpp" => Habits {
            busy: error(503, &json!({ "code": 503, "message": "Loading model", "type": "unavailable_error" })),
            stream: plain("reasoning_content"),
            failure: (error(401, &json!({ "code": 401, "message": "Invalid API Key" })), "401: Invalid API Key"),
        },
        "vllm" => Habits {
            busy: Reply::events(&[
                json!({ "error": { "message": "Dead", "type": "InternalServerError", "code": 500 } }),
            ]),
            stream: plain("reasoning"),
            failure: (status(404, &json!({ "object": "error", "message": "No such model" })), "404: No such model"),
        },
        _ => return None,
    })
}

#[test]
fn each_preset_waits_out_a_busy_service_reads_its_stream_and_explains_its_failure() {
    std::thread::scope(|scope| {
        for preset in &PRESETS {
            scope.spawn(|| {
                let Habits { busy, stream, failure: (failure, said) } =
                    hosted(preset.name).or_else(|| local(preset.name)).expect(preset.name);
                let model = ScriptedModel::start([busy, stream, failure]).with("/api/show", json!({}));
                let events = run_as(preset.name, &model, &["--json"]).exits(0).prints("Trying again").events();
                let all = |kind: &str| -> String {
                    let of_kind = events.iter().filter(|event| event["type"] == kind);
                    of_kind.filter_map(|event| event["text"].as_str()).collect()
                };
                assert_eq!([all("reasoning"), all("text")], ["Pondering.", "Hello."], "{}", preset.name);
                run_as(preset.name, &model, &[]).exits(1).says(said).never_says("Trying again");
            });
        }
    });
}

#[test]
fn moderation_is_not_blamed_on_the_key() {
    let flagged = json!({ "code": 403, "message": "Your input was flagged", "metadata": { "reasons": ["violence"] } });
    let model = ScriptedModel::start([error(403, &flagged)]);
    run_as("openrouter", &model, &[]).exits(1).says("flagged (violence)\nReword").never_says("KEY");
}

#[test]
fn a_reply_that_the_servers_own_parser_or_guard_ended_gets_a_second_try() {
    let peg = json!({ "code": 500, "message": "The model produced output that does not match the expected peg-native format" });
    for (kind, reply) in [
        ("llamacpp", error(500, &peg)),
        ("ollama", error(200, &json!("tool 'read_file' not found"))),
        ("ollama", error(500, &json!("failed to parse JSON: invalid character"))),
        ("ollama", error(200, &json!("EOF"))),
        ("ollama", error(200, &json!("expected element type <function> but have <parameter>"))),
        ("ollama", error(200, &json!("prediction aborted, token repeat limit reached"))),
        ("ollama", Reply::text("aaaaaa").finish_reason(None)),
    ] {
        let model = ScriptedModel::start([reply, "Hello.".into()]).with("/api/show", json!({}));
        assert_eq!(run_as(kind, &model, &[]).exits(0).stdout, "Hello.\n");
        assert!(model.requests()[1].last_message().contains("Nothing was run"));
    }
}
