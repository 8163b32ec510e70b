//! Which component gets a key, a paste or a click.

use std::time::Instant;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use helve_gate::Decision;
use helve_session::Command;

use super::{App, TerminalRequest};
use crate::approvals::Card;
use crate::chat::VIEWER;

const WHEEL_LINES: isize = 3;

impl App {
    /// Returns whether anything may have changed.
    pub(crate) async fn take_input(&mut self, input: Event) -> bool {
        match input {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.take_key(key).await,
            Event::Paste(text) => match (&mut self.picker, self.approvals.focused()) {
                (Some(picker), _) => picker.paste(&text),
                (_, Some(card)) => card.paste(&text),
                _ => self.composer.paste(&text),
            },
            Event::Mouse(mouse) => return self.take_mouse(mouse),
            Event::Resize(..) => {}
            _ => return false,
        }
        true
    }

    async fn take_key(&mut self, key: KeyEvent) {
        let control = key.code.as_char().filter(|_| key.modifiers == KeyModifiers::CONTROL);
        match (key.code, control) {
            (KeyCode::Esc, _) => drop(self.go_back()),
            (_, Some('c')) if !self.composer.is_empty() && self.approvals.focused().is_none() => {
                drop(self.composer.take());
            }
            (_, Some('c')) => self.is_done = !self.go_back(),
            (_, Some('d')) if self.composer.is_empty() && self.approvals.count() == 0 && !self.chat.is_busy() => {
                self.is_done = true;
            }
            (_, Some('o')) if self.view.selected.is_some() => self.view.selected = None,
            (_, Some('o')) => self.select_next(true),
            (_, Some('g')) if self.picker.is_none() && self.approvals.focused().is_none() => {
                self.terminal_requests.push(TerminalRequest::Edit(self.composer.text()));
            }
            (KeyCode::BackTab, _) if self.picker.is_none() => self.carry_out(self.next_mode()).await,
            (KeyCode::PageUp, _) => self.turn_page(-1),
            (KeyCode::PageDown, _) => self.turn_page(1),
            _ => self.take_focused_key(key).await,
        }
    }

    async fn take_focused_key(&mut self, key: KeyEvent) {
        if let Some(picker) = &mut self.picker {
            if let Some(pick) = picker.take_key(key) {
                self.picker = None;
                self.carry_out(pick).await;
            }
            return;
        }
        let step = if key.code == KeyCode::Up { -1 } else { 1 };
        match (key.code, self.view.selected) {
            (KeyCode::Up | KeyCode::Down, Some(_)) => return self.select_next(step < 0),
            (KeyCode::Enter | KeyCode::Char(' '), Some(index)) => return self.open_row(index),
            (_, Some(_)) => self.view.selected = None,
            _ => {}
        }
        let is_tab = key.code == KeyCode::Tab && !self.composer.menu.is_open();
        let is_arrow = matches!(key.code, KeyCode::Up | KeyCode::Down);
        if is_tab && self.approvals.count() > 0 {
            self.approvals.is_set_aside ^= true;
        } else if is_tab {
            self.carry_out(self.next_agent()).await;
        } else if let Some(card) = self.approvals.focused() {
            if let Some(decision) = card.take_key(key) {
                self.decide(decision);
            }
        } else if is_arrow && self.composer.is_empty() && !self.outer_views.is_empty() {
            self.view.scroll(step);
        } else if key.code == KeyCode::Up
            && self.composer.is_empty()
            && let Some(last) = self.chat.queue.last()
        {
            self.command(Command::Unqueue(last.id));
        } else if let Some(message) = self.composer.take_key(key) {
            self.approvals.is_set_aside = false;
            self.send(message).await;
        } else {
            self.suggest();
        }
    }

    /// When a key that was pressed on a card counts as its answer.
    pub(crate) fn key_deadline(&mut self) -> Option<Instant> {
        self.approvals.focused()?.deadline
    }

    pub(crate) fn submit_card(&mut self) {
        if let Some(decision) = self.approvals.focused().and_then(Card::submit) {
            self.decide(decision);
        }
    }

    /// Closes or stops the innermost thing: a menu, a view, a question or the turn. False if there is none.
    fn go_back(&mut self) -> bool {
        if self.picker.take().is_some() || self.view.selected.take().is_some() {
            return true;
        }
        if self.approvals.focused().is_some_and(Card::go_back) {
            return true;
        }
        if self.composer.menu.is_open() {
            self.composer.menu.close();
        } else if let Some(outer) = self.outer_views.pop() {
            self.view = outer;
            self.view.selected = None;
        } else if self.approvals.shown().is_some_and(|card| card.is_from_client) {
            self.decide(Decision::Reject(String::new()));
        } else if self.chat.is_busy() {
            self.command(Command::Stop);
        } else {
            self.view.follow_end();
            return false;
        }
        true
    }

    fn decide(&mut self, decision: Decision) {
        let Some(card) = self.approvals.shown() else { return };
        if card.is_from_client {
            self.hub.client_approvals.answer(card.approval.id, decision, VIEWER);
        } else {
            self.chat.viewer.command(Command::Decide(card.approval.id, decision));
            self.view.follow_end();
        }
        self.approvals.remove_closed();
    }

    fn take_mouse(&mut self, MouseEvent { kind, row, .. }: MouseEvent) -> bool {
        let lines = match kind {
            MouseEventKind::ScrollUp => -WHEEL_LINES,
            MouseEventKind::ScrollDown => WHEEL_LINES,
            MouseEventKind::Down(MouseButton::Left) => {
                self.view.item_at(row).into_iter().for_each(|index| self.open_row(index));
                return true;
            }
            _ => return false,
        };
        if !(self.view.is_above(row) && self.approvals.shown().is_some_and(|card| card.scroll(lines))) {
            self.view.scroll(lines);
        }
        true
    }

    fn turn_page(&mut self, direction: isize) {
        let is_at_rest = self.is_at_rest();
        if !self.approvals.focused().is_some_and(|card| is_at_rest && card.scroll(direction * card.page())) {
            self.view.scroll(direction * self.view.page());
        }
    }

    fn select_next(&mut self, goes_up: bool) {
        self.view.select_next(&self.chat.transcript, goes_up);
    }

    fn open_row(&mut self, index: usize) {
        if let Some(inner) = self.view.open(&mut self.chat.transcript, index) {
            self.outer_views.push(std::mem::replace(&mut self.view, inner));
        }
    }
}
