//! Each kind has a log that fires and a near miss that stays silent.

use hotloop::kinds::Kind;
use hotloop::report::{Finding, Severity};

use crate::support::{alarms, fixture, run};

fn only_finding(names: &[&str]) -> Finding {
    let paths: Vec<_> = names.iter().map(|name| fixture(&format!("kinds/{name}"))).collect();
    let mut report =
        run(&paths.iter().map(|path| path.to_str().unwrap()).collect::<Vec<_>>(), "").report();
    assert_eq!(report.findings.len(), 1, "{names:?}: {:?}", alarms(&report));
    report.findings.remove(0)
}

fn assert_says(finding: &Finding, parts: &[&str]) {
    for part in parts {
        assert!(finding.message.contains(part), "no {part:?} in: {}", finding.message);
    }
}

#[test]
fn each_kind_fires_on_its_log_and_not_on_its_near_miss() {
    let docs = std::fs::read_to_string(fixture("../docs/kinds.md"))
        .unwrap()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    for kind in Kind::ALL {
        let finding = only_finding(&[&format!("{kind}/fires.log")]);
        assert_eq!(finding.kind, kind);
        assert!(!finding.evidence.is_empty() && !finding.hint.is_empty(), "{kind}");
        let near_miss = run(
            &[
                "--fail-on",
                "warning",
                fixture(&format!("kinds/{kind}/near-miss.log")).to_str().unwrap(),
            ],
            "",
        );
        assert_eq!((near_miss.status, alarms(&near_miss.report())), (0, vec![]), "{kind}");
        assert!(
            docs.contains(&format!("## {kind} {} Not this: {}", kind.summary(), kind.not_this())),
            "the docs of {kind} differ from `hotloop kinds`"
        );
    }
}

#[test]
fn a_noop_loop_has_its_period_and_missed_beats() {
    let finding = only_finding(&["noop-loop/fires.log"]);
    assert_eq!(
        (finding.count, finding.period_s, finding.missed_beats, finding.ongoing),
        (14, Some(10.0), Some(2), true)
    );
    assert_eq!(finding.object.unwrap().to_string(), "Database shop/orders");
}

#[test]
fn backoff_is_told_from_a_fixed_pace() {
    assert_says(
        &only_finding(&["error-loop/fires.log"]),
        &["exponential backoff", "still failing", "secrets \"<name>-login\" not found"],
    );
}

#[test]
fn errors_that_take_over_from_each_other_are_one_loop() {
    let finding = only_finding(&["error-loop/three-causes.log"]);
    assert_says(
        &finding,
        &["3 causes in turn", "not found", "no such host", "x509", "still failing"],
    );
    assert_eq!((finding.count, finding.evidence.len()), (24, 3));
}

#[test]
fn a_race_at_start_up_that_a_restart_cures_passes_the_gate() {
    let paths =
        ["loader-previous.log", "loader.log"].map(|name| fixture(&format!("kinds/restart/{name}")));
    let scanned = run(&[paths[0].to_str().unwrap(), paths[1].to_str().unwrap()], "");
    let report = scanned.report();
    assert_eq!(
        (scanned.status, alarms(&report)),
        (0, vec!["error-loop -".into(), "restart -".into()])
    );
    assert!((report.findings[0].period_s.unwrap() - 0.5).abs() < 0.02);
    assert_says(
        &report.findings[1],
        &["deadline exceeded", "down for 4s", "the next run succeeded"],
    );
}

#[test]
fn a_flap_gives_each_states_hold_and_reason() {
    let finding = only_finding(&["flapping/fires.log"]);
    assert_says(
        &finding,
        &[
            "Available changed 8 times",
            "False held for about 5s (Probe_Down)",
            "True held for about 20s (AsExpected)",
        ],
    );
}

#[test]
fn any_value_may_flap() {
    assert_says(&only_finding(&["flapping/replicas.log"]), &["replicas changed 7 times"]);
}

#[test]
fn a_since_column_that_resets_proves_flips_between_polls() {
    let finding = only_finding(&["flapping/polled.txt"]);
    assert_eq!((finding.kind, finding.count), (Kind::Flapping, 6));
    assert_eq!(finding.start.unwrap().to_rfc3339()[..16], *"2025-03-04T15:00");
}

#[test]
fn pod_status_gives_bad_times_and_crash_loops() {
    let finding = only_finding(&["bad-timestamp/pod.yaml"]);
    assert_says(&finding, &["init container migrate", "no valid start time"]);
    assert_eq!((finding.start, finding.evidence[0].text.trim()), (None, "startedAt: null"));
    let finding = only_finding(&["restart/pods.json"]);
    assert_says(&finding, &["7 times", "OOMKilled", "CrashLoopBackOff"]);
    assert_eq!(finding.severity, Severity::Error);
}
