use anyhow::Result;
use helve_conversation::{Record, Saved, Summary, TurnEnd};
use helve_host::Host;
use jiff::tz::TimeZone;

use crate::exit::Exit;
use crate::terminal::style::{ACCENT, CAUTION, PLAIN, QUIET, STRONG, paint};
use crate::terminal::{self, rows};

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// List this workspace's conversations, newest first
    List {
        /// Print a JSON list
        #[arg(long)]
        json: bool,
    },
    /// Print a conversation
    Show {
        /// Its id, or the start of it
        id: String,
        /// Print its records, one on each line
        #[arg(long)]
        json: bool,
    },
    /// Delete a conversation
    Delete {
        /// Its id, or the start of it
        id: String,
    },
}

pub(crate) fn run(host: &Host, action: Action) -> Result<Exit> {
    let history = host.history();
    match action {
        Action::List { json: true } => terminal::print_json(&history.list()?)?,
        Action::List { json: false } => {
            let summaries = history.list()?;
            if summaries.is_empty() {
                terminal::note("This workspace has no conversations yet.");
            }
            summaries.iter().try_for_each(|summary| terminal::print_styled(&row(summary)))?;
        }
        Action::Show { id, json } => {
            let Saved { records, damage } = history.read(&id)?;
            if json {
                records.iter().try_for_each(terminal::print_json)?;
            } else {
                terminal::print_styled(transcript(&records).trim_start())?;
            }
            damage.into_iter().for_each(terminal::warn);
        }
        Action::Delete { id } => {
            history.delete(&id)?;
            terminal::note("The conversation is deleted.");
        }
    }
    Ok(Exit::Success)
}

fn row(summary: &Summary) -> String {
    let changed = summary.changed.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string();
    let about = summary
        .problem
        .as_ref()
        .map_or_else(|| paint(PLAIN, &rows::first_line(&summary.first_message)), |problem| paint(CAUTION, problem));
    format!("{}  {}  {about}", paint(ACCENT, &summary.id), paint(QUIET, &changed))
}

/// The user's messages are numbered as `/rewind` takes them.
fn transcript(records: &[Record]) -> String {
    let mut number = 0;
    let describe = |record: &Record| match record {
        Record::User { text, .. } => {
            number += 1;
            Some(format!("\n{} {}", paint(ACCENT, &format!("{number}>")), paint(STRONG, text)))
        }
        Record::Reply { text, stopped: true, .. } => {
            Some(format!("{} {}", paint(PLAIN, text), paint(CAUTION, "[stopped]")))
        }
        Record::Reply { text, .. } if !text.is_empty() => Some(paint(PLAIN, text)),
        Record::Result { tool, subject, status, summary, .. } => Some(rows::call(tool, subject, *status, summary)),
        Record::TurnEnded { end: TurnEnd::Answered, account, .. } => Some(helve_tui::print::account(account)),
        Record::TurnEnded { message, account, .. } => {
            Some(format!("{}\n{}", paint(CAUTION, message), helve_tui::print::account(account)))
        }
        Record::Subagent { name, records, .. } => {
            let lines: Vec<String> = transcript(records).trim_start().lines().map(|line| format!("  {line}")).collect();
            Some(format!("{}\n{}", paint(ACCENT, &format!("@{name}")), lines.join("\n")))
        }
        Record::Board(board) if board.report.is_some() => Some(terminal::goal_view::tree(board).join("\n")),
        Record::Compacted { content } => Some(format!("\n{}", paint(QUIET, content))),
        _ => None,
    };
    records.iter().filter_map(describe).collect::<Vec<_>>().join("\n")
}
