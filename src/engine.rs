//! Runs the stages: reads sources into passes, and judges a run's passes into a report.

use std::io::Read;
use std::mem::take;
use std::sync::Arc;

use rayon::prelude::*;

use crate::audit::{self, AuditLog};
use crate::passes::{Outcome, Reader, Scope};
pub use crate::passes::{Reading, Session};
use crate::profiles::Profiles;
use crate::records::Micros;
use crate::records::time::to_datetime;
use crate::report::{Finding, ObjectSummary, Report, SCHEMA_VERSION, Source, Summary};
use crate::settings::Settings;
use crate::sources::Input;
use crate::timelines::{Rhythm, Run, TIMELINES, Timeline, count_each, fetched, map_fetched};
use crate::{causes, findings, notes};

/// Reads and judges logs, on the current rayon pool.
pub struct Engine {
    settings: Settings,
    reader: Reader,
    audit: Option<Arc<AuditLog>>,
}

/// A run with its findings, each with the index of its timeline if it has one.
pub(crate) struct Judged {
    pub run: Run,
    pub findings: Vec<(Finding, Option<usize>)>,
    pub notes: Vec<String>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::new(Settings::default(), Profiles::default())
    }
}

impl Engine {
    /// An engine with these limits and this knowledge of frameworks.
    pub fn new(settings: Settings, profiles: Profiles) -> Self {
        let since = settings.since.map_or(Micros::MIN, |time| time.timestamp_micros());
        let until = settings.until.map_or(Micros::MAX, |time| time.timestamp_micros());
        Self {
            settings,
            reader: Reader::new(profiles, Scope { times: since..=until, story: None }),
            audit: None,
        }
    }

    /// Whether a named log with nothing in it is acceptable.
    pub fn allow_empty(mut self, allow: bool) -> Self {
        self.reader.allow_empty = allow;
        self
    }

    /// The bytes that one thread parses at a time. The report does not depend on it.
    pub fn block_size(mut self, bytes: usize) -> Self {
        self.reader.block_size = bytes.max(1);
        self
    }

    /// Judges every run with this audit log as proof.
    pub(crate) fn with_audit(self, audit: Option<AuditLog>) -> Self {
        Self { audit: audit.map(Arc::new), ..self }
    }

    /// The files of the audit log that is given as proof.
    pub(crate) fn audit_sources(&self) -> &[Source] {
        self.audit.as_ref().map_or(&[], |log| &log.given)
    }

    /// Keeps every line of the objects with this name.
    pub(crate) fn with_story_of(mut self, name: &str) -> Self {
        self.reader.scope.story = Some(name.into());
        self
    }

    /// The limits that it judges by.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn profiles(&self) -> &Profiles {
        &self.reader.profiles
    }

    /// Reads one decompressed stream: a log, pod status or an audit log. Whatever goes wrong
    /// becomes the `error` of its source in the report, and all that was readable is kept.
    pub fn read(&self, input: &Input, bytes: &mut dyn Read) -> Reading {
        self.reader.read(input, bytes)
    }

    /// Reads a log that is still being written.
    pub fn session(&self, input: &Input) -> Session<'_> {
        Session::new(&self.reader, input)
    }

    /// Judges all readings of one cluster or CI run. The gate is left for a policy to fill.
    pub fn judge(&self, readings: Vec<Reading>) -> Report {
        Self::report(self.examine(readings))
    }

    pub(crate) fn report(mut judged: Judged) -> Report {
        let report = Self::take_report(&mut judged);
        judged.run.timelines.into_par_iter().with_min_len(TIMELINES).for_each(drop);
        report
    }

    /// Moves out all that the report needs, and leaves the rest to be freed or not.
    pub(crate) fn take_report(Judged { run, findings, notes }: &mut Judged) -> Report {
        let logs = run
            .containers
            .iter()
            .filter(|container| container.files.iter().any(|(_, process)| process.records > 0))
            .map(|container| &container.log);
        let logs = logs.chain(
            run.timelines
                .iter()
                .filter(|_| run.containers.is_empty())
                .map(|timeline| &timeline.log),
        );
        let (start, end) = (logs.clone().map(|log| log.start).min(), logs.map(|log| log.end).max());
        let fetch = |piece: &[Timeline]| _ = fetched(piece);
        let mut objects = map_fetched(&mut run.timelines, fetch, |(), it| take_summary(it));
        let mut summary = Summary {
            records: run.sources.iter().map(|source| source.records).sum(),
            unparsed_lines: run.sources.iter().map(|source| source.unparsed_lines).sum(),
            runs: 1,
            start: start.and_then(to_datetime),
            end: end.and_then(to_datetime),
            ..Summary::default()
        };
        objects.retain(|object| {
            summary.reconciles += object.reconciles;
            summary.noop += object.noop;
            summary.errors += object.errors;
            object.reconciles > 0
        });
        summary.objects = objects.len() as u64;
        Report {
            schema_version: SCHEMA_VERSION,
            summary,
            findings: take(findings).into_iter().map(|(finding, _)| finding).collect(),
            notes: take(notes),
            objects,
            sources: take(&mut run.sources),
            skipped: take(&mut run.skipped),
            ..Report::default()
        }
    }

    pub(crate) fn examine(&self, readings: Vec<Reading>) -> Judged {
        self.examine_run(Run::of(readings))
    }

    pub(crate) fn examine_run(&self, mut run: Run) -> Judged {
        let audit_logs: Vec<&AuditLog> =
            self.audit.iter().chain(&run.audit_logs).map(|log| &**log).collect();
        let mut notes = Vec::new();
        audit::prove(&audit_logs, &self.reader.scope.times, &mut run.timelines, &mut notes);
        crate::timelines::select(&mut run.timelines, &self.settings);
        let mut findings = findings::detect(&run, &self.settings);
        findings.par_iter_mut().for_each(|(finding, timeline)| {
            if let Some(at) = *timeline {
                causes::diagnose(finding, &run.timelines[at]);
            }
        });
        notes.extend(notes::of(&run));
        Judged { run, findings, notes }
    }
}

/// Takes the timeline's names.
pub(crate) fn take_summary(timeline: &mut Timeline) -> ObjectSummary {
    let passes = &timeline.passes;
    let starts = passes.iter().filter(|pass| pass.is_timed()).map(|pass| pass.start);
    let [noop, errors] =
        count_each(passes.len(), |at| [passes[at].is_noop(), passes[at].outcome == Outcome::Error]);
    ObjectSummary {
        reconciles: passes.len() as u64,
        noop: noop as u64,
        errors: errors as u64,
        period_s: Rhythm::period_of(starts, timeline.log.whole_seconds),
        run: None,
        workload: timeline.log.workload.clone(),
        controller: timeline.controller.take().map(String::from),
        object: timeline.object.take(),
    }
}
