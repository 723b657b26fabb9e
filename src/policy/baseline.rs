//! Compares findings with those of an earlier report.

use std::path::Path;

use anyhow::{Context, ensure};
use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::text_file;
use crate::kinds::Kind;
use crate::report::{Finding, Fixed, SCHEMA_VERSION, Severity, Standing};
use crate::settings::Selector;

/// How many times faster a regular loop must beat to be clearly worse.
const WORSE_PERIOD: f64 = 1.5;
/// The same for the average pace of one that is not regular.
const WORSE_PACE: f64 = 2.0;
/// The same for a hot loop, whose pace is that of the machine it ran on.
const WORSE_HOT_PACE: f64 = 3.0;
/// Fewer repeats than this have no pace.
const LEAST_REPEATS: u64 = 4;

/// The findings of an earlier report.
#[derive(Clone, Debug, Deserialize)]
pub struct Baseline {
    schema_version: u32,
    findings: Vec<Finding>,
}

impl Baseline {
    /// Reads a JSON report.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let name = path.display();
        let file = text_file::open(path).with_context(|| format!("cannot read baseline {name}"))?;
        let baseline: Self = serde_json::from_reader(file).with_context(|| {
            format!("baseline {name} is not a JSON report (make one with --output json=FILE)")
        })?;
        ensure!(
            baseline.schema_version == SCHEMA_VERSION,
            "baseline {name} has schema version {}, not {SCHEMA_VERSION}; make it again with this \
             release",
            baseline.schema_version
        );
        Ok(baseline)
    }

    /// Says of each finding whether it is new, worse or known.
    pub(super) fn mark(&self, findings: &mut [Finding]) {
        // An id recurs in each run, and on objects with generated names.
        let mut by_id = HashMap::<&str, Vec<&Finding>>::default();
        for before in &self.findings {
            by_id.entry(&before.id).or_default().push(before);
        }
        let hot = self.findings.iter().filter(|before| before.kind == Kind::HotLoop);
        let was_hot: HashSet<_> = hot.map(|before| (&before.controller, &before.object)).collect();
        for now in findings {
            let has_slowed =
                now.kind == Kind::NoopLoop && was_hot.contains(&(&now.controller, &now.object));
            now.baseline = Some(match by_id.get(now.id.as_str()) {
                _ if has_slowed => Standing::Known,
                None => Standing::New,
                Some(all) if all.iter().all(|before| is_worse(now, before)) => Standing::Worse,
                Some(_) => Standing::Known,
            });
        }
    }

    /// Its errors and warnings that are gone, among those that the filter lets through.
    pub(super) fn fixed(&self, findings: &[Finding], filter: &Selector) -> Vec<Fixed> {
        let is_fault = |finding: &&Finding| finding.severity > Severity::Info;
        let mut seen: HashSet<_> = findings.iter().filter(is_fault).map(|now| &now.id).collect();
        (self.findings.iter().filter(is_fault))
            .filter(|before| filter.selects(before.controller.as_deref(), before.object.as_ref()))
            .filter(|before| seen.insert(&before.id))
            .map(|before| Fixed {
                id: before.id.clone(),
                kind: before.kind,
                controller: before.controller.clone(),
                object: before.object.clone(),
            })
            .collect()
    }
}

/// A longer log of the same loop is no worse, so a count alone decides nothing.
fn is_worse(now: &Finding, before: &Finding) -> bool {
    if now.severity != before.severity {
        return now.severity > before.severity;
    }
    let factor = |usual| if now.kind == Kind::HotLoop { WORSE_HOT_PACE } else { usual };
    if let (Some(now), Some(before)) = (now.period_s, before.period_s) {
        return before > now && before >= now * factor(WORSE_PERIOD);
    }
    // Under backoff a shorter log has a faster average pace, but it has no more repeats.
    let could_be_backoff = matches!(now.kind, Kind::ErrorLoop | Kind::Restart);
    let is_faster =
        pace(now).zip(pace(before)).is_some_and(|(now, before)| now >= before * factor(WORSE_PACE));
    is_faster && (!could_be_backoff || now.count > before.count)
}

/// Repeats a second.
fn pace(finding: &Finding) -> Option<f64> {
    let seconds = (finding.end? - finding.start?).as_seconds_f64();
    let has_pace = finding.kind != Kind::BadTimestamp && finding.count >= LEAST_REPEATS;
    (has_pace && seconds > 0.0).then(|| (finding.count - 1) as f64 / seconds)
}
