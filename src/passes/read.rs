//! Reads one source: sees what it holds, and runs the stages that turn it into passes.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::assemble::{Assembler, Scope};
use super::event::Batch;
use super::interpret::interpret;
use super::reading::{Content, PodFile, Reading};
use super::shelf::Shelf;
use crate::audit;
use crate::profiles::Profiles;
use crate::records::blocks::{DEFAULT_BLOCK_SIZE, Pool, pump};
use crate::records::limits::MAX_RECORD_BYTES;
use crate::records::reflow::{Reflow, record_depth};
use crate::records::retyped::{Retyped, is_retyped};
use crate::records::reverse::Reverse;
use crate::records::sniff::{Glance, HEAD_BYTES};
use crate::records::{cut, decoder, pasted, pods, tables};
use crate::sources::Input;

/// What all sources of a scan share.
pub struct Reader {
    pub profiles: Profiles,
    pub scope: Scope,
    pub block_size: usize,
    pub allow_empty: bool,
    pool: Pool<Batch>,
}

/// The first bytes of a stream, which can be looked at and then read again with the rest.
struct Peeked<'a> {
    head: Cursor<Vec<u8>>,
    /// The error that ended the head early.
    failure: Option<io::Error>,
    /// None once it has ended.
    rest: Option<&'a mut dyn Read>,
}

impl<'a> Peeked<'a> {
    fn new(reader: &'a mut dyn Read) -> Self {
        let mut head = Vec::with_capacity(16 << 10);
        let failure = reader.take(HEAD_BYTES as u64).read_to_end(&mut head).err();
        let rest = (head.len() == HEAD_BYTES).then_some(reader);
        Self { head: Cursor::new(head), failure, rest }
    }

    fn head(&self) -> &[u8] {
        self.head.get_ref()
    }
}

impl Read for Peeked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match (self.head.read(buffer)?, &mut self.rest) {
            (0, Some(rest)) => rest.read(buffer),
            (0, None) => self.failure.take().map_or(Ok(0), Err),
            (count, _) => Ok(count),
        }
    }
}

impl Reader {
    pub fn new(profiles: Profiles, scope: Scope) -> Self {
        Self {
            profiles,
            scope,
            block_size: DEFAULT_BLOCK_SIZE,
            allow_empty: false,
            pool: Pool::default(),
        }
    }

    pub fn read(&self, input: &Input, bytes: &mut dyn Read) -> Reading {
        let mut text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let source = Peeked::new(&mut text);
        if !is_retyped(source.head()) {
            return self.read_text(input, source);
        }
        let mut retyped = Retyped::new(BufReader::with_capacity(HEAD_BYTES, source));
        self.read_text(input, Peeked::new(&mut retyped))
    }

    fn read_text(&self, input: &Input, mut source: Peeked<'_>) -> Reading {
        let head = source.head();
        if audit::is_audit_log(head) {
            let (log, summary) = audit::read(input, &mut source);
            return Reading { source: summary, ..Reading::new(input, Content::Audit(log.into())) };
        }
        if let Some(start) = pods::manifest_start(head) {
            return read_pods(input, start, source);
        }
        let Some(depth) = record_depth(head) else { return self.read_lines(input, source) };
        let mut reflow = Reflow::new(BufReader::with_capacity(64 << 10, source), depth);
        let mut reading = self.read_lines(input, Peeked::new(&mut reflow));
        // The lines that were joined to their record come out empty.
        reading.source.continuation_lines += std::mem::take(&mut reading.source.blank_lines);
        reading
    }

    fn read_lines(&self, input: &Input, mut source: Peeked<'_>) -> Reading {
        let head = source.head();
        let is_pasted = pasted::is_pasted(head);
        let glance = Glance::of(head, is_pasted);
        let mut assembler = self.assembler(input, &glance, None);
        if glance.headed < 2 && tables::is_table(head) {
            let (document, ended) = read_whole(source, MAX_RECORD_BYTES as u64 * 4);
            let mut batch = Batch::default();
            interpret(&self.profiles, &mut batch, |sink| tables::decode(&document, sink));
            assembler.absorb(&document, &mut batch);
            return Reading::of_log(input, assembler, ended, self.allow_empty);
        }
        // A file without a record in its head is left unread, unless a line there is too long to tell.
        let has_lines = memchr::memchr(b'\n', head).is_some();
        if glance.records == 0
            && !input.named
            && source.rest.is_some()
            && (has_lines || head.contains(&0) && head.iter().any(|&b| b != 0))
        {
            return Reading::new(input, Content::Skipped("not a log"));
        }
        let ended = if glance.is_newest_first() && !is_pasted {
            Reverse::new(&mut source).and_then(|mut reverse| {
                assembler = self.assembler(input, &glance, Some(reverse.last_line));
                self.assemble(&mut reverse, false, &mut assembler)
            })
        } else {
            self.assemble(&mut source, is_pasted, &mut assembler)
        };
        Reading::of_log(input, assembler, ended, self.allow_empty)
    }

    pub(super) fn assembler(
        &self,
        input: &Input,
        glance: &Glance,
        last_line: Option<u64>,
    ) -> Assembler {
        Assembler::new(input.path.as_str().into(), self.scope.clone(), glance.reference, last_line)
    }

    fn assemble(
        &self,
        text: &mut dyn Read,
        is_pasted: bool,
        assembler: &mut Assembler,
    ) -> io::Result<()> {
        let refused = AtomicBool::new(false);
        let mut text = Until { text, stop: &refused };
        let parse = |block: &[u8], batch: &mut Batch| self.parse(block, is_pasted, batch);
        let mut shelf = Shelf::default();
        let ended = pump(
            &mut text,
            &self.pool,
            self.block_size,
            cut::before_last_record,
            parse,
            |block, batch| {
                assembler.absorb_buffer(block, batch);
                shelf.relieve(
                    &mut assembler.directory.tracks,
                    &assembler.touched,
                    batch.events.len(),
                );
                refused.store(assembler.tally.refused.is_some(), Ordering::Relaxed);
            },
        );
        shelf.give_back(&mut assembler.directory.tracks);
        ended
    }

    pub(super) fn parse(&self, block: &[u8], is_pasted: bool, batch: &mut Batch) {
        interpret(&self.profiles, batch, |sink| decoder::decode(block, is_pasted, sink));
    }
}

/// Ends a stream as soon as its source has been refused.
struct Until<'a> {
    text: &'a mut dyn Read,
    stop: &'a AtomicBool,
}

impl Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stop.load(Ordering::Relaxed) { Ok(0) } else { self.text.read(buffer) }
    }
}

fn read_whole(source: impl Read, limit: u64) -> (Vec<u8>, io::Result<()>) {
    let mut document = Vec::new();
    let ended = source.take(limit + 1).read_to_end(&mut document).and_then(|size| {
        match size as u64 > limit {
            true => Err(io::Error::other(format!(
                "a document is over the limit of {} MiB; split it up",
                limit >> 20
            ))),
            false => Ok(()),
        }
    });
    (document, ended)
}

fn read_pods(input: &Input, start: usize, source: Peeked<'_>) -> Reading {
    let no_pods = || {
        Reading::not_a_log(
            input,
            "not a log",
            "a manifest with no pods and no log records; give it a log, or `kubectl get pod -o yaml`",
        )
    };
    if !pods::may_hold_pods(source.head()) {
        return no_pods();
    }
    let (document, ended) = read_whole(source, pods::MAX_DOCUMENT_BYTES);
    let pods = match ended
        .map_err(|error| error.to_string())
        .and_then(|()| pods::parse(&String::from_utf8_lossy(&document[start..])))
    {
        Ok(pods) if pods.is_empty() => return no_pods(),
        Ok(pods) => pods,
        Err(cause)
            if input.named || crate::records::text::contains(&document, b"ontainerStatuses") =>
        {
            return Reading::failed(
                input,
                format!(
                    "not valid as pod status: {cause}; save it again with `kubectl get pod -o yaml`"
                ),
            );
        }
        Err(_) => return no_pods(),
    };
    let count = pods.len() as u64;
    let mut reading =
        Reading::new(input, Content::Pods(PodFile { pods, lines: pods::telling_lines(&document) }));
    (reading.source.format, reading.source.records) = (Some("pod-status".into()), count);
    reading
}
