//! Judges the logs as they stand, with all that has been forgotten of them.

use std::collections::HashMap;
use std::sync::Arc;

use super::ledger::Ledger;
use super::logs::Logs;
use super::quiet::Quiet;
use super::totals::Totals;
use crate::engine::Engine;
use crate::passes::{Plan, next_forgetting};
use crate::records::time::to_datetime;
use crate::report::Report;
use crate::timelines::{Log, Run};

pub(super) struct Judge<'a> {
    engine: &'a Engine,
    ledger: Ledger,
    totals: Totals,
    forget_at: usize,
}

impl<'a> Judge<'a> {
    pub(super) fn new(engine: &'a Engine) -> Self {
        Self {
            engine,
            ledger: Ledger::default(),
            totals: Totals::default(),
            forget_at: next_forgetting(0),
        }
    }

    /// With `quiet`, the time that a log has been watched in silence counts as part of it.
    pub(super) fn report(&mut self, logs: &Logs<'_>, mut quiet: Option<&mut Quiet>) -> Report {
        let mut run = Run::of(logs.readings());
        let last_line = run.containers.iter().map(|container| container.log.end).max();
        amend_logs(&mut run, |log| {
            log.forgotten = self.totals.by_workload.get(&log.workload).cloned().unwrap_or_default();
            if let Some(quiet) = &mut quiet {
                quiet.add_silence(log);
            }
        });
        let judged = self.engine.examine_run(run);
        let settings = self.engine.settings();
        if let Some(quiet) = quiet {
            quiet.take_pulses(&judged.run, settings);
        }
        let mut report = Engine::report(judged);
        report.summary.end = report.summary.end.min(last_line.and_then(to_datetime));
        report.findings = self.ledger.complete(report.findings, settings);
        self.totals.complete(&mut report);
        report.summary.runs = u64::from(report.summary.records > 0);
        Report::join(vec![report])
    }

    pub(super) fn forget_if_due(&mut self, logs: &mut Logs<'_>) {
        let weight =
            |logs: &mut Logs<'_>| logs.holders().map(|holder| holder.weight()).sum::<usize>();
        if weight(logs) < self.forget_at {
            return;
        }
        let settings = self.engine.settings();
        let before = self.engine.judge(logs.readings());
        let ongoing = before.findings.iter().filter(|finding| finding.ongoing);
        let spared =
            ongoing.map(|finding| finding.object.as_ref().map_or("", |object| &object.name));
        let holders: Vec<_> = logs.holders().collect();
        let plan = Plan::new(
            holders.iter().flat_map(|holder| holder.tracks()),
            settings,
            spared.collect(),
        );
        holders.into_iter().for_each(|holder| holder.forget(&plan));
        let after = self.engine.judge(logs.readings());
        self.ledger.enter(before.findings, after.findings, settings);
        self.totals.enter(before.objects, after.objects, settings);
        self.forget_at = next_forgetting(weight(logs));
    }
}

/// Changes each workload's log, which its containers and timelines share.
fn amend_logs(run: &mut Run, mut amend: impl FnMut(&mut Log)) {
    let mut amended = HashMap::new();
    let of_containers = run.containers.iter_mut().map(|container| &mut container.log);
    for shared in of_containers.chain(run.timelines.iter_mut().map(|timeline| &mut timeline.log)) {
        // The original is kept so that no other log takes its address.
        let (_, new) = amended.entry(Arc::as_ptr(shared)).or_insert_with(|| {
            let mut log = Log::clone(shared);
            amend(&mut log);
            (shared.clone(), Arc::new(log))
        });
        *shared = new.clone();
    }
}
