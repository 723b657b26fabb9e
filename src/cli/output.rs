//! Where the report goes, and in which formats.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::files::{self, OutputFile};
use super::stdout;
use crate::report::{Finding, Format, Layout, Report, write_errors, write_json_line, write_lines};

/// The flags that choose outputs.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The format of standard output [default: text on a terminal, otherwise json]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// Also write this format to a file, atomically; repeatable
    #[arg(long = "output", short = 'o', value_name = "FORMAT=FILE")]
    outputs: Vec<OutputFile>,

    /// Show every finding in full in the text report
    #[arg(long)]
    all: bool,

    /// When to colour the text report
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: clap::ColorChoice,

    #[arg(skip)]
    is_stream: AtomicBool,
}

/// One JSON line of a live scan.
#[derive(serde::Serialize)]
struct Event<'a> {
    event: &'a str,
    #[serde(flatten)]
    finding: &'a Finding,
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
        let mut formats = self.outputs.iter().map(|file| file.format).chain(self.format);
        let with_job_summary = formats.any(|format| format == Format::Github);
        let layout = Layout { all: self.all, ..Layout::default() };
        let files = files::write(&self.outputs, with_job_summary, layout, report);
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
        stdout::print(|out| match self.format() {
            Format::Json if self.is_stream.load(Ordering::Relaxed) => {
                let mut out = io::BufWriter::new(out);
                write_json_line(&mut out, report).and_then(|()| out.flush())
            }
            format => report.write(format, self.layout(), out),
        })
    }

    fn layout(&self) -> Layout {
        Layout { colour: stdout::is_coloured(self.color), width: stdout::width(), all: self.all }
    }
}
