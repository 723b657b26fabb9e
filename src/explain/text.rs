//! Writes a story for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::compare::Word;
use super::story::{Sample, Story, Stretch, TIME_FORMAT};
use crate::report::{plural, printable, shortened, span};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const SIDES: [Style; 2] =
    [AnsiColor::Red.on_default().bold(), AnsiColor::Green.on_default().bold()];
/// As in `git diff --word-diff`, so that the marks survive a pipe.
const MARKS: [(&str, &str); 2] = [("[-", "-]"), ("{+", "+}")];
/// Of a longer timeline, the first and last few stretches are listed.
const MOST_STRETCHES: usize = 12;
const MOST_DIFFERENCES: usize = 12;

/// Styles are always written; `out` strips them where they are not wanted.
pub fn write(out: &mut dyn Write, story: &Story, width: usize) -> io::Result<()> {
    let summary = &story.summary;
    let object = summary.object.as_ref().map(ToString::to_string);
    let context: Vec<_> = [&summary.controller, &summary.workload, &summary.run]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    let context =
        if context.is_empty() { String::new() } else { format!(" ({})", context.join(", ")) };
    writeln!(
        out,
        "{BOLD}{}{BOLD:#}{}",
        printable(&object.unwrap_or_default()),
        printable(&context)
    )?;
    let pace =
        summary.period_s.map_or(String::new(), |period| format!(", one every {}", span(period)));
    let changed = summary.reconciles - summary.noop - summary.errors;
    writeln!(
        out,
        "  {}{pace}: {changed} changed, {} no-op, {} failed",
        plural(summary.reconciles, "pass"),
        summary.noop,
        summary.errors
    )?;

    heading(out, "Findings", "")?;
    for finding in &story.findings {
        writeln!(
            out,
            "  {BOLD}{} {}{BOLD:#}: {}",
            finding.severity,
            finding.kind,
            printable(&finding.message)
        )?;
        for (label, text) in [("Cause", finding.cause.as_ref()), ("Hint ", Some(&finding.hint))] {
            text.map_or(Ok(()), |text| {
                writeln!(out, "    {DIM}{label}{DIM:#}  {}", printable(text))
            })?;
        }
    }
    if story.findings.is_empty() {
        writeln!(out, "  None.")?;
    }
    timeline(out, &story.timeline, width)?;
    if !story.changes.is_empty() {
        heading(out, "Latest changes of state", "")?;
        story.changes.iter().try_for_each(|change| writeln!(out, "  {change}"))?;
    }
    if let Some(typical) = &story.typical_pass {
        let about = format!("{}, at {}", typical.title(), typical.place);
        match typical.alike {
            0 => heading(out, "A typical record", &format!("{about}; the log shows no passes"))?,
            alike => heading(
                out,
                "A typical pass",
                &format!("{about}; one of {alike} with these messages"),
            )?,
        }
        for (offset, text) in &typical.lines {
            writeln!(out, "  {DIM}{offset:+8.3}s{DIM:#}  {text}")?;
        }
        story
            .neighbour
            .as_ref()
            .map_or(Ok(()), |neighbour| comparison(out, story, [typical, neighbour], width))?;
    }
    if !story.writes.is_empty() {
        heading(out, "Writes that repeat", "from the audit log")?;
        story.writes.iter().try_for_each(|write| writeln!(out, "  {write}"))?;
    }
    Ok(())
}

fn heading(out: &mut dyn Write, title: &str, about: &str) -> io::Result<()> {
    let about = if about.is_empty() { String::new() } else { format!(" ({})", printable(about)) };
    writeln!(out, "\n{BOLD}{title}{BOLD:#}{DIM}{about}{DIM:#}")
}

fn timeline(out: &mut dyn Write, stretches: &[Stretch], width: usize) -> io::Result<()> {
    if stretches.is_empty() {
        return Ok(());
    }
    heading(out, "Timeline", "UTC; a letter for each pass: c changed, n no-op, e error")?;
    let letters: String = stretches
        .iter()
        .flat_map(|stretch| stretch.outcome.chars().take(1).cycle().take(stretch.passes))
        .take(width)
        .collect();
    let room = width - 3;
    writeln!(
        out,
        "  {}{}",
        &letters[..letters.len().min(room)],
        if letters.len() > room { "…" } else { "" }
    )?;
    let hidden = MOST_STRETCHES / 2..stretches.len().saturating_sub(MOST_STRETCHES / 2);
    for (index, stretch) in stretches.iter().enumerate() {
        if index == hidden.start && !hidden.is_empty() {
            let count: usize = stretches[hidden.clone()].iter().map(|stretch| stretch.passes).sum();
            writeln!(out, "  {DIM}… {} …{DIM:#}", plural(count, "pass"))?;
        }
        let (Some(start), Some(end), false) = (stretch.start, stretch.end, hidden.contains(&index))
        else {
            continue;
        };
        let basis = stretch.basis.map_or(String::new(), |basis| format!(" ({basis})"));
        let length = if end > start {
            format!(", over {}", span((end - start).as_seconds_f64()))
        } else {
            String::new()
        };
        writeln!(
            out,
            "  {DIM}{}{DIM:#}  {}: {}{basis}{length}",
            start.format(TIME_FORMAT),
            plural(stretch.passes, "pass"),
            stretch.outcome
        )?;
    }
    Ok(())
}

fn comparison(
    out: &mut dyn Write,
    story: &Story,
    mut samples: [&Sample; 2],
    width: usize,
) -> io::Result<()> {
    heading(out, "What differs from one pass to the next", "")?;
    samples.sort_by_key(|sample| sample.number);
    let column = (width - 5) / 2;
    let [left, right] = samples.map(Sample::title);
    writeln!(out, "  {DIM}{left:column$} | {right}{DIM:#}")?;
    for row in &story.rows {
        let [left, right] = [0, 1].map(|side| wrap(&row[side], side, column));
        for index in 0..left.len().max(right.len()) {
            let [(left, used), (right, _)] =
                [&left, &right].map(|lines| lines.get(index).cloned().unwrap_or_default());
            writeln!(out, "  {left}{:1$} {DIM}|{DIM:#} {right}", "", column.saturating_sub(used))?;
        }
    }
    if story.differences.is_empty() {
        return writeln!(
            out,
            "\n  Nothing: apart from their times and IDs, the two passes are the same."
        );
    }
    writeln!(out)?;
    for difference in story.differences.iter().take(MOST_DIFFERENCES) {
        let sides = [&difference.before, &difference.after]
            .into_iter()
            .enumerate()
            .filter(|(_, text)| !text.is_empty());
        writeln!(
            out,
            "  {}",
            sides.map(|(side, text)| marked(text, side, true, true)).collect::<Vec<_>>().join(" ")
        )?;
    }
    Ok(())
}

fn marked(text: &str, side: usize, opens: bool, closes: bool) -> String {
    let (style, (open, close)) = (SIDES[side], MARKS[side]);
    format!(
        "{style}{}{text}{}{style:#}",
        if opens { open } else { "" },
        if closes { close } else { "" }
    )
}

/// The lines of one cell, each with the columns that it takes.
fn wrap(words: &[Word], side: usize, column: usize) -> Vec<(String, usize)> {
    let mut lines: Vec<(String, usize)> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let is_edge = |neighbour: Option<&Word>| {
            word.differs && !neighbour.is_some_and(|other| other.differs)
        };
        let (opens, closes) = (is_edge(words[..index].last()), is_edge(words.get(index + 1)));
        let shown = shortened(&word.text, column - 6);
        let length = shown.chars().count() + 2 * (usize::from(opens) + usize::from(closes));
        let text =
            if word.differs { marked(&shown, side, opens, closes) } else { shown.into_owned() };
        match lines.last_mut() {
            Some((line, used)) if *used + 1 + length <= column => {
                (*line, *used) = (format!("{line} {text}"), *used + 1 + length)
            }
            // Wrapping can move a `::` to the start of a line.
            Some(_) => lines.push((format!("… {text}"), length + 2)),
            None => lines.push((text, length)),
        }
    }
    lines
}
