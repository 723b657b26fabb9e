//! Operators that no profile knows, in printf style and without IDs.

use super::history::{Line, START};
use crate::support::{alarms, counts, run, scan};

/// Each entry is a second and the messages logged then, separated by `|`. Errors start with `!`.
fn log_of(passes: impl IntoIterator<Item = (f64, String)>) -> String {
    let mut passes: Vec<_> = passes.into_iter().collect();
    passes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut log = String::new();
    for (second, messages) in passes {
        for (step, message) in (0..).zip(messages.split('|')) {
            let time =
                Line { millis: START + (second * 1e3) as i64 + step, ..Line::default() }.time();
            let (level, text) =
                message.strip_prefix('!').map_or(('I', message), |text| ('E', text));
            log += &format!("{level}{} 1 control.go:9] {text}\n", time.format("%m%d %T%.6f"));
        }
    }
    log
}

/// A healthy object that keeps the log going.
fn resyncs(messages: &str) -> impl Iterator<Item = (f64, String)> {
    (0..6).map(move |turn| (f64::from(turn) * 90.0 + 0.5, messages.to_owned()))
}

#[test]
fn a_success_without_a_first_line_ends_a_short_outage() {
    let error = "!error syncing 'shop/web': connection refused, requeuing";
    let errors = (0..10).map(|turn| (1.0 + 0.005 * f64::from(1 << turn), error.into()));
    let successes = [6.3, 6.4].map(|second| (second, "Successfully synced 'shop/web'".into()));
    let report =
        scan(log_of(errors.chain(successes).chain(resyncs("Successfully synced 'shop/db'"))));
    assert_eq!((alarms(&report), counts(&report, "web").0), (vec![], 12));
}

#[test]
fn a_pass_may_open_with_any_verb() {
    for verb in ["Checking", "Observed", "Working on"] {
        let whole = |name| format!("{verb} shop/{name}|Finished reconciling shop/{name}");
        let hang = format!("{verb} shop/web|Connecting to the primary of shop/web");
        let web = [(2.0, whole("web")), (2.3, whole("web")), (60.0, whole("web")), (100.0, hang)];
        let report = scan(log_of(resyncs(&whole("db")).chain(web)));
        assert_eq!(
            (alarms(&report), counts(&report, "web").0),
            (vec!["stuck web".into()], 4),
            "{verb}"
        );
    }
}

#[test]
fn a_pass_that_declines_its_object_is_not_stuck() {
    let alarms_after = |last: &str| {
        let web = (20.0, format!("Reconciling shop/web|{last}"));
        alarms(&scan(log_of(resyncs("Reconciling shop/db|Reconciled shop/db").chain([web]))))
    };
    for outcome in ["is not ours", "is invalid", "is still running", "is disabled"] {
        assert_eq!(alarms_after(&format!("Widget shop/web {outcome}")), [""; 0], "{outcome}");
    }
    for call in [
        "Connecting to shop/web",
        "Asking if shop/web is still there",
        "TLS of shop/web is disabled, connecting",
    ] {
        assert_eq!(alarms_after(call), ["stuck web"], "{call}");
    }
}

#[test]
fn a_short_burst_that_writes_one_child_after_another_converges() {
    let alarms_of = |child: fn(i32) -> i32| {
        let pass = |turn| {
            (
                f64::from(turn + 2),
                format!("Reconciling shop/web|Created pod web-{} for shop/web", child(turn)),
            )
        };
        alarms(&scan(log_of((0..40).map(pass).chain(resyncs("Reconciling shop/db")))))
    };
    assert_eq!(alarms_of(|turn| turn), [""; 0]);
    assert_eq!(alarms_of(|_| 0), ["hot-loop web"]);
}

#[test]
fn an_operator_that_starts_again_under_its_own_name_has_restarted() {
    let life = |turn| {
        (f64::from(turn) * 40.0, "Starting widget-operator v1.2.3|Reconciling shop/web".into())
    };
    assert_eq!(alarms(&scan(log_of((0..2).map(life)))), ["restart -"]);
}

#[test]
fn a_loop_stands_out_among_thousands_of_objects_that_share_their_sentences() {
    let letters = |number: u32| -> String {
        number.to_string().bytes().map(|digit| char::from(digit + b'k' - b'0')).collect()
    };
    let pass = |name: &str, outcome: &str| {
        format!("Syncing Widget shop/{name}|Widget shop/{name} {outcome}")
    };
    let healthy = (0..9000)
        .map(|at| (f64::from(at) / 30.0, pass(&format!("web-{}", letters(at)), "updated")));
    let looping =
        (0..30).map(|turn| (f64::from(turn) * 10.0 + 0.05, pass("web-app", "is up to date")));
    let log = log_of(healthy.chain(looping));
    let [one, many] =
        [["--threads", "1"], ["--block-size", "4000"]].map(|flags| run(&flags, &*log));
    let report = one.report();
    assert_eq!(alarms(&report), ["noop-loop web-app"]);
    assert_eq!((report.summary.objects, counts(&report, "web-app")), (9001, (30, 30)));
    assert!(one.stdout == many.stdout);
}

#[test]
fn a_pass_that_waits_in_many_lines_is_one_pass() {
    for (passes, waits) in [(3, 40), (4, 25), (8, 25), (2, 120)] {
        let pass = |turn: i32| {
            let step = move |at: i32| {
                let message = match at {
                    0 => "Reconciling shop/web",
                    _ if at <= waits => "Waiting for the pods of shop/web",
                    _ => "Finished reconciling shop/web",
                };
                (f64::from(600 * turn + 2 * at), message.to_owned())
            };
            (0..waits + 2).map(step)
        };
        let report = scan(log_of((0..passes).flat_map(pass)));
        assert_eq!((alarms(&report), counts(&report, "web").0), (vec![], passes as u64), "{waits}");
    }
}

#[test]
fn a_retry_is_a_pass_of_its_own() {
    let pass = "Updating status for Widget shop/web|!error syncing 'shop/web': EOF, requeuing|\
        Updating status for Widget shop/web|Successfully synced 'shop/web'";
    let first = (-60.0, "Successfully synced 'shop/web'".into());
    assert_eq!(counts(&scan(log_of(resyncs(pass).chain([first]))), "web").0, 13);
}

#[test]
fn the_errors_between_a_first_and_a_last_line_are_those_of_one_pass() {
    let member = "Checking a member of shop/web|!Failed to reach a member of shop/web, skipping|";
    let last = (500.0, format!("Reconciling shop/web|{}Done with shop/web", member.repeat(6)));
    let report = scan(log_of(resyncs("Reconciling shop/web|Done with shop/web").chain([last])));
    assert_eq!((alarms(&report), counts(&report, "web").0), (vec![], 7));
}

#[test]
fn the_same_child_on_many_nodes_is_many_objects() {
    let pass = |turn: i64| {
        let time = Line { millis: START + turn * 500, ..Line::default() }.time().to_rfc3339();
        format!("time={time} level=info msg=\"Syncing Secret shop/tls\" node=worker-{turn}\n")
    };
    let report = scan((0..40).map(pass).collect::<String>());
    assert_eq!((alarms(&report), report.summary.objects), (vec![], 40));
}

#[test]
fn a_kind_is_the_same_by_its_initials() {
    let objects = |kind: &str| {
        let pass =
            format!("Syncing PersistentVolumeClaim shop/web|Finished syncing {kind} shop/web");
        scan(log_of(resyncs(&pass))).summary.objects
    };
    assert_eq!([objects("PVC"), objects("HPA")], [1, 2]);
}

#[test]
fn an_error_without_a_controller_may_be_the_echo_of_one_with_it() {
    let findings = |own: &str, delay: f64| {
        let own = (0..8).map(|turn| (f64::from(turn) * 10.0, own.into()));
        let wrapped = "!GuardController reconciliation failed: no operand";
        let wrapped = (0..8).map(|turn| (f64::from(turn) * 10.0 + delay, wrapped.into()));
        let findings = scan(log_of(own.chain(wrapped))).findings.into_iter();
        findings.filter_map(|finding| finding.controller.or(finding.error)).collect::<Vec<_>>()
    };
    assert_eq!(findings("!no operand", 0.002), ["GuardController"]);
    assert_eq!(findings("!no operand", 3.0).len(), 2);
    assert_eq!(findings("!cannot scrape metrics", 0.002).len(), 2);
}

#[test]
fn a_lease_that_fails_for_a_while_was_not_given_up() {
    let alarms_of = |error: &str| {
        let errors = (0..6).map(|turn| (10.0 + f64::from(turn) * 2.0, error.to_owned()));
        alarms(&scan(log_of(errors.chain(resyncs("Successfully synced 'shop/db'")))))
    };
    assert_eq!(alarms_of("!error retrieving resource lock shop/web: EOF"), [""; 0]);
    assert_eq!(alarms_of("!error syncing 'shop/web': EOF"), ["error-loop web"]);
}

#[test]
fn errors_in_a_few_large_bursts_have_no_pace() {
    let burst = ["!cannot reach the cloud"; 80].join("|");
    let report = scan(log_of((0..4).map(|turn| (f64::from(turn) * 20.0, burst.clone()))));
    assert_eq!((report.findings[0].count, report.findings[0].period_s), (320, None));
}

#[test]
fn an_error_beside_a_busy_loop_is_no_echo_of_it() {
    let error = "!GuardController reconciliation failed: no operand";
    let busy = (0..1500).map(|turn| (f64::from(turn) * 0.04, error.into()));
    let other = "!Failed to load serving certificate: x509: expired";
    let rare = (1..11).map(|turn| (f64::from(turn) * 5.0, other.into()));
    let report = scan(log_of(busy.chain(rare)));
    let counts = report.findings.iter().map(|finding| (finding.count, finding.object.is_some()));
    assert_eq!(counts.collect::<Vec<_>>(), [(1500, false), (10, false)]);
}

#[test]
fn errors_at_one_time_are_one_episode() {
    let error = "!error syncing 'shop/web': EOF";
    let first = (0..20).map(|turn| (f64::from(turn) * 5.0, error.into()));
    let second = (0..8).map(|turn| (f64::from(turn) * 10.0 + 2.0, error.replace("EOF", "denied")));
    let message = &scan(log_of(first.chain(second))).findings[0].message;
    assert!(
        message.starts_with("The same error came 20") && !message.contains("episodes"),
        "{message}"
    );
}

#[test]
fn a_controllers_error_is_that_of_an_open_pass_but_not_of_a_lease() {
    let error = "!GuardController reconciliation failed: no operand";
    let pass = format!("Reconciling Widget shop/web|{error}");
    assert_eq!(alarms(&scan(log_of(resyncs(&pass)))), ["error-loop web"]);
    let lease = (0..6).map(|turn| {
        (f64::from(turn) * 90.0, "!error retrieving resource lock shop/web: EOF".into())
    });
    let report = scan(log_of(lease.chain(resyncs(error))));
    assert_eq!(report.findings.iter().filter(|it| it.controller.is_some()).count(), 1);
}

#[test]
fn a_logger_that_ends_in_controller_names_it() {
    let line = |turn: i64| {
        let time = Line { millis: START + turn * 20_000, ..Line::default() }.time().to_rfc3339();
        let logger = ["dns", "route", "status"][turn as usize % 3];
        format!(
            "{time}\tINFO\toperator.{logger}_controller\treconciling\t{{\"request\": \"shop/web\"}}\n"
        )
    };
    let report = scan((0..30).map(line).collect::<String>());
    assert_eq!((alarms(&report), report.summary.objects), (vec![], 3));
}

#[test]
fn a_replica_whose_log_ends_sooner_was_not_restarted() {
    let of_pod = |pod: &str, lines: String| -> String {
        lines.lines().map(|line| format!("[pod/op-7d9f8c6b5-{pod}/manager] {line}\n")).collect()
    };
    let errors = || (0..8).map(|turn| (f64::from(turn) * 10.0, "!cannot reach the API".into()));
    let message = |second_starts: f64| {
        let second = [second_starts, 400.0].map(|at| (at, "Cache is warm".into()));
        let log = of_pod("w77tp", log_of(errors())) + &of_pod("rfpvx", log_of(second));
        scan(log).findings.remove(0).message
    };
    assert!(message(1.0).contains("the errors stopped"), "{}", message(1.0));
    assert!(message(75.0).contains("was restarted"), "{}", message(75.0));
}

#[test]
fn a_tag_in_brackets_is_no_object() {
    let alarms_of = |pass: &str| {
        alarms(&scan(log_of((0..30).map(|turn| (f64::from(turn) * 10.0, pass.into())))))
    };
    assert_eq!(alarms_of("[metrics] scraped all targets"), [""; 0]);
    for pass in ["[shop/web] looked around", "[web] looked around|[web] Timer 'poll' succeeded."] {
        assert_eq!(alarms_of(pass), ["noop-loop web"], "{pass}");
    }
}

#[test]
fn outages_of_the_api_server_count_one_by_one() {
    // Each burst is its start and its number of errors.
    let count = |url: &str, bursts: [(f64, i32); 4]| {
        let error = format!("!cannot sync: Get \"https://10.0.0.1{url}\": connection refused");
        let burst =
            |(start, errors)| (0..errors).map(move |turn: i32| start + 8.0 * f64::from(turn));
        let errors = bursts.into_iter().flat_map(burst).map(|at| (at, error.clone()));
        scan(log_of(errors)).findings[0].count
    };
    let outages = [0.0, 260.0, 900.0, 1250.0].map(|start| (start, 6));
    assert_eq!(count("/apis/apps/v1/deployments", outages), 6);
    assert_eq!(count("/v2/catalog", outages), 24);
    let by_timer = [0.0, 300.0, 600.0, 900.0].map(|start| (start, 6));
    assert_eq!(count("/apis/apps/v1/deployments", by_timer), 24);
    let attempts = [0.0, 185.0, 400.0, 580.0].map(|start| (start, 2));
    assert_eq!(count("/apis/apps/v1/deployments", attempts), 8);
    // Watch events have raised the delay to its cap.
    let backoff = [(0.0, 20), (620.0, 4), (1600.0, 4), (2400.0, 4)];
    assert_eq!(count("/apis/apps/v1/deployments", backoff), 32);
}

#[test]
fn a_zone_between_a_time_and_its_json_is_no_message() {
    let line = |turn: i64| {
        let time = Line { millis: START + turn * 10_000, ..Line::default() }.time();
        let entry = r#"{"level":"info","msg":"Reconciling","namespace":"shop","name":"web"}"#;
        format!("{} EDT {entry}\n", time.format("%F %T%.3f"))
    };
    assert_eq!(alarms(&scan((0..12).map(line).collect::<String>())), ["noop-loop web"]);
}
