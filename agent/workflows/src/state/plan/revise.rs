//! Accepts a plan from the coordinator, or rejects it with a reason.

use std::path::{Component as PathPart, Path};

use super::{COORDINATOR, Component, EVERYONE, Plan, Progress, Spec};
use crate::state::{Edit, Ledger, why_no_check};

const PAGE_ENDINGS: [&str; 3] = ["html", "htm", "css"];

impl Plan {
    /// A component whose spec is unchanged keeps all that it has achieved.
    pub(crate) fn revise(&mut self, brief: String, mut specs: Vec<Spec>) -> Result<(), String> {
        for spec in &mut specs {
            spec.tidy().map_err(|problem| format!("The component \"{}\" {problem}.", spec.id))?;
        }
        self.check_ui(&specs)?;
        let specs = in_order(specs)?;
        let revised =
            Self { components: specs.into_iter().map(|spec| self.carried_over(spec)).collect(), ..Self::default() };
        for old in &self.components {
            let id = &old.spec.id;
            let mut needed = std::iter::once(old).chain(self.dependencies(id));
            if old.is_running() && needed.any(|one| revised.get(&one.spec.id).is_none_or(|new| new.spec != one.spec)) {
                return Err(format!("{id} is running, so it and what it depends on must stay as they are for now."));
            } else if revised.get(id).is_none() && old.reopenings > 0 && old.progress != Progress::Verified {
                return Err(format!("{id} has an open finding, so it cannot be left out. Change it instead."));
            }
        }
        let pilot = |plan: &Self| plan.components.iter().find(|one| one.spec.pilot).map(|one| one.spec.id.clone());
        self.has_pilot_passed &= pilot(self) == pilot(&revised);
        self.dropped.extend(self.components.iter().map(|old| old.spec.id.clone()));
        self.dropped.retain(|id| revised.get(id).is_none());
        (self.brief, self.components, self.is_integrating) = (brief, revised.components, false);
        // A plan that follows an answer means that there is work after all, which must be reported.
        self.answer = None;
        Ok(())
    }

    /// Lets a component that failed or was interrupted have a worker again.
    pub(crate) fn resume(&mut self, id: &str, note: Option<String>) -> Result<(), String> {
        let component = self.find(id)?;
        let earlier = match &component.progress {
            Progress::Interrupted => "An earlier worker was interrupted. See what it left before you go on.".to_owned(),
            Progress::Failed(reason) => format!("An earlier worker failed: {reason}"),
            _ => return Err(format!("{id} has neither failed nor been interrupted. To change it, call set_plan.")),
        };
        component.notes.extend([earlier].into_iter().chain(note));
        (component.progress, component.rechecks) = (Progress::Waiting, 0);
        Ok(())
    }

    /// Whether `path` is in the scope of a component whose page is checked.
    pub(crate) fn has_page_for(&self, path: &str) -> bool {
        self.components.iter().any(|one| one.spec.page.is_some() && one.spec.scope.contains(path))
    }

    /// A page that the component has changed although its spec names no page to check.
    pub(crate) fn unseen_page(&self, id: &str, ledger: &Ledger) -> Option<String> {
        let spec = &self.get(id).filter(|component| component.spec.page.is_none())?.spec;
        let is_unseen = |edit: &&Edit| {
            edit.after.is_some()
                && !edit.is_test
                && is_page(&edit.path)
                && spec.scope.contains(&edit.path)
                && !self.has_page_for(&edit.path)
        };
        ledger.edits.iter().find(is_unseen).map(|edit| edit.path.clone())
    }

    fn carried_over(&self, spec: Spec) -> Component {
        let Some(old) = self.get(&spec.id).cloned() else { return Component { spec, ..Component::default() } };
        if old.spec == spec {
            return old;
        }
        let scope_before = old.scope_before.filter(|_| old.spec.scope == spec.scope);
        Component { spec, progress: Progress::Waiting, evidence: Vec::new(), scope_before, ..old }
    }

    fn check_ui(&self, specs: &[Spec]) -> Result<(), String> {
        let pilots = specs.iter().filter(|spec| spec.pilot).count();
        if specs.iter().all(|spec| spec.page.is_none()) {
            Ok(())
        } else if self.art.is_none() {
            Err("This is UI work, so call set_art_direction first.".to_owned())
        } else if pilots == 1 {
            Ok(())
        } else {
            Err(format!("UI work needs exactly one component with a page and \"pilot\": true, and this has {pilots}."))
        }
    }
}

impl Spec {
    /// An error is the end of a sentence.
    fn tidy(&mut self) -> Result<(), String> {
        self.page.take_if(|page| page.trim().is_empty());
        self.scope.0 = self.scope.0.iter().map(|path| plain_path(path)).collect::<Result<_, _>>()?;
        let is_in_id = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
        if !self.id.chars().all(is_in_id) || [COORDINATOR, EVERYONE, "reviewer"].contains(&self.id.as_str()) {
            Err("needs another id, of letters, digits, - and _".to_owned())
        } else if self.scope.0.is_empty() {
            Err("has no scope. List the files and folders that it may change".to_owned())
        } else if self.checks.is_empty() && self.page.is_none() {
            Err("has no checks, so it could never be verified. Give a command that passes only once it is done".into())
        } else if let Some((check, why)) = self.checks.iter().find_map(|check| Some((check, why_no_check(check)?))) {
            Err(format!("has the check `{check:.100}`, which {why}"))
        } else if self.page.is_none() && (self.pilot || self.scope.0.iter().any(|path| is_page(path))) {
            Err("is UI work, so it needs a page: the HTML file or loopback address that shows it".to_owned())
        } else {
            Ok(())
        }
    }
}

fn is_page(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|ending| PAGE_ENDINGS.iter().any(|own| ending == *own))
}

fn plain_path(given: &str) -> Result<String, String> {
    let path = given.trim().trim_end_matches("/*").trim_end_matches("/**");
    let parts = Path::new(path).components().filter(|part| *part != PathPart::CurDir);
    if path.is_empty() || path.contains(['*', '?']) || parts.clone().any(|part| part == PathPart::ParentDir) {
        return Err(format!("has \"{given:.100}\" in its scope. Name files and folders, with no pattern and no .."));
    }
    let path = parts.collect::<std::path::PathBuf>().to_string_lossy().into_owned();
    Ok(if path.is_empty() { ".".to_owned() } else { path })
}

/// Sorts each after those that it depends on, and otherwise keeps the order.
fn in_order(mut specs: Vec<Spec>) -> Result<Vec<Spec>, String> {
    for (index, spec) in specs.iter().enumerate() {
        if specs[..index].iter().any(|earlier| earlier.id == spec.id) {
            return Err(format!("Two components are called {}. Give each its own id.", spec.id));
        } else if let Some(unknown) = spec.depends_on.iter().find(|id| specs.iter().all(|other| other.id != **id)) {
            return Err(format!(
                "{} depends on \"{unknown:.60}\", which is not in the plan. Add it, or correct the id.",
                spec.id
            ));
        }
    }
    let mut ordered = Vec::new();
    while !specs.is_empty() {
        let is_free = |spec: &Spec| awaited_by(spec, &specs).is_none();
        let index = specs.iter().position(is_free).ok_or_else(|| describe_cycle(&specs))?;
        ordered.push(specs.remove(index));
    }
    Ok(ordered)
}

fn awaited_by<'a>(spec: &Spec, among: &'a [Spec]) -> Option<&'a Spec> {
    among.iter().find(|other| spec.depends_on.contains(&other.id))
}

/// Each of `stuck` waits for another of them, so following the dependencies must reach a cycle.
fn describe_cycle(stuck: &[Spec]) -> String {
    let walk = std::iter::successors(stuck.first(), |spec| awaited_by(spec, stuck)).map(|spec| spec.id.as_str());
    let walk: Vec<&str> = walk.take(stuck.len() + 1).collect();
    let start = walk[..stuck.len()].iter().rposition(|id| Some(id) == walk.last()).unwrap_or_default();
    format!("The dependencies form a cycle: {}. Remove one of them.", walk[start..].join(" → "))
}
