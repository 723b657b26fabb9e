//! hotloop.toml.

use super::stage::{HEALTHY, LOOP, Outcome, Passes, Stage};

fn scan(stage: &Stage, config: &str) -> Outcome {
    stage.write("hotloop.toml", config);
    stage.run("op.log")
}

#[test]
fn a_flag_replaces_the_top_level_and_an_override_replaces_both() {
    let stage = Stage::with(&[LOOP]);
    scan(&stage, "max-noop-rate = '10/min'").exits(0);
    stage.run("op.log --max-noop-rate 2/min").exits(1);
    for (selector, status) in
        [("controller = 'c*'", 0), ("kind = ['Cart']", 0), ("namespace = 'other'", 1)]
    {
        stage.write("other.toml", format!("[[override]]\n{selector}\nmax_noop_rate = '10/min'"));
        stage.run("op.log --config other.toml --max-noop-rate 2/min").exits(status);
    }
}

#[test]
fn the_last_override_applies_alone_and_a_note_names_the_keys_that_are_lost() {
    let stage = Stage::with(&[LOOP]);
    let config = |last| {
        format!("[[override]]\nkind = 'Cart'\nmax-noop-rate = '10/min'\n[[override]]\n{last}")
    };
    scan(&stage, &config("name = 'main'\nhot-passes = 9"))
        .exits(1)
        .says("hotloop.toml:4 replaces the one at hotloop.toml:1")
        .says("set max-noop-rate in it too");
    for last in ["name = 'other'\nhot-passes = 9", "name = 'main'\nmax-noop-rate = '20/min'"] {
        assert!(!scan(&stage, &config(last)).exits(0).stderr.contains("override"), "{last}");
    }
}

#[test]
fn thresholds_and_fail_on_come_from_the_config() {
    let stage = Stage::with(&[LOOP]);
    scan(&stage, "noop-passes = 50").exits(0);
    scan(&stage, "fail-on = 'never'").exits(0);
    stage.run("op.log --fail-on error").exits(1);
}

#[test]
fn an_allowed_finding_stays_in_the_report_and_covers_no_other() {
    let config = "[[allow]]\nkind = 'noop-loop'\nname = 'main'\nreason = 'polls on purpose'";
    let report = scan(&Stage::with(&[LOOP]), config).exits(0).says("polls on purpose").json();
    assert_eq!(report["findings"][0]["allowed"], "polls on purpose");
    scan(&Stage::with(&[LOOP, Passes { name: "other", ..LOOP }]), config).exits(1);
    let by_id = format!("[[allow]]\nid = {}\nreason = 'r'", report["findings"][0]["id"]);
    scan(&Stage::with(&[LOOP]), &by_id).exits(0);
}

#[test]
fn expired_and_unused_allowances_are_named() {
    let config = |expiry| format!("\n[[allow]]\nkind = 'Cart'\nreason = 'r'\nexpires = {expiry}");
    let stage = Stage::with(&[LOOP]);
    scan(&stage, &config("2999-01-01")).exits(0);
    scan(&stage, &config("'2020-01-01'")).exits(1).says("expired on 2020-01-01");
    scan(&Stage::with(&[HEALTHY]), &config("2999-01-01"))
        .exits(0)
        .says("unused allowance at hotloop.toml:2 (kind Cart)");
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_way_out() {
    let stage = Stage::with(&[HEALTHY]);
    for (config, line, advice) in [
        ("# budget\nmax-nop-rate = '2/min'", 2, "`max-nop-rate`; did you mean `max-noop-rate`?"),
        ("[[override]]\nname = 'a'\nsetle = '1m'", 3, "did you mean `settle`?"),
        ("[[allow]]\nname = 'a'\nreasn = 'r'", 3, "did you mean `reason`?"),
        ("[[allows]]\nname = 'a'", 1, "did you mean `allow`?"),
        ("[allow]\nname = 'a'", 1, "two brackets"),
        ("fail-on = 'warn'", 1, "did you mean `warning`?"),
        ("\nsettle = 60", 2, "with its unit"),
        ("hot-passes = 0", 1, "2 or more"),
        ("max-noop-rate = 2/min", 1, "2/min"),
        ("\n[[allow]]\nname = 'a'", 2, "reason"),
        ("\n[[allow]]\nreason = 'r'", 2, "needs an id, kind"),
        ("[[allow]]\nreason = 'r'\nname = []", 3, "empty"),
        ("[[allow]]\nreason = 'r'\nkind = 'no-op-loop'", 1, "did you mean `noop-loop`?"),
        ("[[override]]\nkind = 'hot-loop'", 1, "selects objects"),
    ] {
        scan(&stage, config).exits(2).says(&format!("hotloop.toml:{line}:")).says(advice);
    }
    stage.run("op.log --config gone.toml").exits(2).says("gone.toml");
}

#[test]
fn a_config_saved_on_windows_means_the_same() {
    let (stage, text) = (Stage::with(&[LOOP]), "\u{feff}# gate\r\nfail-on = 'never'\r\n");
    scan(&stage, text).exits(0);
    stage.write("hotloop.toml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    stage.run("op.log").exits(0);
}

#[test]
fn paths_are_taken_from_the_folder_of_the_config() {
    let stage = Stage::with(&[LOOP]);
    stage.write("ci/gate.toml", "baseline = 'known.json'");
    stage.run("op.log --output json=ci/known.json").exits(1);
    stage.run("op.log --config ci/gate.toml").exits(0);
    stage.write("ci/gate.toml", "profiles = ['gone.toml']");
    stage.run("op.log --config ci/gate.toml").exits(2).says("ci/gone.toml");
}
