//! Closes whatever a killed process left open in a conversation.

use helve_gate::Tool;
use helve_tools::Delegate;

use super::{Record, record};
use crate::shown_call::WORKER;

const MAX_UNFINISHED_CALLS: usize = 1000;

struct OpenSubagent {
    id: String,
    name: String,
    records: Vec<Record>,
}

/// The records that still count, and those that would close the last turn.
pub(super) fn settle(records: impl Iterator<Item = Record>) -> (Vec<Record>, Vec<Record>) {
    let mut standing = Vec::new();
    let mut partial = String::new();
    let mut awaited = 0_usize;
    let mut subagents: Vec<OpenSubagent> = Vec::new();
    for record in records {
        match record {
            Record::Partial { ref text } => partial.push_str(text),
            Record::Retract => partial.clear(),
            Record::Reply { calls, .. } => (partial, awaited) = (String::new(), calls),
            Record::Result { .. } => awaited = awaited.saturating_sub(1),
            Record::User { .. } | Record::TurnEnded { .. } => (partial, awaited, subagents) = Default::default(),
            Record::Subagent { ref id, .. } => subagents.retain(|open| open.id != *id),
            Record::SubagentProgress { id, name, record } => {
                match subagents.iter_mut().find(|open| open.id == id) {
                    Some(open) => open.records.push(*record),
                    None => subagents.push(OpenSubagent { id, name, records: vec![*record] }),
                }
                continue;
            }
            _ => {}
        }
        record::add(&mut standing, record);
    }

    let mut closing = Vec::from_iter((!partial.trim().is_empty()).then(|| Record::stopped_reply(&partial)));
    for OpenSubagent { id, name, records } in subagents {
        let (mut records, own_closing) = settle(records.into_iter());
        records.extend(own_closing);
        closing.extend(records.iter().filter(|record| matches!(record, Record::Changed(_))).cloned());
        // If no call awaits a result, it was a goal's worker.
        let tool = if awaited > 0 { Delegate::NAME } else { WORKER };
        awaited = awaited.saturating_sub(1);
        let result = Record::unfinished_call(tool, &name, &format!("Helve was stopped before {name} had reported."));
        closing.extend([Record::Subagent { id, name, records }, result]);
    }
    let unknown = || Record::unfinished_call("", "", "Helve was stopped, so it is not known whether this call ran.");
    closing.extend(std::iter::repeat_with(unknown).take(awaited.min(MAX_UNFINISHED_CALLS)));
    (standing, closing)
}
