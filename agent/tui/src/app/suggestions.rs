//! What the `@` and `/` menus offer.

use super::commands::COMMANDS;
use super::{App, Update};
use crate::composer::Query;
use crate::list::Choice;

/// The conversation's own commands that mean nothing without words after them.
const NEED_WORDS: [&str; 2] = ["debug", "plan"];

impl App {
    /// Answers what has just been typed, if that is something to complete.
    pub(super) fn suggest(&mut self) {
        let Some(query) = self.composer.menu.take_query() else { return };
        let (host, files) = (self.host().clone(), self.files.clone());
        self.in_background(move || {
            let (config, wanted) = (host.config(&drop).unwrap_or_default(), query.text().to_lowercase());
            let mut choices = Vec::new();
            if let Query::Command(_) = query {
                choices.extend(COMMANDS.map(|(name, about)| Choice::new(name, about, false)));
                choices.extend(host.slash_commands(&config).into_iter().map(|command| {
                    let needs_words = command.is_skill || NEED_WORDS.contains(&command.name.as_str());
                    Choice::new(command.name, command.description, needs_words)
                }));
                choices.retain(|choice| choice.label.contains(&wanted));
                choices.sort_by_key(|choice| (choice.label.find(&wanted), choice.label.clone()));
            } else {
                let agents = host.agents(&config, &drop);
                let named = agents.subagents().filter(|agent| agent.name.starts_with(&wanted));
                choices.extend(
                    named.map(|agent| Choice::new(&agent.name, format!("subagent · {}", agent.description), false)),
                );
                let paths = files.iter().flat_map(|files| files.search(&wanted));
                choices.extend(paths.map(|path| Choice::new(path, "", true)));
            }
            Update::Suggestions(query, choices)
        });
    }
}
