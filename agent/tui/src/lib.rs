//! The terminal UI. It draws a session, and forwards commands to it.
//!
//! Each component keeps its own state, draws itself, and turns a key into what should happen. `App` only routes.

mod account;
mod app;
mod approvals;
mod chat;
mod code;
mod composer;
mod editor;
pub mod external_editor;
mod goal;
mod list;
mod markdown;
mod mcp_log;
pub mod print;
mod screen;
mod status;
mod stopwatch;
mod text;
pub mod theme;
mod todos;
mod transcript;
mod update;
mod viewport;

use std::time::Duration;

use anyhow::{Context, Result};
use crossterm::event::EventStream;
use futures::StreamExt;
use helve_conversation::Journal;
use helve_host::{AgentOptions, Host};
use helve_process::Interrupts;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::app::{App, TerminalRequest};
use crate::screen::Screen;
use crate::update::Update;

/// A burst of events is drawn once.
const FRAME: Duration = Duration::from_millis(16);
const ANIMATION_FRAME: Duration = Duration::from_millis(100);

/// Runs until the user quits or Helve is interrupted. Returns the conversation's id, if it has anything in it.
pub async fn run(
    host: Host,
    options: AgentOptions,
    journal: Journal,
    interrupts: &mut Interrupts,
) -> Result<Option<String>> {
    let (sender, updates) = mpsc::unbounded_channel();
    let mut app = App::new(host, options, journal, sender);
    let shown = show(&mut app, updates, interrupts).await;
    // Also after a failure, since a write may be under way.
    let id = app.close().await;
    shown.map(|()| id)
}

async fn show(app: &mut App, mut updates: mpsc::UnboundedReceiver<Update>, interrupts: &mut Interrupts) -> Result<()> {
    let mut screen = Screen::enter().context("The terminal cannot be set up. Use `helve run` instead")?;
    screen.draw(|frame| app.draw(frame))?;
    app.start_background_work();
    let mut inputs = EventStream::new();
    let mut drawn = Instant::now();
    let mut is_stale = true;
    while !app.is_done() {
        let wait = if is_stale { FRAME } else { ANIMATION_FRAME };
        let deadline = app.key_deadline().map(Instant::from_std);
        is_stale = tokio::select! {
            biased;
            () = interrupts.next() => break,
            () = sleep_until(drawn + wait), if is_stale || app.is_animated() => {
                screen.draw(|frame| app.draw(frame))?;
                drawn = Instant::now();
                false
            }
            input = inputs.next() => match input {
                Some(Ok(input)) => screen.take(&input)? || app.take_input(input).await || is_stale,
                // The terminal is gone.
                _ => break,
            },
            () = sleep_until(deadline.unwrap_or(drawn)), if deadline.is_some() => {
                app.submit_card();
                true
            }
            Some(update) = updates.recv() => {
                app.take_update(update);
                true
            }
            update = app.next_from_session() => {
                app.take_from_session(update.context("The agent failed through a bug in Helve. Please report it.")?);
                true
            }
        };
        app.update_stopwatch();
        for request in app.take_terminal_requests() {
            match request {
                TerminalRequest::Bell => screen.ring()?,
                TerminalRequest::Copy(text) => screen.copy(&text)?,
                TerminalRequest::Edit(text) => {
                    // The editor must get every key.
                    drop(inputs);
                    let edited = screen.while_suspended(external_editor::edit("message.md", &text)).await?;
                    interrupts.forget_keys().await;
                    inputs = EventStream::new();
                    app.take_edited(edited);
                }
            }
        }
    }
    Ok(())
}
