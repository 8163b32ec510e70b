//! One diff, command, question or plan.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use helve_gate::{Decision, Detail, Proposal};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use crate::editor::Editor;
use crate::list::{Choice, Choices, pane};
use crate::text::{Lines, clip, diff, paragraph, rows, span};
use crate::theme::{ACCENT, CAUTION, PLAIN, QUIET, STRONG};

/// A key decides only after a pause this long, so that none that was meant for something else does.
const ARMING_TIME: Duration = Duration::from_millis(300);
const BORDER_COLUMNS: u16 = 4;

pub(crate) struct Card {
    pub(super) proposal: Arc<Proposal>,
    /// Set when it is first drawn, and again by each key that comes too soon.
    quiet_since: Option<Instant>,
    is_armed: bool,
    typing: Option<(Purpose, Editor)>,
    choices: Choices<()>,
    /// With the width that they are for.
    body: (u16, Lines),
    top: usize,
    visible: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Reason,
    Answer,
    EditedPlan,
}

impl Card {
    pub(super) fn new(proposal: Arc<Proposal>) -> Self {
        let (typing, choices) = match &proposal.detail {
            Detail::Question { choices } => (
                Some((Purpose::Answer, Editor::new(""))),
                choices.iter().map(|text| Choice::new(text, "", ())).collect(),
            ),
            _ => (None, Vec::new()),
        };
        let (choices, body) = (Choices::new(choices, 0), Default::default());
        Self { proposal, quiet_since: None, is_armed: false, typing, choices, body, top: 0, visible: 0 }
    }

    pub(super) fn is_armed(&self) -> bool {
        self.is_armed
    }

    fn is_plan(&self) -> bool {
        matches!(self.proposal.detail, Detail::Plan { .. })
    }

    /// Leaves the typing of a reason or a plan. False if there is none to leave.
    pub(crate) fn go_back(&mut self) -> bool {
        self.typing.take_if(|(purpose, _)| *purpose != Purpose::Answer).is_some()
    }

    pub(crate) fn is_typing(&self) -> bool {
        self.typing.is_some()
    }

    /// False if all of it is in view.
    pub(crate) fn scroll(&mut self, lines: isize) -> bool {
        let last_top = self.body.1.len().saturating_sub(self.visible);
        self.top = self.top.saturating_add_signed(lines).min(last_top);
        last_top > 0
    }

    pub(crate) fn page(&self) -> isize {
        self.visible.saturating_sub(1).max(1).cast_signed()
    }

    pub(crate) fn paste(&mut self, text: &str) {
        self.typing.iter_mut().for_each(|(_, editor)| editor.insert(text));
    }

    pub(crate) fn take_key(&mut self, key: KeyEvent) -> Option<Decision> {
        if !self.is_armed {
            self.quiet_since = Some(Instant::now());
            return None;
        }
        if let Some((purpose, editor)) = &mut self.typing {
            if self.choices.take_key(key) || !editor.take_key(key) {
                return None;
            }
            let text = editor.text().trim().to_owned();
            return match purpose {
                Purpose::Reason => Some(Decision::Reject(text)),
                Purpose::EditedPlan => Some(Decision::Amend(text)),
                Purpose::Answer if text.is_empty() => {
                    self.choices.selected().map(|choice| Decision::Answer(choice.label.clone()))
                }
                Purpose::Answer => Some(Decision::Answer(text)),
            };
        }
        let letter = key.code.as_char().filter(|_| !key.modifiers.intersects(KeyModifiers::SHIFT.complement()));
        match (letter.map(|letter| letter.to_ascii_lowercase()), &self.proposal.detail) {
            (Some('y'), _) => return Some(Decision::Accept),
            (Some('n'), _) => self.typing = Some((Purpose::Reason, Editor::new(""))),
            (Some('e'), Detail::Plan { plan }) => {
                let mut editor = Editor::new(plan);
                editor.go_to_start();
                self.typing = Some((Purpose::EditedPlan, editor));
            }
            // Someone who is typing a sentence has not seen this, and its next y must not accept it.
            _ if matches!(key.code, KeyCode::Char(_)) => {
                (self.is_armed, self.quiet_since) = (false, Some(Instant::now()))
            }
            _ => {}
        }
        None
    }

    pub(crate) fn height(&mut self, width: u16, most: u16) -> u16 {
        let width = width.saturating_sub(BORDER_COLUMNS);
        if self.body.0 != width {
            self.body = (width, body(&self.proposal, width.into()));
        }
        rows(self.body.1.len()).saturating_add(self.input_height(width, most) + self.choices.height() + 2).min(most)
    }

    fn input_height(&self, width: u16, most: u16) -> u16 {
        let room = |purpose| if purpose == Purpose::EditedPlan { most.saturating_sub(2) } else { most / 3 };
        self.typing.as_ref().map_or(0, |(purpose, editor)| editor.height(width, room(*purpose).max(1)))
    }

    /// `behind` is how many more are waiting.
    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, most: u16, behind: usize, has_focus: bool) {
        if has_focus {
            self.is_armed |= self.quiet_since.get_or_insert_with(Instant::now).elapsed() >= ARMING_TIME;
        } else {
            (self.is_armed, self.quiet_since) = (false, None);
        }
        let Proposal { caller, title, detail, .. } = &*self.proposal;
        let asker = if caller.is_empty() { String::new() } else { format!("{}: ", clip(caller, 30)) };
        let title = if matches!(detail, Detail::Question { .. }) {
            "Question"
        } else {
            title.lines().next().unwrap_or_default()
        };
        let more = if behind > 0 { format!(" ({behind} more)") } else { String::new() };
        let title = clip(&format!("{asker}{title}"), usize::from(area.width).saturating_sub(4 + more.len())) + &more;
        let block = pane(&title);
        let heights = [self.choices.height(), self.input_height(self.body.0, most)].map(Constraint::Length);
        let [text, choices, input] =
            Layout::vertical([Constraint::Fill(1), heights[0], heights[1]]).areas(block.inner(area));

        self.visible = text.height.into();
        self.scroll(0);
        let hidden = self.body.1.len().saturating_sub(self.top + self.visible);
        let rest = if hidden > 0 { format!(" ↓ {hidden} more lines ") } else { String::new() };
        let block =
            block.title_bottom(self.hints(has_focus)).title_bottom(Line::from(span(rest, CAUTION)).right_aligned());
        frame.render_widget(if has_focus { block } else { block.border_style(QUIET) }, area);
        self.body.1.iter().skip(self.top).zip(text.rows()).for_each(|(line, row)| frame.render_widget(line, row));
        self.choices.draw(frame, choices);
        let placeholder = match &self.typing {
            Some((Purpose::Reason, _)) if self.is_plan() => "What should change? Leave it empty to set the plan aside",
            Some((Purpose::Reason, _)) => "Why not? The model is told (optional)",
            _ if self.choices.selected().is_some() => "Or answer in your own words",
            _ => "Your answer",
        };
        self.typing.iter_mut().for_each(|(_, editor)| editor.draw(frame, input, placeholder, has_focus));
    }

    fn hints(&self, has_focus: bool) -> Line<'static> {
        let hints: &[(&str, &str)] = match self.typing.as_ref().map(|(purpose, _)| *purpose) {
            _ if !has_focus => &[("Tab", "to answer")],
            _ if !self.is_armed => &[],
            Some(Purpose::Reason) => &[("Enter", if self.is_plan() { "send" } else { "reject" }), ("Esc", "back")],
            Some(Purpose::Answer) => &[("Enter", "answer"), ("Esc", "stop")],
            Some(Purpose::EditedPlan) => &[("Enter", "approve"), ("Ctrl+J", "new line"), ("Esc", "drop the edits")],
            None if self.is_plan() => &[("y", "approve"), ("e", "edit"), ("n", "ask for changes")],
            None => &[("y", "accept"), ("n", "reject")],
        };
        hints
            .iter()
            .flat_map(|(key, does)| [span(format!(" {key}"), STRONG), span(format!(" {does} "), PLAIN)])
            .collect()
    }
}

fn body(Proposal { title, detail, caution, caller, .. }: &Proposal, width: usize) -> Lines {
    let plain = |text: &str, style| paragraph(span("", PLAIN), text, style, width);
    // The frame has room for only the start of a long title.
    let heading = title.lines().next().unwrap_or_default();
    let is_in_frame =
        !matches!(detail, Detail::Question { .. }) && clip(heading, width.saturating_sub(caller.len() + 12)) == heading;
    let mut lines: Lines = title.lines().skip(is_in_frame.into()).flat_map(|line| plain(line, PLAIN)).collect();
    // Before the diff, which may go on out of view.
    lines.extend(caution.iter().flat_map(|caution| paragraph(span("! ", CAUTION), caution, CAUTION, width)));
    lines.extend(match detail {
        Detail::Write { diff: text, .. } => diff(text.split_terminator('\n').skip(2), "", width),
        Detail::Command { command } => paragraph(span("$ ", QUIET), command, ACCENT, width),
        Detail::Fetch { url } => plain(url, ACCENT),
        Detail::Plan { .. } => plain("The build agent will follow the plan above.", PLAIN),
        Detail::Read | Detail::Question { .. } => Lines::new(),
    });
    lines
}
