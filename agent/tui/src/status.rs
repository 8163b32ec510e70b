//! The lines around the message box: the current activity, and the agent and model for the next message.

use std::time::Duration;

use helve_conversation::{BUILD, ContextUse};
use helve_gate::{Allowed, ApprovalMode, RunningCommand};
use helve_host::AgentOptions;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::text::{clip, compact, span};
use crate::theme::{ACCENT, CAUTION, GOOD, PLAIN, QUIET};

const SPINNER: [&str; 10] = ["⠋ ", "⠙ ", "⠹ ", "⠸ ", "⠼ ", "⠴ ", "⠦ ", "⠧ ", "⠇ ", "⠏ "];
const LEAST_MODEL_COLUMNS: usize = 12;
const METER_CELLS: usize = 8;
const NEARLY_FULL_PERCENT: u64 = 75;

pub(crate) fn activity(doing: &str, elapsed: Duration, width: usize) -> Line<'static> {
    let frame = SPINNER[elapsed.subsec_millis() as usize / 100];
    let rest = format!("  {} s · Esc stops", elapsed.as_secs());
    Line::from(vec![
        span(frame, ACCENT),
        span(clip(doing, width.saturating_sub(2 + rest.len())), PLAIN),
        span(rest, QUIET),
    ])
}

/// `None` if no command runs in the background.
pub(crate) fn background(commands: &[RunningCommand], width: usize) -> Option<Line<'static>> {
    const HINT: &str = "  /background stops it";
    let each = width.saturating_sub(2 + HINT.len()).checked_div(commands.len())?.saturating_sub(3);
    let names: Vec<String> = commands.iter().map(|running| clip(&running.command, each)).collect();
    Some(Line::from(vec![span("● ", GOOD), span(names.join(" · "), PLAIN), span(HINT, QUIET)]))
}

pub(crate) struct StatusLine<'a> {
    pub(crate) options: AgentOptions,
    pub(crate) allowed: Allowed,
    pub(crate) model: &'a str,
    pub(crate) context: Option<ContextUse>,
    pub(crate) mcp_port: Option<u16>,
    pub(crate) is_serving: bool,
}

impl StatusLine<'_> {
    pub(crate) fn draw(&self, frame: &mut Frame<'_>, area: Rect) {
        let effort = &self.options.effort;
        let colour = if self.options.agent() == BUILD { ACCENT } else { CAUTION };
        let agent = span(format!(" {} ", self.options.agent()), colour.reversed().bold());
        let details = [
            effort
                .as_ref()
                .map(|effort| format!("{effort} effort{}", if effort.is_ultra() { ", more tokens" } else { "" })),
            self.mcp_port.map(|port| format!("MCP :{port}")),
            self.is_serving.then(|| "serving".to_owned()),
        ];
        let details: String = details.into_iter().flatten().flat_map(|detail| [" · ".to_owned(), detail]).collect();
        let mut right = Line::from(mode(self.allowed));
        let room = usize::from(area.width).saturating_sub(agent.width() + right.width() + 2);
        // The mode matters more than the meter.
        let meter =
            self.context.map(meter).filter(|meter| meter.width() + LEAST_MODEL_COLUMNS <= room).unwrap_or_default();
        let room = room - meter.width();
        right.extend(meter);
        let model = clip(self.model, room.saturating_sub(details.len()).max(LEAST_MODEL_COLUMNS));
        frame
            .render_widget(Line::from(vec![agent, span(format!(" {}", clip(&(model + &details), room)), QUIET)]), area);
        frame.render_widget(right.right_aligned(), area);
    }
}

fn mode(allowed: Allowed) -> Span<'static> {
    let title = match allowed {
        // Flags can allow what no mode does.
        Allowed { commands: true, needs_sandbox: false, writes: true } => "Writes and commands allowed",
        Allowed { commands: true, needs_sandbox: false, .. } => "Commands allowed",
        _ => ApprovalMode::of(allowed).title(),
    };
    span(format!("⇧⇥ {title}  "), if allowed.writes || allowed.commands { CAUTION } else { QUIET })
}

fn meter(ContextUse { tokens, size, percent, is_assumed }: ContextUse) -> Line<'static> {
    let filled = usize::try_from(percent).unwrap_or(100).min(100).saturating_mul(METER_CELLS).div_ceil(100);
    let style = if percent >= NEARLY_FULL_PERCENT { CAUTION } else { QUIET };
    let figures = format!(" {percent}% · {}/{}{} ", compact(tokens), compact(size), if is_assumed { "?" } else { "" });
    Line::from(vec![span("▰".repeat(filled) + &"▱".repeat(METER_CELLS - filled), style), span(figures, style)])
}
