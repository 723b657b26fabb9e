//! One self-contained page: findings with their timelines, then a table of objects.

mod finding;
mod table;
mod timeline;

use std::io::{self, Write};

use super::clean::as_markup;
use super::format::Out;
use super::groups::{self, Group};
use super::words::{counted, date_time};
use super::{Finding, Report};

/// Findings that get a card. The table of objects marks the rest.
const MOST_CARDS: usize = 1000;
/// With more groups than this, the findings start with an index.
const FEW_GROUPS: usize = 4;
/// With more than this, each controller's findings of one kind are folded together.
const MOST_GROUPS: usize = 100;
const MOST_LIST_ITEMS: usize = 500;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// A second line of defence: even markup that got through could load nothing.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; \
     script-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

pub(super) fn write(out: &mut Out, report: &Report) -> io::Result<()> {
    let (verdict, tally, coverage) = (report.verdict(), report.tally(), report.coverage());
    write!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>hotloop {verdict}: {tally}</title>
<style>{STYLE}</style>
</head>
<body>
<header>
<nav><b>hotloop</b><a href='#findings'>Findings</a><a href='#objects'>Objects</a><a href='#sources'>Sources</a><button id="theme" type="button" hidden>Light / dark</button></nav>
<h1><span class="badge {verdict}">{verdict}</span> {tally}</h1>
<p class="muted">{coverage}</p>
</header>
<main>
"#
    )?;
    write_list(out, "unseen", "Could not be seen", report.gate.errors.iter().cloned())?;
    write_list(out, "unsettled", "Did not settle", report.gate.unsettled.iter().cloned())?;
    write_findings(out, report)?;
    write_list(out, "fixed", "Fixed since the baseline", report.fixed.iter().map(|f| f.title()))?;
    write_list(out, "notes", "Notes", report.notes.iter().cloned())?;
    table::write(out, report, MOST_CARDS)?;
    write_sources(out, report)?;
    write!(out, "</main>\n<footer class=\"muted\">hotloop {}.", env!("CARGO_PKG_VERSION"))?;
    if let (Some(start), Some(end)) = (report.summary.start, report.summary.end) {
        write!(out, " Logs from {} to {}.", date_time(start), date_time(end))?;
    }
    writeln!(out, " Times are in UTC.</footer>\n<script>{SCRIPT}</script>\n</body>\n</html>")
}

fn write_findings(out: &mut Out, report: &Report) -> io::Result<()> {
    writeln!(out, r#"<section id="findings"><h2>Findings</h2>"#)?;
    if report.findings.is_empty() {
        writeln!(out, r#"<p class="muted">None in what was read.</p>"#)?;
    }
    let cards = &report.findings[..report.findings.len().min(MOST_CARDS)];
    let groups = groups::group(report, MOST_GROUPS);
    if groups.len() > FEW_GROUPS {
        write_index(out, &groups, cards)?;
    }
    for group in &groups {
        write_group(out, report, group, cards)?;
    }
    if report.findings.len() > MOST_CARDS {
        writeln!(
            out,
            r#"<p class="muted">The worst {} have a card. The table of objects marks the others, and the JSON report holds them in full.</p>"#,
            counted(MOST_CARDS, "finding")
        )?;
    }
    writeln!(out, "</section>")
}

fn write_index(out: &mut Out, groups: &[Group], cards: &[Finding]) -> io::Result<()> {
    writeln!(out, r#"<ul class="index">"#)?;
    for group in groups {
        let worst = group.worst();
        if let Some(place) = cards.element_offset(worst) {
            let (tone, kind, subject) = (finding::tone(worst), worst.kind, group.subject());
            let badge = format!(r#"<span class="badge {tone}">{kind}</span>"#);
            writeln!(out, "<li>{badge} <a href='#f{place}'>{}</a></li>", as_markup(&subject))?;
        }
    }
    writeln!(out, "</ul>")
}

/// The card of the group's worst finding, with the others folded away under it.
fn write_group(out: &mut Out, report: &Report, group: &Group, cards: &[Finding]) -> io::Result<()> {
    let mut shown = group.findings.iter().map_while(|f| Some((cards.element_offset(f)?, *f)));
    let Some((place, worst)) = shown.next() else { return Ok(()) };
    finding::write(out, place, worst, group.spread(report))?;
    if group.findings.len() == 1 {
        return Ok(());
    }
    let more = counted(group.findings.len() - 1, "more finding");
    let alike = if group.shared_error().is_some() { "with the same error" } else { "like it" };
    writeln!(out, r#"<details class="more"><summary>{more} {alike}</summary>"#)?;
    shown.try_for_each(|(place, other)| finding::write(out, place, other, None))?;
    writeln!(out, "</details>")
}

fn write_sources(out: &mut Out, report: &Report) -> io::Result<()> {
    let read = report.sources.iter().map(|source| {
        let format = source.format.as_deref().unwrap_or("no known format");
        let (records, unparsed) = (counted(source.records, "record"), source.unparsed_lines);
        format!("{}: {format}, {records}, {unparsed} unparsed", source.path)
    });
    write_list(out, "sources", "Sources", read)?;
    let skipped = report.skipped.iter().map(|file| format!("{}: {}", file.path, file.reason));
    write_list(out, "skipped", "Skipped", skipped)
}

fn write_list(
    out: &mut Out,
    id: &str,
    heading: &str,
    items: impl ExactSizeIterator<Item = String>,
) -> io::Result<()> {
    let total = items.len();
    if total == 0 {
        return Ok(());
    }
    writeln!(out, r#"<section id="{id}"><h2>{heading}</h2><ul>"#)?;
    for item in items.take(MOST_LIST_ITEMS) {
        writeln!(out, "<li>{}</li>", as_markup(&item))?;
    }
    if total > MOST_LIST_ITEMS {
        writeln!(out, "<li>and {} more in the JSON report</li>", total - MOST_LIST_ITEMS)?;
    }
    writeln!(out, "</ul></section>")
}
