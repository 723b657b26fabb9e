//! The job summary, in GitHub's Markdown.

use std::io::{self, Write};

use super::clean::as_markup;
use super::format::Out;
use super::groups::{self, Group};
use super::words::{counted, shortened};
use super::{Report, printable};

/// With these, a summary stays under GitHub's limit of 1 MiB.
const MOST_ITEMS: usize = 40;
const LONGEST_TEXT: usize = 600;
const QUOTED_LINES: usize = 3;

pub(super) fn write(out: &mut Out, report: &Report) -> io::Result<()> {
    writeln!(
        out,
        "## hotloop {}: {}\n\n{}\n",
        report.verdict(),
        report.tally(),
        report.coverage()
    )?;
    write_list(out, "Could not be seen", report.gate.errors.iter().cloned())?;
    write_list(out, "Did not settle", report.gate.unsettled.iter().cloned())?;
    let groups = groups::group(report, MOST_ITEMS);
    for group in groups.iter().take(MOST_ITEMS) {
        write_group(out, report, group)?;
    }
    let hidden: usize = groups.iter().skip(MOST_ITEMS).map(|group| group.findings.len()).sum();
    if hidden > 0 {
        writeln!(out, "And {} in the JSON report.\n", counted(hidden, "more finding"))?;
    }
    write_list(out, "Fixed since the baseline", report.fixed.iter().map(|fixed| fixed.title()))?;
    write_list(out, "Notes", report.notes.iter().cloned())
}

fn write_group(out: &mut Out, report: &Report, group: &Group) -> io::Result<()> {
    let worst = group.worst();
    writeln!(out, "### {} `{}`: {}\n", worst.severity, worst.kind, escape(&group.subject()))?;
    writeln!(out, "{}\n", escape(&worst.message))?;
    let extent =
        [("Objects", group.members(8)), ("Runs", group.spread(report)), ("When", worst.when())];
    let extent = extent.into_iter().filter_map(|(label, text)| Some((label, text?.into())));
    for (label, text) in extent.chain(worst.details()) {
        writeln!(out, "- **{label}:** {}", escape(&text))?;
    }
    if !worst.evidence.is_empty() {
        write!(out, "\n<pre>")?;
        for line in worst.evidence.iter().take(QUOTED_LINES) {
            let quoted = format!("{}:{}: {}", line.source, line.line, line.text);
            writeln!(out, "{}", as_markup(&shortened(&quoted, LONGEST_TEXT)))?;
        }
        writeln!(out, "</pre>")?;
    }
    writeln!(out)
}

fn write_list(
    out: &mut Out,
    heading: &str,
    items: impl ExactSizeIterator<Item = String>,
) -> io::Result<()> {
    let total = items.len();
    if total == 0 {
        return Ok(());
    }
    writeln!(out, "### {heading}\n")?;
    for item in items.take(MOST_ITEMS) {
        writeln!(out, "- {}", escape(&item))?;
    }
    if total > MOST_ITEMS {
        writeln!(out, "- and {} more", total - MOST_ITEMS)?;
    }
    writeln!(out)
}

/// Text that is no markup, link, image or mention.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in shortened(printable(text).trim(), LONGEST_TEXT).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '#' | '|' | '~' | '$' | '@' => {
                escaped.extend(['\\', c]);
            }
            _ => escaped.push(c),
        }
    }
    escaped
}
