//! The progress bar.

use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::listing::File;

/// A lone file below this size is done before a bar could be read.
const WORTH_A_BAR: u64 = 64 << 10;
const KNOWN_SIZE: &str = "{wide_bar} {bytes}/{total_bytes}, {msg}, {bytes_per_sec}, {eta} left";
const UNKNOWN_SIZE: &str = "{spinner} {bytes}, {msg}, {bytes_per_sec}";

/// Draws on standard error if that is a terminal, and clears itself when dropped.
pub(super) struct Progress {
    bar: Option<ProgressBar>,
    files: usize,
    files_done: AtomicUsize,
}

impl Progress {
    pub fn new<'a>(files: impl Iterator<Item = &'a File>, wanted: bool) -> Self {
        let sizes: Vec<Option<u64>> = files.map(|file| file.size).collect();
        let bytes: Option<u64> = sizes.iter().copied().sum();
        let is_quick = sizes.len() <= 1 && bytes.is_some_and(|bytes| bytes < WORTH_A_BAR);
        let bar = (wanted && !is_quick).then(|| {
            let template = if bytes.is_some() { KNOWN_SIZE } else { UNKNOWN_SIZE };
            bytes
                .map_or_else(ProgressBar::no_length, ProgressBar::new)
                .with_style(
                    ProgressStyle::with_template(template).expect("the templates are valid"),
                )
                .with_message(format!("0/{} files", sizes.len()))
                .with_finish(ProgressFinish::AndClear)
        });
        Self {
            bar: bar.filter(|bar| !bar.is_hidden()),
            files: sizes.len(),
            files_done: AtomicUsize::new(0),
        }
    }

    pub fn add_bytes(&self, bytes: u64) {
        if let Some(bar) = &self.bar {
            bar.inc(bytes);
        }
    }

    pub fn expect_again(&self, file: &File) {
        if let Some(bar) = &self.bar {
            bar.inc_length(file.size.unwrap_or(0));
        }
    }

    pub fn finish_file(&self) {
        if let Some(bar) = &self.bar {
            let done = self.files_done.fetch_add(1, Ordering::Relaxed) + 1;
            bar.set_message(format!("{done}/{} files", self.files));
        }
    }
}
