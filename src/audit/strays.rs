//! Places a controller's writes to objects that neither an owner reference nor a name ties to any
//! of the objects that it reconciles.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::clock::Windows;
use super::log::{AuditLog, ObjectId, Write, WriterId};
use super::texts::Text;

/// How many passes back to look for one that is still running.
const OVERLAPPING: usize = 64;

#[derive(Default)]
pub struct Strays {
    /// Objects that are written in the passes of one timeline, with that timeline.
    pub adopted: Vec<(usize, ObjectId)>,
    /// The timelines and passes during which any other stray may have changed.
    pub doubts: Vec<(usize, usize)>,
}

/// `timelines` are one controller's, each with its index. `writes` are its process's strays, by object.
pub fn place(
    log: &AuditLog,
    timelines: &[(usize, &Windows)],
    strays: &[ObjectId],
    own: &[WriterId],
    skew: i64,
) -> Strays {
    let mut placed = Strays::default();
    let mut passes = Vec::new();
    for &object in strays {
        let writes: Vec<&Write> =
            log.writes_to(object).iter().filter(|write| own.contains(&write.writer)).collect();
        if writes.is_empty() {
            continue;
        }
        if passes.is_empty() {
            for (position, (_, windows)) in timelines.iter().enumerate() {
                passes.extend(
                    windows.spans.iter().enumerate().map(|(pass, &span)| (span, position, pass)),
                );
            }
            passes.sort_unstable();
        }
        let during = |write: &Write| {
            let time = write.time - skew;
            let begun = &passes[..passes.partition_point(|&((start, _), ..)| start <= time)];
            begun.iter().rev().take(OVERLAPPING).filter(move |((_, end), ..)| *end >= time)
        };
        let mut votes: IndexMap<usize, (usize, usize)> = IndexMap::new();
        for (number, write) in (1..).zip(&writes) {
            for &(_, position, _) in during(write) {
                let (count, last) = votes.entry(position).or_default();
                *count += usize::from(*last != number);
                *last = number;
            }
        }
        // All creates with `generateName` count as one object without a name, unless bodies are logged.
        let is_named = log.key(object).name != Text::EMPTY;
        // Of timelines that all hold the writes, the one with the fewest passes does so least by chance.
        let parent = (votes.iter())
            .filter(|(_, (count, _))| is_named && *count >= 3 && 5 * count >= 2 * writes.len())
            .max_by_key(|&(&position, &(count, _))| {
                (count, Reverse(timelines[position].1.spans.len()))
            });
        match parent {
            Some((&position, _)) => placed.adopted.push((timelines[position].0, object)),
            None => {
                let passes = writes
                    .iter()
                    .filter(|write| write.may_have_moved())
                    .flat_map(|write| during(write));
                placed
                    .doubts
                    .extend(passes.map(|&(_, position, pass)| (timelines[position].0, pass)));
            }
        }
    }
    placed
}
