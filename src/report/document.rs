//! The JSON report, with its long lists rendered on all cores.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use super::Report;
use super::json::{append_indented, inert};

/// The items that one thread renders at a time.
const PIECE: usize = 128;
/// For each thread, the pieces that are rendered while the ones before are written.
const PIECES_AHEAD: usize = 8;
const USUAL_ITEM_BYTES: usize = 320;

/// Serde writes the report with these lists empty, and each is filled in where it stands.
pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Report { findings, objects, sources, .. } = report;
    let mut frame = Vec::new();
    append_indented(&mut frame, 0, &without_lists(report))?;
    frame.push(b'\n');
    let rest = &mut &inert(frame)[..];
    fill_in(out, rest, "findings", findings)?;
    fill_in(out, rest, "objects", objects)?;
    fill_in(out, rest, "sources", sources)?;
    out.write_all(rest)
}

fn without_lists(report: &Report) -> Report {
    Report {
        schema_version: report.schema_version,
        summary: report.summary.clone(),
        gate: report.gate.clone(),
        findings: Vec::new(),
        faults: report.faults.clone(),
        fixed: report.fixed.clone(),
        notes: report.notes.clone(),
        objects: Vec::new(),
        sources: Vec::new(),
        skipped: report.skipped.clone(),
        shard: report.shard.clone(),
    }
}

/// Writes the `frame` up to the closing bracket of the list at `key`.
fn fill_in<T: Serialize + Sync>(
    out: &mut impl Write,
    frame: &mut &[u8],
    key: &str,
    items: &[T],
) -> io::Result<()> {
    // No string holds a raw line feed, so only the key itself looks like this.
    let opening = format!("\n  \"{key}\": [");
    let at = memchr::memmem::find(frame, opening.as_bytes()).expect("the lists come in this order");
    let (before, rest) = frame.split_at(at + opening.len());
    *frame = rest;
    out.write_all(before)?;
    let Some((last, others)) = items.split_last() else { return Ok(()) };
    let mut write = |pieces: &[Vec<u8>]| pieces.iter().try_for_each(|piece| out.write_all(piece));
    let mut ready = Vec::new();
    for batch in others.chunks(PIECE * PIECES_AHEAD * rayon::current_num_threads()) {
        let mut next = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                next = batch.par_chunks(PIECE).map(|items| render(items, b",")).collect()
            });
            write(&ready)
        })?;
        ready = next?;
    }
    ready.push(render(std::slice::from_ref(last), b"\n  ")?);
    write(&ready)
}

fn render(items: &[impl Serialize], ending: &[u8]) -> io::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(items.len() * USUAL_ITEM_BYTES);
    for item in items {
        text.extend_from_slice(b"\n    ");
        append_indented(&mut text, 2, item)?;
        text.extend_from_slice(ending);
    }
    Ok(inert(text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{ObjectSummary, Source};

    #[test]
    fn it_equals_what_serde_json_writes() {
        for count in [0, 1, 2, 2 * PIECE * PIECES_AHEAD * rayon::current_num_threads() + 3] {
            let object = |reconciles| ObjectSummary { reconciles, ..ObjectSummary::default() };
            let report = Report {
                notes: vec!["\n  \"objects\": [".into()],
                objects: (0..count as u64).map(object).collect(),
                sources: vec![Source::default(); count % 3],
                ..Report::default()
            };
            let mut written = Vec::new();
            write(&mut written, &report).unwrap();
            let expected = serde_json::to_string_pretty(&report).unwrap() + "\n";
            assert_eq!(String::from_utf8(written).unwrap(), expected);
        }
    }
}
