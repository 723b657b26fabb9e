//! Files, folders and globs on this machine, and standard input.

use std::fs;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::entry::{LeftOut, failed, skipped};
use super::listing::{Listed, Root, Store, address_of};
use super::truncation::Watched;

/// Lists a file, a folder or the matches of a glob.
pub(super) fn list(path: &Path, left_out: &mut LeftOut) -> io::Result<Vec<Root>> {
    let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists());
    let Some(pattern) = pattern else { return Ok(vec![list_root(path, true, left_out)?]) };
    let matches = glob::glob(pattern).map_err(|error| {
        io::Error::other(format!("no such file, and not a valid glob: {}", error.msg))
    })?;
    let mut roots = Vec::new();
    for found in matches {
        let (path, root) = match found {
            Ok(path) => (path.clone(), list_root(&path, false, left_out)),
            Err(error) => (error.path().to_owned(), Err(explain(error.into()))),
        };
        match root {
            Ok(root) => roots.push(root),
            Err(error) => left_out.failed.push(failed(&path.to_string_lossy(), error)),
        }
    }
    if roots.is_empty() {
        return Err(io::Error::other("no file matches; check the pattern"));
    }
    Ok(roots)
}

fn list_root(path: &Path, named: bool, left_out: &mut LeftOut) -> io::Result<Root> {
    let address = address_of(&std::path::absolute(path).map_err(explain)?);
    let mut walk = Walk { root: path, folders: Vec::new(), paths: Vec::new(), left_out };
    if named {
        let metadata = fs::metadata(path).map_err(explain)?;
        if !metadata.is_dir() {
            let size = metadata.is_file().then_some(metadata.len());
            return Ok(Root {
                address,
                files: vec![Listed { named, ..listed(path, path.into(), size) }],
            });
        }
    }
    walk.follow(path.to_owned());
    Ok(Root { address, files: walk.finish() })
}

fn listed(root: &Path, path: PathBuf, size: Option<u64>) -> Listed {
    Listed {
        path: path.to_string_lossy().into_owned(),
        below: address_of(path.strip_prefix(root).unwrap_or(&path)),
        named: false,
        size,
        store: Store::Disk(path),
    }
}

/// A walk through one folder and the folders that it links to.
struct Walk<'a> {
    root: &'a Path,
    /// The real paths of the folders walked so far.
    folders: Vec<PathBuf>,
    paths: Vec<PathBuf>,
    left_out: &'a mut LeftOut,
}

impl Walk<'_> {
    /// Takes in whatever `path` is or leads to.
    fn follow(&mut self, path: PathBuf) {
        match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => self.paths.push(path),
            Ok(metadata) if metadata.is_dir() => self.enter(&path),
            Ok(_) => self.skip(&path, "not a regular file"),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => self.fail(&path, error),
            Err(_) => self.skip(&path, "a link that leads nowhere"),
        }
    }

    fn enter(&mut self, folder: &Path) {
        let real = match fs::canonicalize(folder) {
            Ok(real) => real,
            Err(error) => return self.fail(folder, error),
        };
        if self.folders.iter().any(|seen| real.starts_with(seen) || seen.starts_with(&real)) {
            return self.skip(folder, "a link to a folder that is read already");
        }
        self.folders.push(real);
        let mut others = Vec::new();
        for entry in WalkDir::new(folder).min_depth(1) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => self.paths.push(entry.into_path()),
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => others.push(entry.into_path()),
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    self.fail(&path, error.into_io_error().unwrap_or(ErrorKind::Other.into()));
                }
            }
        }
        // Of two links to one folder, the same one is followed each time.
        others.sort();
        others.into_iter().for_each(|path| self.follow(path));
    }

    fn skip(&mut self, path: &Path, reason: &str) {
        self.left_out.skipped.push(skipped(&path.to_string_lossy(), reason));
    }

    fn fail(&mut self, path: &Path, error: io::Error) {
        self.left_out.failed.push(failed(&path.to_string_lossy(), explain(error)));
    }

    fn finish(self) -> Vec<Listed> {
        let describe = |path: PathBuf| {
            // A file that cannot be measured is reported when it is opened.
            let size = fs::metadata(&path).ok().map(|metadata| metadata.len());
            listed(self.root, path, size)
        };
        self.paths.into_par_iter().with_min_len(256).map(describe).collect()
    }
}

/// Opens a file that had `size` bytes when it was listed, or else a pipe.
pub(super) fn open(path: &Path, size: Option<u64>) -> io::Result<Box<dyn Read>> {
    let file = fs::File::open(path).map_err(explain)?;
    Ok(match size {
        Some(size) => Box::new(Watched::new(file, 0, size)),
        None => Box::new(widened(file)),
    })
}

pub(super) fn open_stdin() -> io::Result<Box<dyn Read>> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?;
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned()?;
    let mut file = fs::File::from(handle);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok(Box::new(widened(file)));
    }
    let position = file.stream_position()?;
    Ok(Box::new(Watched::new(file, position, metadata.len())))
}

/// A pipe holds 64 KiB by default, which has its two ends waking each other all the time.
fn widened(pipe: fs::File) -> fs::File {
    // The most that Linux grants without privileges. A refusal only costs speed.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20);
    pipe
}

fn explain(error: io::Error) -> io::Error {
    let text = match error.kind() {
        ErrorKind::NotFound => "no such file or folder; check the path",
        ErrorKind::PermissionDenied => "permission denied; make it readable, or leave it out",
        _ => return error,
    };
    io::Error::new(error.kind(), text)
}
