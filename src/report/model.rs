//! The report, as it is stored in JSON. Every output format is written from it.

use std::fmt;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;

/// The version of the JSON report that this release writes.
pub const SCHEMA_VERSION: u32 = 1;

/// What a scan found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The version of this format.
    pub schema_version: u32,
    /// Totals over all sources.
    pub summary: Summary,
    /// The verdict.
    pub gate: Gate,
    /// The worst comes first.
    pub findings: Vec<Finding>,
    /// Each fault over all runs; empty when there is only one run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// Findings of the baseline that are gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<Fixed>,
    /// What the reader should know about the limits of this report.
    #[serde(default)]
    pub notes: Vec<String>,
    /// Every object that was reconciled.
    pub objects: Vec<ObjectSummary>,
    /// Every input that was read, or should have been.
    pub sources: Vec<Source>,
    /// Files in folders and archives that are not logs.
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    /// Which part of a split scan this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

/// Totals over all sources.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// Log records read.
    pub records: u64,
    /// Lines that are neither a record, nor its continuation, nor blank.
    pub unparsed_lines: u64,
    /// Objects that were reconciled.
    pub objects: u64,
    /// Passes of all objects.
    pub reconciles: u64,
    /// Passes that changed nothing.
    pub noop: u64,
    /// Passes that failed.
    #[serde(default)]
    pub errors: u64,
    /// Separate clusters or CI runs.
    #[serde(default)]
    pub runs: u64,
    /// The time of the first record.
    pub start: Option<DateTime<Utc>>,
    /// The time of the last record.
    pub end: Option<DateTime<Utc>>,
}

/// The verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    /// False when a finding fails the gate, or when anything is in `errors`.
    pub passed: bool,
    /// The ids of the findings that fail it.
    #[serde(default)]
    pub failed_by: Vec<String>,
    /// What could not be seen, each with its cause and the way out. Any of these means exit status 2.
    #[serde(default)]
    pub errors: Vec<String>,
    /// What kept running when `--quiet-for` timed out. It fails the gate as an error would.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsettled: Option<String>,
    /// What the verdict was asked to be based on. `hotloop merge` takes it over from the shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<Terms>,
}

/// What a verdict was asked to be based on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Terms {
    /// The least severity that fails the gate.
    pub fail_on: FailOn,
    /// Whether a no-op budget was set.
    pub budget: bool,
    /// Whether a log with nothing in it is accepted.
    pub allow_empty: bool,
    /// The budgets, filters and time bounds of the command line, each as `--flag value`.
    pub flags: Vec<String>,
}

/// The least severity that fails the gate.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    /// Errors.
    #[default]
    Error,
    /// Errors and warnings.
    Warning,
    /// No finding does.
    Never,
}

/// How bad a finding is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// It ended within five minutes.
    Warning,
    /// It is still going, or it lasted five minutes.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// How it is known what a pass did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// The API server's audit log shows it.
    Audit,
    /// The log says so.
    Stated,
    /// The pass logged what the one before did.
    Repeated,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Audit => "audit",
            Self::Stated => "stated",
            Self::Repeated => "repeated",
        })
    }
}

/// A Kubernetes object, as far as the log names it.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct ObjectRef {
    /// Null where the log does not give it.
    pub kind: Option<String>,
    /// Null for a cluster-scoped object, or where the log does not give it.
    pub namespace: Option<String>,
    /// The object's name.
    pub name: String,
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(kind) = &self.kind {
            write!(f, "{kind} ")?;
        }
        if let Some(namespace) = &self.namespace {
            write!(f, "{namespace}/")?;
        }
        f.write_str(&self.name)
    }
}

/// One fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The same in every run of the same fault.
    pub id: String,
    /// What sort of fault it is.
    pub kind: Kind,
    /// How bad it is.
    pub severity: Severity,
    /// Null where the log names none.
    pub controller: Option<String>,
    /// Null where the log names none.
    pub object: Option<ObjectRef>,
    /// The cluster or CI run of an archive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The workload whose log shows it, as `namespace/name/container`, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    /// When it began.
    pub start: Option<DateTime<Utc>>,
    /// When it was last seen.
    pub end: Option<DateTime<Utc>>,
    /// Whether it was still going when the log ended.
    pub ongoing: bool,
    /// Passes, errors, changes, restarts or bad times, by kind.
    pub count: u64,
    /// Whether the logger dropped lines, so that the true count is higher.
    #[serde(default)]
    pub lower_bound: bool,
    /// Seconds between repeats, where they are regular.
    pub period_s: Option<f64>,
    /// The typical deviation from the period, in seconds.
    #[serde(default)]
    pub jitter_s: Option<f64>,
    /// Repeats that the period predicts and the log lacks.
    pub missed_beats: Option<u64>,
    /// The rate of no-op passes.
    pub noop_per_minute: Option<f64>,
    /// How it is known what the passes did.
    pub basis: Option<Basis>,
    /// One sentence, with the measured value and the limit.
    pub message: String,
    /// Why it happens, where that can be told.
    pub cause: Option<String>,
    /// What starts each pass, where that can be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
    /// How the cause is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause_basis: Option<CauseBasis>,
    /// The paths of the fields that keep changing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The clients that write them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writers: Vec<String>,
    /// The rate of requests to the API server that change nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wasted_writes_per_minute: Option<f64>,
    /// What to try next.
    pub hint: String,
    /// The error that repeats, with the object's name and all that varies masked. Findings that
    /// share it fail for one cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The object's passes over time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Strip>,
    /// Lines that show it; the first is the primary location.
    pub evidence: Vec<Evidence>,
    /// The reason of the allowance that keeps it from failing the gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allowed: Option<String>,
    /// How it compares with the baseline, if one was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Standing>,
}

/// What starts each pass of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    /// A `RequeueAfter` or a resync.
    Timer,
    /// The retry of a failed pass.
    ErrorRetry,
    /// The controller's own write.
    OwnWrite,
    /// A watch on a related object.
    Watch,
    /// Another writer that undoes the controller's write.
    Fight,
    /// A desired state that never equals the live one.
    NeverEqual,
}

/// How a cause is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CauseBasis {
    /// The log says so.
    Stated,
    /// The timing of the passes suggests it.
    Inferred,
    /// The API server's audit log shows it.
    Audit,
}

/// Passes over time, in equal slices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Strip {
    /// The start of the first slice.
    pub start: DateTime<Utc>,
    /// The end of the last slice.
    pub end: DateTime<Utc>,
    /// A character for each slice: `e` if a pass failed, else `c` if one changed something, else
    /// `n` for no-op passes, else `.`.
    pub slices: String,
}

/// A quoted line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The path of the source.
    pub source: String,
    /// Counted from 1.
    pub line: u64,
    /// The line, shortened if it is long.
    pub text: String,
}

/// How a finding compares with the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// The baseline lacks it.
    New,
    /// It is clearly worse than in the baseline.
    Worse,
    /// The baseline has it.
    Known,
}

/// A finding of the baseline that is gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fixed {
    /// Its id in the baseline.
    pub id: String,
    /// Its kind.
    pub kind: Kind,
    /// Its controller.
    pub controller: Option<String>,
    /// Its object.
    pub object: Option<ObjectRef>,
}

/// One fault over all runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    /// The id of its findings.
    pub id: String,
    /// Its kind.
    pub kind: Kind,
    /// The worst severity in any run.
    pub severity: Severity,
    /// Its controller.
    pub controller: Option<String>,
    /// Its object.
    pub object: Option<ObjectRef>,
    /// The runs that show it.
    pub runs: u64,
    /// All runs that were scanned.
    pub of_runs: u64,
    /// Its earliest start.
    pub first_seen: Option<DateTime<Utc>>,
    /// Its latest end.
    pub last_seen: Option<DateTime<Utc>>,
}

/// The passes of one object under one controller.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ObjectSummary {
    /// Null where the log names none.
    pub controller: Option<String>,
    /// Null where the log names none.
    pub object: Option<ObjectRef>,
    /// The cluster or CI run of an archive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The workload whose log shows it, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    /// Passes that left a line.
    pub reconciles: u64,
    /// Passes that changed nothing.
    pub noop: u64,
    /// Passes that failed.
    pub errors: u64,
    /// Seconds between passes, where they are regular.
    pub period_s: Option<f64>,
}

/// An input that was read, or should have been.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// As named on the command line; an archive's entries follow a `!/`.
    pub path: String,
    /// The syntax of most of its records.
    pub format: Option<String>,
    /// Records read.
    pub records: u64,
    /// Lines that continue a record, such as a stack trace.
    #[serde(default)]
    pub continuation_lines: u64,
    /// Lines with nothing on them.
    #[serde(default)]
    pub blank_lines: u64,
    /// All other lines.
    pub unparsed_lines: u64,
    /// Why it could not be read in full, and the way out.
    pub error: Option<String>,
}

/// A file in a folder or archive that was left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    /// Its path.
    pub path: String,
    /// Why it was left out.
    pub reason: String,
}

/// One part of a split scan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// Counted from 0.
    pub index: u32,
    /// The number of parts.
    pub count: u32,
    /// Equal for the parts of one scan: a digest of its inputs and settings.
    pub scan: String,
}
