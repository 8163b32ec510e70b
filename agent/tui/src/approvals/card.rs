//! One diff, command, question or plan. A key or the arrows decide it, and other words say why not.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};
use helve_gate::{Decision, Detail, Proposal};
use helve_session::Approval;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Text};

use super::options;
use crate::code;
use crate::editor::Editor;
use crate::list::pane;
use crate::text::{Lines, Margin, clip, paragraph, rows, span};
use crate::theme::{ACCENT, CAUTION, PLAIN, QUIET};

const BORDER_COLUMNS: u16 = 4;
/// A key decides once no other has followed it for this long. Typing "add a test" must not approve for always.
const KEY_PAUSE: Duration = Duration::from_millis(300);

pub(crate) struct Card {
    pub(crate) approval: Approval,
    pub(crate) is_from_client: bool,
    answer: Editor,
    /// None is at first, so that a stray Enter decides nothing.
    selected: Option<usize>,
    /// When the key in `answer` counts by itself.
    pub(crate) deadline: Option<Instant>,
    /// The user's version of a plan or of a rule. It is kept when they leave it.
    edited: Option<Editor>,
    is_editing: bool,
    /// With the width that they are for.
    body: (u16, Lines),
    top: usize,
    visible: usize,
    /// Until then, keys decide nothing: they were meant for something else.
    has_been_drawn: bool,
}

impl Card {
    pub(super) fn new(approval: Approval, is_from_client: bool) -> Self {
        Self {
            answer: if let Detail::Secret = approval.proposal.detail { Editor::hidden() } else { Editor::new("") },
            approval,
            is_from_client,
            selected: None,
            deadline: None,
            edited: None,
            is_editing: false,
            body: Default::default(),
            top: 0,
            visible: 0,
            has_been_drawn: false,
        }
    }

    /// The user's version, if it differs.
    fn edited_plan(&self) -> Option<String> {
        let Detail::Plan { plan } = &self.approval.proposal.detail else { return None };
        self.edited.as_ref().map(Editor::text).filter(|edited| edited != plan)
    }

    /// Whether it has words of the user's about a plan.
    pub(super) fn has_plan_review(&self) -> bool {
        self.edited_plan().is_some()
            || (matches!(self.approval.proposal.detail, Detail::Plan { .. }) && !self.answer.is_empty())
    }

    pub(super) fn go_on_from(&mut self, earlier: Self) {
        self.edited = earlier.edited_plan().map(|plan| Editor::at_start(&plan));
        self.is_editing = self.edited.is_some();
        self.answer = earlier.answer;
    }

    /// Leaves the editing of a plan or a rule. False if there is none to leave.
    pub(crate) fn go_back(&mut self) -> bool {
        self.deadline = None;
        std::mem::take(&mut self.is_editing)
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
        self.deadline = None;
        self.editor().insert(text);
    }

    fn editor(&mut self) -> &mut Editor {
        self.edited.as_mut().filter(|_| self.is_editing).unwrap_or(&mut self.answer)
    }

    pub(crate) fn take_key(&mut self, key: KeyEvent) -> Option<Decision> {
        self.deadline = None;
        if key.code == KeyCode::Enter && !self.has_been_drawn {
            return None;
        }
        let options = options::of(&self.approval.proposal);
        let is_vertical = matches!(key.code, KeyCode::Up | KeyCode::Down);
        let step = match key.code {
            _ if self.is_editing || !(is_vertical || self.answer.is_empty()) => 0,
            KeyCode::Up | KeyCode::Left => -1,
            KeyCode::Down | KeyCode::Right => 1,
            _ => 0,
        };
        if step != 0 {
            if !(is_vertical && self.scroll(step)) && self.has_been_drawn && !options.is_empty() {
                let next = self.selected.map_or(0, |at| at.saturating_add_signed(step));
                self.selected = Some(next.min(options.len() - 1));
            }
            return None;
        }
        let was_empty = self.answer.is_empty();
        if self.editor().take_key(key) {
            return self.submit();
        }
        let is_question = matches!(self.approval.proposal.detail, Detail::Question { .. });
        if !self.is_editing && !self.answer.is_empty() {
            let typed = self.answer.text();
            self.selected = options.iter().position(|(key, _)| *key == typed);
            // An answer in one's own words may well start with a number.
            let is_shortcut = self.selected.is_some() && was_empty && self.has_been_drawn && !is_question;
            self.deadline = is_shortcut.then(|| Instant::now() + KEY_PAUSE);
        } else if !was_empty {
            self.selected = None;
        }
        None
    }

    /// Does what Enter does.
    pub(crate) fn submit(&mut self) -> Option<Decision> {
        self.deadline = None;
        let proposal = &self.approval.proposal;
        let edited = self.edited.as_ref().map(Editor::text);
        if self.is_editing {
            self.is_editing = false;
            return edited.filter(|_| proposal.offer.is_none()).map(Decision::Amend);
        }
        let selected = self.selected.take().and_then(|index| options::of(proposal).into_iter().nth(index));
        let typed = self.answer.text();
        let line = selected.map_or_else(|| typed.clone(), |(key, _)| key);
        // It was typed before another choice was selected.
        let remark = Some(typed.trim()).filter(|remark| *remark != line.trim() && !remark.is_empty());
        self.answer = Editor::new("");
        let editor = match (line.trim(), &proposal.detail, &proposal.offer) {
            ("e" | "edit", Detail::Plan { plan }, _) => Editor::at_start(plan),
            ("e" | "edit", _, Some(offer)) if offer.can_edit => Editor::new(&offer.rule),
            _ => {
                let decision = Decision::of_typed(&line, proposal, edited);
                let remark = remark.filter(|_| matches!(proposal.detail, Detail::Plan { .. }));
                return match (decision, self.edited_plan(), remark) {
                    (Some(Decision::Accept), Some(plan), None) => Some(Decision::Amend(plan)),
                    (Some(Decision::Accept), Some(plan), Some(remark)) => {
                        Some(Decision::Amend(format!("{plan}\n\n{remark}")))
                    }
                    (Some(Decision::Accept), None, Some(remark)) => Some(Decision::Answer(remark.to_owned())),
                    (Some(Decision::Reject(wish)), Some(plan), _) if !wish.is_empty() => {
                        Some(Decision::Reject(format!("{wish}\n\nStart from my version:\n\n{plan}")))
                    }
                    (decision, ..) => decision,
                };
            }
        };
        self.edited.get_or_insert(editor);
        self.is_editing = true;
        None
    }

    pub(crate) fn height(&mut self, width: u16, most: u16) -> u16 {
        let width = width.saturating_sub(BORDER_COLUMNS);
        if self.body.0 != width {
            self.body = (width, body(&self.approval.proposal, width.into()));
        }
        rows(self.body.1.len() + self.options().len()).saturating_add(self.input_height(most) + 2).min(most)
    }

    fn options(&self) -> Lines {
        let rule = self.edited.as_ref().map(Editor::text);
        let lines = options::lines(&self.approval.proposal, rule.as_deref(), self.selected, self.body.0.into());
        let gap = (!self.body.1.is_empty() && !lines.is_empty()).then(Line::default);
        if self.is_editing { Lines::new() } else { gap.into_iter().chain(lines).collect() }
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
        let options = self.options();
        let inner = block.inner(area);
        let input_height = self.input_height(most);
        // In a low window, what is to be decided comes before the list of keys.
        let least_text = rows(self.body.1.len().min(3));
        let options_height = rows(options.len()).min(inner.height.saturating_sub(input_height + least_text));
        let heights = [Constraint::Fill(1), Constraint::Length(options_height), Constraint::Length(input_height)];
        let [text, options_area, input] = Layout::vertical(heights).areas(inner);

        self.visible = text.height.into();
        self.scroll(0);
        let has_offer = self.approval.proposal.offer.is_some();
        let note = match self.body.1.len().saturating_sub(self.top + self.visible) {
            _ if !has_focus => " Tab to answer ".to_owned(),
            _ if self.is_editing && has_offer => " Edit the rule · Enter when done ".to_owned(),
            _ if self.is_editing => " Enter approves · Ctrl+J new line · Esc back ".to_owned(),
            0 => String::new(),
            hidden => format!(" ↓ {hidden} more · PgDn "),
        };
        let block = block.title_bottom(Line::from(span(note, CAUTION)).right_aligned());
        frame.render_widget(if has_focus { block } else { block.border_style(QUIET) }, area);
        self.body.1.iter().skip(self.top).zip(text.rows()).for_each(|(line, row)| frame.render_widget(line, row));
        let shown = options[options.len() - usize::from(options_height)..].to_vec();
        frame.render_widget(Text::from(shown), options_area);
        let placeholder = match &self.approval.proposal.detail {
            _ if self.is_editing => "",
            Detail::Plan { .. } => "A key, ←→ and Enter, or say what to change",
            Detail::Question { choices } if choices.is_empty() => "Your answer, then Enter",
            Detail::Question { .. } => "A number, ↑↓ or your own words, then Enter",
            Detail::Secret => "The value, then Enter. Enter alone skips it.",
            _ => "A key, ←→ and Enter, or say why not",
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
        Detail::Write { diff, .. } => code::diff(diff.split_terminator('\n').skip(2), code::path_in(diff), "", width),
        Detail::Command { command } => {
            Margin::hanging(span("$ ", QUIET)).wrap(&code::spans("bash", command.trim_end(), PLAIN), width)
        }
        Detail::Fetch { url } => plain(url, ACCENT),
        Detail::Read | Detail::Plan { .. } | Detail::Question { .. } | Detail::Secret => Lines::new(),
    });
    lines
}
