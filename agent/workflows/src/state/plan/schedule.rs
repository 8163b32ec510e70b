//! What may run next, and what the result of a job means.

use std::ops::RangeInclusive;

use helve_wording::one_line;

use super::{COORDINATOR, Component, Plan, Progress, Review};
use crate::state::{EvidenceId, Ledger, Proof, Scope};

const WORKERS: RangeInclusive<usize> = 5..=10;
/// Counts reopenings by review findings and by failed checks together.
const MAX_REOPENINGS: u32 = 3;
/// A page with less text than this, and nothing else, is a placeholder.
const LEAST_PAGE_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Job {
    Work(String),
    /// Runs only its checks, with no model.
    Recheck(String),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Next {
    Wait,
    /// Nothing more can happen until the coordinator has dealt with this.
    Consult(String),
    /// The coordinator has a message.
    Mail,
    Review,
    Blocked(String),
    Done,
}

impl Plan {
    /// As many as the plan has independent components, within bounds.
    pub(crate) fn worker_limit(&self) -> usize {
        let depths: Vec<usize> = self.depths();
        let width = depths.iter().map(|depth| depths.iter().filter(|other| *other == depth).count()).max();
        width.unwrap_or_default().clamp(*WORKERS.start(), *WORKERS.end())
    }

    /// For each component, the length of its longest chain of dependencies.
    fn depths(&self) -> Vec<usize> {
        self.components.iter().fold(Vec::new(), |mut depths, component| {
            let earlier = self.components.iter().zip(&depths);
            let below = earlier.filter(|(other, _)| component.spec.depends_on.contains(&other.spec.id));
            depths.push(below.map(|(_, depth)| depth + 1).max().unwrap_or_default());
            depths
        })
    }

    /// Returns the jobs that now count as running, and what else is due. `capacity` is how many requests the model's
    /// service takes at once.
    pub(crate) fn advance(&mut self, ledger: &Ledger, capacity: usize) -> (Vec<Job>, Next) {
        self.mark_stale(ledger);
        if let Some(next) = self.obstacle() {
            return (Vec::new(), next);
        }
        if !self.is_integrating && self.components.iter().all(|component| component.progress == Progress::Verified) {
            self.is_integrating = true;
            self.components.iter_mut().for_each(|component| component.progress = Progress::Stale);
        }
        let mut started = Vec::new();
        let limit = self.worker_limit().min(capacity);
        while self.components.iter().filter(|component| component.is_running()).count() < limit
            && let Some(index) = self.components.iter().position(|component| self.may_start(component))
        {
            started.push(self.start(index, ledger));
        }
        (started, self.due(ledger))
    }

    fn due(&self, ledger: &Ledger) -> Next {
        if self.unread(COORDINATOR).any(|message| message.to == COORDINATOR) {
            return Next::Mail;
        } else if self.components.iter().any(Component::is_running) {
            return Next::Wait;
        }
        let failed = self.described(|component| match &component.progress {
            Progress::Failed(reason) => Some(reason.as_str()),
            _ => None,
        });
        if !failed.is_empty() {
            return Next::Consult(format!(
                "These components have failed. Call resume_component with better advice, or change the plan:{failed}"
            ));
        }
        if self.is_approved(ledger) { Next::Done } else { Next::Review }
    }

    fn obstacle(&self) -> Option<Next> {
        let exhausted = self.described(|component| {
            component.notes.last().filter(|_| component.reopenings > MAX_REOPENINGS).map(String::as_str)
        });
        let interrupted = self.described(|one| (one.progress == Progress::Interrupted).then_some("interrupted"));
        if self.components.is_empty() {
            Some(if self.answer.is_some() {
                Next::Done
            } else {
                Next::Consult("There is no plan yet. Call set_plan.".into())
            })
        } else if !exhausted.is_empty() {
            Some(Next::Blocked(format!("This is still open after being reopened {MAX_REOPENINGS} times:{exhausted}")))
        } else if !interrupted.is_empty() {
            Some(Next::Consult(format!(
                "These workers were interrupted, and may have left work half done. Look at it, and then call \
                 resume_component for each, or change the plan. What is verified will not be redone.{interrupted}"
            )))
        } else {
            None
        }
    }

    fn described<'a>(&'a self, about: impl Fn(&'a Component) -> Option<&'a str>) -> String {
        self.components.iter().filter_map(|one| Some(format!("\n- {}: {}", one.spec.id, about(one)?))).collect()
    }

    pub(crate) fn mark_stale(&mut self, ledger: &Ledger) {
        for index in 0..self.components.len() {
            let component = &self.components[index];
            if component.progress == Progress::Verified && self.check_evidence(component, ledger).is_err() {
                self.components[index].progress = Progress::Stale;
            }
        }
    }

    fn may_start(&self, component: &Component) -> bool {
        let id = &component.spec.id;
        let scope = &component.spec.scope;
        // Neither may change what the other works on or builds on.
        let collides = |other: &Component| {
            scope.overlaps(&self.concerns(&other.spec.id)) || other.spec.scope.overlaps(&self.concerns(id))
        };
        matches!(component.progress, Progress::Waiting | Progress::Stale)
            && self.dependencies(id).iter().all(|dependency| dependency.progress == Progress::Verified)
            && !self.waits_for_pilot(id)
            && !self.components.iter().filter(|other| other.is_running()).any(collides)
    }

    pub(crate) fn waits_for_pilot(&self, id: &str) -> bool {
        let pilot = self.components.iter().find(|component| component.spec.pilot && !self.has_pilot_passed);
        pilot.is_some_and(|pilot| {
            pilot.spec.id != id && self.dependencies(&pilot.spec.id).iter().all(|needed| needed.spec.id != id)
        })
    }

    fn start(&mut self, index: usize, ledger: &Ledger) -> Job {
        let component = &mut self.components[index];
        let id = component.spec.id.clone();
        if component.progress == Progress::Stale {
            (component.progress, component.rechecks) = (Progress::Rechecking, component.rechecks + 1);
            return Job::Recheck(id);
        }
        component.scope_before.get_or_insert_with(|| ledger.files.fingerprint(&component.spec.scope));
        (component.progress, component.rechecks, self.is_integrating) = (Progress::Working, 0, false);
        // A new worker has heard nothing yet.
        self.delivered.remove(&id);
        Job::Work(id)
    }

    /// Verifies a running component if `evidence` proves it done, and otherwise says why not.
    pub(crate) fn submit(&mut self, id: &str, evidence: Vec<EvidenceId>, ledger: &Ledger) -> Result<(), String> {
        let component = self.find(id)?;
        component.evidence = evidence;
        let component = component.clone();
        self.check_evidence(&component, ledger)?;
        if component.progress == Progress::Working
            && component.scope_before == Some(ledger.files.fingerprint(&component.spec.scope))
        {
            return Err(format!(
                "Nothing in {} has changed, so the checks say nothing of your task.",
                component.spec.scope
            ));
        }
        self.has_pilot_passed |= component.spec.pilot;
        // Checks that change files can make each other stale for ever.
        let keeps_changing = component.rechecks > 2 * self.components.len() + 2;
        let component = self.find(id)?;
        component.notes.clear();
        component.progress = if keeps_changing {
            Progress::Failed("checks keep changing its files.".to_owned())
        } else {
            Progress::Verified
        };
        Ok(())
    }

    fn check_evidence(&self, Component { spec, evidence, .. }: &Component, ledger: &Ledger) -> Result<(), String> {
        let concerns = self.concerns(&spec.id);
        let wanted = spec.checks.iter().map(|check| (check, false)).chain(spec.page.iter().map(|page| (page, true)));
        let problem = |(subject, is_page): (&String, bool)| {
            let is_of_it = |id: &&EvidenceId| {
                ledger.get(**id).is_some_and(|found| {
                    found.concerns == concerns
                        && found.proof.subject() == subject
                        && matches!(found.proof, Proof::Screenshot { .. }) == is_page
                })
            };
            match evidence.iter().find(is_of_it) {
                Some(id) if !ledger.passes(*id) => Some(ledger.explain(*id)),
                Some(id) => lacking_content(&ledger.get(*id)?.proof, &spec.shows),
                None => Some(format!("There is no evidence for `{subject}`.")),
            }
        };
        let problems: Vec<String> = wanted.filter_map(problem).collect();
        if problems.is_empty() { Ok(()) } else { Err(problems.join("\n\n")) }
    }

    /// Gives it a worker again, who is told `why`.
    pub(crate) fn reopen(&mut self, id: &str, why: String) {
        if let Ok(component) = self.find(id) {
            component.reopenings += u32::from(component.progress != Progress::Waiting);
            component.progress = Progress::Waiting;
            component.notes.push(why);
        }
    }

    pub(crate) fn fail(&mut self, id: &str, reason: String) {
        if let Ok(component) = self.find(id) {
            component.progress = Progress::Failed(reason);
        }
    }

    /// Marks all that was running as interrupted.
    pub(crate) fn interrupt(&mut self) {
        for component in &mut self.components {
            match component.progress {
                Progress::Working => component.progress = Progress::Interrupted,
                Progress::Rechecking => component.progress = Progress::Stale,
                _ => {}
            }
        }
    }

    /// The user has chosen to go on, so the retry counts start again.
    pub(crate) fn renew(&mut self) {
        self.interrupt();
        self.answer = None;
        self.components.iter_mut().for_each(|component| component.reopenings = component.reopenings.min(1));
    }

    pub(crate) fn record_review(&mut self, review: Review) -> Result<(), String> {
        review.findings.iter().try_for_each(|finding| self.find(&finding.component).map(drop))?;
        for finding in &review.findings {
            self.reopen(&finding.component, format!("The review found: {}", finding.problem));
        }
        self.is_integrating &= review.findings.is_empty();
        self.reviews.push(review);
        Ok(())
    }

    pub(crate) fn is_approved(&self, ledger: &Ledger) -> bool {
        let fingerprint = ledger.files.fingerprint(&Scope::everything());
        self.reviews.last().is_some_and(|review| review.findings.is_empty() && review.fingerprint == fingerprint)
    }
}

/// A page with next to nothing on it has no faults either.
fn lacking_content(proof: &Proof, shows: &[String]) -> Option<String> {
    let Proof::Screenshot { page, audit, .. } = proof else { return None };
    let content = audit.content()?;
    if content.parts == 0 && content.text.chars().count() < LEAST_PAGE_CHARS {
        return Some(format!(
            "{page} shows only {:?}, with no control, picture, list or table. Build it.",
            content.text
        ));
    }
    let text = content.text.to_lowercase();
    let is_shown = |wanted: &str| text.contains(&one_line(wanted).to_lowercase());
    shows
        .iter()
        .find(|wanted| !is_shown(wanted))
        .map(|wanted| format!("{page} does not show {wanted:?}, which the plan asks for."))
}
