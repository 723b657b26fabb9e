//! The flags that follow a log as it is written.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::{InputArgs, OutputArgs};
use crate::engine::Engine;
use crate::live::{self, Feed, Terms, local};
use crate::policy::{Policy, parse_duration};
use crate::report::Report;
use crate::sources::{inputs_of, is_packed};

/// The flags that follow a log as it is written.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Live")]
pub struct LiveArgs {
    /// Keep reading, tell of findings as they arise, and report on Ctrl-C
    #[arg(long, short)]
    follow: bool,

    /// Keep reading until nothing has been reconciled for this long, as in 30s
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    quiet_for: Option<Duration>,

    /// Keep reading for at most this long; with --quiet-for, fail if it is not quiet by then
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

impl LiveArgs {
    /// Whether reading goes on past the present end of the input.
    pub fn is_live(&self) -> bool {
        self.follow || self.quiet_for.is_some() || self.timeout.is_some()
    }

    /// Follows the files, or standard input.
    pub fn run(
        &self,
        inputs: &InputArgs,
        engine: &Engine,
        policy: &Policy,
        output: &OutputArgs,
    ) -> anyhow::Result<Report> {
        ensure!(inputs.shard.is_none(), "--shard splits a scan; a followed log cannot be split");
        for path in inputs.paths.iter().filter(|path| *path != Path::new("-")) {
            check_followable(path).with_context(|| format!("cannot follow {}", path.display()))?;
        }
        self.watch(engine, policy, output, |feed| {
            for (input, path) in inputs_of(&inputs.paths) {
                match path {
                    Some(path) => local::start_file(path, input, &feed),
                    None => local::start_stdin(input, &feed),
                }
            }
            Ok(())
        })
    }

    /// Judges what `start` feeds it, on the terms of these flags.
    pub(super) fn watch(
        &self,
        engine: &Engine,
        policy: &Policy,
        output: &OutputArgs,
        start: impl FnOnce(Feed) -> anyhow::Result<()>,
    ) -> anyhow::Result<Report> {
        if self.follow {
            output.as_json_lines();
        }
        let announce = |event: &str, finding: &_| output.announce(event, finding);
        let terms = Terms {
            endless: self.is_live(),
            quiet_for: self.quiet_for,
            timeout: self.timeout,
            announce: self.follow.then_some(&announce),
        };
        live::watch(engine, policy, &terms, start)
    }
}

fn check_followable(path: &Path) -> anyhow::Result<()> {
    const WAY_OUT: &str = "name the plain files that are being written, or scan it as it is";
    ensure!(!path.to_string_lossy().contains("://"), "it is a URL; {WAY_OUT}");
    let kind = path.metadata()?.file_type();
    let mut head = Vec::new();
    if kind.is_dir() {
        bail!("it is a folder; {WAY_OUT}");
    } else if kind.is_file() {
        File::open(path)?.take(512).read_to_end(&mut head)?;
    }
    ensure!(!is_packed(&head), "it is compressed or an archive; {WAY_OUT}");
    Ok(())
}
