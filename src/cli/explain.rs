//! `hotloop explain`: one object's passes, side by side.

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;

use anstream::AutoStream;
use anyhow::{bail, ensure};

use super::stdout;
use crate::engine::{Engine, Judged, Reading, take_summary};
use crate::explain::{self, Name, Story};
use crate::policy::Policy;
use crate::report::{ObjectRef, ObjectSummary, Report, Source, write_json_line};
use crate::sources::{Listing, Plan, Run, read_runs};

/// Where no terminal gives a width.
const DEFAULT_WIDTH: usize = 160;
const LEAST_WIDTH: usize = 60;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// The object: NAME, NAMESPACE/NAME, KIND/NAME or KIND/NAMESPACE/NAME
    #[arg(value_name = "NAME")]
    object: Name,

    /// Files, folders, globs, archives or URLs; standard input for `-` or when nothing is named
    #[arg(value_name = "PATH|URL|-", value_hint = clap::ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,

    /// The format of standard output
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,

    /// When to colour what differs
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: clap::ColorChoice,
}

/// What one run holds.
struct Told {
    stories: Vec<Story>,
    nearest: Vec<ObjectRef>,
    sources: Vec<Source>,
}

impl ExplainArgs {
    /// It is no gate: it fails only for an unknown name, or an input that it could not read in full.
    pub fn run(&self, engine: Engine, policy: &Policy) -> anyhow::Result<u8> {
        ensure!(
            !self.paths.is_empty() || !io::stdin().is_terminal(),
            "nothing to read; name a file after the object, or pipe a log in"
        );
        let engine = engine.with_story_of(&self.object.name);
        let read = |input: &_, reader: &mut dyn Read| engine.read(input, reader);
        let plan = Plan::new(Listing::of(&self.paths));
        let (runs, left_out) = read_runs(plan, true, read, |run| self.tell(&engine, policy, run));
        let stories: Vec<_> = runs.iter().flat_map(|run| &run.stories).collect();
        let sources = runs
            .iter()
            .flat_map(|run| &run.sources)
            .chain(&left_out.failed)
            .chain(engine.audit_sources());
        let mut problems: Vec<_> = sources
            .filter_map(|source| Some(format!("{}: {}", source.path, source.error.as_ref()?)))
            .collect();
        if stories.is_empty() {
            let nearest =
                self.object.nearest(runs.iter().flat_map(|run| run.nearest.iter().cloned()));
            let names: Vec<_> = nearest.iter().map(ToString::to_string).collect();
            problems.push(match &names[..] {
                [] => format!("no object named {}: the input names no objects", self.object),
                _ => format!(
                    "no object named {}; the nearest are: {}",
                    self.object,
                    names.join(", ")
                ),
            });
        } else {
            stdout::print(|out| self.print(out, &stories))?;
        }
        if !problems.is_empty() {
            bail!(crate::report::mask_secrets(&problems.join("\n")).into_owned());
        }
        Ok(0)
    }

    fn tell(&self, engine: &Engine, policy: &Policy, run: Run<Reading>) -> Told {
        let Judged { run: judged, findings, .. } = engine.examine(run.readings);
        let timelines = judged.timelines.iter().enumerate();
        let wanted = timelines.filter(|(_, timeline)| {
            timeline.object.as_ref().is_some_and(|object| self.object.matches(object))
        });
        let stories = wanted.map(|(index, timeline)| {
            let own = findings.iter().filter(|(_, of)| *of == Some(index));
            let mut report = Report {
                findings: own.map(|(finding, _)| finding.clone()).collect(),
                ..Report::default()
            };
            policy.apply(&mut report);
            let summary = ObjectSummary {
                run: run.is_one_of_many.then(|| run.name.clone()),
                ..take_summary(&mut timeline.clone())
            };
            Story::of(timeline, summary, report.findings)
        });
        Told {
            stories: stories.collect(),
            nearest: self
                .object
                .nearest(judged.timelines.iter().filter_map(|timeline| timeline.object.clone())),
            sources: judged.sources,
        }
    }

    fn print(&self, out: &mut dyn Write, stories: &[&Story]) -> io::Result<()> {
        if let Format::Json = self.format {
            return write_json_line(&mut io::BufWriter::new(out), &stories);
        }
        let width = stdout::width().map_or(DEFAULT_WIDTH, |width| width.max(LEAST_WIDTH));
        let mut text = match stdout::is_coloured(self.color) {
            true => AutoStream::always_ansi(Vec::new()),
            false => AutoStream::never(Vec::new()),
        };
        for (index, story) in stories.iter().enumerate() {
            if index > 0 {
                writeln!(text)?;
            }
            explain::write(&mut text, story, width)?;
        }
        out.write_all(&text.into_inner())
    }
}
