//! The lines around the message box: the current activity, and the agent and model for the next message.

use std::time::Instant;

use helve_conversation::{BUILD, ContextUse};
use helve_host::AgentOptions;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::text::{clip, compact, span};
use crate::theme::{ACCENT, CAUTION, PLAIN, QUIET};

const SPINNER: [&str; 10] = ["⠋ ", "⠙ ", "⠹ ", "⠸ ", "⠼ ", "⠴ ", "⠦ ", "⠧ ", "⠇ ", "⠏ "];
const METER_CELLS: usize = 8;
const NEARLY_FULL_PERCENT: u64 = 75;

pub(crate) fn activity(doing: &str, since: Instant, width: usize) -> Line<'static> {
    let elapsed = since.elapsed();
    let frame = SPINNER[elapsed.subsec_millis() as usize / 100];
    let rest = format!("  {} s · Esc stops", elapsed.as_secs());
    Line::from(vec![
        span(frame, ACCENT),
        span(clip(doing, width.saturating_sub(2 + rest.len())), PLAIN),
        span(rest, QUIET),
    ])
}

pub(crate) struct StatusLine<'a> {
    pub(crate) options: AgentOptions,
    pub(crate) model: &'a str,
    pub(crate) context: Option<ContextUse>,
    pub(crate) mcp_port: Option<u16>,
}

impl StatusLine<'_> {
    pub(crate) fn draw(&self, frame: &mut Frame<'_>, area: Rect) {
        let meter = self.context.map(meter).unwrap_or_default();
        let AgentOptions { effort, allowed, .. } = &self.options;
        let colour = if self.options.agent() == BUILD { ACCENT } else { CAUTION };
        let agent = span(format!(" {} ", self.options.agent()), colour.reversed().bold());
        let details = [
            effort
                .as_ref()
                .map(|effort| format!("{effort} effort{}", if effort.is_ultra() { ", more tokens" } else { "" })),
            allowed.writes.then(|| "writes allowed".to_owned()),
            allowed.commands.then(|| "commands allowed".to_owned()),
            self.mcp_port.map(|port| format!("MCP :{port}")),
        ];
        let details: String = details.into_iter().flatten().flat_map(|detail| [" · ".to_owned(), detail]).collect();
        let room = usize::from(area.width).saturating_sub(agent.width() + meter.width() + 2);
        let model = clip(self.model, room.saturating_sub(details.len()).max(12));
        frame
            .render_widget(Line::from(vec![agent, span(format!(" {}", clip(&(model + &details), room)), QUIET)]), area);
        frame.render_widget(meter.right_aligned(), area);
    }
}

fn meter(ContextUse { tokens, size, percent, is_assumed }: ContextUse) -> Line<'static> {
    let filled = usize::try_from(percent).unwrap_or(100).min(100).saturating_mul(METER_CELLS).div_ceil(100);
    let style = if percent >= NEARLY_FULL_PERCENT { CAUTION } else { QUIET };
    let figures = format!(" {percent}% · {}/{}{} ", compact(tokens), compact(size), if is_assumed { "?" } else { "" });
    Line::from(vec![span("▰".repeat(filled) + &"▱".repeat(METER_CELLS - filled), style), span(figures, style)])
}
