//! `--profile FILE`, and the guide to it.

use super::cases::{Case, PASSES};
use crate::support::{Run, alarms, counts, run, scan};

const GUIDE: &str = include_str!("../../../docs/profiles.md");

/// The guide's first block in this language.
fn example(language: &str) -> &'static str {
    let (_, rest) = GUIDE.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

fn run_with(profile: &str, log: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, profile).unwrap();
    run(&["--profile", path.to_str().unwrap()], log)
}

fn guides_log() -> String {
    let lines = example("text").lines().map(|line| line.replace("2025-03-04T10:00:00Z", "<iso>"));
    Case { period: 10.0, lines: lines.collect(), ..Case::default() }.log("2025-03-04T10:00:00Z")
}

#[test]
fn the_guides_example_finds_what_is_missed_without_it() {
    let log = guides_log();
    assert_eq!(scan(log.as_str()).summary.reconciles, 0);
    let report = run_with(example("toml"), &log).report();
    assert_eq!(alarms(&report), ["noop-loop ledger"]);
    assert_eq!(counts(&report, "ledger"), (PASSES, PASSES));
    assert_eq!(counts(&report, "mailer"), (PASSES, 0));
    assert_eq!(report.findings[0].object.as_ref().unwrap().namespace.as_deref(), Some("finance"));
}

#[test]
fn a_profile_may_have_a_bom_and_crlf() {
    let saved = format!("\u{feff}{}", example("toml").replace('\n', "\r\n"));
    assert_eq!(alarms(&run_with(&saved, &guides_log()).report()), ["noop-loop ledger"]);
}

#[test]
fn a_fault_in_a_profile_is_named_with_its_line() {
    let faults = [
        ("[keys\n", 3, "]"),
        ("[keys]\nobjekt = ['a']\n", 4, "objekt"),
        ("[words]\nwrote = 'shipped'\n", 4, "sequence"),
        ("[[line]]\nstarts = ['a']\nmeans = ['begin']\n", 5, "begin"),
        ("[[line]]\nstarts = ['a']\nmeens = ['end']\n", 5, "meens"),
        ("[[line]]\nmeans = ['end']\n", 3, "`contains`, `starts` or `equals`"),
        ("[[line]]\nstarts = ['a']\n", 3, "`means` or a `pattern`"),
        ("[[line]]\nstarts = ['a']\npattern = '(a'\n", 5, "unclosed group"),
        ("[[logger]]\nstarts = ['a']\npattern = '(?<who>a)'\n", 5, "unknown group `who`"),
    ];
    for (text, line, cause) in faults {
        let run = run_with(&format!("name = 'mine'\n\n{text}"), "");
        let is_named = run.stderr.contains(&format!("mine.toml, line {line}: "));
        assert!(
            run.status == 2 && is_named && run.stderr.contains(cause),
            "{text}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_missing_profile_is_named() {
    let run = run(&["--profile", "absent.toml"], guides_log());
    assert!(run.status == 2 && run.stderr.contains("absent.toml"), "{}", run.stderr);
}

/// An error for an unknown name lists all known ones.
#[test]
fn the_guide_has_every_role_word_class_meaning_and_group() {
    let unknowns = [
        "[keys]\nx = []",
        "[words]\nx = []",
        "[[line]]\nmeans = ['x']",
        "[[line]]\nstarts = ['a']\npattern = '(?<x>a)'",
    ];
    for unknown in unknowns {
        let run = run_with(&format!("name = 'mine'\n{unknown}"), "");
        let (_, known) = run.stderr.split_once("expected one of ").unwrap();
        for name in known.trim().split(", ").map(|name| name.trim_matches('`')) {
            assert!(GUIDE.contains(&format!("`{name}`")), "{name} is not in docs/profiles.md");
        }
    }
}
