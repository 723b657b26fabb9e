//! What was read from one source.

use std::io;
use std::sync::Arc;

use super::assemble::Assembler;
use super::process::Process;
use super::track::Track;
use crate::audit::AuditLog;
use crate::records::Syntax;
use crate::records::pods::Pod;
use crate::records::sink::Stream;
use crate::report::Source;
use crate::sources::{Input, Origin};

/// What was read from one source, ready to be judged with the others of its run.
#[derive(Clone)]
pub struct Reading {
    pub(crate) origin: Origin,
    pub(crate) source: Source,
    pub(crate) content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Log {
        streams: Vec<(Stream, Process)>,
        tracks: Vec<Track>,
    },
    Pods(PodFile),
    Audit(Arc<AuditLog>),
    /// Nothing to judge; the source's error, if it has one, says why.
    Nothing,
    /// A file in a folder or archive that is no log, and why not.
    Skipped(&'static str),
}

/// Pods, each with the lines that tell its containers' states.
#[derive(Clone)]
pub(crate) struct PodFile {
    pub pods: Vec<Pod>,
    /// Number and text of the lines that findings may quote.
    pub lines: Vec<(u64, String)>,
}

const EMPTY: &str = "the log is empty; check the command that wrote it, or pass --allow-empty";
const NO_TIMES: &str =
    "its records have no times, so no rate can be judged; take it with `kubectl logs --timestamps`";
const OMITTED: &str = "journalctl left out the messages over 4 KiB; export it again with `--all`";
const NO_RECORDS: &str = "no log records found: no line has a time in a known format; if this is a log, take it with `kubectl logs --timestamps`";

impl Reading {
    pub(crate) fn new(input: &Input, content: Content) -> Self {
        Self {
            origin: input.origin.clone(),
            source: Source { path: input.path.clone(), ..Source::default() },
            content,
        }
    }

    pub(crate) fn failed(input: &Input, cause: impl ToString) -> Self {
        let mut reading = Self::new(input, Content::Nothing);
        reading.source.error = Some(cause.to_string());
        reading
    }

    /// A source that holds no log: an error if the user named it.
    pub(crate) fn not_a_log(input: &Input, short: &'static str, cause: &str) -> Self {
        if input.named {
            Self::failed(input, cause)
        } else {
            Self::new(input, Content::Skipped(short))
        }
    }

    pub(super) fn of_log(
        input: &Input,
        mut assembler: Assembler,
        ended: io::Result<()>,
        allow_empty: bool,
    ) -> Self {
        let tracks = assembler.take_tracks();
        let Assembler { streams, tally, .. } = assembler;
        let records = tally.records.iter().sum();
        let failure = tally
            .refused
            .map(|limit| limit.to_string())
            .or(ended.err().map(|error| error.to_string()))
            .or_else(|| (tally.omitted > 0).then(|| OMITTED.into()));
        let is_empty = records + tally.unparsed + tally.continuations == 0;
        // A few stamped lines of a library do not make a log of one whose own records have no time.
        let lacks_times = tally.timeless > 4 * records;
        let mut reading = match failure {
            Some(cause) if records == 0 => Self::failed(input, cause),
            None if is_empty && allow_empty && input.named => Self::new(input, Content::Nothing),
            None if is_empty => Self::not_a_log(input, "empty", EMPTY),
            None if lacks_times => Self::not_a_log(input, "a log without times", NO_TIMES),
            None if records == 0 => Self::not_a_log(input, "not a log", NO_RECORDS),
            error => {
                let streams =
                    streams.into_iter().map(|(stream, state)| (stream, state.process)).collect();
                let mut reading = Self::new(input, Content::Log { streams, tracks });
                reading.source.error = error;
                reading
            }
        };
        let commonest =
            Syntax::NAMES.iter().zip(tally.records).rev().max_by_key(|(_, count)| *count);
        reading.source.format =
            commonest.filter(|_| records > 0).map(|(name, _)| (*name).to_owned());
        reading.source.records = records;
        reading.source.continuation_lines = tally.continuations;
        reading.source.blank_lines = tally.blank;
        reading.source.unparsed_lines = tally.unparsed;
        reading
    }
}
