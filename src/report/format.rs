//! The output formats, and the one entry point to their writers.

use std::io::{self, BufWriter, Write};

use super::{Report, document, github, html, junit, markdown, sarif, text};

/// An output format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The whole report, for programs, baselines and `hotloop merge`.
    Json,
    /// For a terminal.
    Text,
    /// SARIF 2.1.0, for code scanning.
    Sarif,
    /// JUnit XML, for Prow, GitLab and Jenkins.
    Junit,
    /// GitHub Actions annotations, and a job summary where `GITHUB_STEP_SUMMARY` is set.
    Github,
    /// One self-contained page.
    Html,
    /// The job summary alone, for a comment or a ticket.
    Markdown,
}

/// How the text report is laid out. The other formats ignore it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// Whether to use ANSI colours.
    pub colour: bool,
    /// The columns to wrap prose at and to cut quoted lines to.
    pub width: Option<usize>,
    /// Whether to show each finding in full, however long the report gets.
    pub all: bool,
}

/// The writers make many small writes, so they get a buffer of a known type.
pub(super) type Out<'a> = BufWriter<&'a mut dyn Write>;

impl Report {
    /// Writes the report in one format, and flushes `out`.
    pub fn write(&self, format: Format, layout: Layout, out: &mut dyn Write) -> io::Result<()> {
        let out = &mut BufWriter::with_capacity(1 << 16, out);
        match format {
            Format::Json => document::write(out, self),
            Format::Text => text::write(out, self, layout),
            Format::Sarif => sarif::write(out, self),
            Format::Junit => junit::write(out, self),
            Format::Github => github::write(out, self),
            Format::Html => html::write(out, self),
            Format::Markdown => markdown::write(out, self),
        }?;
        out.flush()
    }
}
