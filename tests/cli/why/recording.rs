//! The run in fixtures/why, and ways to alter it.

use std::fs::{self, File};
use std::io::read_to_string;

use chrono::{DateTime, SecondsFormat, TimeDelta};
use flate2::read::GzDecoder;
use hotloop::report::{Finding, Report};
use serde_json::Value;

use crate::support::{Run, fixture, run};

/// All that the audit log confirms. `offers` is healthy, although it logs what `stock` does.
pub const LOOPS: [&str; 7] = [
    "error-loop search",
    "hot-loop carts",
    "hot-loop logins",
    "hot-loop sessions",
    "noop-loop images",
    "noop-loop prices",
    "noop-loop stock",
];

fn records(name: &str) -> Vec<Value> {
    let text = read_to_string(GzDecoder::new(File::open(fixture(name)).unwrap())).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn log() -> Vec<Value> {
    records("why/operator.log.gz")
}

pub fn events() -> Vec<Value> {
    records("why/audit.jsonl.gz")
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn altered(mut records: Vec<Value>, alter: impl FnMut(&mut Value)) -> Vec<Value> {
    records.iter_mut().for_each(alter);
    records
}

pub fn shift(time: &mut Value, seconds: f64, format: SecondsFormat) {
    let shifted = DateTime::parse_from_rfc3339(time.as_str().unwrap()).unwrap()
        + TimeDelta::microseconds((seconds * 1e6) as i64);
    *time = shifted.to_rfc3339_opts(format, true).into();
}

pub fn skewed(seconds: f64) -> Vec<Value> {
    altered(events(), |event| {
        shift(&mut event["requestReceivedTimestamp"], seconds, SecondsFormat::Micros)
    })
}

pub fn without(keys: &[&str]) -> Vec<Value> {
    altered(events(), |event| {
        event.as_object_mut().unwrap().retain(|key, _| !keys.contains(&key.as_str()))
    })
}

/// Runs hotloop on a log, with a folder of these audit logs as proof.
pub fn run_with(arguments: &[&str], log: &[Value], audit_logs: &[&[u8]]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (number, content) in audit_logs.iter().enumerate() {
        fs::write(folder.path().join(format!("audit-{number}.log")), content).unwrap();
    }
    run(&[arguments, &["--audit", folder.path().to_str().unwrap()]].concat(), lines(log))
}

pub fn proven(events: &[Value]) -> Report {
    run_with(&[], &log(), &[lines(events).as_bytes()]).report()
}

pub fn finding<'a>(report: &'a Report, name: &str) -> &'a Finding {
    let is_named =
        |finding: &&Finding| finding.object.as_ref().is_some_and(|object| object.name == name);
    report.findings.iter().find(is_named).unwrap_or_else(|| panic!("no finding on {name}"))
}

#[track_caller]
pub fn assert_cause_names(finding: &Finding, parts: &[&str]) {
    let cause = finding.cause.as_deref().unwrap();
    for part in parts {
        assert!(cause.contains(part), "no {part} in: {cause}");
    }
}

#[track_caller]
pub fn assert_noted(report: &Report, part: &str) {
    assert!(report.notes.iter().any(|note| note.contains(part)), "no {part} in {:?}", report.notes);
}
