//! Any pass may turn out to hang, so each track keeps its latest line until one closes the pass.
//! Where very many passes log at once, the next blocks will outdate most such lines. Then the
//! block's text waits for a while, and only what is still the latest gets copied.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::event::Event;
use super::quotes::{Line, Quote, Topic};
use super::track::Track;
use crate::prefetch::prefetch;
use crate::profiles::Marks;
use crate::records::Micros;
use crate::records::blocks::DEFAULT_BLOCK_SIZE;

/// About as many as a block has lines.
const MOST_SPARE: usize = 1024;
/// A block with fewer latest lines is not worth holding.
const CROWD: usize = 256;
const MOST_WAITING: usize = 8;

/// A track's latest line, while it still lies in its block.
#[derive(Clone, Debug)]
struct Latest {
    track: u32,
    /// [`Track::latest`], until a later line comes.
    event: u32,
    number: u64,
    time: Micros,
    raw: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct LastLines {
    source: Arc<str>,
    /// Those of the block that was filed last.
    noted: Vec<Latest>,
    /// Earlier blocks with theirs, the oldest first.
    waiting: VecDeque<(Vec<u8>, Vec<Latest>)>,
    /// Those of passes that have since closed, whose memory serves the next.
    #[expect(clippy::vec_box, reason = "the boxes are what is used again")]
    spare: Vec<Box<Quote>>,
}

impl LastLines {
    pub fn new(source: Arc<str>) -> Self {
        Self { source, noted: Vec::new(), waiting: VecDeque::new(), spare: Vec::new() }
    }

    /// Notes that `event`, on the line with this `number`, is the latest of a track.
    #[inline]
    pub fn note(&mut self, track: u32, own: &mut Track, event: &Event, number: u64) {
        if event.line.has(Marks::END | Marks::CLOSING | Marks::TRAILER | Marks::UNCHANGED) {
            let has_room = self.spare.len() < MOST_SPARE;
            return self.spare.extend(own.last.take().filter(|_| has_room));
        }
        let (time, raw) = (event.time.micros, event.raw.0 as usize..event.raw.1 as usize);
        self.noted.push(Latest { track, event: own.latest, number, time, raw });
    }

    /// Copies the noted lines out of their `block`.
    pub fn keep(&mut self, tracks: &mut [Track], block: &[u8]) {
        let mut noted = std::mem::take(&mut self.noted);
        self.copy(tracks, block, &mut noted);
        self.noted = noted;
    }

    /// The same, but it may hold on to the `block` instead and leave another buffer in its place.
    pub fn keep_or_hold(&mut self, tracks: &mut [Track], block: &mut Vec<u8>) {
        if self.noted.len() < CROWD || block.len() > DEFAULT_BLOCK_SIZE {
            return self.keep(tracks, block);
        }
        let is_full = self.waiting.len() == MOST_WAITING;
        let (mut text, mut lines) = self.waiting.pop_front_if(|_| is_full).unwrap_or_default();
        self.copy(tracks, &text, &mut lines);
        std::mem::swap(&mut text, block);
        self.waiting.push_back((text, std::mem::replace(&mut self.noted, lines)));
    }

    /// Copies the lines out of all blocks that it holds.
    pub fn settle(&mut self, tracks: &mut [Track]) {
        for (text, mut lines) in std::mem::take(&mut self.waiting) {
            self.copy(tracks, &text, &mut lines);
        }
    }

    fn copy(&mut self, tracks: &mut [Track], block: &[u8], lines: &mut Vec<Latest>) {
        lines.iter().for_each(|line| prefetch(&raw const tracks[line.track as usize].latest));
        lines.retain(|line| tracks[line.track as usize].latest == line.event);
        for Latest { track, number, time, raw, .. } in lines.drain(..) {
            let line = Line { source: &self.source, number, time, raw: &block[raw] };
            let last = &mut tracks[track as usize].last;
            *last = last.take().or_else(|| self.spare.pop());
            match last {
                Some(quote) => line.overwrite(quote),
                None => *last = Some(Box::new(line.quote(Topic::Other, 0))),
            }
        }
    }
}
