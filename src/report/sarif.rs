//! SARIF 2.1.0, as GitHub's code scanning reads it.

use std::io;

use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::format::Out;
use super::location::Locator;
use super::{Evidence, Finding, Report, Severity, Standing, json, printable};
use crate::kinds::Kind;

/// Code scanning refuses a run with more, and shows only the worst 5,000.
const MOST_RESULTS: usize = 25_000;

const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    #[serde(serialize_with = "results")]
    results: &'a [Finding],
}

pub(super) fn write(out: &mut Out, report: &Report) -> io::Result<()> {
    let (version, rules) = (env!("CARGO_PKG_VERSION"), Kind::ALL.map(rule));
    let run = Run {
        tool: json!({"driver": {"name": "hotloop", "version": version, "rules": rules}}),
        invocations: [invocation(report)],
        results: &report.findings,
    };
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    json::write_json_line(out, &Log { schema, version: "2.1.0", runs: [run] })
}

/// Builds each result as it is written, so that only one is in memory.
fn results<S: Serializer>(findings: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
    let (locator, mut seen) = (Locator::new(), HashMap::default());
    serializer.collect_seq(findings.iter().take(MOST_RESULTS).map(|finding| {
        let repeats = seen.entry(&finding.id).and_modify(|count| *count += 1).or_insert(1);
        result(finding, *repeats, &locator)
    }))
}

fn rule(kind: Kind) -> Value {
    let help = format!("{} Not this: {}", kind.summary(), kind.not_this());
    json!({
        "id": kind.name(),
        "shortDescription": {"text": format!("Controller {kind}")},
        "fullDescription": {"text": kind.summary()},
        "help": {"text": help},
    })
}

fn invocation(report: &Report) -> Value {
    let notice = |level: &str, text: &str| json!({"level": level, "message": message(text)});
    let errors = report.gate.errors.iter().chain(&report.gate.unsettled);
    let errors = errors.map(|error| notice("error", error));
    let notes = report.notes.iter().map(|note| notice("note", note));
    let cut = (report.findings.len() > MOST_RESULTS).then(|| {
        notice("warning", &format!("Only the worst {MOST_RESULTS} findings are listed here."))
    });
    json!({
        "executionSuccessful": report.gate.errors.is_empty(),
        "exitCode": report.exit_status(),
        "toolExecutionNotifications": errors.chain(notes).chain(cut).collect::<Vec<_>>(),
    })
}

/// `repeats` counts the findings with this id so far: equal fingerprints would merge their alerts.
fn result(finding: &Finding, repeats: usize, locator: &Locator) -> Value {
    let details = finding.details().map(|(label, text)| format!(" {label}: {text}"));
    let text = format!("{}: {}{}", finding.subject(), finding.message, details.collect::<String>());
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    };
    let nowhere = Evidence { source: "unknown".to_owned(), line: 1, text: String::new() };
    let mut result = json!({
        "ruleId": finding.kind.name(),
        "level": level,
        "message": message(&text),
        "locations": [location(0, finding.evidence.first().unwrap_or(&nowhere), locator)],
        "partialFingerprints": {"primaryLocationLineHash": format!("{}:{repeats}", finding.id)},
        "properties": {"id": finding.id, "count": finding.count, "ongoing": finding.ongoing},
    });
    let related = finding.evidence.iter().enumerate().skip(1);
    result["relatedLocations"] = related.map(|(id, line)| location(id, line, locator)).collect();
    if let Some(reason) = &finding.allowed {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    if let Some(standing) = finding.baseline {
        result["baselineState"] = Value::from(match standing {
            Standing::New => "new",
            Standing::Worse => "updated",
            Standing::Known => "unchanged",
        });
    }
    result
}

fn location(id: usize, evidence: &Evidence, locator: &Locator) -> Value {
    let path = locator.path(&evidence.source);
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(path, ESCAPED_IN_PATH));
    json!({"id": id, "physicalLocation": {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": evidence.line.max(1), "snippet": {"text": evidence.text}},
    }})
}

/// In SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    let text = printable(text).replace("](", "] (").replace('{', "{{").replace('}', "}}");
    json!({"text": text})
}
