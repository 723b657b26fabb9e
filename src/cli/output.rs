//! Where the report goes, and in which formats.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, bail};
use clap::ValueEnum;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::report::{
    Finding, Format, Layout, Report, write_atomically, write_errors, write_json_line, write_lines,
};

/// The flags that choose outputs.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The format of standard output [default: text on a terminal, otherwise json]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// Also write this format to a file, atomically; repeatable
    #[arg(long = "output", short = 'o', value_name = "FORMAT=FILE", value_parser = parse_output)]
    outputs: Vec<(Format, PathBuf)>,

    /// Show every finding in full in the text report
    #[arg(long)]
    all: bool,

    /// When to colour the text report
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: clap::ColorChoice,

    #[arg(skip)]
    is_stream: Arc<AtomicBool>,
}

/// One JSON line of a live scan.
#[derive(serde::Serialize)]
struct Event<'a> {
    event: &'a str,
    #[serde(flatten)]
    finding: &'a Finding,
}

fn parse_output(text: &str) -> Result<(Format, PathBuf), String> {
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
    Ok((format, path.into()))
}

impl OutputArgs {
    /// The format of standard output.
    pub fn format(&self) -> Format {
        self.format.unwrap_or(if io::stdout().is_terminal() { Format::Text } else { Format::Json })
    }

    /// Makes standard output a stream of JSON lines, of which the report will be the last.
    pub fn as_json_lines(&self) {
        self.is_stream.store(true, Ordering::Relaxed);
    }

    /// Says at once what has become of a finding: on standard output as JSON or text, or else on
    /// standard error.
    pub fn announce(&self, event: &str, finding: &Finding) -> io::Result<()> {
        match self.format() {
            Format::Json => write_json_line(&mut io::stdout().lock(), &Event { event, finding }),
            Format::Text => writeln!(io::stdout(), "[{event}] {}", finding.line()),
            _ => writeln!(io::stderr(), "[{event}] {}", finding.line()),
        }
    }

    /// Writes every output. One that fails does not keep the others from being written.
    pub fn write(&self, report: &Report) -> anyhow::Result<()> {
        let files = self.write_files(report);
        let printed = match &files {
            Ok(()) => self.print(report),
            Err(error) => {
                // What is printed must not say that the gate passed.
                let mut failed = report.clone();
                failed.gate.passed = false;
                failed.gate.errors.push(format!("{error:#}"));
                self.print(&failed)
            }
        };
        // There is nowhere left to report a standard error that cannot be written.
        let _ = match self.format() {
            Format::Text if io::stdout().is_terminal() => Ok(()),
            Format::Text | Format::Github => write_errors(&mut io::stderr(), report),
            _ => write_lines(&mut io::stderr(), report),
        };
        files.and(printed)
    }

    fn print(&self, report: &Report) -> anyhow::Result<()> {
        to_stdout(|out| match self.format() {
            Format::Json if self.is_stream.load(Ordering::Relaxed) => {
                let mut out = io::BufWriter::new(out);
                write_json_line(&mut out, report).and_then(|()| out.flush())
            }
            format => report.write(format, self.layout(), out),
        })
    }

    /// Writes the files of `--output`, and the job summary.
    fn write_files(&self, report: &Report) -> anyhow::Result<()> {
        let mut results = Vec::new();
        if !self.outputs.is_empty() {
            results = uninterrupted(|| {
                (0..self.outputs.len()).map(|index| self.write_file(index, report)).collect()
            })?;
        }
        let mut formats = self.outputs.iter().map(|(format, _)| *format).chain(self.format);
        if formats.any(|format| format == Format::Github) {
            results.push(append_job_summary(report));
        }
        let failures: Vec<_> =
            results.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
        if failures.is_empty() { Ok(()) } else { bail!(failures.join("; ")) }
    }

    fn write_file(&self, index: usize, report: &Report) -> anyhow::Result<()> {
        let (format, path) = &self.outputs[index];
        let cannot = || format!("cannot write {}", path.display());
        let earlier = self.outputs[..index].iter().filter(|(other, _)| other != format);
        if is_among(path, earlier.map(|(_, path)| path.as_path())) {
            bail!("{}: another --output has the same file", cannot());
        }
        let logs = report.sources.iter().filter(|source| source.records > 0);
        let files = logs.filter_map(|source| source.path.split("!/").next());
        if is_among(path, files.map(Path::new)) {
            bail!("{}: it is one of the inputs", cannot());
        }
        let layout = Layout { all: self.all, ..Layout::default() };
        write_atomically(path, |file| report.write(*format, layout, file)).with_context(cannot)
    }

    fn layout(&self) -> Layout {
        let colour = match self.color {
            clap::ColorChoice::Auto => AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            choice => choice == clap::ColorChoice::Always,
        };
        let width = terminal_size::terminal_size_of(io::stdout()).map(|size| size.0.0.into());
        Layout { colour, width, all: self.all }
    }
}

/// Writes to standard output. A reader that has gone is no error, and leaves the verdict as it is.
pub(super) fn to_stdout(
    print: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    match print(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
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
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    (File::options().create(true).append(true).open(&path))
        .and_then(|mut file| report.write(Format::Markdown, Layout::default(), &mut file))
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
