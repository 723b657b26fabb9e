//! Streams an audit log into an index.

use std::io::Read;

use super::event::{self, Batch};
use super::index::Indexer;
use super::log::{AuditLog, File};
use crate::records::blocks::{DEFAULT_BLOCK_SIZE, Pool, after_last_line, pump};
use crate::report::Source;
use crate::sources::Input;

/// Reads one audit log. All that comes before an error is kept.
pub fn read(input: &Input, reader: &mut dyn Read) -> (AuditLog, Source) {
    let mut source =
        Source { path: input.path.clone(), format: Some("audit".to_owned()), ..Source::default() };
    let mut indexer = Indexer::default();
    let (mut lines, mut span) = (0, None);
    let absorb = |block: &mut Vec<u8>, batch: &mut Batch| {
        indexer.absorb(block, batch, lines + 1);
        lines += batch.lines;
        source.records += batch.events;
        source.blank_lines += batch.blank_lines;
        span = event::spanning(span, batch.span);
    };
    let outcome =
        pump(reader, &Pool::default(), DEFAULT_BLOCK_SIZE, after_last_line, event::parse, absorb);
    source.unparsed_lines = lines - source.records - source.blank_lines;
    let no_events = || {
        "no audit event in it is whole and has a time; it needs one event on each line, as kube-apiserver writes them".to_owned()
    };
    source.error =
        outcome.err().map(|error| error.to_string()).or((source.records == 0).then(no_events));
    let mut log = indexer.finish();
    log.files.push(File { path: input.path.clone(), span });
    (log, source)
}
