//! An editor window that speaks the `_helve/…` methods: one workspace, with its settings, chats and MCP endpoint.

mod approve;
mod debug;
mod editor;
mod mcp;
mod views;

use std::sync::Arc;

use anyhow::{Context, Result};
use helve_conversation::History;
use helve_gate::printable;
use helve_host::config::Overlay;
use helve_host::models::{Models, ProviderModels};
use helve_host::{AgentEnvironment, AgentOptions, Host};
use helve_providers::Secret;
use helve_workspace::{Picker, readable};
use parking_lot::Mutex;
use serde_json::{Map, json};

use self::debug::DebugBridge;
use self::editor::EditorLink;
use self::mcp::Mcp;
use self::views::{EventView, TranscriptView};
use crate::chat::View;
use crate::client::Client;
use crate::launch::Launch;
use crate::protocol::{
    Access, Background, Commands, Configure, Earlier, Files, FindFiles, KeptGrants, ListGrants, Nothing, ReadEarlier,
    Revoke, StopCommand, TryProvider,
};

pub(crate) struct Window {
    pub(crate) host: Host,
    pub(crate) mcp: Mcp,
    pub(crate) debug: Arc<DebugBridge>,
    client: Client,
    options: AgentOptions,
    configured: Mutex<Configured>,
}

/// From the latest `_helve/configure`.
#[derive(Default)]
struct Configured {
    storage: Storage,
    wants_transcript: bool,
    picker: Option<Picker>,
}

/// Where conversations are kept.
#[derive(Clone, Default)]
pub(crate) enum Storage {
    #[default]
    Workspace,
    Temporary(History),
    Memory,
}

impl Window {
    pub(crate) fn new(launch: &Launch, client: &Client) -> Self {
        let link = Arc::new(EditorLink { client: client.clone() });
        let debug = Arc::new(DebugBridge::new(client));
        let host = launch.host.clone().with_editor(Arc::clone(&link) as _, Arc::clone(&debug) as _);
        let watcher = client.clone();
        tokio::spawn(host.gate_without_settings().background_commands().clone().follow(move |mut commands| {
            for running in &mut commands {
                running.command = printable(&running.command).into_owned();
            }
            watcher.tell(&Background { commands });
        }));
        Self {
            mcp: Mcp::new(host.clone(), link),
            host,
            debug,
            client: client.clone(),
            options: launch.options.clone(),
            configured: Mutex::default(),
        }
    }

    pub(crate) fn configure(&self, request: Configure) -> Nothing {
        let Configure { settings, keys, key_addresses, mut excluded, access, temporary_folder, transcript } = request;
        let read_only = match access {
            Access::Trusted => None,
            Access::Untrusted => Some("the editor does not trust this workspace, so it is read-only"),
            Access::NoFolder => Some("no folder is open in the editor"),
        };
        let keys = keys.into_iter().filter_map(|(provider, key)| Some((provider, Secret::new(&key)?))).collect();
        self.host.set_overlay(Overlay { settings, keys, key_addresses, read_only, ..Overlay::default() });
        // Like the editor, skip a glob that does not parse.
        for globs in &mut excluded {
            globs.retain(|glob| Picker::new(self.host.workspace(), &[vec![glob.clone()]]).is_ok());
        }
        let storage = match (access, temporary_folder) {
            (Access::NoFolder, Some(folder)) => Storage::Temporary(History::at(&folder)),
            (Access::NoFolder, None) => Storage::Memory,
            _ => Storage::Workspace,
        };
        let picker = Picker::new(self.host.workspace(), &excluded).ok();
        *self.configured.lock() = Configured { storage, wants_transcript: transcript, picker };
        Nothing {}
    }

    pub(crate) fn storage(&self) -> Storage {
        self.configured.lock().storage.clone()
    }

    pub(crate) fn view(&self, session: &str, environment: &Arc<AgentEnvironment>) -> Box<dyn View> {
        let client = self.client.clone();
        let session = session.to_owned();
        if self.configured.lock().wants_transcript {
            Box::new(TranscriptView { client, session, environment: Arc::clone(environment) })
        } else {
            Box::new(EventView { client, session })
        }
    }

    pub(crate) async fn list_models(&self) -> Result<Models> {
        Models::list(&self.host, &self.options).await
    }

    pub(crate) async fn try_provider(&self, TryProvider { provider, key }: TryProvider) -> Result<ProviderModels> {
        let name = provider.get("name").and_then(|name| name.as_str()).unwrap_or_default().to_owned();
        let host = self.host.trying(Overlay {
            settings: Map::from_iter([("providers".to_owned(), json!([provider]))]),
            keys: Secret::new(&key).map(|key| (name.clone(), key)).into_iter().collect(),
            ..Overlay::default()
        });
        let config = host.config(&drop)?;
        let options = AgentOptions { provider: Some(name), ..AgentOptions::default() };
        let answer = host.ask_providers(&config, &options).await?.pop().context("The provider was not asked")?;
        Ok(ProviderModels::new(&config, answer))
    }

    pub(crate) fn list_commands(&self) -> Result<Commands> {
        let config = self.host.config(&drop)?;
        let agents = self.host.agents(&config, &drop).all().cloned().collect();
        Ok(Commands { commands: self.host.slash_commands(&config), agents })
    }

    pub(crate) async fn find_files(&self, FindFiles { text }: FindFiles) -> Result<Files> {
        let picker = self.configured.lock().picker.clone();
        let paths = tokio::task::spawn_blocking(move || picker.map(|picker| picker.search(&text))).await?;
        Ok(Files { paths: paths.unwrap_or_default() })
    }

    pub(crate) fn list_grants(&self, ListGrants { session_id }: &ListGrants) -> Result<KeptGrants> {
        let mut grants = self.host.gate_without_settings().grants().list(session_id.as_deref())?;
        for grant in &mut grants {
            grant.what = printable(&grant.what).into_owned();
        }
        Ok(KeptGrants { grants })
    }

    pub(crate) fn revoke(&self, Revoke { session_id, id }: Revoke) -> Result<KeptGrants> {
        self.host.gate_without_settings().grants().revoke(session_id.as_deref(), &id)?;
        self.list_grants(&ListGrants { session_id })
    }

    pub(crate) async fn stop_command(&self, StopCommand { id }: StopCommand) -> Nothing {
        if let Ok(command) = self.host.gate_without_settings().background_commands().find(id) {
            command.stop().await;
        }
        Nothing {}
    }

    pub(crate) fn read_earlier(&self, ReadEarlier { turn, path }: &ReadEarlier) -> Result<Earlier> {
        let gate = self.host.gate_without_settings();
        let absolute = self.host.workspace().resolve(path)?.absolute();
        let bytes = gate.undo().and_then(|store| store.earlier_bytes(turn, &absolute));
        let gone = || format!("The earlier text of {path} is no longer kept: the change was undone, or is too old.");
        Ok(Earlier { text: readable(&bytes.with_context(gone)?), path: absolute })
    }
}
