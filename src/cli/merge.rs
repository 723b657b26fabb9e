//! `hotloop merge`.

use std::path::PathBuf;

use anyhow::{Context, bail};

use crate::policy::as_utf8;
use crate::report::Report;
use crate::sources::for_each_stream;

/// The reports to join.
#[derive(Debug, clap::Args)]
pub struct MergeArgs {
    /// The JSON report of each shard, in any order; a folder, glob, archive or URL may hold them
    #[arg(value_name = "REPORT", required = true, value_hint = clap::ValueHint::AnyPath)]
    pub reports: Vec<PathBuf>,
}

impl MergeArgs {
    /// The report that a single scan would have given.
    pub fn report(&self) -> anyhow::Result<Report> {
        let mut shards = Vec::new();
        // One at a time, since a listing drops a file that is named twice.
        for path in &self.reports {
            let failures = for_each_stream(&[path], |input, reader| {
                let report = serde_json::from_reader(as_utf8(reader)).with_context(|| {
                    format!("{}: not a report; write each shard's with --format json", input.path)
                });
                shards.push(report.map(|report| (input.path.clone(), report)));
            });
            if let Some(failure) = failures.into_iter().next() {
                bail!("{}: {}", failure.path, failure.error.unwrap_or_default());
            }
        }
        Ok(Report::merge(shards.into_iter().collect::<anyhow::Result<_>>()?)?)
    }
}
