//! Checks that reports are the shards of one scan, and joins them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Report, SCHEMA_VERSION};

/// How many missing shards an error lists.
const MISSING_SHOWN: usize = 10;

/// Why reports are not the shards of one scan. Each string is the name of a report.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    /// There is nothing to merge.
    #[error("no reports to merge; name the JSON report of each shard")]
    Empty,
    /// A report was written without `--shard`.
    #[error("{0} is not the report of a shard; scan with --shard I/N")]
    NotAShard(String),
    /// A report has another format.
    #[error("{0} has another schema version; scan and merge with one release of hotloop")]
    OtherVersion(String),
    /// Two reports are parts of different scans.
    #[error(
        "mismatched shards: {0} and {1} are of different scans; \
         give each shard the same N, inputs and options, and keep the inputs unchanged"
    )]
    Mismatched(String, String),
    /// Two reports are the same part.
    #[error("shard {0} is repeated, in {1} and {2}; name each shard once")]
    Repeated(String, String, String),
    /// Some parts have no report.
    #[error("missing shard {0}; scan each with --shard, and name its report too")]
    Missing(String),
}

impl Report {
    /// Joins the reports of all shards of a scan, each with a name for errors to use, into the
    /// report of a single scan.
    pub fn merge(reports: Vec<(String, Report)>) -> Result<Report, MergeError> {
        let mut by_index: BTreeMap<u32, (String, Report)> = BTreeMap::new();
        let mut first = None;
        for (name, report) in reports {
            if report.schema_version != SCHEMA_VERSION {
                return Err(MergeError::OtherVersion(name));
            }
            let Some(shard) = report.shard.clone().filter(|shard| shard.index < shard.count) else {
                return Err(MergeError::NotAShard(name));
            };
            let terms = report.gate.terms.as_ref();
            let flags: BTreeSet<_> = terms.iter().flat_map(|terms| &terms.flags).cloned().collect();
            let scan = (shard.count, shard.scan, flags, terms.map(|terms| terms.fail_on));
            let (first_name, first_scan) =
                first.get_or_insert_with(|| (name.clone(), scan.clone()));
            if scan != *first_scan {
                return Err(MergeError::Mismatched(first_name.clone(), name));
            }
            if let Some((other, _)) = by_index.insert(shard.index, (name.clone(), report)) {
                return Err(MergeError::Repeated(
                    format!("{}/{}", shard.index, shard.count),
                    other,
                    name,
                ));
            }
        }
        let (_, (count, ..)) = first.ok_or(MergeError::Empty)?;
        let missing = (0..count).filter(|index| !by_index.contains_key(index));
        let missing: Vec<String> =
            missing.take(MISSING_SHOWN).map(|index| format!("{index}/{count}")).collect();
        if !missing.is_empty() {
            return Err(MergeError::Missing(missing.join(", ")));
        }
        Ok(Report::join(by_index.into_values().map(|(_, report)| report).collect()))
    }
}
