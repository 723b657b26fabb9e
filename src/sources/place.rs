//! Where a file lies, with archives seen as folders.

use std::sync::Arc;

use super::file_names::archive_stem;

/// Where a file lies. Paths here have `/` between their parts and none at either end.
#[derive(Clone, Debug, Default)]
pub(super) struct Place {
    /// The folders above all inputs. They can complete a layout, but never set runs apart.
    above: Arc<str>,
    path: String,
    /// The length of the part of `path` that leads to the innermost archive, or 0.
    archive_end: usize,
}

impl Place {
    pub fn new(above: Arc<str>, path: String) -> Self {
        Self { above, path, archive_end: 0 }
    }

    /// The place of an entry of this archive. Any name is safe, since none is ever opened.
    pub fn inside(&self, name: &str) -> Self {
        let mut path = archive_stem(&self.path).unwrap_or(&self.path).to_owned();
        let archive_end = path.len();
        let mut parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
        let first = parts.next().unwrap_or("_");
        let mut rest = parts.peekable();
        // `logs.tar` usually holds `logs/`, and the two are one folder.
        let repeats = rest.peek().is_some() && path.rsplit('/').next() == Some(first);
        for part in (!repeats).then_some(first).into_iter().chain(rest) {
            path.push('/');
            path.push_str(part);
        }
        Self { above: Arc::clone(&self.above), path, archive_end }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn folder(&self) -> &str {
        self.ancestor(1)
    }

    /// The path without its last `levels` parts; empty if that leaves none.
    pub fn ancestor(&self, levels: usize) -> &str {
        self.path.rsplitn(levels + 1, '/').nth(levels).unwrap_or_default()
    }

    /// The names of the folders that hold it, nearest first, up to the root of the file system.
    pub fn folders_upwards(&self) -> impl Iterator<Item = &str> {
        self.path.rsplit('/').skip(1).chain(self.above.rsplit('/'))
    }

    /// The path of the archive that it is by its name, or else of the innermost one that holds it.
    pub fn archive(&self) -> Option<&str> {
        archive_stem(&self.path).or((self.archive_end > 0).then(|| &self.path[..self.archive_end]))
    }
}

/// `folder` and each folder above it, down to the empty path.
pub(super) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| split_last(folder).0))
}

/// The parent and the last part of a path.
pub(super) fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
