//! Whether a pass changed anything.

use hotloop::report::Basis;

use super::history::{Line, START};
use super::syntaxes::zap_json;
use crate::support::{alarms, counts, scan};

/// Twenty passes of `web`, `gap` milliseconds apart. A pass's messages are separated by `|`.
pub fn log_of(gap: i64, pass: impl Fn(i64) -> String) -> String {
    let lines = |turn| {
        let line = |message: &str| Line {
            millis: START + turn * gap,
            name: "web".into(),
            id: format!("id-{turn}"),
            message: message.into(),
            ..Line::default()
        };
        pass(turn).split('|').map(|message| zap_json(&line(message)) + "\n").collect::<String>()
    };
    (0..20).map(lines).collect()
}

fn noops(pass: impl Fn(i64) -> String) -> u64 {
    let (passes, noops) = counts(&scan(log_of(10_000, pass)), "web");
    assert_eq!(passes, 20);
    noops
}

#[test]
fn a_verb_in_every_pass_proves_nothing() {
    let report = scan(log_of(10_000, |_| "Installing chart|Updating status".into()));
    assert_eq!(
        (counts(&report, "web"), report.findings[0].basis),
        ((20, 19), Some(Basis::Repeated))
    );
}

#[test]
fn a_first_pass_is_a_noop_only_if_the_log_says_so() {
    let report = scan(log_of(10_000, |_| "Service is up to date|Updating status".into()));
    assert_eq!((counts(&report, "web"), report.findings[0].basis), ((20, 20), Some(Basis::Stated)));
}

#[test]
fn a_verb_proves_change_by_contrast() {
    assert_eq!(
        noops(|turn| if turn < 17 { "Checking|Updating Service" } else { "Checking" }.into()),
        3
    );
}

#[test]
fn one_unchanged_child_does_not_hide_a_write_to_another() {
    assert_eq!(
        noops(|turn| format!(
            "Secret unchanged|Service {}",
            if turn % 4 == 3 { "unchanged" } else { "updated" }
        )),
        5
    );
}

#[test]
fn progress_and_new_input_are_change() {
    assert_eq!(noops(|turn| format!("Service is up to date|Waiting: {turn}/20 ready")), 1);
    assert_eq!(noops(|turn| format!("Saw generation {turn}")), 0);
    assert_eq!(noops(|turn| format!("Uploaded {} bytes of 90000", turn * 100)), 0);
    assert_eq!(noops(|turn| format!("Copied {} rows", turn * 37)), 0);
}

#[test]
fn noise_is_no_change() {
    assert_eq!(
        noops(|turn| format!(
            "Listed {} items in {turn}ms",
            fastrand::Rng::with_seed(turn as u64).u8(..)
        )),
        19
    );
    assert_eq!(
        noops(|turn| format!(
            "Probe {:016x} from 10.0.0.{turn}:80, attempt {turn}",
            0xfeed_face_cafe_0001u64.wrapping_mul(turn as u64 + 1)
        )),
        19
    );
}

#[test]
fn a_line_more_now_and_then_does_not_hide_a_loop() {
    let log = log_of(10_000, |turn| {
        if turn % 5 == 4 { "Checking|Cache is cold" } else { "Checking" }.into()
    });
    assert_eq!(alarms(&scan(log)), ["noop-loop web"]);
}

#[test]
fn passes_with_new_input_are_no_hot_loop() {
    assert_eq!(alarms(&scan(log_of(100, |turn| format!("Saw generation {turn}")))), [""; 0]);
    assert_eq!(alarms(&scan(log_of(100, |_| "Saw generation 4".into()))), ["hot-loop web"]);
}

#[test]
fn the_sampler_makes_counts_lower_bounds() {
    let log = |per_second: i64| -> String {
        let line = |turn: i64| Line {
            millis: START + turn / per_second * 1000 + turn % per_second,
            name: "web".into(),
            id: format!("id-{turn}"),
            message: "Reconciling web".into(),
            ..Line::default()
        };
        (0..5 * per_second).map(|turn| zap_json(&line(turn)) + "\n").collect()
    };
    let sampled = scan(log(102));
    assert!(
        sampled.findings[0].lower_bound && sampled.findings[0].message.contains("lower bounds")
    );
    assert!(!scan(log(400)).findings[0].lower_bound);
}

#[test]
fn a_pass_without_an_id_is_one_pass_wherever_the_log_ends() {
    let pass = |turn: i64, steps: usize| {
        let step = |at: usize| match at {
            0 => "Started syncing deployment",
            _ if at == steps - 1 => "Finished syncing deployment",
            _ => "Looking at a replica set",
        };
        let line = |at| Line {
            millis: START + turn * 10_000 + at as i64 * 6000 / steps as i64,
            message: step(at).into(),
            ..Line::default()
        };
        let text = |line: Line| {
            format!(
                "I{} 1 sync.go:9] {:?} deployment=\"shop/web\"\n",
                line.time().format("%m%d %T%.6f"),
                line.message
            )
        };
        (0..steps).map(line).map(text).collect::<String>()
    };
    for (passes, steps) in [(20, 5), (14, 7), (39, 5), (12, 250)] {
        let report = scan((0..passes).map(|turn| pass(turn, steps)).collect::<String>());
        assert_eq!(counts(&report, "web").0, passes as u64, "{steps} lines each");
        assert_eq!(alarms(&report), ["noop-loop web"], "{steps} lines each");
    }
}

#[test]
fn the_errors_of_one_short_pass_are_no_loop() {
    let log = log_of(10_000, |turn| {
        if turn == 19 {
            ["Failed to reach a member"; 6].join("|")
        } else {
            format!("Saw generation {turn}")
        }
    });
    assert_eq!(alarms(&scan(log)), [""; 0]);
}

#[test]
fn bytes_count_on_past_ten_digits() {
    assert_eq!(noops(|turn| format!("Sent {} bytes", turn * 700_000_000)), 0);
    assert_eq!(noops(|turn| format!("totalBytes=40000000000 bytesDone={turn}000000000")), 0);
    assert_eq!(noops(|turn| format!("Lease taken {}", 1_741_082_400 + turn * 1000)), 19);
}

#[test]
fn an_event_that_is_news_proves_a_change() {
    let noops_with = |child: fn(usize) -> usize| {
        let with_event = |(turn, line): (usize, &str)| {
            let event = serde_json::json!({
                "level": "debug",
                "ts": (START + turn as i64 * 10_000 + 2) as f64 / 1e3,
                "logger": "events",
                "msg": format!("Created Pod web-{}", child(turn)),
                "object": {"kind": "Gadget", "namespace": "shop", "name": "web"},
            });
            format!("{line}\n{event}\n")
        };
        let log = log_of(10_000, |_| "Checking".into());
        counts(&scan(log.lines().enumerate().map(with_event).collect::<String>()), "web")
    };
    assert_eq!(noops_with(|turn| turn), (20, 0));
    assert_eq!(noops_with(|_| 0), (20, 19));
    assert_eq!(noops_with(|turn| turn % 12), (20, 8));
}

#[test]
fn a_word_for_failure_that_names_a_thing_is_no_error() {
    for message in ["Failed pods: []", "Error pages are in place", "Failure policy is Ignore"] {
        assert_eq!(noops(|_| message.into()), 19, "{message}");
    }
}

#[test]
fn such_a_topic_is_an_error_at_that_level_or_after_a_colon() {
    assert_eq!(
        alarms(&scan(log_of(10_000, |_| "Error: rate limit hit".into()))),
        ["error-loop web"]
    );
    let log = log_of(10_000, |_| "Error rate is too high".into()).replace("\"info\"", "\"error\"");
    assert_eq!(alarms(&scan(log)), ["error-loop web"]);
}
