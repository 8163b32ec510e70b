//! Random histories meet random windows.

use helve_gate::Status;
use helve_providers::{ContextSize, Message, Role};
use helve_workspace::TurnId;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::memory::Memory;
use crate::{Mention, Record};

#[derive(Clone, Debug)]
enum Step {
    Ask {
        words: usize,
        attached: usize,
    },
    Interject(usize),
    /// The length of the calls' text, and for each result its file and length.
    Call(usize, Vec<(u8, usize)>),
    Answer(usize),
    LoadSkill(usize),
}

fn length() -> impl Strategy<Value = usize> {
    prop_oneof![6 => 0..400_usize, 3 => 400..4000_usize, 1 => 4000..30_000_usize]
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        1 => (0..600_usize, length()).prop_map(|(words, attached)| Step::Ask { words, attached }),
        1 => (0..300_usize).prop_map(Step::Interject),
        10 => (length(), prop::collection::vec((0..6_u8, length()), 1..4)).prop_map(|(text, results)| Step::Call(text, results)),
        1 => length().prop_map(Step::Answer),
        1 => (0..900_usize).prop_map(Step::LoadSkill),
    ]
}

fn filler(length: usize) -> String {
    "tidé ".chars().cycle().take(length).collect()
}

fn result(tool: &str, subject: String, text: &str) -> Record {
    let call = format!("{tool} {subject}");
    let content = render_answer(&call, text).into();
    let (tool, summary) = (tool.to_owned(), "some lines".to_owned());
    Record::Result {
        tool,
        subject,
        call,
        status: Status::Done,
        summary,
        content,
        is_auto_approved: false,
        images: vec![],
    }
}

/// Also returns the text that must stay, if there is any.
fn records_of(step: &Step, number: usize) -> (Vec<Record>, Option<String>) {
    let own = |length| format!("#{number}# {}", filler(length));
    match *step {
        Step::Ask { words, attached } => {
            let text = own(words);
            let content = format!("{text}\n\n<attached>{}</attached>", filler(attached)).into();
            let mentions = vec![Mention { path: "f0".into(), is_attached: true, summary: String::new() }];
            let (turn, words) = (TurnId::fresh(), Some(text.len()));
            (vec![Record::User { turn, text: text.clone(), content, words, images: vec![], mentions }], Some(text))
        }
        Step::Interject(words) => {
            let (text, content) = (own(words), own(words).into());
            (
                vec![Record::Interjection { text, content, words: None, images: vec![], mentions: vec![] }],
                Some(own(words)),
            )
        }
        Step::Call(text, ref results) => {
            let tool = if text > 2000 { "write" } else { "read" };
            let reply = Record::reply(&format!("So.\n<{tool}>{}</{tool}>", filler(text)), "So.", results.len());
            let results = results.iter().map(|(file, length)| result(tool, format!("f{file}"), &filler(*length)));
            ([reply].into_iter().chain(results).collect(), None)
        }
        Step::Answer(length) => (vec![Record::reply(&filler(length), &filler(length), 0)], None),
        Step::LoadSkill(length) => {
            let skill = Record::Skill { name: number.to_string(), folder: "/nowhere".into(), version: None };
            (
                vec![Record::reply("<load/>", "", 1), result("load", number.to_string(), &own(length)), skill],
                Some(own(length)),
            )
        }
    }
}

#[test]
fn a_request_fits_with_the_users_words_or_those_words_are_too_long() {
    let config = Config { cases: 200, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Config::default() };
    proptest!(config, |(tokens in 1024..20_000_u64, steps in prop::collection::vec(step(), 1..60))| {
        check_each_request(tokens, &steps);
    });
}

fn hints_of(tool: &str) -> Hints {
    if tool == "write" { Hints::WRITES } else { Hints::READS }
}

fn check_each_request(tokens: u64, steps: &[Step]) {
    let window = ContextSize { tokens, is_assumed: false };
    let opening = Record::Opening {
        date: String::new(),
        facts: String::new(),
        messages: vec![Message::new(Role::System, filler(2000))],
    };
    let mut records = vec![opening];
    let mut memory = Memory::of(&records);
    let (mut words, mut skills) = (Vec::new(), Vec::new());
    for (number, step) in [Step::Ask { words: 80, attached: 0 }].iter().chain(steps).enumerate() {
        let (mut added, kept) = records_of(step, number);
        if matches!(step, Step::Ask { .. }) {
            words.clear();
        }
        if matches!(step, Step::LoadSkill(_)) {
            skills.extend(kept);
        } else {
            words.extend(kept);
        }
        for record in &added {
            memory.apply(record);
        }
        records.append(&mut added);
        // The model is never asked right after its own answer.
        if matches!(step, Step::Answer(_)) {
            records.push(Record::Note { content: "Go on.".into() });
            memory.apply(&records[records.len() - 1]);
        }

        if !memory.context(0, window).fits() {
            let budget = Budget::of(&memory, 0, window);
            let mut reduction = Reduction::new(memory.items.list(), budget, false, hints_of);
            if let Some((_, length)) = reduction.summary_wanted() {
                reduction.put_summary(&filler(usize::try_from(length).unwrap()));
            }
            if !reduction.make_fit() {
                // Besides what must stay, there is a summary, the earlier words, and a short form of one step.
                let fixed: u64 = words.iter().chain(&skills).map(|text| text.len() as u64 + 120).sum();
                let answer = if let Step::Answer(length) = step { *length as u64 } else { 0 };
                let longest_answer = steps
                    .iter()
                    .filter_map(|step| if let Step::Answer(length) = step { Some(*length as u64) } else { None })
                    .max();
                assert!(
                    fixed.max(budget.staying) + answer.max(longest_answer.unwrap_or(0)) + 2600 > budget.limit,
                    "it gave up too soon"
                );
                return;
            }
            records.push(Record::Reduced {
                texts: reduction.texts.into_iter().collect(),
                unseen: Vec::new(),
                note: String::new(),
                notice: String::new(),
            });
            memory.apply(&records[records.len() - 1]);
        }

        let request = memory.items.request();
        assert!(memory.context(0, window).fits());
        assert!(request.windows(2).all(|pair| pair[0].role != pair[1].role));
        assert!(request[1].role == Role::User && request[request.len() - 1].role == Role::User);
        for text in words.iter().chain(&skills) {
            assert!(request.iter().any(|message| message.content.contains(text.as_str())), "lost: {text:.20}");
        }
    }
    let reopened = Memory::of(&records);
    assert_eq!(reopened.items.request(), memory.items.request());
}

#[test]
fn what_a_later_call_has_outdated_goes_before_what_is_only_old() {
    let read = |file: &str| [Record::reply("<read/>", "", 1), result("read", file.to_owned(), &filler(1000))];
    let write = [Record::reply("<write/>", "", 1), result("write", "changed".to_owned(), "Done.")];
    let (ask, _) = records_of(&Step::Ask { words: 9, attached: 0 }, 0);
    let steps = [read("old"), read("twice"), read("changed"), read("twice"), write, read("latest")].concat();
    let memory = Memory::of(&[ask, steps].concat());
    let budget = Budget { target: 4000, crowded: 4000, limit: 4000, summary: 500, staying: 0 };
    let reduction = Reduction::new(memory.items.list(), budget, false, hints_of);
    assert_eq!(reduction.texts.keys().collect::<Vec<_>>(), [&4, &6]);
    assert_eq!(Vec::from_iter(reduction.unseen), ["changed"]);
}
