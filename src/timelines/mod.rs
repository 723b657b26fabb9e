//! Passes to timelines: one object's passes in time order, over all files of its workload, each
//! judged as changed, no-op or error.

mod habits;
mod join;
mod lives;
mod objects;
mod outcomes;
mod pieces;
mod rhythm;
mod sampling;
mod select;
mod text_sort;
mod workload;

use std::sync::Arc;

use compact_str::CompactString;

pub(crate) use habits::Habits;
pub(crate) use join::{Container, Run};
pub(crate) use lives::{Lifetime, lives};
pub(crate) use pieces::{PASSES, TIMELINES, count_each, fetched, in_pieces, map_fetched};
pub(crate) use rhythm::{Rhythm, median, rounded};
pub(crate) use select::select;
pub(crate) use workload::without_generated_suffix;

use crate::passes::{Change, Clue, Extras, Failure, Pass, Quote};
use crate::records::Micros;
use crate::report::ObjectRef;

/// One object under one controller, or a controller's lines that name no object.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timeline {
    /// Held in place, since every scan of the timelines groups by it.
    pub controller: Option<CompactString>,
    pub object: Option<ObjectRef>,
    /// Its controller runs passes for no object at all.
    pub is_singleton: bool,
    pub log: Arc<Log>,
    /// What the other objects of its controller show.
    pub habits: Arc<Habits>,
    pub passes: Vec<Pass>,
    /// Lines kept as evidence, in time order.
    pub quotes: Vec<Quote>,
    /// Its latest line, unless that closed a pass.
    pub last: Option<Box<Quote>>,
    pub extras: Option<Box<Extras>>,
    /// What an audit log adds.
    pub proof: Option<Box<crate::audit::Proof>>,
}

impl Timeline {
    pub fn failures(&self) -> &[Failure] {
        self.extras.as_ref().map_or(&[], |extras| &extras.failures)
    }

    pub fn changes(&self) -> &[Change] {
        self.extras.as_ref().map_or(&[], |extras| &extras.changes.list)
    }

    pub fn clues(&self) -> &[Clue] {
        self.extras.as_ref().map_or(&[], |extras| &extras.clues)
    }

    /// Every line with the `id` of its pass, if the engine was asked to keep them.
    pub fn story(&self) -> &[(u32, Quote)] {
        self.extras.as_ref().map_or(&[], |extras| &extras.story)
    }
}

/// The log of one workload.
#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    /// `namespace/name/container`, as far as it is known.
    pub workload: Option<String>,
    pub start: Micros,
    pub end: Micros,
    /// When each run of its processes ended, in order.
    pub process_ends: Vec<Micros>,
    /// When the latest of them began.
    pub last_start: Micros,
    pub whole_seconds: bool,
    /// zap's production format, whose sampler may drop lines.
    pub zap_json: bool,
    pub forgotten: Forgotten,
}

/// The passes and no-ops that a followed log no longer holds, by controller and the bits of its
/// `max_noop_ratio`.
pub(crate) type Forgotten = std::collections::BTreeMap<(Option<String>, u64), (isize, isize)>;
