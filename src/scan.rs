//! Reads every input and judges each run.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use foldhash::HashSet;

use crate::engine::{Engine, Reading};
use crate::report::{Report, Shard};
use crate::settings::Settings;
use crate::sources::{Listing, Plan, Run, ShardSpec, add_failures, read_runs};

/// A scan of files, folders, globs, archives and URLs.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// What to read. `-`, or no path at all, is standard input.
    pub paths: Vec<PathBuf>,
    /// Reads only this part of the input; see [`Report::merge`].
    pub shard: Option<ShardSpec>,
    /// Draws a progress bar, if standard error is a terminal.
    pub progress: bool,
}

impl Scan {
    /// A quiet scan of all of these paths.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Reads and judges on the current rayon pool. An input that cannot be read in full has an
    /// `error` in the report's `sources`. The gate is left for a policy to fill.
    pub fn run(&self, engine: &Engine) -> Report {
        self.scan(engine, false)
    }

    /// The same for a process that is about to end, which frees memory faster than any code can.
    pub(crate) fn run_before_exit(&self, engine: &Engine) -> Report {
        self.scan(engine, true)
    }

    fn scan(&self, engine: &Engine, before_exit: bool) -> Report {
        let mut plan = Plan::new(Listing::of(&self.paths));
        let shard = self.shard.map(|shard| {
            let scan = plan.digest(&describe_settings(engine));
            plan.keep(shard);
            Shard { index: shard.index, count: shard.count, scan }
        });
        let read = |input: &_, reader: &mut dyn std::io::Read| engine.read(input, reader);
        let (parts, left_out) =
            read_runs(plan, self.progress, read, |run| judge(engine, run, before_exit));
        let mut report = Report::concatenate(parts);
        report.skipped.extend(left_out.skipped);
        // A damaged file may have been taken for no log before the damage showed.
        let failed: HashSet<_> = left_out.failed.iter().map(|source| &source.path).collect();
        report.skipped.retain(|skipped| !failed.contains(&skipped.path));
        add_failures(&mut report.sources, left_out.failed);
        report.sort();
        match shard {
            Some(_) => Report { shard, ..report },
            None => report.across_runs(),
        }
    }
}

fn judge(engine: &Engine, run: Run<Reading>, before_exit: bool) -> Report {
    let judged = engine.examine(run.readings);
    // The next run needs the room.
    let mut report = match before_exit && !run.is_one_of_many {
        true => Engine::take_report(&mut ManuallyDrop::new(judged)),
        false => Engine::report(judged),
    };
    let has_content = report.summary.records > 0 || !report.findings.is_empty();
    report.summary.runs = u64::from(has_content && !run.counted_elsewhere);
    if run.is_one_of_many {
        let name = Some(if run.name.is_empty() { ".".to_owned() } else { run.name });
        report.findings.iter_mut().for_each(|finding| finding.run.clone_from(&name));
        report.objects.iter_mut().for_each(|object| object.run.clone_from(&name));
    }
    report
}

/// What must be equal for shards to fit together, beside their inputs.
fn describe_settings(engine: &Engine) -> String {
    let Settings { thresholds, scopes, since, until, .. } = engine.settings();
    let settings = (env!("CARGO_PKG_VERSION"), thresholds, scopes, since, until);
    let profiles = engine.profiles().digests.iter().map(|digest| format!(" {digest:x}"));
    format!("{settings:?}{}", String::from_iter(profiles))
}
