//! Places a controller's writes to objects that neither an owner reference nor a name ties to any
//! of the objects that it reconciles.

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

/// `timelines` are one controller's, each with its index. `strays` are the objects that its process wrote to.
pub fn place(
    log: &AuditLog,
    timelines: &[(usize, &Windows)],
    strays: &[ObjectId],
    own: &[WriterId],
    skew: i64,
) -> Strays {
    let mut placed = Strays::default();
    let mut passes = Vec::new();
    let busy: Vec<i64> = timelines
        .iter()
        .map(|(_, windows)| windows.spans.iter().map(|(start, end)| end - start).sum())
        .collect();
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
        // Of timelines that all hold the writes, the one that is least often in a pass does so least by chance.
        let most = votes.values().map(|&(count, _)| count).max().unwrap_or(0);
        let fewest = (most * 9 / 10).max(writes.len() * 2 / 5).max(3);
        let likely = votes.iter().filter(|(_, (count, _))| is_named && *count >= fewest);
        let parent = likely.min_by_key(|&(&position, _)| busy[position]);
        match parent {
            Some((&position, _)) => placed.adopted.push((timelines[position].0, object)),
            None => {
                let passes = writes
                    .iter()
                    .filter(|write| write.effect.may_have_moved())
                    .flat_map(|write| during(write));
                placed
                    .doubts
                    .extend(passes.map(|&(_, position, pass)| (timelines[position].0, pass)));
            }
        }
    }
    placed
}
