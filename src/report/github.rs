//! Annotations for GitHub Actions, as workflow commands.

use std::io::{self, Write};

use super::format::Out;
use super::location::Locator;
use super::words::{counted, shortened};
use super::{Finding, Report, Severity, printable};

/// A step shows ten of each level; the rest are only in its log, which this keeps readable.
const MOST_ANNOTATIONS: usize = 1000;
/// The runner cuts a message at 4,096 characters, and escaping can triple one.
const LONGEST_MESSAGE: usize = 1300;

pub(super) fn write(out: &mut Out, report: &Report) -> io::Result<()> {
    for error in report.gate.errors.iter().take(MOST_ANNOTATIONS) {
        writeln!(out, "::error title=hotloop could not see everything::{}", data(error))?;
    }
    if let Some(unsettled) = &report.gate.unsettled {
        writeln!(out, "::error title=The controller did not settle::{}", data(unsettled))?;
    }
    let locator = Locator::new();
    let (failing, others): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| report.gate.is_failed_by(finding));
    for finding in failing.into_iter().chain(others).take(MOST_ANNOTATIONS) {
        write_finding(out, finding, &locator)?;
    }
    if let Some(hidden @ 1..) = report.findings.len().checked_sub(MOST_ANNOTATIONS) {
        writeln!(out, "And {} in the JSON report.", counted(hidden, "more finding"))?;
    }
    for fixed in report.fixed.iter().take(MOST_ANNOTATIONS) {
        writeln!(out, "fixed: {}", printable(&fixed.title()))?;
    }
    for note in report.notes.iter().take(MOST_ANNOTATIONS) {
        writeln!(out, "note: {}", printable(note))?;
    }
    writeln!(out, "hotloop {}: {}. {}", report.verdict(), report.tally(), report.coverage())
}

fn write_finding(out: &mut Out, finding: &Finding, locator: &Locator) -> io::Result<()> {
    let level = match finding.severity {
        _ if finding.is_excused() => "notice",
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "notice",
    };
    write!(out, "::{level} ")?;
    if let Some(first) = finding.evidence.first() {
        write!(out, "file={},line={},", property(locator.path(&first.source)), first.line.max(1))?;
    }
    let title = format!("{} on {}", finding.kind, finding.subject());
    let mut lines = vec![format!("{}: {}", finding.subject(), finding.message)];
    lines.extend(finding.details().map(|(label, text)| format!("{label}: {text}")));
    lines.extend(finding.evidence.first().map(|line| format!("Log: {}", line.text)));
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    writeln!(out, "title={}::{}", property(&shortened(&title, 200)), encode(&lines.join("\n")))
}

fn data(text: &str) -> String {
    encode(&printable(text))
}

fn encode(lines: &str) -> String {
    shortened(lines, LONGEST_MESSAGE).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
