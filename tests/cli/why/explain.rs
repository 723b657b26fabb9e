//! `hotloop explain`.

use serde_json::Value;

use super::recording::{altered, events, lines, log, run_with};
use crate::support::run;

fn explain(arguments: &[&str], log: &[Value]) -> String {
    let run = run(&[&["explain"], arguments].concat(), lines(log));
    assert_eq!(run.status, 0, "{}", run.stderr);
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn it_shows_the_timeline_a_typical_pass_and_the_cause() {
    let text = explain(&["stock"], &log());
    for part in [
        "Cache shop/stock",
        "15 passes",
        "noop-loop",
        "a timer",
        "cnnnnnnnnnnnnnn",
        "Syncing cache",
        "two passes are the same",
    ] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    assert!(!text.contains("sessions") && !text.contains('\x1b'));
}

#[test]
fn what_differs_is_highlighted_with_and_without_colour() {
    let mut version = 100;
    let log = altered(log(), |line| {
        version += 1;
        (line["etag"], line["zone"]) = (format!("v{version}").into(), "north".into());
    });
    let plain = explain(&["sessions"], &log);
    assert!(
        plain.contains("[-etag=v") && plain.contains("{+etag=v") && !plain.contains("[-zone"),
        "{plain}"
    );
    assert!(explain(&["sessions", "--color", "always"], &log).contains("\x1b[32m{+etag=v"));
    let stories: Value =
        serde_json::from_str(&explain(&["sessions", "--format", "json"], &log)).unwrap();
    assert!(stories[0]["differences"][0]["after"].as_str().unwrap().starts_with("etag=v"));
}

#[test]
fn a_name_may_have_its_namespace_and_kind_in_any_case() {
    let expected = explain(&["stock"], &log());
    for name in ["shop/stock", "cache/stock", "Cache/shop/Stock", "Cache shop/stock"] {
        assert_eq!(explain(&[name], &log()), expected);
    }
}

#[test]
fn an_unknown_name_gets_the_nearest_ones() {
    for name in ["sesions", "blog/sessions"] {
        let run = run(&["explain", name], lines(&log()));
        assert_eq!((run.status, run.stdout.len()), (2, 0));
        assert!(run.stderr.contains("the nearest are: Cache shop/sessions"), "{}", run.stderr);
    }
}

#[test]
fn with_an_audit_log_it_lists_who_writes_what() {
    let run = run_with(&["explain", "carts"], &log(), &[lines(&events()).as_bytes()]);
    let text = String::from_utf8(run.stdout).unwrap();
    assert!(
        text.contains(r#"enforcer, moving the resourceVersion; data.eviction: "lru" -> "ttl""#),
        "{text}"
    );
}

#[test]
fn log_text_stays_text_and_secrets_are_masked() {
    let log = altered(log(), |line| {
        line["msg"] = format!("::error::{} \x1b[2J##[group]", line["msg"].as_str().unwrap()).into();
        line["password"] = format!("hunter2-{}", line["ts"].as_str().unwrap()).into();
    });
    let text = explain(&["stock"], &log);
    assert!(text.contains("Syncing cache"));
    assert!(!text.contains('\x1b') && !text.contains("##[") && !text.contains("hunter2"), "{text}");
    assert!(!text.lines().any(|line| line.trim_start().starts_with("::")));
}
