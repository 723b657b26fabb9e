//! Inputs that once made hotloop panic, or took time with the square of their size.

use serde_json::json;

use crate::support::{alarms, fixture, run, scan};

#[test]
fn no_input_in_fixtures_fuzzed_panics() {
    let mut files: Vec<_> =
        fixture("fuzzed").read_dir().unwrap().map(|f| f.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty());
    for file in files {
        let scanned = run(&[file.to_str().unwrap()], "");
        assert!(scanned.status <= 2, "{}: {}", file.display(), scanned.stderr);
        assert_eq!(scanned.report().sources.len(), 1);
    }
}

fn scan_fixture(name: &str) -> hotloop::report::Report {
    scan(std::fs::read(fixture("fuzzed").join(name)).unwrap())
}

#[test]
fn a_capnslog_message_may_be_indented() {
    let summary = scan_fixture("capnslog-indented-message.log").summary;
    assert_eq!((summary.records, summary.unparsed_lines), (2, 0));
}

#[test]
fn a_date_in_an_impossible_year_is_no_date() {
    let summary = scan_fixture("polled-impossible-year.txt").summary;
    assert_eq!((summary.records, summary.unparsed_lines), (3, 2));
    assert_eq!(summary.start, summary.end);
}

/// A pass of `web` at each of these seconds, with its error if it has one.
fn passes(passes: impl Iterator<Item = (u64, Option<&'static str>)>) -> String {
    let line = |(second, error): (u64, Option<&str>)| {
        let (level, message) =
            if error.is_some() { ("error", "Reconciler error") } else { ("info", "Reconciling") };
        let record = json!({
            "level": level, "ts": 1_741_082_400 + second, "msg": message, "controller": "gadget",
            "namespace": "shop", "name": "web", "reconcileID": format!("id-{second}"), "error": error,
        });
        format!("{record}\n")
    };
    passes.map(line).collect()
}

#[test]
fn a_thousand_outages_are_one_finding() {
    let report = scan(passes((0..9000).map(|at| (at * 10, (at % 9 < 6).then_some("no route")))));
    // The poll that meets them is a fault too.
    assert_eq!(alarms(&report), ["error-loop web", "noop-loop web"]);
    let message = &report.findings[1].message;
    assert!(message.contains("1000 episodes") && message.contains("recovered"), "{message}");
}

#[test]
fn a_thousand_spells_of_polling_are_one_finding() {
    let report = scan(passes((0..10_000).map(|at| (at / 10 * 150 + at % 10 * 5, None))));
    assert_eq!(alarms(&report), ["noop-loop web"]);
    let message = &report.findings[0].message;
    assert!(message.contains("1000 episodes"), "{message}");
}
