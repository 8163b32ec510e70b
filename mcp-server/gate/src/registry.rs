use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use helve_workspace::Digest;

use crate::tool::Typed;
use crate::validation::clip;
use crate::{Call, Registered, Source, Tool, ToolError, ToolSpec};

/// The tools on offer, in the order that they are listed.
#[derive(Clone, Default)]
pub struct Registry {
    tools: Vec<Arc<Registered>>,
    /// The built-in ones that are not on offer to this caller, each with the limit that keeps it out.
    withheld: Vec<(Arc<Registered>, Limit)>,
    on_demand: Vec<(&'static str, &'static str)>,
    sources: Vec<Arc<dyn Source>>,
    /// Kept, since they also hold for tools that are found later.
    limits: Vec<Limit>,
}

#[derive(Clone)]
pub(crate) struct Limit {
    pub(crate) keeps: Arc<dyn Fn(&ToolSpec) -> bool + Send + Sync>,
    /// Why the other tools are refused. With none, they are treated as unknown.
    pub(crate) reason: Option<Arc<str>>,
}

impl Registry {
    pub fn with<T: Tool>(self) -> Self {
        self.with_state::<T, ()>(&Arc::default())
    }

    pub fn with_state<T: Tool<State>, State: Send + Sync + 'static>(mut self, state: &Arc<State>) -> Self {
        self.tools.push(Arc::new(Registered::new(T::spec(), Typed::<T, State>(Arc::clone(state), PhantomData))));
        self
    }

    pub fn with_source(mut self, source: Arc<dyn Source>) -> Self {
        self.sources.push(source);
        self
    }

    pub(crate) fn prefer(&mut self, source: Arc<dyn Source>) {
        self.sources.insert(0, source);
    }

    pub fn extend(&mut self, more: Self) {
        self.tools.extend(more.tools);
        self.on_demand.extend(more.on_demand);
        self.sources.extend(more.sources);
    }

    /// The agent is told only `summary` of this group, until it asks for more.
    pub fn on_demand(mut self, group: &'static str, summary: &'static str) -> Self {
        self.on_demand.push((group, summary));
        self
    }

    /// The name and summary of each on-demand group that has tools on offer, including the sources' groups.
    pub fn groups_on_demand(&self) -> Vec<(String, String)> {
        let built_in = self.on_demand.iter().filter(|(group, _)| self.specs().any(|spec| spec.group == *group));
        let mut groups: Vec<_> =
            built_in.map(|(group, summary)| ((*group).to_owned(), (*summary).to_owned())).collect();
        for (_, stub) in self.found_groups() {
            if groups.iter().all(|(group, _)| *group != stub.group) {
                groups.push((stub.group, stub.description));
            }
        }
        groups
    }

    pub fn is_on_demand(&self, group: &str) -> bool {
        if self.specs().any(|spec| spec.group == group) {
            return self.on_demand.iter().any(|(name, _)| *name == group);
        }
        self.found_groups().any(|(_, stub)| stub.group == group)
    }

    pub(crate) fn found_groups(&self) -> impl Iterator<Item = (&dyn Source, ToolSpec)> {
        let all = self.sources.iter().flat_map(|source| source.groups().into_iter().map(move |stub| (&**source, stub)));
        all.filter(|(_, stub)| self.admits(stub))
    }

    pub(crate) fn limit(&mut self, limit: Limit) {
        let others = self.tools.extract_if(.., |tool| !(limit.keeps)(&tool.spec));
        self.withheld.extend(others.map(|tool| (tool, limit.clone())));
        self.limits.push(limit);
    }

    /// Whether this caller's limits would let it have such a tool.
    pub fn admits(&self, spec: &ToolSpec) -> bool {
        self.limits.iter().all(|limit| (limit.keeps)(spec))
    }

    pub fn offers(&self, name: &str) -> bool {
        self.specs().any(|spec| spec.name == name)
    }

    /// True also for one that is withheld from this caller.
    pub fn is_built_in(&self, name: &str) -> bool {
        self.offers(name) || self.withheld.iter().any(|(tool, _)| tool.spec.name == name)
    }

    /// The built-in ones.
    pub fn specs(&self) -> impl Iterator<Item = &ToolSpec> {
        self.tools.iter().map(|tool| &tool.spec)
    }

    /// The built-in ones, and those that have been found so far.
    pub fn known(&self) -> Vec<Arc<Registered>> {
        let found = self.sources.iter().flat_map(|source| source.known());
        let found = found.filter(|tool| self.admits(&tool.spec) && !self.is_built_in(&tool.spec.name));
        self.tools.iter().cloned().chain(found).collect()
    }

    /// A stub for each of `names` that a source may have, whether or not this caller may use it.
    pub fn claims(&self, names: &[&str]) -> Vec<ToolSpec> {
        self.sources
            .iter()
            .flat_map(|source| source.claims(names))
            .filter(|stub| !self.is_built_in(&stub.name))
            .collect()
    }

    /// It changes whenever the list of tools may have.
    pub fn stamp(&self) -> Vec<Digest> {
        self.sources.iter().map(|source| source.stamp()).collect()
    }

    /// Also finds a tool that is withheld for a reason. For one that is not loaded yet, it gives a stub.
    pub fn spec(&self, name: &str) -> Result<Cow<'_, ToolSpec>, ToolError> {
        let withheld = self.withheld.iter().filter(|(_, limit)| limit.reason.is_some()).map(|(tool, _)| &tool.spec);
        if let Some(spec) = self.specs().chain(withheld).find(|spec| spec.name == name) {
            return Ok(Cow::Borrowed(spec));
        }
        let found = self.known().into_iter().find(|tool| tool.spec.name == name).map(|tool| tool.spec.clone());
        found.or_else(|| self.claims(&[name]).pop()).map(Cow::Owned).ok_or_else(|| self.refusal(name, None))
    }

    pub(crate) async fn load_group(&self, group: &str, call: &Call) -> Result<String, ToolError> {
        let source = self.found_groups().find(|(_, stub)| stub.group == group);
        match source {
            Some((source, _)) => source.load(group, call).await,
            None => Ok(String::new()),
        }
    }

    pub(crate) async fn find(&self, name: &str, call: &Call) -> Result<Arc<Registered>, ToolError> {
        if let Some(tool) = self.tools.iter().find(|tool| tool.spec.name == name) {
            return Ok(Arc::clone(tool));
        } else if let Some((_, limit)) = self.withheld.iter().find(|(tool, _)| tool.spec.name == name) {
            return Err(self.refusal(name, Some(limit)));
        }
        let claimed = self.sources.iter().find_map(|source| Some((source, source.claims(&[name]).pop()?)));
        let (source, stub) = claimed.ok_or_else(|| self.refusal(name, None))?;
        match self.limits.iter().find(|limit| !(limit.keeps)(&stub)) {
            Some(limit) => Err(self.refusal(name, Some(limit))),
            None => source.find(name, call).await,
        }
    }

    fn refusal(&self, name: &str, limit: Option<&Limit>) -> ToolError {
        let known = self.known();
        let names: Vec<&str> = known.iter().map(|tool| tool.spec.name.as_str()).collect();
        let advice = if names.is_empty() {
            "Answer without tools.".to_owned()
        } else {
            format!("Use one of: {}.", names.join(", "))
        };
        match limit.and_then(|limit| limit.reason.as_ref()) {
            Some(reason) => ToolError::Refused(format!("{name} may not be used: {reason}.\n{advice}")),
            None => ToolError::Failed(format!("There is no tool `{}`.\n{advice}", clip(name))),
        }
    }
}
