//! What the `@` and `/` menus offer.

use helve_host::Host;
use helve_workspace::Picker;

use super::App;
use super::commands::COMMANDS;
use crate::composer::Query;
use crate::list::Choice;
use crate::update::Update;

/// The conversation's own commands that mean nothing without words after them.
const NEED_WORDS: [&str; 2] = ["debug", "plan"];

impl App {
    /// Fills the menu, if what has just been typed can be completed.
    pub(super) fn suggest(&mut self) {
        let Some(query) = self.composer.menu.take_query() else { return };
        let host = self.host().clone();
        let wanted = query.text().to_lowercase();
        if let Query::Command(_) = query {
            // At once, since Enter may be the very next key.
            self.composer.menu.answer(&query, commands(&host, &wanted));
        } else {
            let files = self.files.clone();
            self.in_background(move || Update::Suggestions(query, mentions(&host, files.as_ref(), &wanted)));
        }
    }
}

fn commands(host: &Host, wanted: &str) -> Vec<Choice<bool>> {
    let mut choices = Vec::from(COMMANDS.map(|(name, about)| Choice::new(name, about, false)));
    choices.extend(host.slash_commands(&host.config_or_default()).into_iter().map(|command| {
        let needs_words = command.is_skill || NEED_WORDS.contains(&command.name.as_str());
        Choice::new(command.name, command.description, needs_words)
    }));
    choices.retain(|choice| choice.label.contains(wanted));
    choices.sort_by_key(|choice| (choice.label.find(wanted), choice.label.clone()));
    choices
}

fn mentions(host: &Host, files: Option<&Picker>, wanted: &str) -> Vec<Choice<bool>> {
    let agents = host.agents(&host.config_or_default(), &drop);
    let named = agents.subagents().filter(|agent| agent.name.starts_with(wanted));
    let named = named.map(|agent| Choice::new(&agent.name, format!("subagent · {}", agent.description), false));
    let paths = files.into_iter().flat_map(|files| files.search(wanted));
    named.chain(paths.map(|path| Choice::new(path, "", true))).collect()
}
