//! A small shop with a bug, and what a model might say about it.

use std::fs;

use helve_evals::ScriptedModel;
use serde_json::json;

use super::{Project, call_of, edit_call, write_call};

pub(crate) const PRICE: &str = "# Prices\ntotal() {\n  echo $(($1 + $2))\n}\n\n\n\n\ncurrency() {\n  echo EUR\n}\n";
pub(crate) const TOTAL_TEST: &str = ". ./price.sh\necho \"got $(total 3 4)\"\n[ \"$(total 3 4)\" = 12 ]\n";

pub(crate) fn shop() -> Project {
    Project::new(&[("price.sh", PRICE), ("tests/currency.sh", ". ./price.sh\n[ \"$(currency)\" = EUR ]\n")])
}

pub(crate) fn check_call(area: &str, command: &str) -> String {
    call_of("record_check", &json!({ "area": area, "command": command }))
}

pub(crate) fn bug_call(title: &str, reproduction: &str) -> String {
    let bug = json!({
        "title": title, "area": "totals", "severity": "high", "reproduction": reproduction,
        "expected": "3 at 4 cost 12", "actual": "They cost 7", "fix": "Multiply",
    });
    call_of("record_bug", &bug)
}

pub(crate) fn fix_call(id: &str) -> String {
    call_of("record_fix", &json!({ "id": id, "fix": "It added where it should multiply" }))
}

/// After `replies`, it only claims success.
pub(crate) fn after(replies: impl IntoIterator<Item = String>) -> ScriptedModel {
    let claims = ["All tests pass.", "Really, it is done.", "Verified!", "Trust me."];
    ScriptedModel::start(replies.into_iter().chain(claims.map(str::to_owned)))
}

pub(crate) fn good_tester() -> ScriptedModel {
    ScriptedModel::start([
        call_of("map_layers", &json!({ "layers": ["currency", "totals", "Windows"] })),
        check_call("currency", "sh tests/currency.sh") + &write_call("tests/total.sh", TOTAL_TEST),
        bug_call("The total adds", "sh tests/total.sh"),
        call_of("record_gap", &json!({ "area": "Windows", "reason": "There is none here" })),
        "All is on record.".to_owned(),
    ])
}

pub(crate) fn good_developer() -> ScriptedModel {
    ScriptedModel::start([edit_call("price.sh", "$1 + $2", "$1 * $2"), fix_call("BUG-1"), "It is fixed.".to_owned()])
}

impl Project {
    /// The one file in the report folder whose name has `part` and ends in `ending`.
    #[track_caller]
    pub(crate) fn report(&self, part: &str, ending: &str) -> String {
        let names = fs::read_dir(self.path(".helve/reports"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let is_it = |name: &String| {
            name.contains(part) && name.ends_with(ending) && (ending != ".md" || !name.contains("pull"))
        };
        let found: Vec<String> = names.filter(is_it).collect();
        assert_eq!(found.len(), 1, "{found:?}");
        self.read(&format!(".helve/reports/{}", found[0]))
    }
}

/// All that the model has been sent, in each request's last message.
pub(crate) fn heard(model: &ScriptedModel) -> String {
    model.requests().iter().map(|request| request.last_message().to_owned() + "\n").collect()
}
