//! Writes a file so that a reader finds all of the new content or none of it.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Fills a temporary file beside `path` and renames it. A device or a pipe is written in place.
pub(crate) fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|descriptor| path.starts_with(descriptor));
    if is_descriptor || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&mut File::options().append(true).open(path)?);
    }
    // Replace what a link points to, not the link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // The default of tempfile is a private file, which the next step of a job may not read.
    let create = |path: &Path| File::create_new(path);
    let mut temporary = tempfile::Builder::new().prefix(".hotloop-").make_in(folder, create)?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    fill(temporary.as_file_mut())?;
    // Some file systems report a full disk only now.
    temporary.as_file().sync_all()?;
    temporary.persist(&path)?;
    Ok(())
}

/// Adds to a file that others have written to, and takes back what it added if it cannot finish.
pub(crate) fn append_atomically(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let mut file = File::options().create(true).append(true).open(path)?;
    let length = file.metadata()?.len();
    // A device or a pipe cannot be cut back, and the first error is the one to tell.
    fill(&mut file).inspect_err(|_| drop(file.set_len(length)))
}
