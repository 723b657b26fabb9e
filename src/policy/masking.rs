//! Takes secrets and terminal escapes out of every part of a report that can hold log text.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::report::{Finding, Report, mask_secret_data, mask_secrets, without_escapes};

/// Fewer findings than this are not worth a thread.
const BATCH: usize = 256;

pub(super) fn apply(report: &mut Report, keep_credentials: bool) {
    let mask = if keep_credentials { mask_secret_data } else { mask_secrets };
    let clean = |text: &mut String| {
        // Escapes go first: a colour code between a key and its value would hide the pair.
        for step in [without_escapes, mask] {
            if let Cow::Owned(changed) = step(text) {
                *text = changed;
            }
        }
    };
    let clean_all = |findings: &mut [Finding]| findings.iter_mut().flat_map(texts).for_each(clean);
    if report.findings.len() <= BATCH {
        clean_all(&mut report.findings);
    } else {
        report.findings.par_chunks_mut(BATCH).for_each(clean_all);
    }

    let sources = report.sources.iter_mut();
    (sources.flat_map(|source| url(&mut source.path).into_iter().chain(&mut source.error)))
        .chain(report.skipped.iter_mut().filter_map(|skipped| url(&mut skipped.path)))
        .chain(&mut report.notes)
        .chain(&mut report.gate.unsettled)
        .chain(&mut report.gate.errors)
        .for_each(clean);
}

fn texts(finding: &mut Finding) -> impl Iterator<Item = &mut String> {
    let evidence = finding.evidence.iter_mut();
    (evidence.flat_map(|line| url(&mut line.source).into_iter().chain([&mut line.text])))
        .chain([&mut finding.message, &mut finding.hint])
        .chain(&mut finding.cause)
        .chain(&mut finding.error)
        .chain(&mut finding.fields)
        .chain(&mut finding.writers)
        .chain(finding.run.as_mut().and_then(url))
}

/// A URL can be signed or hold a password. Other paths must stay as they are, to be opened.
fn url(path: &mut String) -> Option<&mut String> {
    path.contains("://").then_some(path)
}
