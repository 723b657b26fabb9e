//! JUnit XML: a case for the inputs, one for each finding, and one for each healthy controller.

use std::borrow::Cow;
use std::io::{self, Write};

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::format::Out;
use super::{Finding, Report, printable};

/// Enough to stay under the 30 MB that GitLab takes.
const MOST_FINDINGS: usize = 10_000;

pub(super) fn write(out: &mut Out, report: &Report) -> io::Result<()> {
    let (findings, hidden) = shown_first(report);
    let healthy = healthy_controllers(report);
    let unsettled = report.gate.unsettled.as_ref().filter(|_| report.gate.has_timed_out());
    let tests = 1 + unsettled.iter().len() + findings.len() + healthy.len();
    let failures = findings.iter().filter(|finding| report.gate.is_failed_by(finding)).count()
        + unsettled.iter().len();
    let skipped = findings.iter().filter(|finding| finding.is_excused()).count();
    let errors = usize::from(!report.gate.errors.is_empty());
    let totals =
        format!(r#"name="hotloop" tests="{tests}" failures="{failures}" errors="{errors}""#);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites {totals} time="0">"#)?;
    writeln!(out, r#"<testsuite {totals} skipped="{skipped}" time="0">"#)?;
    write_inputs(out, report, hidden)?;
    if let Some(text) = unsettled.map(|text| escape(text)) {
        open_case(out, "hotloop.quiet-for", "the controller settles")?;
        writeln!(out, r#"<failure type="unsettled" message="{text}">{text}</failure></testcase>"#)?;
    }

    // GitLab drops a repeated name, and Prow calls it flaky.
    let mut seen = HashMap::default();
    for finding in findings {
        let mut name = printable(&format!("{}: {}", finding.kind, finding.subject())).into_owned();
        let repeats = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *repeats > 1 {
            name += &format!(" #{repeats}");
        }
        write_finding(out, report, finding, &name)?;
    }
    for controller in healthy {
        open_case(out, "hotloop.controllers", &format!("{controller} has no findings"))?;
        writeln!(out, "</testcase>")?;
    }
    writeln!(out, "</testsuite>\n</testsuites>")
}

/// The findings that get a case, those that fail first, and how many do not.
fn shown_first(report: &Report) -> (Vec<&Finding>, usize) {
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|finding| !report.gate.is_failed_by(finding));
    let hidden = findings.len().saturating_sub(MOST_FINDINGS);
    findings.truncate(MOST_FINDINGS);
    (findings, hidden)
}

fn healthy_controllers(report: &Report) -> IndexSet<Cow<'_, str>> {
    let mut seen: HashSet<_> = report.findings.iter().map(|finding| &finding.controller).collect();
    let controllers = report.objects.iter().map(|object| &object.controller);
    controllers.filter(|name| seen.insert(name)).flatten().map(|name| printable(name)).collect()
}

fn write_inputs(out: &mut Out, report: &Report, hidden: usize) -> io::Result<()> {
    open_case(out, "hotloop.inputs", "every input was read")?;
    if let Some(first) = report.gate.errors.first() {
        write!(out, r#"<error type="input" message="{}">"#, escape(first))?;
        report
            .gate
            .errors
            .iter()
            .try_for_each(|error| writeln!(out, "Cause: {}", escape(error)))?;
        write!(out, "</error>")?;
    }
    writeln!(out, "<system-out>{}", report.coverage())?;
    report.notes.iter().try_for_each(|note| writeln!(out, "Note: {}", escape(note)))?;
    report.fixed.iter().try_for_each(|fixed| writeln!(out, "Fixed: {}", escape(&fixed.title())))?;
    if hidden > 0 {
        writeln!(out, "{hidden} more findings are only in the JSON report.")?;
    }
    writeln!(out, "</system-out></testcase>")
}

fn write_finding(out: &mut Out, report: &Report, finding: &Finding, name: &str) -> io::Result<()> {
    open_case(out, &format!("hotloop.{}", finding.kind), name)?;
    let (kind, message) = (finding.kind, escape(&finding.message));
    let element = if report.gate.is_failed_by(finding) {
        write!(out, r#"<failure type="{kind}" message="{message}">"#)?;
        "failure"
    } else {
        if let Some(excuse) = finding.standing().filter(|_| finding.is_excused()) {
            write!(out, r#"<skipped message="{}"/>"#, escape(&excuse))?;
        }
        write!(out, "<system-out>")?;
        "system-out"
    };
    writeln!(out, "{}: {message}", finding.severity)?;
    for (label, text) in finding.details() {
        writeln!(out, "{label}: {}", escape(&text))?;
    }
    for line in &finding.evidence {
        writeln!(out, "{}:{}: {}", escape(&line.source), line.line, escape(&line.text))?;
    }
    writeln!(out, "</{element}></testcase>")
}

fn open_case(out: &mut Out, class: &str, name: &str) -> io::Result<()> {
    write!(out, r#"<testcase classname="{class}" name="{}" time="0">"#, escape(name))
}

/// Jenkins and GitLab attach the file that `[[ATTACHMENT|path]]` names.
fn escape(text: &str) -> Cow<'_, str> {
    let text = super::clean::as_markup(text);
    if text.contains("[[ATT") { text.replace("[[ATT", "[ [ATT").into() } else { text }
}
