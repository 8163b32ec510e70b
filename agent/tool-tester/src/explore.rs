//! Calls one tool with generated inputs, and judges it by what comes back.

mod clues;
mod finding;
mod summary;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, ensure};
use jsonschema::Validator;
use serde_json::Value;

use self::finding::Finding;
use self::summary::gist;
use crate::diagnosis::Cause;
use crate::example::Examples;
use crate::generate::{Change, Generator, Input, MAX_INPUTS};
use crate::report::Judgement;
use crate::runner::{Answer, Ending, Runner};
use crate::schema::{merged, parts};
use crate::shrink::smaller;
use crate::tool::Tool;

/// Each costs a new start of the server.
const MAX_BREAKDOWNS: usize = 3;
const MAX_FINDINGS: usize = 5;
const MAX_SHRINKING_CALLS: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Validity {
    Valid,
    /// Only by a `format`, which a server need not check.
    Misformatted,
    Invalid,
}

struct Trial {
    input: Input,
    validity: Validity,
    answer: Answer,
}

struct Exploration<'a> {
    tool: &'a Tool,
    runner: &'a Runner<'a>,
    /// With formats, and without.
    validators: [Validator; 2],
    /// The input that the others are variations of.
    base: Value,
    tried: HashSet<String>,
    trials: Vec<Trial>,
}

pub(crate) async fn explore(tool: &Tool, runner: &Runner<'_>) -> Result<Judgement> {
    let plan = runner.plan;
    let validator = |has_formats| {
        let built = jsonschema::options().should_validate_formats(has_formats).build(&tool.input);
        built.map_err(|error| anyhow!("Its schema is not valid: {error}"))
    };
    let validators = [validator(true)?, validator(false)?];
    let mut exploration =
        Exploration { tool, runner, validators, base: Value::Null, tried: HashSet::new(), trials: Vec::new() };
    let schema = merged(&tool.input);
    let mut generator = Generator::new(&schema, Examples { tool: &tool.name, all: &plan.examples }, plan.seed);
    let typical = generator.typical();
    let mut base = typical[0].arguments.clone();
    exploration.try_all(typical).await?;
    if let Some(success) = exploration.successes().next() {
        base.clone_from(success);
    }
    exploration.base.clone_from(&base);
    exploration.try_all(generator.around(&base)).await?;
    exploration.excuse_clamping();
    let findings = exploration.findings().await?;
    ensure!(!runner.cancel.is_cancelled(), "It was interrupted.");
    Ok(summary::judge(tool, &exploration.trials, &findings, plan))
}

impl Exploration<'_> {
    fn validity(&self, arguments: &Value) -> Validity {
        match self.validators.each_ref().map(|validator| validator.is_valid(arguments)) {
            [true, _] => Validity::Valid,
            [_, true] => Validity::Misformatted,
            _ => Validity::Invalid,
        }
    }

    fn successes(&self) -> impl Iterator<Item = &Value> {
        let succeeded = |trial: &&Trial| trial.validity == Validity::Valid && trial.answer.ending == Ending::Success;
        self.trials.iter().filter(succeeded).map(|trial| &trial.input.arguments)
    }

    fn must_stop(&self) -> bool {
        let count = |ending| self.trials.iter().filter(|trial| trial.answer.ending == ending).count();
        count(Ending::Hang) > 0 || count(Ending::Breakdown) >= MAX_BREAKDOWNS || self.runner.cancel.is_cancelled()
    }

    async fn try_all(&mut self, inputs: Vec<Input>) -> Result<()> {
        let mut inputs: Vec<_> = inputs.into_iter().map(|input| (self.validity(&input.arguments), input)).collect();
        inputs.retain(|(validity, input)| *validity == Validity::Valid || input.change != Change::None);
        // A large schema has more inputs than are tried, and the valid ones matter most.
        inputs.sort_by_key(|(validity, _)| *validity != Validity::Valid);
        for (validity, input) in inputs {
            if self.must_stop() || self.trials.len() >= MAX_INPUTS {
                break;
            }
            // These are kept even if they were tried, since they are judged by what they change.
            let mut key = input.arguments.clone();
            key.sort_all_objects();
            if self.tried.insert(key.to_string())
                || (validity == Validity::Valid && matches!(input.change, Change::Choice(_) | Change::Lacks(_)))
            {
                let answer = self.runner.attempt(self.tool, &input.arguments).await?;
                self.trials.push(Trial { input, validity, answer });
            }
        }
        Ok(())
    }

    /// A tool may take the nearest valid value, or its default, in place of an invalid one. That shows in its result.
    fn excuse_clamping(&mut self) {
        let argument_of = |trial: &Trial| trial.input.about.rsplit_once(": ").map(|(argument, _)| argument.to_owned());
        let succeeded = |trial: &Trial| trial.answer.ending == Ending::Success;
        let mut results: HashMap<_, HashSet<String>> = HashMap::new();
        for trial in self.trials.iter().filter(|trial| succeeded(trial) && trial.validity == Validity::Valid) {
            results.entry(argument_of(trial)).or_default().insert(trial.answer.text.clone());
        }
        let usual = results.remove(&None).unwrap_or_default();
        for trial in self.trials.iter_mut().filter(|trial| succeeded(trial) && trial.validity == Validity::Invalid) {
            let valid = results.get(&argument_of(trial)).filter(|valid| valid.len() > 1);
            if valid.is_some_and(|valid| valid.contains(&trial.answer.text) || usual.contains(&trial.answer.text)) {
                trial.input.change = Change::Loose;
            }
        }
    }

    /// One for each distinct fault.
    async fn findings(&mut self) -> Result<Vec<Finding>> {
        let has_succeeded = self.successes().next().is_some();
        let mut findings: Vec<Finding> = Vec::new();
        let mut seen = HashSet::new();
        for index in 0..self.trials.len() {
            let Trial { input, validity, answer } = &self.trials[index];
            let (input, answer, is_valid) = (input.clone(), answer.clone(), *validity == Validity::Valid);
            let is_crash = match answer.ending {
                Ending::Hang | Ending::Breakdown => true,
                Ending::Error(Cause::Crash | Cause::BrokenOutput) => is_valid,
                Ending::Error(Cause::RejectedValue) => {
                    is_valid
                        && has_succeeded
                        && matches!(input.change, Change::Ordinary | Change::Lacks(_) | Change::Choice(_))
                }
                _ => false,
            };
            if findings.len() == MAX_FINDINGS {
                break;
            } else if is_crash && seen.insert(answer.signature(&input.arguments)) {
                let (arguments, answer) = self.shrink(&input, answer).await?;
                findings.push(Finding::Crash { arguments, answer });
            } else if is_valid
                && has_succeeded
                && answer.ending == Ending::Error(Cause::Unknown)
                && self.is_unsupported(&input, &answer).await?
            {
                let (arguments, answer) = self.shrink(&input, answer).await?;
                findings.push(Finding::Unsupported { input: Input { arguments, ..input }, answer });
            } else if answer.ending == Ending::Success
                && self.trials[index].validity == Validity::Invalid
                && !matches!(input.change, Change::Loose | Change::Huge)
            {
                let error = self.validators[1].validate(&input.arguments).err();
                if seen.insert(error.map(|error| error.schema_path().to_string()).unwrap_or_default()) {
                    findings.push(Finding::Accepted(input));
                }
            }
        }
        Ok(findings)
    }

    async fn shrink(&self, input: &Input, mut answer: Answer) -> Result<(Value, Answer)> {
        let mut arguments = input.arguments.clone();
        let usual = parts(&self.base);
        let is_made_up = |text: &Value| input.change == Change::Odd && usual.iter().all(|(_, part)| *part != text);
        let (signature, validity) = (answer.signature(&arguments), self.validity(&arguments));
        let mut calls_left = match answer.ending {
            Ending::Hang => 0,
            Ending::Breakdown => MAX_BREAKDOWNS,
            _ => MAX_SHRINKING_CALLS,
        };
        let mut tried = HashSet::new();
        'smaller: loop {
            for candidate in smaller(&arguments, is_made_up) {
                if calls_left > 0 && self.validity(&candidate) == validity && tried.insert(candidate.to_string()) {
                    calls_left -= 1;
                    let other = self.runner.attempt(self.tool, &candidate).await?;
                    if other.ending == answer.ending && other.signature(&candidate) == signature {
                        (arguments, answer) = (candidate, other);
                        continue 'smaller;
                    }
                }
            }
            return Ok((arguments, answer));
        }
    }

    /// Whether an error that might be a refusal is about something that the schema plainly offers.
    async fn is_unsupported(&self, input: &Input, answer: &Answer) -> Result<bool> {
        Ok(match &input.change {
            Change::Lacks(name) => clues::is_unexplained(answer, name),
            Change::Choice(place) => {
                clues::is_about_choice(answer, &self.tool.input, &input.arguments, place)
                    && self.never_works(&input.arguments, place, answer).await?
            }
            _ => false,
        })
    }

    /// Whether the choice at `place` gives that same error in every input in which another choice has succeeded.
    async fn never_works(&self, arguments: &Value, place: &str, answer: &Answer) -> Result<bool> {
        let Some(choice) = arguments.pointer(place) else { return Ok(false) };
        if self.successes().any(|success| success.pointer(place) == Some(choice)) {
            return Ok(false);
        }
        for success in self.successes().take(MAX_SHRINKING_CALLS) {
            let mut other = success.clone();
            other.pointer_mut(place).into_iter().for_each(|own| own.clone_from(choice));
            if other != *success && self.validity(&other) == Validity::Valid {
                let again = self.runner.attempt(self.tool, &other).await?;
                if again.ending != answer.ending || gist(&again.text, &other) != gist(&answer.text, arguments) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

impl Answer {
    /// The same for two inputs that meet the same fault.
    fn signature(&self, arguments: &Value) -> String {
        let is_place = |line: &&str| ["at ", "File \""].iter().any(|start| line.trim_start().starts_with(start));
        let places: String = self.traceback.lines().filter(is_place).collect();
        if places.is_empty() { gist(&self.text, arguments) } else { places }
    }
}
