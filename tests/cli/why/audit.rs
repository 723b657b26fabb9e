//! Joining an audit log to a log, and reading one alone.

use std::fs;

use chrono::SecondsFormat;
use hotloop::report::{Basis, Report};
use serde_json::Value;

use super::recording::{
    LOOPS, altered, assert_noted, events, finding, lines, log, proven, run_with, shift, skewed,
};
use crate::support::{alarms, counts, fixture, run, scan};

#[test]
fn it_confirms_loops_and_clears_false_ones() {
    assert!(alarms(&scan(lines(&log()))).contains(&"noop-loop offers".to_owned()));
    let report = proven(&events());
    assert_eq!(alarms(&report), LOOPS);
    assert_eq!(finding(&report, "stock").basis, Some(Basis::Audit));
    // Its creation and each of 11 edits make one pass that writes; the rest are echoes.
    assert_eq!(counts(&report, "offers"), (26, 14));
    assert_eq!(report.summary.records, (log().len() + events().len()) as u64);
}

#[test]
fn skew_and_whole_seconds_change_no_verdict() {
    let coarse = altered(log(), |line| shift(&mut line["ts"], 0.0, SecondsFormat::Secs));
    for log in [log(), coarse] {
        for skew in [0.0, 0.3, -2.5, 40.0] {
            let report = run_with(&[], &log, &[lines(&skewed(skew)).as_bytes()]).report();
            assert_eq!(alarms(&report), LOOPS, "{skew}");
            assert_eq!(finding(&report, "stock").basis, Some(Basis::Audit), "{skew}");
            assert!(counts(&report, "offers").1.abs_diff(14) <= 1, "{skew}");
        }
    }
    assert_noted(&proven(&skewed(40.0)), "40s ahead");
}

#[test]
fn one_of_another_time_or_other_objects_proves_nothing() {
    let own = scan(lines(&log()));
    let elsewhere = lines(&events()).replace("shop", "blog");
    for (audit, note) in [
        (lines(&skewed(3600.0)), "does not cover the log's time"),
        (elsewhere, "does not cover Cache shop/"),
    ] {
        let report = run_with(&[], &log(), &[audit.as_bytes()]).report();
        assert_eq!(report.findings, own.findings);
        assert_noted(&report, note);
    }
}

#[test]
fn passes_after_its_end_keep_the_verdict_of_the_log() {
    let report = proven(&events()[..60]);
    assert_noted(&report, "does not cover");
    assert_eq!(finding(&report, "offers").basis, Some(Basis::Repeated));
}

fn causes(report: &Report) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    let cause = |finding: &hotloop::report::Finding| {
        (
            finding.id.clone(),
            finding.trigger,
            finding.fields.clone(),
            finding.wasted_writes_per_minute,
        )
    };
    report.findings.iter().map(cause).collect()
}

#[test]
fn rotated_copied_and_per_server_files_add_up_to_the_whole() {
    let events = events();
    let by_server: (Vec<Value>, Vec<Value>) =
        events.iter().cloned().partition(|event| event["userAgent"] == "enforcer/v2.1.0");
    for parts in [
        [&events[200..], &events[..200]],
        [&events[..], &events[..]],
        [&by_server.0[..], &by_server.1[..]],
    ] {
        let report =
            run_with(&[], &log(), &[lines(parts[0]).as_bytes(), lines(parts[1]).as_bytes()])
                .report();
        assert_eq!(causes(&report), causes(&proven(&events)));
    }
}

#[test]
fn it_may_be_saved_in_any_usual_way() {
    let text = lines(&events());
    let sorted = lines(&altered(events(), Value::sort_all_objects));
    let started = altered(events(), |event| event["stage"] = "RequestReceived".into());
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [Vec<u8>; 6] = [
        format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into(),
        text.lines().map(|line| format!("master-0 {line}\n")).collect::<String>().into(),
        format!("{}\n{text}", &text[300..400]).into(),
        (lines(&started) + &text).into(),
        sorted.into(),
        utf16,
    ];
    for (number, form) in forms.iter().enumerate() {
        assert_eq!(
            causes(&run_with(&[], &log(), &[form]).report()),
            causes(&proven(&events())),
            "{number}"
        );
    }
}

#[test]
fn a_bad_audit_log_is_named_and_the_log_is_still_reported() {
    let folder = tempfile::tempdir().unwrap();
    let whole = fs::read(fixture("why/audit.jsonl.gz")).unwrap();
    fs::write(folder.path().join("cut.gz"), &whole[..whole.len() / 2]).unwrap();
    fs::write(folder.path().join("operator.log"), lines(&log())).unwrap();
    fs::write(folder.path().join("empty"), "").unwrap();
    for name in ["cut.gz", "operator.log", "empty", "missing"] {
        let run = run(&["--audit", folder.path().join(name).to_str().unwrap()], lines(&log()));
        assert_eq!(run.status, 2, "{name}");
        assert!(run.stderr.contains(name), "{}", run.stderr);
        assert!(alarms(&run.report()).contains(&"hot-loop sessions".to_owned()));
    }
}

#[test]
fn alone_it_shows_the_loops_that_write() {
    let path = fixture("why/audit.jsonl.gz");
    let writing: Vec<_> = LOOPS.into_iter().filter(|name| !name.ends_with("images")).collect();
    assert_eq!(alarms(&scan(lines(&events()))), writing);
    // With nothing on standard input, the flag's file is the input.
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_hotloop"))
        .arg("--audit")
        .arg(path)
        .output()
        .unwrap();
    assert_eq!(alarms(&serde_json::from_slice(&output.stdout).unwrap()), writing);
}

#[test]
fn leases_events_and_dry_runs_are_no_loops() {
    let mut events = events();
    events.retain(|event| {
        ["/leases", "/events", "dryRun"]
            .iter()
            .any(|part| event["requestURI"].as_str().unwrap().contains(part))
    });
    assert!(events.len() > 50);
    let run = run(&[], lines(&events));
    assert_eq!((run.status, run.report().findings.len()), (0, 0));
}

#[test]
fn one_in_a_must_gather_is_proof_for_its_pods() {
    let bundle = tempfile::tempdir().unwrap();
    for (from, to) in [
        (
            "operator.log.gz",
            "namespaces/shop/pods/cache-operator-0/manager/manager/logs/current.log",
        ),
        ("audit.jsonl.gz", "audit_logs/kube-apiserver/master-0-audit.log.gz"),
    ] {
        let to = bundle.path().join("quay-io-must-gather").join(to);
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(fixture("why").join(from), to).unwrap();
    }
    assert_eq!(alarms(&run(&[bundle.path().to_str().unwrap()], "").report()), LOOPS);
}

#[test]
fn the_values_of_a_secret_never_appear() {
    let events = events();
    let values: Vec<_> = events
        .iter()
        .filter_map(|event| event["responseObject"]["data"]["login"].as_str())
        .collect();
    assert!(values.len() > 20);
    let audit = lines(&events);
    let outputs = [
        run_with(&["--no-mask"], &log(), &[audit.as_bytes()]),
        run_with(&["explain", "logins"], &log(), &[audit.as_bytes()]),
        run(&["--no-mask"], &*audit),
        run(&["explain", "logins"], &*audit),
    ];
    for output in outputs {
        let text = String::from_utf8(output.stdout).unwrap() + &output.stderr;
        assert!(text.contains("data.login of Secret shop/logins-auth"));
        assert!(!values.iter().any(|value| text.contains(&value[..20])));
    }
}

#[test]
fn the_report_is_the_same_at_any_thread_count() {
    let audit = lines(&events()).repeat(3);
    assert_eq!(run(&["--threads", "1"], &*audit).stdout, run(&["--threads", "5"], &*audit).stdout);
}
