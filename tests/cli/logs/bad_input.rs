//! Input that cannot be judged, in full or at all.

use super::outcomes::log_of;
use crate::support::{alarms, run};

fn looping() -> String {
    log_of(10_000, |_| "Checking".into())
}

#[test]
fn what_cannot_be_judged_exits_2_with_the_cause_and_the_way_out() {
    let cases = [
        ("", "--allow-empty"),
        ("\n\n", "--allow-empty"),
        ("Dear team,\nthe operator loops.\n", "no log records"),
        ("[shop/web] Timer 'poll' succeeded.\n", "kubectl logs --timestamps"),
        ("{\"level\":\"info\",\"msg\":\"Reconciling\"}\n", "no times"),
        ("3:04PM INF Reconciling name=web\n", "kubectl logs --timestamps"),
        ("apiVersion: v1\nkind: Pod\nstatus: [\n", "not valid as pod status"),
    ];
    for (log, cause) in cases {
        let scanned = run(&[], log);
        assert_eq!((scanned.status, scanned.report().gate.passed), (2, false), "{log:?}");
        assert!(
            scanned.stderr.contains("stdin") && scanned.stderr.contains(cause),
            "{log:?}: {}",
            scanned.stderr
        );
    }
    assert_eq!(run(&["--allow-empty"], "").status, 0);
    assert_eq!(run(&["--allow-empty"], "Dear team\n").status, 2);
}

#[test]
fn a_log_without_times_is_read_with_those_of_kubectl() {
    let lines = |turn| {
        format!(
            "2025-03-04T10:{:02}:{}0.5Z [shop/web] Timer 'poll' succeeded.\n",
            turn / 6,
            turn % 6
        )
    };
    assert_eq!(
        alarms(&run(&[], (0..12).map(lines).collect::<String>()).report()),
        ["noop-loop web"]
    );
}

#[test]
fn a_missing_file_does_not_hide_the_others() {
    let scanned = run(&["no-such.log", "-"], looping());
    assert_eq!((scanned.status, alarms(&scanned.report())), (2, vec!["noop-loop web".into()]));
    assert!(scanned.stderr.contains("no-such.log"));
}

#[test]
fn a_damaged_line_is_counted_and_the_rest_judged() {
    let scanned = run(
        &[],
        [b"{\"level\":\"info\",\"ts\":\"2025-03-04T1\n\xff\xfe\x00 \n", looping().as_bytes()]
            .concat(),
    );
    let report = scanned.report();
    assert_eq!((scanned.status, report.summary.records, report.summary.unparsed_lines), (1, 20, 2));
}

#[test]
fn a_record_past_a_limit_is_refused_and_what_came_before_is_kept() {
    let cases = [
        ("x".repeat(17 << 20), "16 MiB"),
        ("{\"a\":".repeat(500_000), "128 deep"),
        ("[".repeat(500_000), "128 deep"),
    ];
    for (line, limit) in cases {
        let scanned = run(&[], looping() + &line);
        assert_eq!(
            (scanned.status, alarms(&scanned.report())),
            (2, vec!["noop-loop web".into()]),
            "{limit}"
        );
        assert!(scanned.stderr.contains(limit), "{}", scanned.stderr);
    }
    let nested = |depth: usize| {
        looping().replacen(
            "\"msg\"",
            &format!("\"x\":{}{},\"msg\"", "[".repeat(depth - 1), "]".repeat(depth - 1)),
            1,
        )
    };
    assert_eq!((run(&[], nested(128)).status, run(&[], nested(129)).status), (1, 2));
}

#[test]
fn a_journal_without_its_long_messages_is_incomplete() {
    let omitted = r#"{"__REALTIME_TIMESTAMP":"1741082400250000","MESSAGE":null,"_PID":"7"}"#;
    let scanned = run(&[], looping() + omitted);
    assert_eq!((scanned.status, alarms(&scanned.report())), (2, vec!["noop-loop web".into()]));
    assert!(scanned.stderr.contains("--all"), "{}", scanned.stderr);
}
