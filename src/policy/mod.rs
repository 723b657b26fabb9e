//! Config, allowances, baselines and the gate.

mod allowances;
mod baseline;
mod config;
mod masking;
mod overrides;
mod text_file;
mod unseen;
mod values;

use std::path::PathBuf;

use chrono::Utc;
use indexmap::IndexSet;

use crate::report::{FailOn, Report, Terms};
use crate::settings::{Selector, Settings};
use allowances::Allowance;
pub use baseline::Baseline;
pub use config::Config;
pub(crate) use text_file::as_utf8;
pub(crate) use values::{globs, parse_duration, parse_rate, parse_ratio, parse_since, parse_until};

const NOTHING_AFTER_SETTLE: &str = "No pass came after the time that --settle leaves out: \
     the controller had settled, or the log is too short to tell.";

/// Decides whether a report passes. The default fails on errors and on what could not be seen.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The least severity that fails. If unset, that of the report's last gating, or else errors.
    pub fail_on: Option<FailOn>,
    /// Whether a log with nothing in it passes.
    pub allow_empty: bool,
    /// Findings that do not fail unless they have become clearly worse.
    pub baseline: Option<Baseline>,
    /// Whether to leave tokens and passwords in quoted lines. A Secret's data is always masked.
    pub no_mask: bool,
    pub(crate) flags: Vec<String>,
    allowances: Vec<Allowance>,
    overrides: Vec<overrides::Scope>,
    profiles: Vec<PathBuf>,
    budget: bool,
    settles: bool,
    filter: Selector,
}

impl Policy {
    /// The policy of a config, for reports that are made with these settings.
    pub fn new(settings: &Settings, config: &Config) -> anyhow::Result<Self> {
        let mut limits = settings.all_thresholds();
        Ok(Self {
            fail_on: config.fail_on,
            allow_empty: config.allow_empty,
            allowances: config.allowances()?,
            overrides: config.overrides()?,
            profiles: config.profiles.clone(),
            budget: limits.any(|limits| limits.max_noop_rate.or(limits.max_noop_ratio).is_some()),
            settles: !settings.thresholds.settle.is_zero(),
            filter: settings.filter.clone(),
            ..Self::default()
        })
    }

    /// Whether a log with nothing in it passes.
    pub fn allow_empty(&self) -> bool {
        self.allow_empty
    }

    /// The profile files that the config lists.
    pub fn profiles(&self) -> &[PathBuf] {
        &self.profiles
    }

    /// Masks secrets, marks what is allowed or known, and fills `report.gate`. Errors that are
    /// already in the gate stay. Applying it again changes nothing.
    pub fn apply(&self, report: &mut Report) {
        let terms = self.terms(report);
        let unseen = unseen::reasons(report, &terms);
        report.gate.errors.extend(unseen);
        report.gate.terms = Some(terms);

        // What one shard or a failed read lacks may well be in the rest.
        let is_whole = report.shard.is_none() && report.gate.errors.is_empty();
        if is_whole && self.settles && report.summary.reconciles == 0 {
            report.notes.push(NOTHING_AFTER_SETTLE.to_owned());
        }
        if report.shard.is_none() {
            report.notes.extend(overrides::notes(&self.overrides, &report.objects));
        }
        allowances::apply(&self.allowances, report, Utc::now(), is_whole);
        if let Some(baseline) = &self.baseline {
            baseline.mark(&mut report.findings);
            if is_whole {
                report.fixed = baseline.fixed(&report.findings, &self.filter);
            }
        }

        masking::apply(report, self.no_mask);
        report.notes = unique(report.notes.drain(..));
        report.gate.errors = unique(report.gate.errors.drain(..));
        let failing = report.findings.iter().filter(|finding| report.gate.is_failed_by(finding));
        report.gate.failed_by = unique(failing.map(|finding| finding.id.clone()));
        let gate = &mut report.gate;
        gate.passed = gate.failed_by.is_empty() && gate.errors.is_empty() && !gate.has_timed_out();
    }

    /// A report that was gated before, as a merged one was, keeps the terms that it was made under.
    fn terms(&self, report: &mut Report) -> Terms {
        let Some(earlier) = report.gate.terms.take() else {
            return Terms {
                fail_on: self.fail_on.unwrap_or_default(),
                budget: self.budget,
                allow_empty: self.allow_empty,
                flags: self.flags.clone(),
            };
        };
        let late = self.flags.iter().find(|flag| !earlier.flags.contains(flag));
        let late_budget = (self.budget && !earlier.budget).then_some("the config's budget");
        if let Some(late) = late.map(String::as_str).or(late_budget) {
            report.gate.errors.push(format!(
                "{late} acts while logs are read, and these reports were made without it; \
                 give it to the scan of each shard"
            ));
        }
        Terms {
            fail_on: self.fail_on.unwrap_or(earlier.fail_on),
            allow_empty: self.allow_empty || earlier.allow_empty,
            ..earlier
        }
    }
}

fn unique(texts: impl Iterator<Item = String>) -> Vec<String> {
    texts.collect::<IndexSet<_, foldhash::fast::RandomState>>().into_iter().collect()
}
