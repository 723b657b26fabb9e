//! `--baseline`.

use super::stage::{HEALTHY, LOOP, Outcome, Passes, Stage};

fn compare(before: &[Passes], now: &[Passes], flags: &str) -> Outcome {
    let stage = Stage::with(before);
    stage.run("op.log --output json=base.json");
    stage.log("later.log", now);
    stage.run(&format!("later.log --baseline base.json {flags}"))
}

#[test]
fn the_same_loop_is_known_at_another_time_length_and_nearby_pace() {
    let now = Passes { start: "2025-06-01T08:00:00Z", count: 100, period_s: 8, ..LOOP };
    assert_eq!(compare(&[LOOP], &[now], "").exits(0).json()["findings"][0]["baseline"], "known");
}

#[test]
fn a_loop_on_another_object_is_new() {
    let report = compare(&[LOOP], &[Passes { name: "other", ..LOOP }], "").exits(1).json();
    assert_eq!(report["findings"][0]["baseline"], "new");
}

#[test]
fn a_faster_loop_is_worse() {
    let now = Passes { count: 24, period_s: 5, ..LOOP };
    compare(&[LOOP], &[now], "").exits(1).says("worse than the baseline");
}

#[test]
fn a_loop_that_no_longer_ends_is_worse() {
    let late = Passes { name: "late", start: "2025-03-01T10:10:00Z", ..HEALTHY };
    compare(&[LOOP, late], &[LOOP], "").exits(1).says("worse than the baseline");
}

#[test]
fn what_is_gone_is_fixed_unless_it_was_not_looked_at() {
    let now = [HEALTHY, Passes { name: "other", ..HEALTHY }];
    let report = compare(&[LOOP], &now, "").exits(0).says("fixed: noop-loop").json();
    assert_eq!(report["fixed"][0]["object"]["name"], "main");
    assert!(compare(&[LOOP], &now, "--name other").exits(0).json()["fixed"].is_null());
    assert!(compare(&[LOOP], &now, "gone.log").exits(2).json()["fixed"].is_null());
}

#[test]
fn a_baseline_that_is_no_report_is_refused_by_name() {
    let stage = Stage::with(&[HEALTHY]);
    stage.write("other.json", "{}");
    stage.write("future.json", r#"{"schema_version": 2, "findings": []}"#);
    for file in ["gone.json", "op.log", "other.json", "future.json"] {
        stage.run(&format!("op.log --baseline {file}")).exits(2).says(&format!("baseline {file}"));
    }
}
