//! Decides which files belong to one cluster or CI run.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::entry::LeftOut;
use super::layouts::{locate, names_a_run};
use super::listing::{File, Listing};
use super::place::{Place, ancestors, split_last};

/// Fewer paths than this are not worth a thread.
pub(super) const PATHS: usize = 1024;

/// The files to read, grouped so that no run spans two groups.
pub(crate) struct Plan {
    pub(super) groups: Vec<Group>,
    /// Over all shards.
    pub(super) has_one_group: bool,
    /// What the listing could not open, or had no need to.
    pub left_out: LeftOut,
}

/// The files of one run, as far as can be told without opening archives, which may hold more runs.
pub(super) struct Group {
    pub run: String,
    pub files: Vec<File>,
    /// Whether another shard has a part of this run too, and is the one to count it.
    pub counted_elsewhere: bool,
}

impl Plan {
    pub fn new(listing: Listing) -> Self {
        let groups: Vec<Group> = by_run(listing.files, |file| &file.entry.place)
            .map(|(run, files)| Group { run, files, counted_elsewhere: false })
            .collect();
        Self { has_one_group: groups.len() == 1, groups, left_out: listing.left_out }
    }
}

/// Groups items by the path of their run, keeping their order.
pub(super) fn by_run<T: Sync>(
    items: Vec<T>,
    place: impl Fn(&T) -> &Place,
) -> impl Iterator<Item = (String, Vec<T>)> {
    let places: Vec<&Place> = items.iter().map(place).collect();
    let runs = runs_of(&places);
    let names: Vec<String> =
        BTreeSet::from_iter(&runs).into_iter().map(|&run| run.into()).collect();
    let numbers: Vec<usize> =
        runs.iter().map(|run| names.partition_point(|name| name.as_str() < *run)).collect();
    let mut groups: Vec<Vec<T>> = names.iter().map(|_| Vec::new()).collect();
    for (item, number) in items.into_iter().zip(numbers) {
        groups[number].push(item);
    }
    names.into_iter().zip(groups)
}

fn runs_of<'a>(places: &[&'a Place]) -> Vec<&'a str> {
    let own_bundles: Vec<Option<&str>> =
        places.par_iter().with_min_len(PATHS).map(|place| locate(place).bundle).collect();
    let bundles: BTreeSet<&str> = own_bundles.iter().flatten().copied().collect();
    let enclosing = |place: &'a Place| ancestors(place.folder()).find(|f| bundles.contains(f));
    let runs: Vec<&str> = (places.par_iter().zip(&own_bundles).with_min_len(PATHS))
        .map(|(place, own)| own.or_else(|| enclosing(place)).unwrap_or_else(|| run_by_name(place)))
        .collect();
    let moves = moves_into_lone_runs(runs.iter().copied().collect(), &bundles);
    runs.iter().map(|run| moves.get(run).copied().unwrap_or(run)).collect()
}

/// Outside known layouts, a run is the nearest folder that is named like one, else an archive.
fn run_by_name(place: &Place) -> &str {
    let archive = place.archive();
    let nearest =
        archive.filter(|path| path.len() > place.folder().len()).unwrap_or(place.folder());
    let named = ancestors(nearest).find(|f| !f.is_empty() && names_a_run(split_last(f).1));
    named.or(archive).unwrap_or_default()
}

/// Loose files above a single run belong to it, as a job's build log or audit log does.
fn moves_into_lone_runs<'a>(
    mut runs: BTreeSet<&'a str>,
    bundles: &BTreeSet<&str>,
) -> BTreeMap<&'a str, &'a str> {
    let mut moves = BTreeMap::new();
    let deepest_first: Vec<&str> = runs.iter().rev().copied().collect();
    for run in deepest_first.into_iter().filter(|run| !bundles.contains(run)) {
        let prefix = if run.is_empty() { String::new() } else { format!("{run}/") };
        let from = (std::ops::Bound::Excluded(prefix.as_str()), std::ops::Bound::Unbounded);
        let mut below = runs.range::<str, _>(from).take_while(|other| other.starts_with(&prefix));
        if let (Some(&only), None) = (below.next(), below.next()) {
            moves.insert(run, only);
            runs.remove(run);
        }
    }
    moves
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A `!` in a path leads into an archive.
    fn assert_runs(expected: &[(&str, &str)]) {
        let place = |path: &str| {
            let mut parts = path.split('!');
            let outer = Place::new("tmp/123".into(), parts.next().unwrap().to_owned());
            parts.fold(outer, |place, name| place.inside(name))
        };
        let places: Vec<Place> = expected.iter().map(|(path, _)| place(path)).collect();
        let runs = runs_of(&places.iter().collect::<Vec<_>>());
        let found: Vec<_> = expected.iter().map(|(path, _)| *path).zip(runs).collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn other_files_of_a_bundle_share_its_run() {
        assert_runs(&[
            ("ci/east/pods/ns_p_c.log", "ci/east"),
            ("ci/east/nodes/101/journal.log", "ci/east"),
            ("ci/west/pods/ns_p_c.log", "ci/west"),
            ("ci/west/audit.tar!audit.log", "ci/west"),
            ("ci/README.md", ""),
        ]);
    }

    #[test]
    fn numbered_folders_and_archives_are_runs() {
        assert_runs(&[
            ("ci/1001/op.log", "ci/1001"),
            ("ci/1001/more.zip!op.log", "ci/1001"),
            ("ci/1002.tar.gz!1002/op.log", "ci/1002"),
            ("ci/east.zip!logs/op.log", "ci/east"),
            ("ci/west.zip", "ci/west"),
        ]);
    }

    #[test]
    fn files_above_a_lone_run_join_it() {
        assert_runs(&[
            ("job/7/build-log.txt", "job/7/artifacts/e2e"),
            ("job/7/artifacts/e2e/gather-extra/artifacts/pods/ns_p_c.log", "job/7/artifacts/e2e"),
            ("job/latest-build.txt", "job/7/artifacts/e2e"),
        ]);
    }

    #[test]
    fn plain_folders_are_one_run() {
        assert_runs(&[("logs/op.log", ""), ("logs/backup/op.log", "")]);
    }
}
