//! A file, on its own or in an archive, and what can come of opening it.

use std::fmt::Display;
use std::io::Read;

use indexmap::IndexMap;

use super::place::Place;
use super::{Input, layouts};
use crate::report::{Skipped, Source};

/// A file, on its own or in an archive.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// The path to show.
    pub path: String,
    /// Whether the user named this very file.
    pub named: bool,
    pub place: Place,
}

impl Entry {
    /// The entry of this archive that has the given name.
    pub fn inside(&self, name: &str) -> Entry {
        let name = name.trim_start_matches("./");
        Entry {
            path: format!("{}!/{name}", self.path),
            named: false,
            place: self.place.inside(name),
        }
    }

    pub fn input(&self, run: &str) -> Input {
        let mut origin = layouts::locate(&self.place).origin;
        origin.run = run.to_owned();
        Input { path: self.path.clone(), named: self.named, origin }
    }
}

/// What opening a file gives, any number of times.
pub(super) enum Found<'a> {
    Stream(&'a Entry, &'a mut dyn Read),
    Failed(Source),
    Skipped(Skipped),
}

pub(super) type Visit<'a> = dyn FnMut(Found<'_>) + 'a;

/// The files that gave no stream, or not all of it.
#[derive(Debug, Default)]
pub(crate) struct LeftOut {
    pub failed: Vec<Source>,
    pub skipped: Vec<Skipped>,
}

impl LeftOut {
    pub(super) fn append(&mut self, other: LeftOut) {
        self.failed.extend(other.failed);
        self.skipped.extend(other.skipped);
    }
}

/// Gives each failure's error to the source that was read from its path, or else lists it as one.
pub(crate) fn add_failures(sources: &mut Vec<Source>, failures: Vec<Source>) {
    let mut by_path: IndexMap<_, _, foldhash::fast::RandomState> =
        failures.into_iter().map(|source| (source.path.clone(), Some(source))).collect();
    for source in &mut *sources {
        if let Some(failure) = by_path.get_mut(&source.path).and_then(Option::take) {
            source.error = failure.error;
        }
    }
    sources.extend(by_path.into_values().flatten());
}

pub(super) fn failed(path: &str, error: impl Display) -> Source {
    Source { path: path.to_owned(), error: Some(error.to_string()), ..Source::default() }
}

pub(super) fn skipped(path: &str, reason: impl Display) -> Skipped {
    Skipped { path: path.to_owned(), reason: reason.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_joins_its_source_or_follows_the_others() {
        let mut sources = vec![Source { path: "b".into(), records: 3, ..Source::default() }];
        add_failures(&mut sources, ["c", "b", "a"].map(|path| failed(path, "cut short")).into());
        let found: Vec<_> = sources.iter().map(|source| (&*source.path, source.records)).collect();
        assert_eq!(found, [("b", 3), ("c", 0), ("a", 0)]);
        assert!(sources.iter().all(|source| source.error.is_some()));
    }
}
