//! The commands that describe hotloop itself: kinds, schemas, completions and the man page.

use clap_complete::Shell;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::stdout;
use crate::kinds::Kind;
use crate::policy::Config;
use crate::report::Report;

/// The flags of `hotloop kinds`.
#[derive(Clone, Debug, clap::Args)]
pub struct KindsArgs {
    /// The format of the list
    #[arg(long, default_value = "text")]
    format: ListFormat,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum ListFormat {
    Text,
    Json,
}

impl KindsArgs {
    /// Lists the kinds.
    pub fn run(&self) -> anyhow::Result<()> {
        match self.format {
            ListFormat::Text => {
                let entry = |kind: Kind| {
                    format!("{kind:15}{}\n{:15}Not this: {}\n", kind.summary(), "", kind.not_this())
                };
                print(Kind::ALL.map(entry).concat())
            }
            ListFormat::Json => {
                let entry = |kind: Kind| json!({"kind": kind, "when": kind.summary(), "not_this": kind.not_this()});
                print(format!("{:#}\n", json!(Kind::ALL.map(entry))))
            }
        }
    }
}

/// The arguments of `hotloop schema`.
#[derive(Clone, Debug, clap::Args)]
pub struct SchemaArgs {
    /// Which schema [default: that of the report, with the config's under $defs/Config]
    of: Option<Document>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Document {
    /// The JSON report.
    Report,
    /// hotloop.toml.
    Config,
}

impl SchemaArgs {
    /// Prints a JSON Schema.
    pub fn run(&self) -> anyhow::Result<()> {
        let mut generator = SchemaSettings::draft2020_12().into_generator();
        if self.of.is_none() {
            generator.subschema_for::<Config>();
        }
        let schema = match self.of {
            Some(Document::Config) => generator.into_root_schema_for::<Config>(),
            Some(Document::Report) | None => generator.into_root_schema_for::<Report>(),
        };
        print(format!("{:#}\n", Value::from(schema)))
    }
}

/// The arguments of `hotloop completions`.
#[derive(Clone, Debug, clap::Args)]
pub struct CompletionsArgs {
    /// The shell [default: the one in $SHELL, or else bash]
    shell: Option<Shell>,
}

impl CompletionsArgs {
    /// Prints the completion script.
    pub fn run(&self, mut command: clap::Command) -> anyhow::Result<()> {
        let shell = self.shell.or_else(Shell::from_env).unwrap_or(Shell::Bash);
        // The generator panics on a failed write, so it gets memory to write to.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "hotloop", &mut script);
        print(script)
    }
}

/// Prints the man page.
pub fn man(command: clap::Command) -> anyhow::Result<()> {
    stdout::print(|out| clap_mangen::Man::new(command).render(out))
}

fn print(text: impl AsRef<[u8]>) -> anyhow::Result<()> {
    stdout::print(|out| out.write_all(text.as_ref()))
}
