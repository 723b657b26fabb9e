//! Runs the stages: reads sources into passes, and judges a run's passes into a report.

use std::io::Read;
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
use crate::timelines::{Rhythm, Run, Timeline};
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

    pub(crate) fn report(Judged { run, findings, notes }: Judged) -> Report {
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
        let objects: Vec<_> = run
            .timelines
            .into_par_iter()
            .filter(|timeline| !timeline.passes.is_empty())
            .map(summarise)
            .collect();
        let summary = Summary {
            records: run.sources.iter().map(|source| source.records).sum(),
            unparsed_lines: run.sources.iter().map(|source| source.unparsed_lines).sum(),
            objects: objects.len() as u64,
            reconciles: objects.iter().map(|object| object.reconciles).sum(),
            noop: objects.iter().map(|object| object.noop).sum(),
            errors: objects.iter().map(|object| object.errors).sum(),
            runs: 1,
            start: start.and_then(to_datetime),
            end: end.and_then(to_datetime),
        };
        let findings = findings.into_iter().map(|(finding, _)| finding).collect();
        Report {
            schema_version: SCHEMA_VERSION,
            summary,
            findings,
            notes,
            objects,
            sources: run.sources,
            skipped: run.skipped,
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

pub(crate) fn summarise(timeline: Timeline) -> ObjectSummary {
    let passes = &timeline.passes;
    let starts = passes.iter().filter(|pass| pass.is_timed()).map(|pass| pass.start);
    ObjectSummary {
        reconciles: passes.len() as u64,
        noop: passes.iter().filter(|pass| pass.is_noop()).count() as u64,
        errors: passes.iter().filter(|pass| pass.outcome == Outcome::Error).count() as u64,
        period_s: Rhythm::of(starts, timeline.log.whole_seconds).map(|rhythm| rhythm.period),
        run: None,
        workload: timeline.log.workload.clone(),
        controller: timeline.controller,
        object: timeline.object,
    }
}
