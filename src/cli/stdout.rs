//! Standard output, and what the terminal behind it can show.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;

/// Writes to standard output. A reader that has gone is no error, and leaves the verdict as it is.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn is_coloured(when: clap::ColorChoice) -> bool {
    match when {
        clap::ColorChoice::Auto => AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        clap::ColorChoice::Always => true,
        clap::ColorChoice::Never => false,
    }
}

/// The columns of the terminal, if it is one.
pub fn width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}
