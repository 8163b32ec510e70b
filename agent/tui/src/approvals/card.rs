//! One diff, command, question or plan. The answer is a typed line, so that a stray key decides nothing.

use crossterm::event::{KeyCode, KeyEvent};
use helve_gate::{Decision, Detail, Proposal};
use helve_session::Approval;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use crate::editor::Editor;
use crate::list::pane;
use crate::text::{Lines, clip, diff, paragraph, rows, span};
use crate::theme::{ACCENT, CAUTION, PLAIN, QUIET};

const BORDER_COLUMNS: u16 = 4;

pub(crate) struct Card {
    pub(crate) approval: Approval,
    pub(crate) is_from_client: bool,
    answer: Editor,
    /// The user's version of a plan. It is kept when they leave it.
    edited_plan: Option<Editor>,
    is_editing: bool,
    /// With the width that they are for.
    body: (u16, Lines),
    top: usize,
    visible: usize,
    /// Until then, Enter is ignored: it was meant for something else.
    has_been_drawn: bool,
}

impl Card {
    pub(super) fn new(approval: Approval, is_from_client: bool) -> Self {
        Self {
            approval,
            is_from_client,
            answer: Editor::new(""),
            edited_plan: None,
            is_editing: false,
            body: Default::default(),
            top: 0,
            visible: 0,
            has_been_drawn: false,
        }
    }

    /// Leaves the editing of a plan. False if there is none to leave.
    pub(crate) fn go_back(&mut self) -> bool {
        std::mem::take(&mut self.is_editing)
    }

    pub(crate) fn is_editing(&self) -> bool {
        self.is_editing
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

    pub(crate) fn editor(&mut self) -> &mut Editor {
        self.edited_plan.as_mut().filter(|_| self.is_editing).unwrap_or(&mut self.answer)
    }

    pub(crate) fn take_key(&mut self, key: KeyEvent) -> Option<Decision> {
        if (key.code == KeyCode::Enter && !self.has_been_drawn) || !self.editor().take_key(key) {
            return None;
        }
        let text = self.editor().text();
        match (&self.approval.proposal.detail, text.trim()) {
            _ if self.is_editing => Some(Decision::Amend(text)),
            (Detail::Plan { plan }, "e" | "edit") => {
                self.edited_plan.get_or_insert_with(|| Editor::at_start(plan));
                self.answer = Editor::new("");
                self.is_editing = true;
                None
            }
            (detail, line) => Decision::of_typed(line, detail),
        }
    }

    pub(crate) fn height(&mut self, width: u16, most: u16) -> u16 {
        let width = width.saturating_sub(BORDER_COLUMNS);
        if self.body.0 != width {
            self.body = (width, body(&self.approval.proposal, width.into()));
        }
        rows(self.body.1.len()).saturating_add(self.input_height(most) + 2).min(most)
    }

    fn input_height(&mut self, most: u16) -> u16 {
        let width = self.body.0;
        let room = if self.is_editing { most.saturating_sub(2) } else { most / 3 };
        self.editor().height(width, room.max(1))
    }

    /// `behind` is how many more are waiting.
    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, most: u16, behind: usize, has_focus: bool) {
        self.has_been_drawn = true;
        let more = if behind > 0 { format!(" ({behind} more)") } else { String::new() };
        let block = pane(
            &(clip(&heading(&self.approval.proposal), usize::from(area.width).saturating_sub(4 + more.len())) + &more),
        );
        let [text, input] = Layout::vertical([Constraint::Fill(1), Constraint::Length(self.input_height(most))])
            .areas(block.inner(area));

        self.visible = text.height.into();
        self.scroll(0);
        let note = match self.body.1.len().saturating_sub(self.top + self.visible) {
            _ if !has_focus => " Tab to answer ".to_owned(),
            _ if self.is_editing => " Enter approves · Ctrl+J new line · Esc back ".to_owned(),
            0 => String::new(),
            hidden => format!(" ↓ {hidden} more · PgDn "),
        };
        let block = block.title_bottom(Line::from(span(note, CAUTION)).right_aligned());
        frame.render_widget(if has_focus { block } else { block.border_style(QUIET) }, area);
        self.body.1.iter().skip(self.top).zip(text.rows()).for_each(|(line, row)| frame.render_widget(line, row));
        let placeholder = match &self.approval.proposal.detail {
            Detail::Plan { .. } => "y approves, e edits, n sets it aside, or say what to change. Then Enter",
            Detail::Question { choices } if choices.is_empty() => "Your answer, then Enter",
            Detail::Question { .. } => "A number or your own words, then Enter",
            _ => "y accepts, n rejects, or say why not. Then Enter",
        };
        self.editor().draw(frame, input, placeholder, has_focus);
    }
}

fn heading(Proposal { caller, title, detail, .. }: &Proposal) -> String {
    let what =
        if matches!(detail, Detail::Question { .. }) { "Question" } else { title.lines().next().unwrap_or_default() };
    if caller.is_empty() { what.to_owned() } else { format!("{}: {what}", clip(caller, 30)) }
}

fn body(proposal: &Proposal, width: usize) -> Lines {
    let Proposal { title, detail, caution, .. } = proposal;
    let plain = |text: &str, style| paragraph(span("", PLAIN), text, style, width);
    // The frame has room for only the start of a long title.
    let is_in_frame =
        clip(&heading(proposal), width.saturating_sub(10)).ends_with(title.lines().next().unwrap_or_default());
    let mut lines: Lines = title.lines().skip(is_in_frame.into()).flat_map(|line| plain(line, PLAIN)).collect();
    // The caution goes above the diff, since the end of a long diff is out of view.
    lines.extend(caution.iter().flat_map(|caution| paragraph(span("! ", CAUTION), caution, CAUTION, width)));
    lines.extend(match detail {
        Detail::Write { diff: text, .. } => diff(text.split_terminator('\n').skip(2), "", width),
        Detail::Command { command } => paragraph(span("$ ", QUIET), command, ACCENT, width),
        Detail::Fetch { url } => plain(url, ACCENT),
        Detail::Question { choices } => {
            let numbered = (1..).zip(choices);
            numbered
                .flat_map(|(number, choice)| paragraph(span(format!("{number}. "), ACCENT), choice, PLAIN, width))
                .collect()
        }
        Detail::Read | Detail::Plan { .. } => Lines::new(),
    });
    lines
}
