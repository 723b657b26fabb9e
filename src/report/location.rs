//! Paths as code hosts want them: from the root of the checkout.

use std::path::{Path, PathBuf};

/// Shortens the paths of sources.
pub(super) struct Locator {
    working_folder: PathBuf,
}

impl Locator {
    pub(super) fn new() -> Self {
        Self { working_folder: std::env::current_dir().unwrap_or_default() }
    }

    /// The path from the working folder, if the source is inside it.
    pub(super) fn path<'a>(&self, source: &'a str) -> &'a str {
        let inside = Path::new(source).strip_prefix(&self.working_folder).ok();
        inside.and_then(Path::to_str).unwrap_or(source).trim_start_matches("./")
    }
}
