//! A client that speaks the `_helve/…` methods: an editor's window, or the panel in a browser.

mod approve;
mod debug;
mod devices;
mod files;
mod settings;
mod views;

use std::sync::Arc;

use anyhow::{Result, ensure};
use helve_conversation::History;
use helve_gate::printable;
use helve_host::Host;
use helve_host::config::Overlay;
use helve_providers::Secret;
use helve_workspace::Picker;
use parking_lot::Mutex;
use tokio::task::JoinSet;

use self::debug::DebugBridge;
use self::views::{EventView, TranscriptView};
use crate::chat::{OpenChat, View};
use crate::client::{Client, Peer};
use crate::hub::{EditorTerms, Hub};
use crate::protocol::{
    About, Access, Background, Commands, Configure, Files, FindFiles, KeptGrants, ListGrants, LiveChat, LiveChats,
    Nothing, Revoke, StopCommand,
};

pub(crate) struct Window {
    pub(crate) hub: Arc<Hub>,
    pub(crate) debug: Arc<DebugBridge>,
    peer: Arc<Peer>,
    client: Arc<Client>,
    configured: Mutex<Configured>,
    _watchers: JoinSet<()>,
}

/// From the latest `_helve/configure`.
#[derive(Default)]
struct Configured {
    wants_transcript: bool,
    picker: Option<Picker>,
}

impl Window {
    pub(crate) fn new(hub: &Arc<Hub>, peer: &Arc<Peer>, client: &Client) -> Self {
        let debug = Arc::new(DebugBridge::new(client));
        if !peer.is_guest {
            hub.windows.editor.get_or_init(|| client.clone());
            hub.host().debug_in(Arc::clone(&debug) as _);
        }
        let mut watchers = JoinSet::new();
        let watcher = client.clone();
        watchers.spawn(hub.host().background_commands().clone().follow(move |mut commands| {
            for running in &mut commands {
                running.command = printable(&running.command).into_owned();
            }
            watcher.tell(&Background { commands });
        }));
        watchers.spawn(approve::for_mcp_clients(client.clone(), peer.name.clone(), Arc::clone(&hub.client_approvals)));
        let client = Arc::new(client.clone());
        hub.windows.add(&client);
        Self {
            hub: Arc::clone(hub),
            debug,
            peer: Arc::clone(peer),
            client,
            configured: Mutex::default(),
            _watchers: watchers,
        }
    }

    fn host(&self) -> &Host {
        self.hub.host()
    }

    pub(crate) fn configure(&self, mut request: Configure) -> Result<Nothing> {
        // Like the editor, skip a glob that does not parse.
        for globs in &mut request.excluded {
            globs.retain(|glob| Picker::new(self.host().workspace(), &[vec![glob.clone()]]).is_ok());
        }
        let picker = Picker::new(self.host().workspace(), &request.excluded).ok();
        *self.configured.lock() = Configured { wants_transcript: request.transcript, picker };
        if self.peer.is_guest {
            let is_plain = request.settings.is_empty() && request.keys.is_empty() && request.access == Access::Trusted;
            ensure!(is_plain, "The settings are those of the serving process. Send none, and `access: \"trusted\"`.");
        } else {
            self.lend_settings(request);
        }
        Ok(Nothing {})
    }

    fn lend_settings(&self, Configure { settings, keys, key_addresses, access, temporary_folder, .. }: Configure) {
        let read_only = match access {
            Access::Trusted => None,
            Access::Untrusted => Some("the editor does not trust this workspace, so it is read-only"),
            Access::NoFolder => Some("no folder is open in the editor"),
        };
        let keys = keys.into_iter().filter_map(|(provider, key)| Some((provider, Secret::new(&key)?))).collect();
        self.host().set_overlay(Overlay { settings, keys, key_addresses, read_only, ..Overlay::default() });
        let temporary_history =
            temporary_folder.filter(|_| access == Access::NoFolder).map(|folder| History::at(&folder));
        *self.hub.terms.lock() = EditorTerms { access, temporary_history };
        self.hub.announce_options(true);
    }

    pub(crate) fn view(&self, chat: &Arc<OpenChat>) -> Box<dyn View> {
        let client = Client::clone(&self.client);
        if self.configured.lock().wants_transcript {
            Box::new(TranscriptView { client, chat: Arc::clone(chat) })
        } else {
            Box::new(EventView { client, session: chat.id.clone() })
        }
    }

    pub(crate) async fn about(&self) -> About {
        let mcp_url = self.hub.mcp.url().await;
        About {
            roots: self.host().workspace().roots().map(Into::into).collect(),
            access: self.hub.terms.lock().access,
            settings_file: self.host().home.config_file(),
            mcp_url,
        }
    }

    pub(crate) fn live_chats(&self) -> LiveChats {
        let describe = |chat: Arc<OpenChat>| LiveChat {
            id: chat.id.clone(),
            title: chat.session.first_message().map(|text| format!("{text:.200}")),
            is_busy: chat.session.is_busy(),
            is_waiting: chat.session.is_waiting(),
        };
        LiveChats { chats: self.hub.chats.all().into_iter().map(describe).collect() }
    }

    pub(crate) fn list_commands(&self) -> Result<Commands> {
        let config = self.host().config(&drop)?;
        let agents = self.host().agents(&config, &drop).all().cloned().collect();
        Ok(Commands { commands: self.host().slash_commands(&config), agents })
    }

    pub(crate) async fn find_files(&self, FindFiles { text }: FindFiles) -> Result<Files> {
        let picker = self.configured.lock().picker.clone();
        let paths = tokio::task::spawn_blocking(move || picker.map(|picker| picker.search(&text))).await?;
        Ok(Files { paths: paths.unwrap_or_default() })
    }

    pub(crate) fn list_grants(&self, ListGrants { session_id }: &ListGrants) -> Result<KeptGrants> {
        let mut grants = self.host().grants().list(session_id.as_deref())?;
        for grant in &mut grants {
            grant.what = printable(&grant.what).into_owned();
        }
        Ok(KeptGrants { grants })
    }

    pub(crate) fn revoke(&self, Revoke { session_id, id }: Revoke) -> Result<KeptGrants> {
        self.host().grants().revoke(session_id.as_deref(), &id)?;
        self.list_grants(&ListGrants { session_id })
    }

    pub(crate) async fn stop_command(&self, StopCommand { id }: StopCommand) -> Nothing {
        if let Ok(command) = self.host().background_commands().find(id) {
            command.stop().await;
        }
        Nothing {}
    }
}
