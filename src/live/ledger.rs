//! Keeps the findings whose passes are forgotten.
//!
//! Detectors know nothing of forgetting. The log is judged just before and just after it, and
//! what a finding lost in between is added to it from then on.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::kinds::Kind;
use crate::report::{Finding, ObjectRef, Severity, span};
use crate::settings::{Settings, Thresholds};

/// Its id, workload and object, and its place among replicas that share all three.
pub(super) type FindingKey = ((String, Option<String>, Option<ObjectRef>), usize);

pub(super) fn keyed(
    findings: impl IntoIterator<Item = Finding>,
) -> impl Iterator<Item = (FindingKey, Finding)> {
    let mut seen = HashMap::<_, usize>::new();
    findings.into_iter().map(move |finding| {
        let name = (finding.id.clone(), finding.workload.clone(), finding.object.clone());
        let place = *seen.entry(name.clone()).and_modify(|place| *place += 1).or_default();
        ((name, place), finding)
    })
}

#[derive(Default)]
pub(super) struct Ledger {
    accounts: IndexMap<FindingKey, Account>,
}

/// The episodes of one fault that are no longer held in full.
#[derive(Default)]
struct Account {
    /// The worst that is over.
    past: Option<Finding>,
    /// The one whose beginning is forgotten.
    cut: Option<Cut>,
}

struct Cut {
    /// As it was last seen, beginning and all.
    whole: Finding,
    forgotten_count: u64,
}

impl Ledger {
    /// Notes what the findings lost when passes were forgotten.
    pub(super) fn enter(&mut self, before: Vec<Finding>, after: Vec<Finding>, settings: &Settings) {
        let after: HashMap<_, _> = keyed(after).collect();
        // A finding without a timeline rests on a process or on totals, which are kept.
        for (key, seen) in keyed(before).filter(|(_, finding)| finding.timeline.is_some()) {
            let rest = after.get(&key).filter(|rest| overlap(rest, &seen));
            let is_intact =
                rest.is_some_and(|rest| (rest.start, rest.count) == (seen.start, seen.count));
            if is_intact {
                continue;
            }
            let account = self.accounts.entry(key).or_default();
            let limits = limits_of(&seen, settings);
            let whole = account.continued(&seen, limits).unwrap_or(seen);
            if let Some(other) = account.cut.take().filter(|cut| !overlap(&cut.whole, &whole)) {
                account.past =
                    worst(account.past.take().into_iter().chain([ended(other.whole, limits)]));
            }
            let forgotten_count = whole.count.saturating_sub(rest.map_or(0, |rest| rest.count));
            account.cut = Some(Cut { whole, forgotten_count });
        }
    }

    /// The findings of all lines, given those of the passes that are still held.
    pub(super) fn complete(&mut self, findings: Vec<Finding>, settings: &Settings) -> Vec<Finding> {
        if self.accounts.is_empty() {
            return findings;
        }
        let mut held: IndexMap<_, _> = keyed(findings).collect();
        let mut all = Vec::new();
        for (key, account) in &mut self.accounts {
            let seen = held.swap_remove(key);
            let whole =
                seen.as_ref().and_then(|seen| account.continued(seen, limits_of(seen, settings)));
            let cut = account.cut.as_ref().map(|cut| &cut.whole);
            let (cut, other) = match whole {
                Some(whole) => (Some(whole), None),
                None => (cut.map(|cut| ended(cut.clone(), limits_of(cut, settings))), seen),
            };
            all.extend(worst([account.past.clone(), cut, other].into_iter().flatten()));
        }
        all.extend(held.into_values());
        all
    }
}

impl Account {
    /// The whole episode, if `seen` is the rest of the one that was cut.
    fn continued(&mut self, seen: &Finding, limits: &Thresholds) -> Option<Finding> {
        let cut = self.cut.as_mut().filter(|cut| overlap(&cut.whole, seen))?;
        let mut whole = Finding {
            start: cut.whole.start.min(seen.start),
            count: cut.forgotten_count + seen.count,
            evidence: cut.whole.evidence.clone(),
            ..seen.clone()
        };
        whole.message = format!(
            "{} in all, over {}. Of the latest: {}",
            whole.count,
            span(length(&whole)),
            seen.message
        );
        if cut.whole.severity == Severity::Error && stays_an_error(&whole, limits) {
            whole.severity = Severity::Error;
        }
        cut.whole = whole.clone();
        Some(whole)
    }
}

fn limits_of<'a>(finding: &Finding, settings: &'a Settings) -> &'a Thresholds {
    settings.thresholds_for(finding.controller.as_deref(), finding.object.as_ref())
}

fn overlap(one: &Finding, other: &Finding) -> bool {
    one.start <= other.end && other.start <= one.end
}

fn length(finding: &Finding) -> f64 {
    finding.start.zip(finding.end).map_or(0.0, |(start, end)| (end - start).as_seconds_f64())
}

/// Whether an error is still one after its loop has ended.
fn stays_an_error(finding: &Finding, limits: &Thresholds) -> bool {
    let is_over = |budget| finding.kind == Kind::NoopLoop || finding.noop_per_minute > Some(budget);
    let lasted =
        finding.severity > Severity::Info && length(finding) >= limits.error_after.as_secs_f64();
    lasted || limits.max_noop_rate.is_some_and(is_over)
}

/// An episode that the passes still held no longer show.
fn ended(mut finding: Finding, limits: &Thresholds) -> Finding {
    if std::mem::take(&mut finding.ongoing) {
        finding.message += " It stopped later.";
        if !stays_an_error(&finding, limits) {
            finding.severity = finding.severity.min(Severity::Warning);
        }
    }
    finding
}

fn worst(episodes: impl Iterator<Item = Finding>) -> Option<Finding> {
    episodes.max_by_key(|episode| (episode.severity, episode.ongoing, episode.count))
}
