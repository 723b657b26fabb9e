//! Splits a scan into parts that share no timeline.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::str::FromStr;

use xxhash_rust::xxh3::Xxh3Default;

use super::entry::LeftOut;
use super::file_names::archive_stem;
use super::layouts::locate;
use super::listing::File;
use super::runs::{Group, Plan};

/// Opening a file costs about as much as reading this many bytes.
const FILE_WEIGHT: u64 = 16 << 10;

/// Part `I` of `N`, counted from 0 and written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShardSpec {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

/// The text is not a [`ShardSpec`].
#[derive(Debug, thiserror::Error)]
#[error("expected I/N with I from 0 to N-1, such as 0/3")]
pub struct InvalidShard;

impl FromStr for ShardSpec {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Self, InvalidShard> {
        let (index, count) = text.split_once('/').ok_or(InvalidShard)?;
        match (index.trim().parse(), count.trim().parse()) {
            (Ok(index), Ok(count)) if index < count => Ok(Self { index, count }),
            _ => Err(InvalidShard),
        }
    }
}

impl Plan {
    /// A digest of the files' paths and sizes and of `settings`. Shards that agree on it have
    /// split the work in the same way.
    pub fn digest(&self, settings: &str) -> String {
        let mut hasher = Xxh3Default::new();
        hasher.update(settings.as_bytes());
        for group in &self.groups {
            for file in &group.files {
                hasher
                    .update(format!("{:?}", (&group.run, &file.entry.path, file.size)).as_bytes());
            }
        }
        format!("{:016x}", hasher.digest())
    }

    /// Keeps one shard's share: the heaviest part goes to the least loaded shard, and so on down.
    pub fn keep(&mut self, shard: ShardSpec) {
        let fair_share = self.groups.iter().map(weight).sum::<u64>() / u64::from(shard.count);
        let too_heavy = fair_share + fair_share / 2;
        let mut parts: Vec<Group> = std::mem::take(&mut self.groups)
            .into_iter()
            .flat_map(
                |group| if weight(&group) > too_heavy { by_namespace(group) } else { vec![group] },
            )
            .collect();
        parts.sort_by_cached_key(|part| Reverse(weight(part)));
        let mut loads = vec![0; parts.len().min(shard.count as usize)];
        let mut kept: BTreeMap<String, Group> = BTreeMap::new();
        for part in parts {
            let lightest = (0..loads.len()).min_by_key(|&index| loads[index]).unwrap_or(0);
            loads[lightest] += weight(&part);
            if lightest != shard.index as usize {
                continue;
            }
            if let Some(group) = kept.get_mut(&part.run) {
                group.counted_elsewhere &= part.counted_elsewhere;
                group.files.extend(part.files);
            } else {
                kept.insert(part.run.clone(), part);
            }
        }
        self.groups = kept.into_values().collect();
        for group in &mut self.groups {
            group.files.sort_by(|a, b| a.entry.place.path().cmp(b.entry.place.path()));
        }
        if shard.index != 0 {
            self.left_out = LeftOut::default();
        }
    }
}

fn weight(group: &Group) -> u64 {
    group.files.iter().map(|file| file.size.unwrap_or(0) + FILE_WEIGHT).sum()
}

/// Splits a run by namespace, which keeps a workload's pods and their status together. A run stays
/// whole if any file may bear on another namespace.
fn by_namespace(group: Group) -> Vec<Group> {
    let namespaces: Vec<Option<String>> = group.files.iter().map(namespace_of).collect();
    let files = || group.files.iter().zip(&namespaces);
    let log_sizes: HashSet<Option<u64>> = (group.files.iter())
        .filter(|file| file.size != Some(0) && locate(&file.entry.place).origin.pod.is_some())
        .map(|file| file.size)
        .collect();
    let reaches_across = |(file, namespace): (&File, &Option<String>)| {
        let path = file.entry.place.path();
        let within_run = path.get(group.run.len()..).unwrap_or(path).to_ascii_lowercase();
        let is_pod_log = locate(&file.entry.place).origin.pod.is_some();
        let may_be_copy = log_sizes.contains(&file.size);
        let may_be_pod_status = namespace.is_none() && within_run.contains("pod");
        let may_be_audit_log = within_run.contains("audit") && !within_run.ends_with(".yaml");
        archive_stem(path).is_some()
            || (!is_pod_log && (may_be_copy || may_be_pod_status || may_be_audit_log))
    };
    if files().any(reaches_across) {
        return vec![group];
    }
    let mut parts: BTreeMap<Option<String>, Vec<File>> = BTreeMap::new();
    for (file, namespace) in group.files.into_iter().zip(namespaces) {
        parts.entry(namespace).or_default().push(file);
    }
    let part =
        |(number, files)| Group { run: group.run.clone(), files, counted_elsewhere: number > 0 };
    parts.into_values().enumerate().map(part).collect()
}

fn namespace_of(file: &File) -> Option<String> {
    let place = &file.entry.place;
    let in_must_gather =
        || place.folder().split('/').skip_while(|name| *name != "namespaces").nth(1);
    locate(place).origin.namespace.or_else(|| in_must_gather().map(str::to_owned))
}
