//! Findings that a team has decided to live with.

use chrono::{DateTime, Utc};

use crate::kinds::Kind;
use crate::report::{Finding, Report};
use crate::settings::Selector;

/// Keeps the findings that it covers from failing the gate.
#[derive(Clone, Debug)]
pub(super) struct Allowance {
    /// Where it is written and what it selects, to name it by.
    pub(super) label: String,
    pub(super) reason: String,
    pub(super) expires: Option<DateTime<Utc>>,
    /// Empty for any.
    pub(super) ids: Vec<String>,
    /// Empty for any.
    pub(super) kinds: Vec<Kind>,
    pub(super) objects: Selector,
}

impl Allowance {
    fn covers(&self, finding: &Finding) -> bool {
        (self.ids.is_empty() || self.ids.contains(&finding.id))
            && (self.kinds.is_empty() || self.kinds.contains(&finding.kind))
            && self.objects.selects(finding.controller.as_deref(), finding.object.as_ref())
    }
}

/// Marks the allowed findings, and names in the notes each allowance that has expired or, if the
/// report is whole, covers nothing.
pub(super) fn apply(
    allowances: &[Allowance],
    report: &mut Report,
    now: DateTime<Utc>,
    is_whole: bool,
) {
    if allowances.is_empty() {
        return;
    }
    report.findings.iter_mut().for_each(|finding| finding.allowed = None);
    for allowance in allowances {
        let Allowance { label, reason, expires, .. } = allowance;
        if let Some(expiry) = expires.filter(|expiry| *expiry < now) {
            let day = expiry.date_naive();
            report.notes.push(format!("the allowance at {label} expired on {day}: {reason}"));
            continue;
        }
        let mut is_used = false;
        for finding in report.findings.iter_mut().filter(|finding| allowance.covers(finding)) {
            finding.allowed.get_or_insert_with(|| reason.clone());
            is_used = true;
        }
        if is_whole && !is_used {
            report.notes.push(format!("unused allowance at {label}: {reason}"));
        }
    }
}
