//! The card of one finding.

use std::io::{self, Write};

use super::timeline;
use crate::report::clean::as_markup;
use crate::report::format::Out;
use crate::report::words::number;
use crate::report::{Finding, span};

/// `place` is the finding's in the report, by which the table links to it.
pub(super) fn write(
    out: &mut Out,
    place: usize,
    finding: &Finding,
    spread: Option<String>,
) -> io::Result<()> {
    let Finding { kind, severity, .. } = finding;
    let tone = tone(finding);
    writeln!(
        out,
        r#"<article id="f{place}" class="{tone}"><h3><span class="badge {tone}">{severity}</span> <code>{kind}</code> {}</h3><p>{}</p>"#,
        as_markup(&finding.subject()),
        as_markup(&finding.message)
    )?;
    write!(out, r#"<p class="facts">"#)?;
    for fact in facts(finding).into_iter().chain([spread]).flatten() {
        write!(out, "<span>{}</span> ", as_markup(&fact))?;
    }
    writeln!(out, "</p>")?;
    timeline::write(out, finding)?;
    write!(out, "<dl>")?;
    for (label, text) in finding.details() {
        write!(out, "<dt>{label}</dt><dd>{}</dd>", as_markup(&text))?;
    }
    writeln!(out, "</dl>")?;
    for lines in finding.evidence.chunk_by(|a, b| a.source == b.source) {
        write!(out, r#"<div class="log"><p>{}</p>"#, as_markup(&lines[0].source))?;
        for line in lines {
            writeln!(out, "<span>{}</span><code>{}</code>", line.line, as_markup(&line.text))?;
        }
        write!(out, "</div>")?;
    }
    writeln!(out, "</article>")
}

/// The class that gives it its colour.
pub(super) fn tone(finding: &Finding) -> String {
    if finding.is_excused() { "excused".to_owned() } else { finding.severity.to_string() }
}

fn facts(finding: &Finding) -> [Option<String>; 7] {
    let bound = if finding.lower_bound { "at least " } else { "" };
    [
        finding.when(),
        Some(format!("count {bound}{}", number(finding.count))),
        finding.period_s.map(|period| format!("every {}", span(period))),
        finding
            .missed_beats
            .filter(|beats| *beats > 0)
            .map(|beats| format!("missed beats {beats}")),
        finding.noop_per_minute.map(|rate| format!("{rate:.1} no-op/min")),
        finding.basis.map(|basis| format!("basis {basis}")),
        Some(format!("id {}", finding.id)),
    ]
}
