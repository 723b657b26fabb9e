//! The report for a person at a terminal: the worst first, and short however much was found.

mod entry;
mod page;

use std::io;

use anstyle::{AnsiColor, Style};

use super::format::Out;
use super::groups::{self, Group};
use super::words::counted;
use super::{Layout, Report};
use entry::Lengths;
use page::{BOLD, DIM, Page};

/// Up to this many groups are all shown in full.
const FEW_GROUPS: usize = 6;
/// Of more than a few, this many are shown in full.
const FULL_ENTRIES: usize = 3;
/// And this many more on a line each.
const BRIEF_ENTRIES: usize = 25;
/// The length of the lists of fixed findings, notes and errors.
const LIST_ITEMS: usize = 6;

const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

pub(super) fn write(out: &mut Out, report: &Report, layout: Layout) -> io::Result<()> {
    let page = &mut Page { out, layout };
    let groups = match layout.all {
        true => groups::singly(report),
        false => groups::group(report, FULL_ENTRIES + BRIEF_ENTRIES),
    };
    let is_short = layout.all || groups.len() <= FEW_GROUPS;
    let (full, rest) = groups.split_at(if is_short { groups.len() } else { FULL_ENTRIES });
    let lengths = match (layout.all, is_short) {
        (true, _) => Lengths { names: usize::MAX, quotes: usize::MAX },
        (false, true) => Lengths { names: 8, quotes: 3 },
        (false, false) => Lengths { names: 3, quotes: 1 },
    };
    for group in full {
        entry::write_full(page, report, group, lengths)?;
        page.blank()?;
    }
    write_rest(page, report, rest)?;

    let fixed = report.fixed.iter().map(|fixed| fixed.title());
    write_list(page, (GREEN, "fixed: "), fixed)?;
    write_list(page, (CYAN, "note: "), report.notes.iter().cloned())?;
    write_list(page, (RED, "unsettled: "), report.gate.unsettled.iter().cloned())?;
    write_list(page, (RED, "unseen: "), report.gate.errors.iter().cloned())?;

    let colour = if report.gate.passed { GREEN } else { RED };
    let verdict = report.verdict().to_uppercase();
    page.line(&[(colour.bold(), &verdict), (BOLD, &format!(": {}", report.tally()))])?;
    page.prose((DIM, ""), &report.coverage())
}

fn write_rest(page: &mut Page, report: &Report, rest: &[Group]) -> io::Result<()> {
    if rest.is_empty() {
        return Ok(());
    }
    let (brief, hidden) = rest.split_at(rest.len().min(BRIEF_ENTRIES));
    for group in brief {
        entry::write_brief(page, report, group)?;
    }
    let more = match hidden.iter().map(|group| group.findings.len()).sum() {
        0_usize => String::new(),
        hidden => format!("And {}. ", counted(hidden, "more finding")),
    };
    page.line(&[(DIM, &format!("{more}--all shows every finding in full."))])?;
    page.blank()
}

fn write_list(
    page: &mut Page,
    lead: (Style, &str),
    items: impl ExactSizeIterator<Item = String>,
) -> io::Result<()> {
    let total = items.len();
    let shown = if page.layout.all { total } else { total.min(LIST_ITEMS) };
    for item in items.take(shown) {
        page.prose(lead, &item)?;
    }
    if total > shown {
        page.prose(lead, &format!("and {} more; --all lists them", total - shown))?;
    }
    if total > 0 { page.blank() } else { Ok(()) }
}
