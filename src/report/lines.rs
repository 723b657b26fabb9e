//! A line for each finding, for standard error while a program reads standard output.

use std::io::{self, BufWriter, Write};

use super::words::counted;
use super::{Finding, Report, printable};

/// Past this many, lines only bury the rest of a job's log.
const MOST_LINES: usize = 1000;

impl Finding {
    /// The finding on one line that is safe to print.
    pub fn line(&self) -> String {
        let mut line =
            format!("{}: {}: {}: {}", self.severity, self.kind, self.subject(), self.message);
        if let Some(first) = self.evidence.first() {
            line += &format!(" ({}:{})", first.source, first.line);
        }
        if let Some(standing) = self.standing() {
            line += &format!(" [{standing}]");
        }
        printable(&line).into_owned()
    }
}

/// Writes the findings, what was fixed, the notes and what could not be seen.
pub(crate) fn write_lines(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write_some(&mut out, "finding", report.findings.iter().map(Finding::line))?;
    let fixed = report.fixed.iter().map(|fixed| format!("fixed: {}", fixed.title()));
    write_some(&mut out, "fixed finding", fixed)?;
    write_some(&mut out, "note", report.notes.iter().map(|note| format!("note: {note}")))?;
    write_errors(&mut out, report)?;
    out.flush()
}

/// Writes what fails the gate and is no finding.
pub(crate) fn write_errors(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    if let Some(unsettled) = &report.gate.unsettled {
        writeln!(out, "unsettled: {}", printable(unsettled))?;
    }
    write_some(out, "error", report.gate.errors.iter().map(|error| format!("hotloop: {error}")))
}

fn write_some(
    out: &mut dyn Write,
    noun: &str,
    lines: impl ExactSizeIterator<Item = String>,
) -> io::Result<()> {
    let hidden = lines.len().saturating_sub(MOST_LINES);
    for line in lines.take(MOST_LINES) {
        writeln!(out, "{}", printable(&line))?;
    }
    if hidden > 0 {
        writeln!(out, "and {} in the JSON report", counted(hidden, &format!("more {noun}")))?;
    }
    Ok(())
}
