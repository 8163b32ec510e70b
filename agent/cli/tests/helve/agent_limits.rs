//! The ways in which a turn is stopped.

use helve_evals::{Reply, ScriptedModel};

use crate::support::{Project, WRITES, assert_has, edit_call, read_call};

fn endless_reads() -> impl Iterator<Item = Reply> {
    (0..100).map(|index| read_call(&format!("file-{index}")).into())
}

#[test]
fn three_bad_replies_in_a_row_end_the_turn() {
    let project = Project::new(&[]);
    let broken = "<read_file></read_file>";
    let model = ScriptedModel::start([
        "",
        broken,
        "<list_files></list_files>",
        " ",
        "<think>Hm.</think>",
        broken,
        "Unreached.",
    ]);
    let finished = project.run(&model, &[]).exits(3).says("3 malformed replies in a row");
    assert_eq!(finished.stdout, "");
    let requests = model.requests();
    assert_eq!(requests.len(), 6);
    assert_has(requests[1].last_message(), "was empty");
    assert_has(requests[2].last_message(), "has no <path>");
}

#[test]
fn the_step_limit_is_50_unless_set() {
    for (flags, steps) in [(&[][..], 50), (&["--max-steps", "2"], 2)] {
        let model = ScriptedModel::start(endless_reads());
        Project::new(&[]).run(&model, flags).exits(3).says(&format!("limit of {steps} steps"));
        assert_eq!(model.requests().len(), steps);
    }
}

#[test]
fn the_token_budget_counts_new_tokens_and_not_the_resent_prefix() {
    let project = Project::new(&[]);
    let costly =
        || ScriptedModel::start(endless_reads().take(4).map(|reply| reply.usage(1000, 70_000)).chain(["Done.".into()]));
    let model = costly();
    project.run(&model, &[]).exits(3).says("token budget of 200000");
    assert_eq!(model.requests().len(), 3);
    project.run(&costly(), &["--token-budget", "0"]).exits(0);

    let resent =
        ScriptedModel::start(endless_reads().take(10).map(|reply| reply.usage(1000, 10)).chain(["Done.".into()]));
    project.run(&resent, &["--token-budget", "3000"]).exits(0);
}

#[test]
fn a_request_that_would_pass_the_budget_is_not_sent() {
    let model = ScriptedModel::start([read_call("a"), "Unreached.".into()]);
    Project::new(&[("a", &"word ".repeat(4000))])
        .run(&model, &["--token-budget", "3000"])
        .exits(3)
        .says("token budget");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_reply_that_never_ends_is_stopped_by_the_budget() {
    let model = ScriptedModel::start([Reply::text("and so on ".repeat(1000)).then_stall()]);
    Project::new(&[]).run(&model, &["--token-budget", "2000"]).exits(3).says("token budget");
}

#[test]
fn a_repeated_call_is_warned_about_and_then_ends_the_turn() {
    let project = Project::new(&[("a", "x"), ("b", "y")]);
    let model = ScriptedModel::start(vec![read_call("a"); 9]);
    project.run(&model, &[]).exits(3).says("repeating the same read_file call");
    assert_eq!(model.requests().len(), 3);
    assert_has(model.requests()[2].last_message(), "same call before");

    let model = ScriptedModel::start([read_call("a"), read_call("b")].into_iter().cycle().take(20));
    project.run(&model, &[]).exits(3).says("repeating");
    assert_eq!(model.requests().len(), 5);
}

#[test]
fn the_same_call_is_fine_while_there_is_progress() {
    let project = Project::new(&[("a", "x;"), ("b", "y")]);
    let replies = [edit_call("a", ";", "x;"), read_call("b")].into_iter().cycle().take(8);
    project.run(&ScriptedModel::start(replies.chain(["Done.".into()])), WRITES).exits(0);
    assert_eq!(project.read("a"), "xxxxx;");
}
