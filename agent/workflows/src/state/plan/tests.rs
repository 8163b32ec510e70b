//! Random plans meet random events, among them kills. The rules are checked against the specs alone.

use std::collections::BTreeSet;

use helve_browser::{Aspect, Audit, Measure};
use helve_workspace::Digest;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::{ArtDirection, Finding, Job, Next, Plan, Progress, Review, Spec};
use crate::state::{EvidenceId, File, Ledger, Proof, Scope};

const PATHS: [&str; 16] = ["a", "a/x", "a/y", "A/x/z", "ab", "b", "b/x", "c", "d", "e", "f", "g", "h", "i", "j", "k"];

#[derive(Clone, Debug)]
enum Event {
    Pass,
    Fail,
    /// Its worker says that it is done, with no evidence.
    Claim,
    UserEdit,
    Kill,
}

fn spec(id: &str, depends_on: &[&str], scope: &[&str]) -> Spec {
    let owned = |texts: &[&str]| texts.iter().map(ToString::to_string).collect();
    let (depends_on, scope, checks) = (owned(depends_on), Scope(owned(scope)), vec![format!("check {id}")]);
    Spec { id: id.to_owned(), task: "Do it.".to_owned(), depends_on, scope, checks, ..Spec::default() }
}

/// What it may depend on, its scope, and whether it is independent after all.
type Draft = (Vec<Index>, Vec<&'static str>, bool);

fn specs() -> impl Strategy<Value = Vec<Spec>> {
    let one = (prop::collection::vec(any::<Index>(), 0..3), prop::sample::subsequence(&PATHS[..], 1..3), any::<bool>());
    let build = |(parts, pilot): (Vec<Draft>, Option<Index>)| {
        let mut specs: Vec<Spec> = Vec::new();
        for (needs, scope, is_free) in &parts {
            let needs =
                needs.iter().filter(|_| !specs.is_empty() && !is_free).map(|index| index.get(&specs).id.as_str());
            specs.push(spec(&format!("c{}", specs.len()), &needs.collect::<Vec<_>>(), scope));
        }
        if let Some(pilot) = pilot.map(|index| index.get_mut(&mut specs)) {
            (pilot.pilot, pilot.page) = (true, Some("page.html".to_owned()));
        }
        specs
    };
    (prop::collection::vec(one, 1..16), any::<Option<Index>>()).prop_map(build).prop_shuffle()
}

fn events() -> impl Strategy<Value = Vec<(Event, Index)>> {
    use Event::{Claim, Fail, Kill, Pass, UserEdit};
    prop::collection::vec(
        (prop::sample::select(vec![Pass, Pass, Pass, Pass, Fail, Claim, UserEdit, Kill]), any::<Index>()),
        0..60,
    )
}

fn planned(specs: Vec<Spec>) -> Result<Plan, String> {
    let mut plan =
        Plan { art: Some(ArtDirection { direction: "Calm.".into(), references: Vec::new() }), ..Plan::default() };
    plan.revise("Brief.".to_owned(), specs).map(|()| plan)
}

struct World {
    specs: Vec<Spec>,
    plan: Plan,
    ledger: Ledger,
    running: Vec<Job>,
    ever_verified: BTreeSet<String>,
    /// Those whose checks have failed since they were verified.
    broken: BTreeSet<String>,
    edits: usize,
}

fn id_of(job: &Job) -> &String {
    let (Job::Work(id) | Job::Recheck(id)) = job;
    id
}

impl World {
    fn of(specs: Vec<Spec>) -> Self {
        let (ledger, running, ever_verified, broken) = Default::default();
        Self { plan: planned(specs.clone()).unwrap(), specs, ledger, running, ever_verified, broken, edits: 0 }
    }

    fn spec(&self, id: &str) -> &Spec {
        self.specs.iter().find(|spec| spec.id == id).unwrap()
    }

    fn needs(&self, id: &str) -> BTreeSet<String> {
        self.spec(id)
            .depends_on
            .iter()
            .flat_map(|needed| self.needs(needed).into_iter().chain([needed.clone()]))
            .collect()
    }

    fn advance(&mut self, capacity: usize) -> Next {
        let (started, next) = self.plan.advance(&self.ledger, capacity);
        for job in started {
            self.assert_may_start(&job);
            self.running.push(job);
        }
        assert!(self.running.len() <= capacity.min(10));
        assert!(next != Next::Wait || !self.running.is_empty(), "it waits for nothing");
        if let Next::Consult(_) = next {
            self.specs.iter().for_each(|spec| drop(self.plan.resume(&spec.id, None)));
        }
        next
    }

    fn assert_may_start(&self, job: &Job) {
        let id = id_of(job);
        for needed in self.needs(id).iter().map(|needed| self.plan.get(needed).unwrap()) {
            assert_eq!(needed.progress, Progress::Verified, "{id} needs {needed:?}");
            assert!(
                !needed.evidence.is_empty() && needed.evidence.iter().all(|evidence| self.ledger.passes(*evidence))
            );
        }
        let folders = |id: &str| self.spec(id).scope.0.iter().map(|path| path.to_lowercase() + "/").collect::<Vec<_>>();
        for other in self.running.iter().flat_map(|other| folders(id_of(other))) {
            assert!(
                folders(id).iter().all(|own| !own.starts_with(&other) && !other.starts_with(own)),
                "{id} overlaps {other}"
            );
        }
        if let Some(pilot) = self.specs.iter().find(|spec| spec.pilot && !self.ever_verified.contains(&spec.id)) {
            assert!(pilot.id == *id || self.needs(&pilot.id).contains(id), "{id} began before the pilot passed");
        }
        if let Job::Work(_) = job {
            assert!(!self.ever_verified.contains(id) || self.broken.contains(id), "{id} is redone");
        }
    }

    fn edit(&mut self, path: &str) {
        self.edits += 1;
        self.ledger.files.set(path, Some(File { digest: Digest::of(self.edits.to_string()), is_test: false }));
    }

    fn evidence(&mut self, id: &str, status: i32) -> Vec<EvidenceId> {
        let measure = |screen: &str, aspect| Measure {
            screen: screen.into(),
            aspect,
            found: String::new(),
            faults: Vec::new(),
            content: None,
        };
        let audit =
            Audit(Audit::screens().flat_map(|screen| Aspect::ALL.map(|aspect| measure(screen, aspect))).collect());
        let page = self.spec(id).page.clone().map(|page| Proof::Screenshot { page, audit, pictures: Vec::new() });
        let proofs = [Proof::Command { command: format!("check {id}"), status: Some(status), tests: None }]
            .into_iter()
            .chain(page);
        proofs.map(|proof| self.ledger.record(proof, "", self.plan.concerns(id))).collect()
    }

    fn happen(&mut self, event: &Event, index: usize) {
        match event {
            Event::UserEdit => self.edit(PATHS[index % PATHS.len()]),
            Event::Kill => {
                let files = std::mem::take(&mut self.ledger.files);
                (self.plan, self.ledger) =
                    serde_json::from_value(serde_json::json!((&self.plan, &self.ledger))).unwrap();
                self.ledger.files = files;
                self.plan.renew();
                for job in self.running.drain(..).filter(|job| matches!(job, Job::Work(_))) {
                    assert_eq!(self.plan.get(id_of(&job)).unwrap().progress, Progress::Interrupted);
                    assert!(self.plan.clone().advance(&self.ledger, 10).0.is_empty(), "it resumes by itself");
                }
            }
            _ if self.running.is_empty() => {}
            _ => self.end_job(event, index % self.running.len()),
        }
    }

    fn end_job(&mut self, event: &Event, index: usize) {
        let job = self.running.remove(index);
        let id = id_of(&job);
        if let Job::Work(_) = job {
            self.edit(&self.spec(id).scope.0[0].clone());
        }
        let evidence = match event {
            Event::Claim => Vec::new(),
            _ => self.evidence(id, matches!(event, Event::Fail).into()),
        };
        let verdict = self.plan.submit(id, evidence, &self.ledger);
        assert_eq!(verdict.is_ok(), matches!(event, Event::Pass), "{verdict:?}");
        match (verdict, &job) {
            (Ok(()), _) if self.plan.get(id).unwrap().progress != Progress::Verified => {
                self.broken.extend([id.clone()]);
            }
            (Ok(()), _) => drop((self.ever_verified.insert(id.clone()), self.broken.remove(id))),
            (Err(problem), Job::Work(_)) => self.plan.fail(id, problem),
            (Err(problem), Job::Recheck(_)) => {
                self.broken.insert(id.clone());
                self.plan.reopen(id, problem);
            }
        }
    }

    /// Lets all go well until the plan asks for something else.
    fn run_on(&mut self, capacity: usize) -> Next {
        for _ in 0..2000 {
            match self.advance(capacity) {
                Next::Wait | Next::Consult(_) => self.happen(&Event::Pass, 0),
                next => return next,
            }
        }
        unreachable!("the plan never ends");
    }

    fn review(&mut self, faulty: Option<&str>) {
        let findings =
            faulty.iter().map(|id| Finding { component: (*id).to_owned(), problem: "Wrong.".into() }).collect();
        self.broken.extend(faulty.map(str::to_owned));
        let fingerprint = self.ledger.files.fingerprint(&Scope::everything());
        self.plan.record_review(Review { summary: String::new(), findings, fingerprint, unread: Vec::new() }).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn no_dependency_or_scope_rule_is_ever_broken(specs in specs(), events in events(), capacity in 1..13_usize) {
        let mut world = World::of(specs);
        for (event, index) in &events {
            prop_assert_ne!(world.advance(capacity), Next::Done);
            world.happen(event, index.index(1000));
        }
        if world.run_on(capacity) == Next::Review {
            world.review(None);
            prop_assert_eq!(world.advance(capacity), Next::Done);
            let mut evidence = world.plan.components.iter().flat_map(|component| &component.evidence);
            prop_assert!(evidence.all(|id| world.ledger.passes(*id)));
        } else {
            prop_assert!(world.plan.components.iter().any(|component| component.reopenings > 3));
        }
    }
}

#[test]
fn the_worker_limit_follows_the_independent_tasks() {
    for (tasks, capacity, limit, started) in [(2, 99, 5, 2), (7, 99, 7, 7), (14, 99, 10, 10), (14, 3, 10, 3)] {
        let mut plan =
            planned((0..tasks).map(|n| spec(&format!("c{n}"), &[], &[&format!("{n}.py")])).collect()).unwrap();
        assert_eq!((plan.worker_limit(), plan.advance(&Ledger::default(), capacity).0.len()), (limit, started));
    }
}

#[test]
fn a_finding_reopens_its_component_a_bounded_number_of_times() {
    let mut world = World::of(vec![spec("a", &[], &["a"]), spec("b", &["a"], &["b"])]);
    for _ in 0..4 {
        assert_eq!(world.run_on(5), Next::Review);
        world.review(Some("a"));
    }
    assert!(matches!(world.run_on(5), Next::Blocked(reason) if reason.contains("a: The review found: Wrong.")));
    assert!(world.plan.revise(String::new(), vec![spec("b", &[], &["b"])]).unwrap_err().contains("open finding"));
}

#[test]
fn an_edit_after_the_review_calls_for_checks_and_a_review_again() {
    let mut world = World::of(vec![spec("a", &[], &["a"]), spec("b", &["a"], &["b"])]);
    world.run_on(5);
    world.review(None);
    world.edit("a/x");
    assert_eq!(world.plan.clone().advance(&world.ledger, 5).0, [Job::Recheck("a".into())]);
    assert_eq!(world.run_on(5), Next::Review);
}

#[test]
fn a_bad_plan_goes_back_with_the_reason() {
    let with = |change: fn(&mut Spec)| {
        let mut only = spec("a", &[], &["a"]);
        change(&mut only);
        vec![only]
    };
    let cycle = vec![spec("x", &["a"], &["x"]), spec("a", &["b"], &["a"]), spec("b", &["a"], &["b"])];
    for (specs, reason) in [
        (cycle, "a cycle: a → b → a."),
        (vec![spec("a", &["a"], &["a"])], "a cycle: a → a."),
        (vec![spec("a", &["ghost"], &["a"])], "a depends on \"ghost\", which is not in the plan"),
        (vec![spec("a", &[], &["a"]), spec("a", &[], &["b"])], "Two components are called a"),
        (vec![spec("a", &[], &["src/*.py"])], "with no pattern"),
        (vec![spec("a", &[], &[])], "has no scope"),
        (vec![spec("all", &[], &["a"])], "needs another id"),
        (vec![spec("a", &[], &["index.html"])], "needs a page"),
        (with(|spec| spec.checks.clear()), "has no checks"),
        (with(|spec| spec.checks = vec!["echo ok && true".into()]), "does not touch the project"),
        (with(|spec| spec.page = Some("a.html".into())), "exactly one"),
    ] {
        let problem = planned(specs).unwrap_err();
        assert!(problem.contains(reason), "{problem}");
    }
}
