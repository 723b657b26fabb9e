//! Finds the files that a run holds twice.

use std::cmp::Reverse;
use std::io::{self, Read};

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3Default;

use super::entry::Entry;
use super::layouts::{Location, Role, locate};
use super::runs::PATHS;

/// What a stream held once it was decompressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Content {
    length: u64,
    hash: u128,
}

/// A reader that learns the [`Content`] of what passes through it.
pub(super) struct Fingerprinter<R> {
    reader: R,
    hasher: Xxh3Default,
    length: u64,
    ended: bool,
}

impl<R> Fingerprinter<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, hasher: Xxh3Default::new(), length: 0, ended: false }
    }

    /// None if the stream was empty, or was not read to its end.
    pub fn content(&self) -> Option<Content> {
        (self.ended && self.length > 0)
            .then(|| Content { length: self.length, hash: self.hasher.digest128() })
    }
}

impl<R: Read> Read for Fingerprinter<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        self.length += length as u64;
        self.ended |= length == 0 && !buffer.is_empty();
        Ok(length)
    }
}

/// For each stream of one run, the index of the one that it is a copy of.
///
/// A copy has the same bytes, unless the paths name two different containers. It may also be the
/// same file of the same container, taken at another moment; then the longest counts.
pub(super) fn originals(streams: &[(&Entry, Option<Content>)]) -> Vec<Option<usize>> {
    let mut candidates: Vec<(usize, Content, Location<'_>)> = (streams
        .par_iter()
        .enumerate()
        .with_min_len(PATHS))
    .filter_map(|(index, (entry, content))| Some((index, (*content)?, locate(&entry.place))))
    .collect();
    candidates.sort_by_key(|(index, content, location)| {
        let telling = match location.role {
            Role::Original { .. } => 0,
            Role::Alias => 1,
            Role::Unknown => 2,
        };
        let entry = streams[*index].0;
        (telling, Reverse((content.length, location.origin.life, entry.named)), entry.path.len())
    });

    let mut originals = vec![None; streams.len()];
    let mut by_content = HashMap::new();
    let mut by_container = HashMap::new();
    let mut by_container_and_content = HashMap::new();
    let mut by_file = HashMap::new();
    for (index, content, Location { origin, role, .. }) in &candidates {
        let container = (&origin.namespace, &origin.pod, &origin.container);
        let same_bytes = *by_content.entry(content).or_insert(*index);
        let original = if *role == Role::Unknown {
            same_bytes
        } else {
            let same_bytes =
                *by_container_and_content.entry((container, content)).or_insert(*index);
            let same_file = if *role == Role::Alias {
                by_container.get(&container).copied().unwrap_or(*index)
            } else {
                by_container.entry(container).or_insert(*index);
                *by_file.entry((container, origin.life, role)).or_insert(*index)
            };
            if same_bytes == *index { same_file } else { same_bytes }
        };
        originals[*index] = (original != *index).then(|| originals[original].unwrap_or(original));
    }
    originals
}
