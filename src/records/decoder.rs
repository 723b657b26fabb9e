//! Turns the lines of one block into records: takes off wrappers, joins what was split, and
//! accounts for every line.

use std::ops::Range;

use branches::{likely, unlikely};
use foldhash::HashMap;

use super::contexts::NO_CONTEXTS;
use super::json::Damage;
use super::limits::{Limit, MAX_RECORD_BYTES};
use super::pairs::starts_with_key;
use super::sink::{Place, Sink, Stream, Tally};
use super::stores::{self, Entry};
use super::syntax::headers::Headers;
use super::syntax::{console, json, klog, logfmt};
use super::text::{ESCAPE, contains, fingerprint, lossy, uncolour_into};
use super::wrappers::{self, Envelope, Piece};
use super::{Level, RECORD_SEPARATOR, Record, Stamp, Syntax, Value, pasted};
use crate::prefetch::prefetch_text;

/// No real line has more wrappers; the bound keeps the recursion shallow.
const MAX_WRAPPERS: u8 = 12;

/// What is under way in one stream.
#[derive(Default)]
struct Pending {
    /// The pieces of a split line, for standard output and error.
    pieces: [Held; 2],
    /// A klog record up to its open multi-line value.
    klog: Held,
    /// Whether any text may continue the last record.
    in_trace: bool,
    in_printf: bool,
    /// Whether there has been a record with a header.
    has_record: bool,
}

#[derive(Default)]
struct Held {
    text: Vec<u8>,
    first: Option<(Place, Stamp)>,
}

struct Decoder<'s, S> {
    sink: &'s mut S,
    tally: Tally,
    place: Place,
    pending: Vec<Pending>,
    stream_index: HashMap<u64, usize>,
    scratch: Vec<Vec<u8>>,
    headers: Headers,
}

/// Decodes a block. With `pasted`, one line may hold many records.
pub fn decode(block: &[u8], pasted: bool, sink: &mut impl Sink) -> Tally {
    let mut decoder = Decoder {
        sink,
        tally: Tally { streams: vec![Stream::default()], ..Tally::default() },
        place: Place::default(),
        pending: vec![Pending::default()],
        stream_index: HashMap::default(),
        scratch: Vec::new(),
        headers: Headers::default(),
    };
    let (mut start, mut is_usual) = (0, !pasted);
    for end in memchr::memchr3_iter(b'\n', RECORD_SEPARATOR, ESCAPE, block).chain([block.len()]) {
        if unlikely(block.get(end).is_some_and(|&byte| byte != b'\n')) {
            is_usual = false;
            continue;
        }
        let line = &block[start..end];
        prefetch_text(line.as_ptr_range().end);
        let line = line.trim_suffix(b"\r");
        if unlikely(line.is_empty()) {
            decoder.tally.blank += u64::from(end < block.len());
        } else if likely(is_usual) {
            decoder.place.raw = start..start + line.len();
            decoder.line(line, Envelope::default(), 0);
        } else {
            decoder.unusual_line(line, start, pasted);
        }
        if unlikely(decoder.tally.refused.is_some()) {
            break;
        }
        decoder.place.line += u32::from(end < block.len());
        (start, is_usual) = (end + 1, !pasted);
    }
    decoder.finish()
}

impl<S: Sink> Decoder<'_, S> {
    /// A line that may hold several records, and colour codes.
    #[inline(never)]
    fn unusual_line(&mut self, line: &[u8], offset: usize, pasted: bool) {
        let mut start = 0;
        for end in memchr::memchr_iter(RECORD_SEPARATOR, line).chain([line.len()]) {
            let part = line[start..end].trim_suffix(b"\r");
            let mut decode = |piece: Range<usize>| {
                if !piece.is_empty() && self.tally.refused.is_none() {
                    self.place.raw = offset + start + piece.start..offset + start + piece.end;
                    self.inner_line(&part[piece], Envelope::default(), 0);
                }
            };
            if pasted {
                pasted::split(part).for_each(decode)
            } else {
                decode(0..part.len())
            }
            self.tally.blank += u64::from(end == line.len() && part.is_empty());
            start = end + 1;
        }
    }

    /// A line that may have colour codes.
    fn inner_line(&mut self, line: &[u8], envelope: Envelope<'_>, depth: u8) {
        if memchr::memchr(ESCAPE, line).is_none() {
            return self.line(line, envelope, depth);
        }
        let mut plain = self.scratch.pop().unwrap_or_default();
        plain.clear();
        uncolour_into(line, &mut plain);
        self.line(&plain, envelope, depth);
        self.scratch.push(plain);
    }

    #[inline(always)]
    fn line(&mut self, line: &[u8], envelope: Envelope<'_>, depth: u8) {
        if unlikely(depth > MAX_WRAPPERS) {
            self.tally.unparsed += 1;
        } else if line.first() == Some(&b'{') {
            self.braced_line(line, envelope, depth);
        } else {
            self.other_line(line, envelope, depth);
        }
    }

    #[inline(never)]
    fn braced_line<'a>(&mut self, line: &'a [u8], mut envelope: Envelope<'a>, depth: u8) {
        let mut record = Record::default();
        match json::parse(line, &mut record, self.sink.contexts()) {
            Ok(len) => self.json(line, len, &mut record, &mut envelope, depth),
            Err(damage) => self.damaged_json(line, damage, envelope, depth),
        }
    }

    #[cold]
    fn damaged_json(&mut self, line: &[u8], damage: Damage, envelope: Envelope<'_>, depth: u8) {
        match damage {
            Damage::TooDeep => self.tally.refused = Some(Limit::JsonDepth),
            Damage::Malformed if line.starts_with(b"{\"") => self.tally.unparsed += 1,
            Damage::Malformed => self.text(line, envelope, depth),
        }
    }

    #[inline(never)]
    fn other_line<'a>(&mut self, line: &'a [u8], mut envelope: Envelope<'a>, depth: u8) {
        let mut record = Record::default();
        if klog::has_header(line) {
            if unlikely(klog::opens_value(line)) {
                self.select_stream(&envelope);
                self.close_klog();
                let held = &mut self.pending[self.place.stream].klog;
                held.text.extend_from_slice(line);
                held.first = Some((self.place.clone(), envelope.time));
                self.tally.headed += 1;
            } else if klog::parse(line, &mut record, self.sink.contexts()) {
                self.emit(&mut record, &envelope);
            } else {
                self.tally.unparsed += 1;
            }
        } else if let Some((time, rest)) = Stamp::leading(line) {
            self.after_time(line, time, rest, &mut record, envelope, depth);
        } else if (line.starts_with(b"[") && console::parse_bracketed(line, &mut record))
            || (starts_with_key(line) && logfmt::parse(line, &mut record))
            || console::parse_level_first(line, &mut record, self.sink.contexts())
        {
            self.emit(&mut record, &envelope);
        } else if let Some(entry) = stores::query_row(line, envelope) {
            self.entry(entry, depth);
        } else if let Some(rest) =
            wrappers::prefix(line, &mut envelope).filter(|_| !self.closes_klog(line, &envelope))
        {
            self.line(rest, envelope, depth + 1);
        } else {
            self.text(line, envelope, depth);
        }
    }

    #[inline(always)]
    fn json<'a>(
        &mut self,
        line: &'a [u8],
        len: usize,
        record: &mut Record<'a>,
        envelope: &mut Envelope<'a>,
        depth: u8,
    ) {
        let is_whole = likely(record.level != Level::Unknown && !record.message.raw.is_empty());
        if !is_whole && stores::is_omitted(record) {
            self.tally.unparsed += 1;
            return self.tally.omitted += 1;
        }
        let wraps =
            !is_whole && stores::unwrap(line, record, *envelope, |entry| self.entry(entry, depth));
        if !wraps {
            stores::merged_labels(record, envelope);
            if record.level == Level::Unknown {
                record.level = envelope.level;
            }
            self.emit(record, envelope);
        }
        // A writer that died in mid-line leaves two records on it.
        if unlikely(len < line.len())
            && let rest @ [b'{', b'"', ..] = line[len..].trim_ascii_start()
        {
            self.line(rest, *envelope, depth + 1);
        }
    }

    /// A store's entry may hold a record with its stack trace.
    fn entry(&mut self, Entry { envelope, line, piece }: Entry<'_>, depth: u8) {
        let text = line.trim_suffix(b"\n");
        if let Some(piece) = piece {
            return self.piece(piece, text, envelope, depth);
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            let line = &text[start..end];
            self.inner_line(line.trim_suffix(b"\r"), envelope, depth + 1);
            start = end + 1;
        }
    }

    #[inline]
    fn after_time<'a>(
        &mut self,
        line: &[u8],
        time: Stamp,
        rest: &'a [u8],
        record: &mut Record<'a>,
        mut envelope: Envelope<'a>,
        depth: u8,
    ) {
        if console::parse_known(rest, record, self.sink.contexts(), &self.headers) {
            record.time = time;
            return self.emit(record, &envelope);
        }
        let payload = rest.get(1..).unwrap_or_default();
        if !console::starts_with_level(rest) {
            if let Ok((text, piece)) = wrappers::cri(rest) {
                envelope.received(time);
                return self.piece(piece, text, envelope, depth);
            }
            let inner = Some(payload)
                .filter(|text| wrappers::starts_record(text))
                .or_else(|| {
                    wrappers::after_time(&line[..line.len() - rest.len()], rest, &mut envelope)
                })
                .or_else(|| {
                    wrappers::wraps_record(payload, Envelope { time, ..envelope })
                        .then_some(payload)
                });
            if let Some(text) = inner {
                envelope.received(time);
                return self.line(text, envelope, depth + 1);
            }
        }
        match console::parse(rest, record, self.sink.contexts(), &mut self.headers) {
            Some(true) => {
                record.time = time;
                return self.emit(record, &envelope);
            }
            Some(false) => return self.tally.unparsed += 1,
            None => {}
        }
        envelope.received(time);
        self.line(payload, envelope, depth + 1);
    }

    /// Joins the pieces of a line that the runtime split.
    fn piece(&mut self, piece: Piece, text: &[u8], mut envelope: Envelope<'_>, depth: u8) {
        self.select_stream(&envelope);
        let held = &mut self.pending[self.place.stream].pieces[usize::from(piece.stderr)];
        if piece.last && held.first.is_none() {
            return self.inner_line(text.trim_suffix(b"\r"), envelope, depth + 1);
        }
        self.tally.continuations += u64::from(held.first.is_some());
        held.first.get_or_insert_with(|| (self.place.clone(), envelope.time));
        held.text.extend_from_slice(text);
        if held.text.len() > MAX_RECORD_BYTES {
            self.tally.refused = Some(Limit::RecordSize);
        } else if piece.last
            && let Held { text, first: Some((place, time)) } = std::mem::take(held)
        {
            envelope.time = time;
            let here = std::mem::replace(&mut self.place, place);
            self.inner_line(&text, envelope, depth + 1);
            self.place = here;
        }
    }

    /// Stores that trim lines turn klog's closing ` >` into what looks like a Markdown quote.
    fn closes_klog(&mut self, line: &[u8], envelope: &Envelope<'_>) -> bool {
        line.starts_with(b">") && !envelope.time.is_missing() && {
            self.select_stream(envelope);
            self.pending[self.place.stream].klog.first.is_some()
        }
    }

    /// Markdown's code blocks and quoted mail are indented, but so are the lines of klog's values.
    /// A value goes on only behind the wrapper that it began in.
    fn is_indented<'a>(&self, text: &'a [u8], mut envelope: Envelope<'a>) -> bool {
        if let Some((_, began)) = &self.pending[self.place.stream].klog.first {
            let lacks_time = !began.is_missing() && envelope.time.is_missing();
            return (lacks_time && wrappers::wraps_record(text, envelope))
                || text.starts_with(wrappers::FRAME);
        }
        let is_record_or_value = |rest: &[u8]| {
            wrappers::starts_record(rest) || rest.starts_with(b"\t") || rest.starts_with(b" >")
        };
        wrappers::starts_record(text)
            || wrappers::prefix(text, &mut envelope).is_some_and(is_record_or_value)
    }

    /// A line with no header.
    fn text(&mut self, line: &[u8], envelope: Envelope<'_>, depth: u8) {
        self.select_stream(&envelope);
        let trimmed = line.trim_ascii();
        if line.starts_with(b" ") && self.is_indented(trimmed, envelope) {
            // A piece of a split line may end in a blank.
            return self.line(line.trim_ascii_start(), envelope, depth + 1);
        }
        let pending = &mut self.pending[self.place.stream];
        if pending.klog.first.is_some() {
            let closes = trimmed.starts_with(b">") && !line.starts_with(b"\t");
            pending.klog.text.extend_from_slice(if closes { b"\n " } else { b"\n\t" });
            pending.klog.text.extend_from_slice(trimmed);
            self.tally.continuations += 1;
            if closes && !klog::opens_value(trimmed) {
                self.close_klog();
            }
        } else if trimmed.is_empty() {
            self.tally.blank += 1;
        } else if let Some(section) = wrappers::dump_section(line) {
            self.select_stream(&section);
            self.sink.section(&self.place);
            self.tally.unparsed += 1;
        } else if line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ") {
            pending.in_trace = true;
            self.sink.crash(&self.place);
            self.tally.continuations += 1;
        } else if pending.in_trace
            || (pending.in_printf && envelope.time.is_missing())
            || is_trace(line)
        {
            self.tally.continuations += 1;
            if pending.in_trace {
                self.sink.trace(&self.place, line);
            }
        } else if line.starts_with(b"[[")
            && super::json::nested_end(line, 0) == Err(Damage::TooDeep)
        {
            self.tally.refused = Some(Limit::JsonDepth);
        } else if envelope.time.is_missing() {
            self.tally.unparsed += 1;
            if pending.has_record {
                self.sink.trace(&self.place, line);
            }
        } else {
            if pending.has_record {
                self.sink.trace(&self.place, line);
            }
            let mut record = Record { level: envelope.level, ..Record::default() };
            // zerolog's console gives only the minute, so its lines need a wrapper's time.
            let after_clock = super::text::split_once(line, b' ')
                .filter(|(clock, _)| clock.ends_with(b"M") && clock[0].is_ascii_digit())
                .map_or(line, |(_, rest)| rest);
            if console::parse(after_clock, &mut record, &NO_CONTEXTS, &mut self.headers).is_none() {
                record.message = Value::default();
                klog::parse_body(line, &mut record, &NO_CONTEXTS);
            }
            self.emit(&mut record, &envelope);
        }
    }

    #[inline(always)]
    fn emit(&mut self, record: &mut Record<'_>, envelope: &Envelope<'_>) {
        self.select_stream(envelope);
        if unlikely(self.pending[self.place.stream].klog.first.is_some()) {
            self.close_klog();
        }
        if !envelope.time.is_missing() {
            record.time = record.time.within(envelope.time);
        }
        if unlikely(record.time.is_missing()) {
            self.tally.unparsed += 1;
            self.tally.timeless +=
                u64::from(record.level != Level::Unknown || !record.message.raw.is_empty());
            return;
        }
        self.deliver(record);
    }

    #[inline(always)]
    fn deliver(&mut self, record: &Record<'_>) {
        let place = &self.place;
        let headed = record.syntax != Syntax::Plain;
        let pending = &mut self.pending[place.stream];
        pending.has_record |= headed;
        pending.in_trace = headed && record.level >= Level::Warning;
        pending.in_printf = record.syntax == Syntax::Klog && record.fields.is_empty();
        self.tally.headed += u64::from(headed);
        self.tally.records[record.syntax as usize] += 1;
        self.sink.record(place, record);
    }

    fn close_klog(&mut self) {
        let Held { mut text, first } = std::mem::take(&mut self.pending[self.place.stream].klog);
        if let Some((place, received)) = first {
            let mut record = Record::default();
            if klog::parse(&text, &mut record, &NO_CONTEXTS) {
                record.time = record.time.within(received);
                let here = std::mem::replace(&mut self.place, place);
                self.deliver(&record);
                self.place = here;
            } else {
                self.tally.unparsed += 1;
            }
        }
        text.clear();
        self.pending[self.place.stream].klog.text = text;
    }

    #[inline(always)]
    fn select_stream(&mut self, envelope: &Envelope<'_>) {
        let is_named = !envelope.pod.is_empty() || !envelope.container.is_empty();
        self.place.stream = if unlikely(is_named) { self.stream_of(envelope) } else { 0 };
    }

    #[inline(never)]
    fn stream_of(&mut self, envelope: &Envelope<'_>) -> usize {
        let parts = [envelope.namespace, envelope.pod, envelope.container];
        let key = parts.iter().fold(0_u64, |key, part| key.rotate_left(21) ^ fingerprint(part));
        *self.stream_index.entry(key).or_insert_with(|| {
            let [namespace, pod, container] = parts.map(lossy);
            self.tally.streams.push(Stream { namespace, pod, container });
            self.pending.push(Pending::default());
            self.pending.len() - 1
        })
    }

    /// Delivers what the end of the block left open.
    fn finish(mut self) -> Tally {
        self.tally.line_ends = self.place.line;
        for stream in 0..self.pending.len() {
            for held in std::mem::take(&mut self.pending[stream].pieces) {
                if let (Some((place, time)), None) = (held.first, self.tally.refused) {
                    self.tally.unfinished = true;
                    let Stream { namespace, pod, container } = self.tally.streams[stream].clone();
                    let [namespace, pod, container] =
                        [&namespace, &pod, &container].map(String::as_bytes);
                    self.place = place;
                    self.inner_line(
                        &held.text,
                        Envelope { time, namespace, pod, container, level: Level::Unknown },
                        1,
                    );
                }
            }
            self.place.stream = stream;
            self.close_klog();
        }
        self.tally
    }
}

/// Whether a line looks like part of a Go, Java or Python stack trace, whatever came before it.
fn is_trace(line: &[u8]) -> bool {
    line[0].is_ascii_whitespace()
        || [&b"Traceback "[..], b"Caused by: ", b"goroutine "]
            .iter()
            .any(|start| line.starts_with(start))
        || (memchr::memchr(b' ', line).is_none()
            && (contains(line, b".(") || line.contains(&b'/') && line.contains(&b'.')))
}
