//! Takes a source's events in order and files each under its object and pass.

use std::sync::Arc;

use branches::{likely, unlikely};
use indexmap::IndexMap;

use super::clock::Clock;
use super::directory::Directory;
use super::event::{Batch, Event, Sort, Subject};
use super::ids::Home;
use super::last_lines::LastLines;
use super::parents::{Parents, Recent};
use super::pass::Pass;
use super::prefetch::prefetch_tracks;
use super::process::Process;
use super::quotes::{Line, Topic};
use super::segment::PAUSE;
use super::track::Track;
use super::verdicts;
use super::wording::mix;
use crate::prefetch::{prefetch, prefetch_to_write};
use crate::profiles::Marks;
use crate::records::sink::{Stream, Tally};
use crate::records::{Micros, SECOND, Stamp};

/// A stated outcome this long after a pass's first line, and before its last, is still its own.
const LONGEST_STEP: Micros = 300 * SECOND;
/// Subjects whose tracks are fetched together. More would push each other out of the cache.
const PREFETCHED: usize = 48;

/// What to keep of a source.
#[derive(Clone, Debug)]
pub struct Scope {
    pub times: std::ops::RangeInclusive<Micros>,
    /// Every line of the objects with this name is kept.
    pub story: Option<Arc<str>>,
}

#[derive(Clone, Debug, Default)]
pub struct StreamState {
    pub process: Process,
    /// The object that it spoke of last.
    pub(super) recent: Option<Recent>,
    pub(super) parents: Parents,
    /// A line has said which object is being reconciled.
    declares_objects: bool,
    /// A line has spoken of reconciling, and named none.
    reconciles: bool,
}

#[derive(Clone, Debug)]
pub struct Assembler {
    source: Arc<str>,
    scope: Scope,
    clock: Clock,
    /// The number of the next block's first line, and whether numbers run backwards.
    next_line: u64,
    backwards: bool,
    /// The stream of lines that have no wrapper.
    section: u32,
    pub streams: IndexMap<Stream, StreamState, foldhash::fast::RandomState>,
    pub directory: Directory,
    pub tally: Tally,
    /// For the block at hand: its streams' indices, and the tracks that got a line.
    local_streams: Vec<u32>,
    pub touched: Vec<u32>,
    /// For its subjects so far: a stream, and the track that the subject had there.
    fetched: Vec<Option<(u32, u32)>>,
    /// The number of the latest event, which may wrap around.
    filed: u32,
    last_lines: LastLines,
}

impl Assembler {
    /// `last_line` is given where the source is read from its end.
    pub fn new(
        source: Arc<str>,
        scope: Scope,
        reference: Option<Stamp>,
        last_line: Option<u64>,
    ) -> Self {
        Self {
            last_lines: LastLines::new(source.clone()),
            source,
            scope,
            clock: Clock::new(reference),
            next_line: last_line.unwrap_or(1),
            backwards: last_line.is_some(),
            section: 0,
            streams: std::iter::once(Default::default()).collect(),
            directory: Directory::default(),
            tally: Tally::default(),
            local_streams: Vec::new(),
            touched: Vec::new(),
            fetched: Vec::new(),
            filed: 0,
        }
    }

    pub fn absorb(&mut self, block: &[u8], batch: &mut Batch) {
        self.file(block, batch);
        self.last_lines.keep(&mut self.directory.tracks, block);
    }

    /// The same for a block in a `buffer` that it may swap for another.
    pub fn absorb_buffer(&mut self, buffer: &mut Vec<u8>, batch: &mut Batch) {
        self.file(buffer, batch);
        self.last_lines.keep_or_hold(&mut self.directory.tracks, buffer);
    }

    fn file(&mut self, block: &[u8], batch: &mut Batch) {
        self.touched.clear();
        if self.tally.refused.is_some() {
            return;
        }
        self.fetched.clear();
        self.local_streams.clear();
        for stream in &batch.tally.streams {
            let index = self.streams.get_index_of(stream).unwrap_or_else(|| {
                self.streams.insert_full(stream.clone(), StreamState::default()).0
            });
            self.local_streams.push(index as u32);
        }

        let source = self.source.clone();
        let (first_line, backwards) = (self.next_line, self.backwards);
        let number = |line: u32| {
            if backwards {
                first_line.saturating_sub(line.into())
            } else {
                first_line + u64::from(line)
            }
        };
        let locate = |event: &Event| Line {
            source: &source,
            number: number(event.lines_before),
            time: event.time.micros,
            raw: &block[event.raw.0 as usize..event.raw.1 as usize],
        };
        // Each event's line is completed where it lies.
        let mut events = std::mem::take(&mut batch.events);
        let first = self.filed.wrapping_add(1);
        let index_of = |latest: u32| latest.wrapping_sub(first) as usize;
        for (index, event) in events.iter_mut().enumerate() {
            prefetch_to_write(event, 12);
            let stream = self.stream_of(event);
            let process = &mut self.streams[stream as usize].process;
            let time =
                self.clock.read(event.time).map(|time| process.place(time, event.time.source));
            event.time.micros = time.unwrap_or_else(|| self.clock.latest());
            let at = locate(event);
            if let Some(track) = self.add(event, stream, time.is_some(), batch, &at) {
                let latest = &mut self.directory.tracks[track as usize].latest;
                if index_of(std::mem::replace(latest, first.wrapping_add(index as u32))) >= index {
                    self.touched.push(track);
                }
            }
        }
        for &track in &self.touched {
            let own = &mut self.directory.tracks[track as usize];
            let event = &events[index_of(own.latest)];
            self.last_lines.note(track, own, event, number(event.lines_before));
        }
        self.filed = self.filed.wrapping_add(events.len() as u32);
        batch.events = events;
        self.next_line = number(batch.tally.line_ends);
        self.tally.add(&batch.tally);
    }

    /// Subjects are numbered as they first occur, so those after `subject` come next.
    #[inline(never)]
    fn fetch_from(&mut self, subject: u32, stream: u32, batch: &Batch) {
        let Self { fetched, directory, .. } = self;
        fetched.resize(subject as usize, None);
        let subjects = &batch.subjects[subject as usize..];
        let (next, later) = subjects.split_at(subjects.len().min(PREFETCHED));
        later.iter().take(PREFETCHED).for_each(|subject| prefetch(subject));
        next.iter().for_each(|subject| directory.prefetch(subject, stream));
        let track_of =
            |subject| Some((stream, directory.known_or_prefetch(subject, stream, batch)?));
        fetched.extend(next.iter().map(track_of));
        let tracks = fetched[subject as usize..].iter().flatten();
        prefetch_tracks(tracks.map(|&(_, track)| &directory.tracks[track as usize]));
    }

    #[inline]
    fn known_track(&self, subject: u32, stream: u32, batch: &Batch) -> Option<u32> {
        match self.fetched[subject as usize] {
            Some((fetched_for, track)) if fetched_for == stream => Some(track),
            _ => self.directory.known(&batch.subjects[subject as usize], stream),
        }
    }

    #[inline]
    fn stream_of(&self, event: &Event) -> u32 {
        if event.stream == 0 { self.section } else { self.local_streams[event.stream as usize] }
    }

    /// Files one event, and gives the track whose pass it joined.
    #[inline]
    fn add(
        &mut self,
        event: &mut Event,
        stream: u32,
        timed: bool,
        batch: &Batch,
        at: &Line<'_>,
    ) -> Option<u32> {
        let process = &mut self.streams[stream as usize].process;
        let is_in_scope = self.scope.times.contains(&at.time);
        match event.sort {
            Sort::Record if likely(is_in_scope) => {
                let line = &mut event.line;
                (line.start, line.line) = (at.time, at.number as u32);
                if !timed {
                    process.add_bad_time(at.quote(Topic::Other, 0));
                }
                if unlikely(!timed || !process.add_time(at, event.time.whole_seconds)) {
                    line.marks |= Marks::UNTIMED;
                    line.start = process.stretches.last().map_or(at.time, |stretch| stretch.end);
                } else if line.has(Marks::STARTUP) {
                    let subject = event.subject.map_or_default(|at| batch.subjects[at as usize]);
                    let of_controller = !batch.text(subject.controller).is_empty();
                    process.add_startup(mix(subject.key, line.values.into()), of_controller, at);
                } else if line.has(Marks::FAILED | Marks::SHUTDOWN) {
                    let error = batch.failure(event.details).map_or(&[][..], |(_, text)| text);
                    process.add_ending(line, error, at);
                }
                return self.add_record(event, stream, batch, at);
            }
            Sort::Crash if is_in_scope => process.add_crash(at),
            Sort::Section => self.section = stream,
            _ => {}
        }
        None
    }

    #[inline]
    fn add_record(
        &mut self,
        event: &mut Event,
        stream: u32,
        batch: &Batch,
        at: &Line<'_>,
    ) -> Option<u32> {
        let has_details = event.details.0 < event.details.1;
        if unlikely(event.line.has(Marks::ASIDE)) && !has_details {
            let subject =
                &batch.subjects[event.subject.filter(|_| event.line.verbs != 0)? as usize];
            let track = self.directory.of_name(subject, stream, batch)?;
            self.directory.tracks[track as usize].add_event(&event.line);
            return None;
        }
        if let Some(subject) =
            event.subject.filter(|&at| unlikely(at as usize >= self.fetched.len()))
        {
            self.fetch_from(subject, stream, batch);
        }
        let id = if event.id == 0 { 0 } else { event.id ^ u64::from(stream) };
        let known = if id == 0 { None } else { self.directory.by_id.get(id) };
        let index = match known {
            Some(Home { track, is_final: true }) => track,
            _ => {
                let track = self.find_track(event, known.map(|home| home.track), stream, batch)?;
                if id != 0 {
                    let is_final = self.directory.tracks[track as usize].is_named;
                    self.directory.by_id.insert(id, Home { track, is_final });
                }
                track
            }
        };
        let (track, line) = (&mut self.directory.tracks[index as usize], &event.line);
        if !line.has(Marks::ASIDE) {
            track.add_line(line, known.is_some(), at);
        }
        if has_details {
            track.add_details(batch.details(event.details), batch, line, at);
        }
        if self
            .scope
            .story
            .as_deref()
            .is_some_and(|name| track.identity.name.eq_ignore_ascii_case(name))
        {
            track.add_to_story(line, at);
        }
        (!line.has(Marks::ASIDE)).then_some(index)
    }

    /// The track for a line that does not continue a pass of a named object.
    #[inline(never)]
    fn find_track(
        &mut self,
        event: &mut Event,
        nameless: Option<u32>,
        stream: u32,
        batch: &Batch,
    ) -> Option<u32> {
        let subject = event.subject.map(|index| &batch.subjects[index as usize]);
        let known = event.subject.and_then(|subject| self.known_track(subject, stream, batch));
        let line = &mut event.line;
        let StreamState { recent, parents, declares_objects, reconciles, .. } =
            &mut self.streams[stream as usize];
        let tells_outcome = line.verbs != 0 || line.has(Marks::CHANGED | Marks::UNCHANGED);
        let is_loose = line.id == 0 && !line.has(Marks::ASIDE);
        let under_way = recent.filter(|recent| {
            let is_stated = recent.started && line.has(Marks::CHANGED | Marks::UNCHANGED);
            is_loose && line.start - recent.time <= if is_stated { LONGEST_STEP } else { PAUSE }
        });
        // "Reconciling Service web-api" is a step in the pass of Widget web.
        let is_step = line.has(Marks::UNCHANGED) || !line.has(Marks::OPENING | Marks::FAILED);
        if let Some(subject) = subject
            && is_loose
            && !line.has(Marks::START | Marks::END | Marks::MINOR)
            && known.is_none()
            && let Some(parent) = parents.latest(|parent| {
                line.start - parent.time <= PAUSE
                    && self.directory.is_child(
                        subject,
                        parent.opened && is_step,
                        parent.track,
                        stream,
                        batch,
                    )
            })
        {
            parent.time = line.start;
            *recent = Some(*parent);
            return Some(parent.track);
        }
        // Where no line says what is being reconciled, what gets written stands in for it.
        let admit = |subject: &Subject| {
            is_loose
                && !*declares_objects
                && !line.has(Marks::RECONCILING)
                && if line.has(Marks::FAILED) {
                    line.has(Marks::TROUBLE_FIRST)
                } else {
                    tells_outcome
                }
                && [subject.kind, subject.namespace]
                    .iter()
                    .any(|&part| !batch.text(part).is_empty())
        };
        if let Some(subject) = subject
            && let Some(track) = known.or_else(|| {
                self.directory.of_object(
                    subject,
                    subject.mentioned && admit(subject),
                    stream,
                    batch,
                )
            })
        {
            let own = &mut self.directory.tracks[track as usize];
            if !subject.mentioned && !line.has(Marks::ASIDE | Marks::FAILED | Marks::MINOR) {
                *declares_objects = true;
                if std::mem::take(&mut own.tentative) {
                    own.loose = None;
                }
            }
            if subject.mentioned && line.id == 0 && !own.tentative {
                line.marks |= Marks::MINOR;
            }
            if !line.has(Marks::ASIDE) {
                let goes_on = line.id == 0 && !line.has(Marks::END | Marks::CLOSING | Marks::MINOR);
                let before = parents.take(track);
                let parent = (goes_on && !own.tentative).then_some(Recent {
                    track,
                    time: line.start,
                    guessed: subject.guessed,
                    started: line.has(Marks::START),
                    opened: line.has(Marks::START | Marks::OPENING)
                        || before.is_some_and(|before| {
                            before.opened && line.start - before.time <= PAUSE
                        }),
                });
                *recent = parent;
                if let Some(parent) = parent {
                    parents.push(parent);
                }
            }
            // The pass began before a line named its object.
            let tracks = &mut self.directory.tracks;
            if let Some(begun) =
                nameless.and_then(|from| take_pass(&mut tracks[from as usize], line.id))
            {
                tracks[track as usize].passes.push(begun);
            }
            return Some(track);
        }
        if let Some(recent) = under_way {
            // A controller's error is not about a lease that happens to fail beside it.
            let is_anothers = || {
                line.has(Marks::FAILED)
                    && !recent.opened
                    && subject.is_some_and(|subject| !batch.text(subject.controller).is_empty())
                    && self.directory.tracks[recent.track as usize].identity.controller.is_empty()
            };
            let follows_on = line.has(Marks::FAILED | Marks::CLOSING)
                || line.progress != 0
                || event.details.0 < event.details.1;
            if (tells_outcome && !line.has(Marks::FAILED))
                || (recent.guessed && follows_on && !is_anothers())
            {
                return Some(recent.track);
            }
        }
        let error = batch.failure(event.details).filter(|_| line.id == 0).map(|(key, _)| key);
        let is_pass = line.has(Marks::RECONCILING | Marks::START | Marks::END);
        *reconciles |= is_loose && is_pass && error.is_none() && !line.has(Marks::UNCHANGED);
        if is_loose && !is_pass && tells_outcome && error.is_none() && !*declares_objects {
            // "All records are up to date" shows a pass; a verb alone may be about anything.
            line.marks.set(Marks::MINOR, !line.has(Marks::UNCHANGED));
        } else if line.id == 0 && (error.is_some() || !is_pass) {
            line.marks |= Marks::ASIDE;
            if event.details.0 == event.details.1 {
                return None;
            }
        }
        nameless.or_else(|| {
            Some(self.directory.of_controller(subject?, error.unwrap_or(0), stream, batch))
        })
    }

    /// Closes all passes, and gives the tracks that hold anything.
    pub fn take_tracks(&mut self) -> Vec<Track> {
        let Directory { mut tracks, namesakes, .. } = std::mem::take(&mut self.directory);
        self.last_lines.settle(&mut tracks);
        self.streams.values_mut().for_each(|stream| stream.process.finish());
        let is_empty = |track: &Track| track.passes.is_empty() && track.extras.is_none();
        // Lines that name no object are passes only in a log that never names one.
        let mut names_objects = vec![false; self.streams.len()];
        let (mut nameless, mut any_empty) = (Vec::new(), false);
        for track in &mut tracks {
            if !track.is_named {
                nameless.push(track);
                continue;
            }
            let stream = &self.streams[track.stream as usize];
            track
                .loose
                .take_if(|_| track.tentative && (stream.declares_objects || stream.reconciles));
            track.finish();
            names_objects[track.stream as usize] |= !track.passes.is_empty();
            any_empty |= is_empty(track);
        }
        for track in nameless {
            track.loose.take_if(|_| names_objects[track.stream as usize]);
            track.finish();
            any_empty |= is_empty(track);
        }
        verdicts::join(&mut tracks, &namesakes);
        if any_empty {
            tracks.retain(|track| !is_empty(track));
        }
        tracks
    }
}

fn take_pass(track: &mut Track, id: u32) -> Option<Pass> {
    let from_end = track.passes.iter().rev().take(64).position(|pass| pass.id == id)?;
    Some(track.passes.remove(track.passes.len() - 1 - from_end))
}
