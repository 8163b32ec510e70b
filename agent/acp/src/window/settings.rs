//! Providers and models, for a window that has no settings of its own.

use anyhow::Result;
use helve_host::AgentOptions;
use helve_host::models::Models;
use helve_providers::Secret;

use super::Window;
use crate::chat::OpenChat;
use crate::protocol::{Saved, Setting};
use crate::standard::{self, EFFORT, MODEL};

impl Window {
    pub(crate) async fn list_models(&self, chat: Option<&OpenChat>) -> Result<Models> {
        let options = chat.map_or_else(|| self.hub.launch.options.clone(), |chat| chat.environment.options());
        Models::list(self.host(), &options).await
    }

    pub(crate) async fn save(&self, chat: &OpenChat, setting: Setting) -> Result<Saved> {
        let host = self.host();
        let mut warning = None;
        match setting {
            Setting::Model { id } => self.choose(chat, MODEL, Some(&id))?,
            Setting::Effort { level } => self.choose(chat, EFFORT, level.as_deref())?,
            Setting::ContextSize { model, size } => host.save_context_size(&model, size)?,
            Setting::Key { provider, key } => match Secret::new(&key) {
                Some(key) => warning = host.keep_key(&provider, key).await?,
                None => host.forget_key(&provider).await?,
            },
            Setting::Provider { provider, key, model } => {
                warning = host.add_provider(&provider, &key, &model).await?;
                let options = chat.environment.options();
                chat.environment.set_options(AgentOptions { provider: None, base_url: None, ..options });
                self.choose(chat, MODEL, Some(&format!("{}/{model}", provider.name)))?;
            }
            Setting::NoProvider { name } => host.remove_provider(&name).await?,
        }
        self.hub.announce_options(true);
        Ok(Saved { warning })
    }

    /// Where a flag or an editor's setting would win over the file, the choice is the chat's own.
    fn choose(&self, chat: &OpenChat, option: &str, mut value: Option<&str>) -> Result<()> {
        if self.hub.launch.saves_model {
            self.host().save_choice(option, value.take())?;
        }
        standard::set_option(chat, option, value.or(Some(helve_host::DEFAULT_CHOICE)), true)
    }
}
