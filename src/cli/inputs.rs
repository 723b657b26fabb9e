//! The arguments that say what to scan.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::ensure;

use crate::engine::Engine;
use crate::report::Report;
use crate::scan::Scan;
use crate::sources::ShardSpec;

/// What to scan.
#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// Files, folders, globs, archives, or s3://, gs://, az:// and https:// URLs; standard input
    /// for `-` or when nothing is named
    #[arg(value_name = "PATH|URL|-", value_hint = clap::ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,

    /// Scan part I of N, counted from 0; `hotloop merge` joins the JSON reports of all parts
    #[arg(long, value_name = "I/N")]
    pub shard: Option<ShardSpec>,
}

impl InputArgs {
    /// Reads and judges the inputs.
    pub fn scan(&self, engine: &Engine) -> anyhow::Result<Report> {
        ensure!(
            !self.paths.is_empty() || !io::stdin().is_terminal(),
            "nothing to read; name a file, or pipe a log in: kubectl logs deploy/NAME | hotloop"
        );
        let reads_stdin = self.paths.is_empty() || self.paths.iter().any(|p| p == Path::new("-"));
        ensure!(
            self.shard.is_none() || !reads_stdin,
            "--shard cannot split standard input; name files, folders or URLs"
        );
        Ok(Scan { paths: self.paths.clone(), shard: self.shard, progress: true }
            .run_before_exit(engine))
    }
}
