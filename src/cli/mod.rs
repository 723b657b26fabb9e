//! The command line: parses it, runs the command and picks the exit status.

mod audit;
mod engine;
mod explain;
mod files;
mod inputs;
mod live;
mod merge;
mod output;
#[cfg(feature = "cluster")]
mod pods;
mod policy;
mod reference;
mod stdout;

use std::io::Write;

use clap::{CommandFactory, Parser};

use self::engine::EngineArgs;
use self::inputs::InputArgs;
use self::live::LiveArgs;
use self::output::OutputArgs;
use self::policy::PolicyArgs;
use crate::engine::Engine;
use crate::policy::Policy;
use crate::report::{Report, printable};

const USAGE_OR_INPUT: u8 = 2;

/// Reads Kubernetes controller logs and says whether anything is looping, how badly, and why
#[derive(Parser)]
#[command(name = "hotloop", version, args_conflicts_with_subcommands = true)]
#[command(
    after_help = "Exit status: 0 the gate passed, 1 it failed, 2 wrong usage or an input that could not be read in full.\n\n\
    Example: kubectl logs deploy/my-operator | hotloop"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    scan: ScanArgs,
}

#[derive(clap::Args)]
struct ScanArgs {
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    live: LiveArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show one object's passes, side by side
    Explain {
        #[command(flatten)]
        explain: explain::ExplainArgs,
        #[command(flatten)]
        policy: PolicyArgs,
        #[command(flatten)]
        engine: EngineArgs,
    },
    /// Read the logs of a live cluster's pods
    #[cfg(feature = "cluster")]
    Pods {
        #[command(flatten)]
        pods: pods::PodsArgs,
        #[command(flatten)]
        scan: ScanArgs,
    },
    /// Join the JSON reports of --shard runs
    Merge {
        #[command(flatten)]
        merge: merge::MergeArgs,
        #[command(flatten)]
        output: OutputArgs,
        #[command(flatten)]
        policy: PolicyArgs,
    },
    /// List the kinds of finding
    Kinds(reference::KindsArgs),
    /// Print the JSON Schema of the report or of the config
    Schema(reference::SchemaArgs),
    /// Print completions for a shell
    Completions(reference::CompletionsArgs),
    /// Print the man page
    Man,
}

/// Runs the command line of this process and gives its exit status.
pub fn main() -> u8 {
    let arguments = std::env::args_os();
    #[cfg(feature = "cluster")]
    let arguments = pods::plugin_arguments(arguments);
    run(Cli::parse_from(arguments)).unwrap_or_else(|error| {
        let text = format!("{error:#}");
        let lines: Vec<_> = text.lines().map(printable).collect();
        // With standard error closed there is no one left to tell.
        let _ = writeln!(std::io::stderr(), "hotloop: {}", lines.join("\n"));
        USAGE_OR_INPUT
    })
}

fn run(mut cli: Cli) -> anyhow::Result<u8> {
    match cli.command {
        None => {
            let ScanArgs { output, policy, mut engine, live } = cli.scan;
            engine.audit.stand_in_for(&mut cli.inputs.paths);
            let (engine, policy) = engine.build(&policy)?;
            let report = match live.is_live() {
                true => live.run(&cli.inputs, &engine, &policy, &output)?,
                false => cli.inputs.scan(&engine)?,
            };
            conclude(with_audit_sources(report, &engine), &policy, &output)
        }
        Some(Command::Explain { mut explain, policy, mut engine }) => {
            engine.audit.stand_in_for(&mut explain.paths);
            let (engine, policy) = engine.build(&policy)?;
            explain.run(engine, &policy)
        }
        #[cfg(feature = "cluster")]
        Some(Command::Pods { mut pods, mut scan }) => {
            // Alone, --namespace means what it does to kubectl.
            let has_place = pods.pod_namespace.is_some() || pods.all_namespaces;
            if !has_place && scan.policy.namespace.len() == 1 {
                pods.pod_namespace = scan.policy.namespace.pop();
            }
            let (engine, policy) = scan.engine.build(&scan.policy)?;
            let report = pods.run(&scan.live, &engine, &policy, &scan.output)?;
            conclude(with_audit_sources(report, &engine), &policy, &scan.output)
        }
        Some(Command::Merge { merge, output, policy }) => {
            let (_, policy) = policy.resolve()?;
            conclude(merge.report()?, &policy, &output)
        }
        Some(Command::Kinds(kinds)) => kinds.run().map(|()| 0),
        Some(Command::Schema(schema)) => schema.run().map(|()| 0),
        Some(Command::Completions(completions)) => completions.run(Cli::command()).map(|()| 0),
        Some(Command::Man) => reference::man(Cli::command()).map(|()| 0),
    }
}

/// Every shard reads the audit log, and the first accounts for it.
fn with_audit_sources(mut report: Report, engine: &Engine) -> Report {
    let is_first = report.shard.as_ref().is_none_or(|shard| shard.index == 0);
    for source in engine.audit_sources().iter().filter(|source| is_first || source.error.is_some())
    {
        report.summary.records += source.records;
        report.summary.unparsed_lines += source.unparsed_lines;
        report.sources.push(source.clone());
    }
    report
}

fn conclude(mut report: Report, policy: &Policy, output: &OutputArgs) -> anyhow::Result<u8> {
    policy.apply(&mut report);
    output.write(&report)?;
    let status = report.exit_status();
    // The process is about to end, and freeing a million objects one by one takes a while.
    std::mem::forget(report);
    Ok(status)
}
