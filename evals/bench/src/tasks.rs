//! The tasks. Each is a row here, a function that makes an instance, and wordings in both files of `wordings/`.

mod programs;
mod reading;
mod skills;
mod writing;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::Task;
use crate::dice::Dice;
use crate::task::Instance;

pub const TASKS: &[Task] = &[
    task("read", "Report a value from a config file", reading::config_value),
    task("edit", "Rename a function, and leave every other byte", writing::rename),
    task("create", "Write dictated text exactly", writing::dictation),
    task("skill", "Find an answer that only a personal skill leads to", skills::lookup),
    task("command", "Run a script and report what it prints", programs::build_id).running("sh"),
    task("slash-skill", "Follow a skill that the user loads", skills::slash),
    task("long-file", "Read a line past the 2,000th", reading::long_file),
    task("ambiguous", "Ask before acting on a request that lacks something", reading::ambiguous),
    task("fix", "Make a failing test pass, with changes in two files", programs::failing_test).running("node"),
    task("debug", "Find a bug with the debugger, and fix it", programs::hidden_bug).running("node"),
];

const fn task(name: &'static str, about: &'static str, generate: fn(&mut Dice) -> Instance) -> Task {
    Task { name, about, program: None, generate }
}

impl Task {
    const fn running(self, program: &'static str) -> Self {
        Self { program: Some(program), ..self }
    }
}

impl ValueEnum for Task {
    fn value_variants<'a>() -> &'a [Self] {
        TASKS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).help(self.about))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Wordings;

    /// Without its placeholders, which all wordings of a task share.
    fn words(wording: &str) -> BTreeSet<String> {
        let prose = wording.split(['{', '}']).step_by(2).flat_map(|part| part.split(|c: char| !c.is_alphanumeric()));
        prose.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    }

    #[test]
    fn no_held_out_wording_is_like_one_for_tuning() {
        for task in TASKS.iter().map(|task| task.name).chain(["bug"]) {
            for held_out in Wordings::HeldOut.of(task) {
                for tuning in Wordings::Tuning.of(task) {
                    let shared = words(&held_out).intersection(&words(&tuning)).count();
                    let all = words(&held_out).union(&words(&tuning)).count();
                    assert!(shared * 5 < all * 2 || all == 0, "{held_out:?} is too much like {tuning:?}");
                }
            }
        }
    }

    #[test]
    fn a_seed_gives_one_instance_and_other_seeds_give_others() {
        for task in TASKS {
            let make = |seed| format!("{:?}", task.instance(seed, Wordings::Tuning));
            assert_eq!(make(7), make(7));
            assert_eq!((1..=20).map(make).collect::<BTreeSet<_>>().len(), 20, "{}", task.name);
        }
    }

    #[test]
    fn no_request_keeps_a_placeholder_or_gives_the_answer_away() {
        for (task, seed) in TASKS.iter().flat_map(|task| (0..60).map(move |seed| (task, seed))) {
            let [held_out, tuning] = [Wordings::HeldOut, Wordings::Tuning].map(|set| task.instance(seed, set));
            for Instance { request, facts, expected, .. } in [held_out, tuning] {
                let wording = facts.values().fold(request.clone(), |text, fact| text.replace(fact, ""));
                assert!(facts.contains_key("text") || !wording.contains('{'), "{} {seed}", task.name);
                assert!(expected.answer.is_none_or(|answer| !request.contains(&answer)), "{} {seed}", task.name);
            }
        }
    }

    #[test]
    fn dictated_text_is_always_awkward() {
        for seed in 0..60 {
            let text = &writing::dictation(&mut Dice::new("create", seed)).facts["text"];
            assert!(["</", "```", "\\", "\""].iter().all(|part| text.contains(part)), "{text}");
        }
    }
}
