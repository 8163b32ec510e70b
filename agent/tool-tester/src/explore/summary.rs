//! Words the verdict on a tool's generated inputs.

use helve_wording::{clip, count};
use serde_json::Value;

use super::finding::Finding;
use super::{Trial, Validity};
use crate::diagnosis::Cause;
use crate::generate::{Change, Input, MAX_INPUTS};
use crate::plan::Plan;
use crate::report::{Judgement, Verdict};
use crate::runner::Ending;
use crate::schema::parts;
use crate::tool::Tool;

const MAX_MESSAGES: usize = 5;
const MAX_LINE_CHARS: usize = 160;
const IF_STUCK: &str = "If it cannot succeed here, declare its errors with --refusal REGEX.";
const IF_UNDECIDED: &str = "An undecided error may be a refusal or a crash. If it is meant, give --refusal REGEX.";

/// An error's message without what it repeats of the input, so that the same error reads the same.
pub(super) fn gist(message: &str, arguments: &Value) -> String {
    let values = parts(arguments).into_iter().map(|(_, part)| part).filter(|part| part.is_string() || part.is_number());
    let mut texts: Vec<String> =
        values.map(|part| part.as_str().map_or_else(|| part.to_string(), Into::into)).collect();
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    let (long, short): (Vec<_>, Vec<_>) = texts.iter().partition(|text| text.len() > 5);
    let message = long.iter().fold(message.to_owned(), |message, text| message.replace(*text, "…"));
    let line = message.lines().next().unwrap_or_default();
    // A short value may be part of any word, and an empty one leaves only its quotes or a space.
    let is_value = |word: &str| {
        let bare = word.trim_end_matches([',', '.', ':']).trim_matches(['"', '\'', '…']);
        !word.is_empty() && (bare.is_empty() || short.iter().any(|text| *text == bare))
    };
    let mut words: Vec<&str> = line.split_whitespace().map(|word| if is_value(word) { "…" } else { word }).collect();
    words.extend(line.ends_with(' ').then_some("…"));
    clip(&words.join(" "), MAX_LINE_CHARS)
}

pub(super) fn judge(tool: &Tool, trials: &[Trial], findings: &[Finding], plan: &Plan) -> Judgement {
    let (valid, invalid): (Vec<&Trial>, Vec<&Trial>) =
        trials.iter().partition(|trial| trial.validity == Validity::Valid);
    let successes = valid.iter().filter(|trial| trial.answer.ending == Ending::Success).count();
    let inputs = count(valid.len(), "valid input", "valid inputs");
    let mut lines = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        lines.push(finding.report(tool, index + 1, plan));
    }
    lines.push(format!("{successes} of {inputs} succeeded. {} invalid ones were tried.", invalid.len()));
    lines.extend((trials.len() >= MAX_INPUTS).then(|| format!("Only the first {MAX_INPUTS} inputs were tried.")));
    lines.extend(errors_by_message(&valid, findings));
    let warnings = warnings(&invalid);
    let has = |causes: &[Cause]| {
        valid.iter().any(|trial| causes.iter().any(|own| trial.answer.ending == Ending::Error(*own)))
    };
    let is_all_declared = valid.iter().all(|trial| trial.answer.ending == Ending::Error(Cause::Declared));
    let example = format!("--example {}.ARGUMENT=VALUE, or as `examples` in the schema", tool.name);
    let (verdict, advice) = match successes {
        _ if !findings.is_empty() => (Verdict::Failed, None),
        _ if valid.is_empty() => {
            (Verdict::Unproven, Some(format!("No valid input could be made. Give values with {example}.")))
        }
        0 if is_all_declared => {
            (Verdict::Skipped, Some("It never succeeded, but each refusal is declared.".to_owned()))
        }
        0 => (
            Verdict::Unproven,
            Some(format!("Undecided: it never succeeded. Give it values with {example}.\n{IF_STUCK}")),
        ),
        _ if has(&[Cause::Unknown, Cause::RejectedValue]) => (Verdict::Undecided, Some(IF_UNDECIDED.to_owned())),
        _ if !warnings.is_empty() => (Verdict::Warning, None),
        _ => (Verdict::Passed, None),
    };
    lines.extend(advice.into_iter().chain(warnings));
    Judgement { verdict, lines }
}

fn errors_by_message(valid: &[&Trial], findings: &[Finding]) -> Vec<String> {
    let signature = |finding: &Finding| match finding {
        Finding::Crash { arguments, answer } | Finding::Unsupported { input: Input { arguments, .. }, answer } => {
            Some(answer.signature(arguments))
        }
        Finding::Accepted(_) => None,
    };
    let faults: Vec<String> = findings.iter().filter_map(signature).collect();
    let mut groups: Vec<(usize, &str, String)> = Vec::new();
    for Trial { input, answer, .. } in valid {
        let kind = match answer.ending {
            Ending::Success => continue,
            Ending::Error(Cause::Declared | Cause::Deliberate) => "refused",
            Ending::Error(Cause::RejectedValue | Cause::Unknown)
                if !faults.contains(&answer.signature(&input.arguments)) =>
            {
                "undecided"
            }
            _ => "failed",
        };
        let message = gist(&answer.text, &input.arguments);
        match groups.iter_mut().find(|group| (group.1, &group.2) == (kind, &message)) {
            Some(group) => group.0 += 1,
            None => groups.push((1, kind, message)),
        }
    }
    groups.sort_by_key(|(times, kind, _)| (*kind == "refused", std::cmp::Reverse(*times)));
    let others: usize = groups.iter().skip(MAX_MESSAGES).map(|group| group.0).sum();
    let shown = groups.iter().take(MAX_MESSAGES).map(|(times, kind, message)| format!("{times:4} {kind}: {message}"));
    shown.chain((others > 0).then(|| format!("{others:4} with other messages"))).collect()
}

fn warnings(invalid: &[&Trial]) -> Vec<String> {
    let listed = |what: &str, is_meant: &dyn Fn(&Trial) -> bool| {
        let abouts: Vec<&str> =
            invalid.iter().filter(|own| is_meant(own)).map(|own| own.input.about.as_str()).collect();
        (!abouts.is_empty()).then(|| format!("Warning: it {what}: {}", clip(&abouts.join("; "), MAX_LINE_CHARS)))
    };
    let converts = |trial: &Trial| {
        trial.answer.ending == Ending::Success
            && trial.validity == Validity::Invalid
            && matches!(trial.input.change, Change::Loose | Change::Huge)
    };
    let crashes = |trial: &Trial| trial.answer.ending == Ending::Error(Cause::Crash);
    let found = [listed("accepts what its schema forbids", &converts), listed("crashes on invalid input", &crashes)];
    found.into_iter().flatten().collect()
}
