//! Severity, budgets and what is left out.

use hotloop::report::Severity;

use super::history::{Line, START};
use super::outcomes::log_of;
use super::syntaxes::zap_json;
use crate::support::{counts, run, scan};

fn polling() -> String {
    log_of(10_000, |_| "Checking|Service is up to date".into())
}

fn chatter_at(seconds: i64) -> String {
    zap_json(&Line {
        millis: START + seconds * 1000,
        message: "Lease renewed".into(),
        ..Line::default()
    }) + "\n"
}

#[test]
fn a_loop_has_ended_once_the_log_runs_on_for_three_periods() {
    let verdict = |seconds| {
        scan(polling() + &chatter_at(seconds))
            .findings
            .iter()
            .map(|f| (f.severity, f.ongoing))
            .collect::<Vec<_>>()
    };
    assert_eq!(verdict(190 + 29), [(Severity::Error, true)]);
    assert_eq!(verdict(190 + 35), [(Severity::Warning, false)]);
}

#[test]
fn a_loop_of_five_minutes_is_an_error_even_when_it_is_over() {
    let report = scan(log_of(20_000, |_| "Checking".into()) + &chatter_at(900));
    assert_eq!((report.findings[0].severity, report.findings[0].ongoing), (Severity::Error, false));
}

#[test]
fn one_impossible_time_does_not_end_a_loop() {
    let far = chatter_at(40 * 365 * 86_400);
    let report = scan(polling() + &far);
    assert_eq!(
        report.findings.iter().map(|f| (f.kind.name(), f.ongoing)).collect::<Vec<_>>(),
        [("noop-loop", true), ("bad-timestamp", false)]
    );
}

#[test]
fn a_slow_resync_is_only_worth_knowing() {
    let scanned = run(&["--fail-on", "warning"], log_of(60_000, |_| "Checking".into()));
    assert_eq!((scanned.status, scanned.report().findings[0].severity), (0, Severity::Info));
}

#[test]
fn budgets_decide_the_gate() {
    let status = |arguments: &[&str], log: String| run(arguments, log).status;
    assert_eq!(status(&["--max-noop-rate", "6/min"], polling()), 1);
    assert_eq!(status(&["--max-noop-rate", "7/min"], polling()), 0);
    let resync = || log_of(60_000, |_| "Checking".into());
    assert_eq!(status(&["--max-noop-rate", "0.5/min"], resync()), 1);
    assert_eq!(status(&["--max-noop-ratio", "0.9"], resync()), 1);
    assert_eq!(status(&["--max-noop-ratio", "0.95"], resync()), 0);
}

#[test]
fn settle_and_time_bounds_leave_passes_out() {
    let passes = |arguments: &[&str]| counts(&run(arguments, polling()).report(), "web").0;
    assert_eq!(passes(&["--settle", "2m"]), 8);
    assert_eq!(passes(&["--since", "2025-03-04T10:01:00Z", "--until", "2025-03-04T10:02:00Z"]), 7);
}

#[test]
fn an_id_survives_generated_suffixes_but_not_another_name() {
    let id =
        |name: &str| scan(polling().replace("\"web\"", &format!("{name:?}"))).findings.remove(0).id;
    assert_eq!(id("web-6756b45b66-x7k2m"), id("web-dcd998c7f-bq4zt"));
    assert_ne!(id("web-0"), id("web-1"));
    // Stored baselines depend on this.
    assert_eq!(id("web"), "noop-loop-b0119171c781");
}

#[test]
fn a_hang_among_a_thousand_passes_at_once_is_quoted_by_its_last_line() {
    let steps = ["Reconciling Gadget", "Loading the chart", "Calling the registry", "Finished"];
    let line = |turn: usize, step: usize, object: usize| Line {
        millis: START + (200_000 * turn + step) as i64,
        name: format!("web-{object}"),
        id: format!("id-{turn}-{object}"),
        message: steps[step].into(),
        ..Line::default()
    };
    let mut log = String::new();
    for (turn, step) in (0..4).flat_map(|turn| (0..4).map(move |step| (turn, step))) {
        // One hangs early, and the other in the last blocks of the log.
        let goes_on = |object: &usize| match object {
            7 => (turn, step) < (0, 3),
            8 => (turn, step) < (3, 2),
            _ => true,
        };
        log.extend((0..1000).filter(goes_on).map(|it| zap_json(&line(turn, step, it)) + "\n"));
    }
    let report = scan(log + &chatter_at(900));
    let quoted = report.findings.iter().map(|finding| finding.evidence[0].text.clone());
    let mut quoted: Vec<_> = quoted.collect();
    quoted.sort();
    assert_eq!(quoted, [zap_json(&line(0, 2, 7)), zap_json(&line(3, 1, 8))]);
}

#[test]
fn a_hot_loop_is_over_once_its_last_pass_says_so() {
    let ending_in = |last: &'static str| {
        log_of(1000, |turn| if turn < 19 { "Checking|Waiting for pods" } else { last }.to_owned())
    };
    let severity = |last| scan(ending_in(last) + &chatter_at(20)).findings[0].severity;
    assert_eq!(
        scan(ending_in("Checking|Token refresh done")).findings[0].severity,
        Severity::Error
    );
    for over in ["Checking|Rollout complete", "Checking|Removed finalizer"] {
        assert_eq!(severity(over), Severity::Warning, "{over}");
    }
    for going in ["Checking", "Checking|Cache is cold", "Checking|Waiting for pods|Cache is cold"] {
        assert_eq!(severity(going), Severity::Error, "{going}");
    }
    let any_word = |turn| format!("Checking|Done with {}", "ho".repeat(turn as usize + 1));
    assert_eq!(
        scan(log_of(1000, any_word) + &chatter_at(20)).findings[0].severity,
        Severity::Error
    );
}
