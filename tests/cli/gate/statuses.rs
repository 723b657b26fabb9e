//! Exit statuses, budgets and filters.

use super::stage::{HEALTHY, LOOP, Passes, Stage};

/// A loop that ended long before the log did.
const ENDED: [Passes; 2] =
    [LOOP, Passes { name: "late", start: "2025-03-01T10:10:00Z", ..HEALTHY }];

#[test]
fn a_loop_fails_with_a_line_on_standard_error() {
    let run = Stage::with(&[LOOP]).run("op.log").exits(1).says("error: noop-loop: Cart shop/main");
    assert_eq!(run.stderr.lines().filter(|line| !line.starts_with("note:")).count(), 1);
    let report = run.json();
    assert_eq!(report["gate"]["passed"], false);
    assert_eq!(report["gate"]["failed_by"][0], report["findings"][0]["id"]);
}

#[test]
fn fail_on_sets_the_least_severity() {
    Stage::with(&[LOOP]).run("op.log --fail-on never").exits(0).says("noop-loop");
    let stage = Stage::with(&ENDED);
    stage.run("op.log").exits(0).says("warning: noop-loop");
    stage.run("op.log --fail-on warning").exits(1);
}

#[test]
fn budgets_decide_in_any_unit() {
    let stage = Stage::with(&[LOOP]);
    for (budget, status) in
        [("rate 2/min", 1), ("rate 120/h", 1), ("rate 1/s", 0), ("ratio 0.5", 1), ("ratio 50%", 1)]
    {
        stage.run(&format!("op.log --max-noop-{budget}")).exits(status);
    }
}

#[test]
fn bad_flag_values_are_refused_with_an_example() {
    let stage = Stage::with(&[HEALTHY]);
    for (flags, advice) in [
        ("--max-noop-rate 2", "2/min"),
        ("--max-noop-ratio 80", "0.8"),
        ("--settle 2", "30s"),
        ("--since yesterday", "2025-03-01T10:00:00Z"),
        ("--since 2025-03-02 --until 2025-03-01", "later than"),
        ("--name [", "--name"),
        ("--output report.json", "sarif=hotloop.sarif"),
        ("--output yaml=x", "junit"),
    ] {
        stage.run(&format!("op.log {flags}")).exits(2).says(advice);
    }
}

#[test]
fn an_unread_input_is_no_pass_and_the_rest_is_reported() {
    let run = Stage::with(&[LOOP]).run("op.log gone.log --fail-on never --allow-empty");
    let report = run.exits(2).says("gone.log").json();
    assert_eq!(report["gate"]["passed"], false);
    assert_eq!(report["findings"][0]["kind"], "noop-loop");
}

#[test]
fn nothing_to_judge_passes_only_when_it_is_allowed() {
    let stage = Stage::with(&[HEALTHY]);
    stage.write("empty.log", "");
    stage.write("folder/picture.png", b"\x89PNG\0\0");
    stage.write("idle.log", "{\"level\":\"info\",\"ts\":1740823200.5,\"msg\":\"Starting\"}\n");
    stage.run("idle.log").exits(0);
    for arguments in
        ["empty.log", "folder", "idle.log --max-noop-rate 2/min", "op.log --since 2026-01-01"]
    {
        stage.run(arguments).exits(2).says("--allow-empty");
        stage.run(&format!("{arguments} --allow-empty")).exits(0);
    }
}

#[test]
fn settling_for_longer_than_the_log_is_pointed_out() {
    let stage = Stage::with(&[LOOP]);
    stage.run("op.log --settle 1h").exits(0).says("too short to tell");
    stage.run("op.log --settle 1h --max-noop-rate 1/min").exits(2).says("outlasts --settle 1h");
}

#[test]
fn filters_select_and_one_that_matches_nothing_is_no_pass() {
    let stage = Stage::with(&[LOOP, Passes { name: "other", ..HEALTHY }]);
    stage.run("op.log --name oth*").exits(0);
    stage.run("op.log --name other,main --namespace sh* --controller CART").exits(1);
    for filter in ["--name typo", "--namespace typo", "--controller typo", "--until 2025-02-01"] {
        let report = stage.run(&format!("op.log {filter}")).exits(2).says(filter).json();
        assert_eq!(report["gate"]["errors"].as_array().unwrap().len(), 1, "{report:#}");
    }
}

#[test]
fn merged_shards_are_gated_like_one_scan() {
    let stage = Stage::with(&ENDED);
    stage.write("idle.log", "{\"level\":\"info\",\"ts\":1740823200.5,\"msg\":\"Starting\"}\n");
    for (scan, status) in [
        ("op.log", 0),
        ("op.log --fail-on warning", 1),
        ("op.log --max-noop-rate 1/min", 1),
        ("op.log --name typo", 2),
        ("idle.log --max-noop-rate 1/min", 2),
    ] {
        for shard in 0..2 {
            let run = stage.run(&format!("{scan} --shard {shard}/2 --output json={shard}.json"));
            assert_ne!(run.status, Some(2), "{run:?}");
        }
        let merged = stage.run("merge 0.json 1.json").exits(status).json();
        assert_eq!(merged["gate"], stage.run(scan).exits(status).json()["gate"]);
    }
    stage.run("merge 0.json 1.json --settle 1m").exits(2).says("each shard");
}
