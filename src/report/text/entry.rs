//! One group of findings in the text report.

use std::io;

use anstyle::Style;

use super::page::{BOLD, DIM, PLAIN, Page};
use super::{CYAN, GREEN, RED, YELLOW};
use crate::report::groups::Group;
use crate::report::words::shortened;
use crate::report::{Finding, Report, Severity, Strip};

/// On a terminal the first quoted line gets this many rows, as its start is seldom what matters.
const FIRST_QUOTE_ROWS: usize = 3;
const MOST_MARKS: usize = 60;
const GUTTER: usize = "123456 | ".len();

/// How many objects an entry names, and how many lines it quotes.
#[derive(Clone, Copy)]
pub(super) struct Lengths {
    pub(super) names: usize,
    pub(super) quotes: usize,
}

/// Each kind of slice, the one that matters most first: its code, mark, colour and name.
const MARKS: [(u8, &str, Style, &str); 3] =
    [(b'e', "×", RED, "error"), (b'c', "●", GREEN, "changed"), (b'n', "○", YELLOW, "no-op")];

pub(super) fn write_full(
    page: &mut Page,
    report: &Report,
    group: &Group,
    lengths: Lengths,
) -> io::Result<()> {
    let worst = group.worst();
    write_heading(page, worst, &group.subject(), "")?;
    if let Some(members) = group.members(lengths.names) {
        if let Some(error) = group.shared_error().filter(|error| !worst.message.contains(error)) {
            page.field("error", error)?;
        }
        page.field("on", &members)?;
        page.field("worst", &format!("{}: {}", group.worst_member(), worst.message))?;
    } else {
        page.prose((PLAIN, "  "), &worst.message)?;
    }
    if let Some(standing) = worst.standing() {
        page.field("status", &standing)?;
    }
    if let Some(spread) = group.spread(report).filter(|_| !page.layout.all) {
        page.field("runs", &spread)?;
    }
    if let Some(when) = worst.when() {
        page.field("when", &when)?;
    }
    if let Some(strip) = &worst.timeline {
        write_timeline(page, strip)?;
    }
    if let Some(cause) = &worst.cause {
        page.field("cause", cause)?;
    }
    if !worst.hint.is_empty() {
        page.field("hint", &worst.hint)?;
    }
    write_evidence(page, worst, lengths.quotes)
}

pub(super) fn write_brief(page: &mut Page, report: &Report, group: &Group) -> io::Result<()> {
    let worst = group.worst();
    let standing = worst.standing().map(String::from);
    let gist = match &worst.error {
        Some(error) => format!("{}× {error}", worst.count),
        None => worst.message.clone(),
    };
    let remarks = [standing, group.spread(report), group.members(3), Some(gist)];
    let remarks: Vec<_> = remarks.into_iter().flatten().collect();
    let subject = group.subject();
    let subject = shortened(&subject, page.width() / 2);
    write_heading(page, worst, &subject, &format!("  {}", remarks.join("; ")))
}

fn write_heading(page: &mut Page, worst: &Finding, subject: &str, tail: &str) -> io::Result<()> {
    let colour = match worst.severity {
        _ if worst.is_excused() => DIM,
        Severity::Error => RED.bold(),
        Severity::Warning => YELLOW.bold(),
        Severity::Info => CYAN.bold(),
    };
    let label = format!("{} {}  ", worst.severity, worst.kind);
    page.line(&[(colour, &label), (BOLD, subject), (PLAIN, tail)])
}

fn write_timeline(page: &mut Page, strip: &Strip) -> io::Result<()> {
    let slices = strip.slices.as_bytes();
    let mark_of = |slices: &[u8]| MARKS.iter().find(|mark| slices.contains(&mark.0));
    let slices_a_mark = slices.len().div_ceil(page.room().min(MOST_MARKS)).max(1);
    let marks: Vec<_> = slices.chunks(slices_a_mark).map(mark_of).collect();
    let stretches: Vec<_> = (marks.chunk_by(|a, b| a == b))
        .map(|same| match same[0] {
            Some((_, mark, style, _)) => (*style, mark.repeat(same.len())),
            None => (DIM, "·".repeat(same.len())),
        })
        .collect();
    let parts: Vec<_> = stretches.iter().map(|(style, marks)| (*style, marks.as_str())).collect();
    page.row("passes", &parts)?;

    let legend = MARKS.iter().filter(|mark| slices.contains(&mark.0));
    let legend: Vec<_> = legend.map(|(_, mark, _, name)| format!("{mark} {name}")).collect();
    let is_one_day = strip.start.date_naive() == strip.end.date_naive();
    let clock = if is_one_day { "%H:%M:%S" } else { "%m-%d %H:%M" };
    let [start, end] = [strip.start, strip.end].map(|time| time.format(clock).to_string());
    let between = marks.len().saturating_sub(start.len() + end.len() + 2);
    page.row("", &[(DIM, &format!("{start} {:^between$} {end}", legend.join("  ")))])
}

fn write_evidence(page: &mut Page, finding: &Finding, quotes: usize) -> io::Result<()> {
    let mut source = None;
    for (index, evidence) in finding.evidence.iter().take(quotes).enumerate() {
        if source.replace(&evidence.source) != Some(&evidence.source) {
            page.field("log", &format!("{}:{}", evidence.source, evidence.line))?;
        }
        let rows = if index == 0 && page.layout.width.is_some() { FIRST_QUOTE_ROWS } else { 1 };
        let room = page.width() - GUTTER;
        let text: Vec<_> = shortened(&evidence.text, room * rows).chars().collect();
        let mut number = evidence.line.to_string();
        for row in text.chunks(room) {
            let gutter = format!("{:>6} │ ", std::mem::take(&mut number));
            page.line(&[(DIM, &gutter), (PLAIN, &String::from_iter(row))])?;
        }
    }
    Ok(())
}
