//! The files of `--output` and the job summary, each written whole or not at all.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{env, fs, io};

use anyhow::{Context, bail};
use clap::ValueEnum;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::report::{Format, Layout, Report, append_atomically, write_atomically};

/// `FORMAT=FILE`.
#[derive(Clone, Debug)]
pub struct OutputFile {
    pub format: Format,
    path: PathBuf,
}

impl FromStr for OutputFile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (format, path) = (text.split_once('=').filter(|(_, path)| !path.is_empty()))
            .ok_or("write the format and the file, as in sarif=hotloop.sarif")?;
        let format = Format::from_str(format, true).map_err(|_| {
            let formats = Format::value_variants().iter().filter_map(Format::to_possible_value);
            let names: Vec<_> = formats.map(|format| format.get_name().to_owned()).collect();
            format!("the formats are {}", names.join(", "))
        })?;
        if path == "-" {
            return Err("--format chooses what goes to standard output".to_owned());
        }
        Ok(Self { format, path: path.into() })
    }
}

/// A file that fails does not keep the others from being written.
pub fn write(
    files: &[OutputFile],
    with_job_summary: bool,
    layout: Layout,
    report: &Report,
) -> anyhow::Result<()> {
    if files.is_empty() && !with_job_summary {
        return Ok(());
    }
    let failures: Vec<_> = uninterrupted(|| {
        let write = |at: usize| files[at].write(&files[..at], layout, report);
        let mut results: Vec<_> = (0..files.len()).map(write).collect();
        results.extend(with_job_summary.then(|| append_job_summary(report)));
        results.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect()
    })?;
    if failures.is_empty() { Ok(()) } else { bail!(failures.join("; ")) }
}

impl OutputFile {
    fn write(&self, earlier: &[Self], layout: Layout, report: &Report) -> anyhow::Result<()> {
        let Self { format, path } = self;
        let cannot = || format!("cannot write {}", path.display());
        let others = earlier.iter().filter(|other| other.format != *format);
        if is_among(path, others.map(|other| other.path.as_path())) {
            bail!("{}: another --output has the same file", cannot());
        }
        let logs = report.sources.iter().filter(|source| source.records > 0);
        let inputs = logs.filter_map(|source| source.path.split("!/").next());
        if is_among(path, inputs.map(Path::new)) {
            bail!("{}: it is one of the inputs", cannot());
        }
        write_atomically(path, |file| report.write(*format, layout, file)).with_context(cannot)
    }
}

/// Whether `path` is a file that one of `others` also names.
fn is_among<'a>(path: &Path, others: impl Iterator<Item = &'a Path>) -> bool {
    let Some(file) = fs::canonicalize(path).ok().filter(|file| file.is_file()) else {
        return false;
    };
    let names = [path.file_name(), file.file_name()];
    let mut namesakes = others.filter(|other| names.contains(&other.file_name()));
    namesakes.any(|other| fs::canonicalize(other).is_ok_and(|other| other == file))
}

fn append_job_summary(report: &Report) -> anyhow::Result<()> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    append_atomically(path.as_ref(), |file| report.write(Format::Markdown, Layout::default(), file))
        .with_context(|| format!("cannot write the job summary {}", path.display()))
}

/// Holds back Ctrl-C and termination until `work` is done, so that no temporary file is left.
fn uninterrupted<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    let (done, held) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, done.clone())?;
        signal_hook::flag::register_usize(signal, held.clone(), signal as usize)?;
    }
    // With any handler, passing a limit on file size is a failed write instead of the end.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    let result = work();
    done.store(true, Ordering::SeqCst);
    match held.load(Ordering::SeqCst) {
        0 => Ok(result),
        signal => signal_hook::low_level::emulate_default_handler(signal as i32).map(|()| result),
    }
}
