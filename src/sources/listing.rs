//! Turns paths, globs and URLs into a list of files.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

#[cfg(feature = "cloud")]
use super::cloud::list as list_url;
use super::entry::{Entry, Found, LeftOut, Visit, failed};
use super::file_names::LogName;
use super::place::{Place, ancestors, split_last};
use super::{Life, local, unpack};

const STDIN: &str = "stdin";

/// All files of a scan, sorted by path.
#[derive(Default)]
pub(crate) struct Listing {
    pub(super) files: Vec<File>,
    pub(super) left_out: LeftOut,
}

/// A file that can be opened by itself.
pub(super) struct File {
    pub entry: Entry,
    /// Unknown for a pipe.
    pub size: Option<u64>,
    pub store: Store,
}

/// Where a file's bytes are.
pub(super) enum Store {
    Stdin,
    Disk(PathBuf),
    #[cfg(feature = "cloud")]
    Cloud(super::cloud::Object),
}

/// What one argument, or one match of a glob, stands for.
pub(super) struct Root {
    /// Its absolute path, in the form of a [`Place`].
    pub address: String,
    pub files: Vec<Listed>,
}

/// A file of a [`Root`].
pub(super) struct Listed {
    pub path: String,
    /// Its path below the root; empty if it is the root.
    pub below: String,
    pub named: bool,
    pub size: Option<u64>,
    pub store: Store,
}

impl Listing {
    pub fn of(paths: &[impl AsRef<Path>]) -> Self {
        let mut listing = Self::default();
        let mut roots = Vec::new();
        let mut reads_stdin = paths.is_empty();
        for path in paths.iter().map(AsRef::as_ref) {
            if path == Path::new("-") {
                reads_stdin = true;
                continue;
            }
            let text = path.to_string_lossy();
            let (shown, found) = match split_url(&text) {
                Some((scheme, rest)) => {
                    (without_secrets(&text), list_url(scheme, rest).map(|root| vec![root]))
                }
                None => (text.to_string(), local::list(path, &mut listing.left_out)),
            };
            match found {
                Ok(found) => roots.extend(found),
                Err(error) => listing.left_out.failed.push(failed(&shown, error)),
            }
        }
        listing.add(roots);
        if reads_stdin {
            let place = Place::new(Arc::default(), STDIN.to_owned());
            let entry = Entry { path: STDIN.to_owned(), named: true, place };
            listing.files.push(File { entry, size: None, store: Store::Stdin });
        }
        listing
    }

    fn add(&mut self, roots: Vec<Root>) {
        let above: Arc<str> = common_folder(&roots).into();
        for root in roots {
            let folder = root.address[above.len()..].trim_start_matches('/');
            for Listed { path, below, named, size, store } in root.files {
                let whole = [folder, &below].join("/").trim_matches('/').to_owned();
                let place = Place::new(Arc::clone(&above), whole);
                // Collectors leave an empty one for each container, and a shell's glob names them all.
                let is_placeholder =
                    size == Some(0) && LogName::parse(place.name()).life == Life::Previous;
                let entry = Entry { path, named: named && !is_placeholder, place };
                self.files.push(File { entry, size, store });
            }
        }
        self.drop_repeats();
    }

    /// A file may be named twice, or named and also found in a folder.
    fn drop_repeats(&mut self) {
        fn order(file: &File) -> (&str, bool, &str) {
            (file.entry.place.path(), !file.entry.named, &file.entry.path)
        }
        self.files.sort_by(|a, b| order(a).cmp(&order(b)));
        self.files.dedup_by(|a, b| {
            let path = a.entry.place.path();
            // Two files can read alike: names that are not UTF-8, and URLs without their query.
            let is_exact = !path.contains(char::REPLACEMENT_CHARACTER) && a.size.is_some();
            is_exact && path == b.entry.place.path()
        });
        let mut seen = HashSet::new();
        self.left_out.skipped.retain(|skipped| seen.insert(skipped.path.clone()));
    }
}

impl File {
    /// Visits each stream in the file. `count` is told of the bytes as they are fetched.
    pub fn unpack(&self, count: &dyn Fn(u64), visit: &mut Visit<'_>) {
        match self.open() {
            Ok(mut reader) => unpack::unpack(&self.entry, &mut reader, count, visit),
            Err(error) => visit(Found::Failed(failed(&self.entry.path, error))),
        }
    }

    /// Says that the file will be opened soon.
    pub fn prefetch(&self) {
        #[cfg(feature = "cloud")]
        if let Store::Cloud(object) = &self.store {
            object.prefetch();
        }
    }

    fn open(&self) -> io::Result<Box<dyn Read>> {
        match &self.store {
            Store::Stdin => local::open_stdin(),
            Store::Disk(path) => local::open(path, self.size),
            #[cfg(feature = "cloud")]
            Store::Cloud(object) => Ok(object.open()),
        }
    }
}

fn split_url(text: &str) -> Option<(&str, &str)> {
    text.split_once("://").filter(|(scheme, _)| scheme.bytes().all(|b| b.is_ascii_alphanumeric()))
}

#[cfg(not(feature = "cloud"))]
fn list_url(_scheme: &str, _rest: &str) -> io::Result<Root> {
    Err(io::Error::other("this build reads no URLs; install hotloop with its `cloud` feature"))
}

/// A web address without its password and its query, which may hold a signature.
pub(super) fn without_secrets(url: &str) -> String {
    let Some((scheme, rest)) = split_url(url).filter(|(scheme, _)| scheme.starts_with("http"))
    else {
        return url.to_owned();
    };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or_default())
}

/// The deepest folder that holds all roots.
fn common_folder(roots: &[Root]) -> &str {
    let Some(first) = roots.first() else { return "" };
    let holds = |folder: &str, root: &Root| {
        root.address.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    };
    ancestors(split_last(&first.address).0)
        .find(|folder| roots.iter().all(|root| holds(folder, root)))
        .unwrap_or_default()
}

/// A path in the form of a [`Place`].
pub(super) fn address_of(path: &Path) -> String {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            Component::Prefix(drive) => parts.push(drive.as_os_str().to_string_lossy()),
            Component::ParentDir => drop(parts.pop()),
            Component::RootDir | Component::CurDir => {}
        }
    }
    parts.join("/")
}
