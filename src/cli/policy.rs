//! The flags that decide what is judged and what fails, laid over the config file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use chrono::{DateTime, SecondsFormat, Utc};

use crate::policy::{
    Baseline, Config, Policy, globs, parse_duration, parse_rate, parse_ratio, parse_since,
    parse_until,
};
use crate::report::FailOn;
use crate::settings::{Selector, Settings};

const DEFAULT_CONFIG: &str = "hotloop.toml";

/// The flags of the gate.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Gate")]
pub struct PolicyArgs {
    /// The least severity that fails the gate [default: error]
    #[arg(long, value_name = "SEVERITY", ignore_case = true)]
    fail_on: Option<FailOn>,

    /// Budget of no-op passes for each object in any 5 minutes, such as 2/min; replaces the
    /// noop-loop rule
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    max_noop_rate: Option<f64>,

    /// Budget for each controller's share of no-op passes, such as 0.8
    #[arg(long, value_name = "SHARE", value_parser = parse_ratio)]
    max_noop_ratio: Option<f64>,

    /// Fail only on what is new or clearly worse than in this JSON report
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,

    /// Thresholds, budgets and allowances [default: hotloop.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Accept a log with nothing in it
    #[arg(long)]
    pub allow_empty: bool,

    /// Leave tokens and passwords in quoted lines as they are
    #[arg(long)]
    no_mask: bool,

    /// Leave out this much of each object's beginning, such as 2m
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, help_heading = "Filters")]
    settle: Option<Duration>,

    /// Leave out what is earlier: a time such as 2025-03-01T10:00:00Z, or an age such as 10m
    #[arg(long, value_name = "TIME", value_parser = parse_since, help_heading = "Filters")]
    since: Option<DateTime<Utc>>,

    /// Leave out what is later
    #[arg(long, value_name = "TIME", value_parser = parse_until, help_heading = "Filters")]
    until: Option<DateTime<Utc>>,

    /// Judge only objects in these namespaces; repeatable
    #[arg(long, value_name = "GLOB", help_heading = "Filters")]
    pub namespace: Vec<String>,

    /// Judge only these controllers; repeatable
    #[arg(long, value_name = "GLOB", help_heading = "Filters")]
    controller: Vec<String>,

    /// Judge only objects with these names; repeatable
    #[arg(long, value_name = "GLOB", help_heading = "Filters")]
    name: Vec<String>,
}

impl PolicyArgs {
    /// Reads the config and the baseline, and validates everything before any log is read.
    pub fn resolve(&self) -> anyhow::Result<(Settings, Policy)> {
        let default = Some(Path::new(DEFAULT_CONFIG)).filter(|path| path.exists());
        let config = self.config.as_deref().or(default).map(Config::load).transpose()?;
        let config = config.unwrap_or_default();
        let settings = self.settings(&config)?;

        let mut policy = Policy::new(&settings, &config)?;
        policy.fail_on = self.fail_on.or(policy.fail_on);
        policy.allow_empty |= self.allow_empty;
        policy.no_mask = self.no_mask;
        policy.flags = self.flags();
        let baseline = self.baseline.as_deref().or(config.baseline());
        policy.baseline = baseline.map(Baseline::load).transpose()?;
        Ok((settings, policy))
    }

    fn settings(&self, config: &Config) -> anyhow::Result<Settings> {
        if let (Some(since), Some(until)) = (self.since, self.until) {
            ensure!(since <= until, "--since {since} is later than --until {until}");
        }
        let mut thresholds = config.thresholds();
        thresholds.settle = self.settle.unwrap_or(thresholds.settle);
        thresholds.max_noop_rate = self.max_noop_rate.or(thresholds.max_noop_rate);
        thresholds.max_noop_ratio = self.max_noop_ratio.or(thresholds.max_noop_ratio);
        let filter = Selector {
            controller: globs(&self.controller).context("--controller")?,
            kind: None,
            namespace: globs(&self.namespace).context("--namespace")?,
            name: globs(&self.name).context("--name")?,
        };
        let scopes = config.scopes(&thresholds)?;
        Ok(Settings { thresholds, scopes, filter, since: self.since, until: self.until })
    }

    /// The flags that act while logs are read, in one spelling.
    fn flags(&self) -> Vec<String> {
        let time = |time: DateTime<Utc>| time.to_rfc3339_opts(SecondsFormat::AutoSi, true);
        let list = |globs: &[String]| (!globs.is_empty()).then(|| globs.join(","));
        [
            ("max-noop-rate", self.max_noop_rate.map(|rate| format!("{rate}/min"))),
            ("max-noop-ratio", self.max_noop_ratio.map(|ratio| ratio.to_string())),
            ("settle", self.settle.map(|settle| humantime::format_duration(settle).to_string())),
            ("since", self.since.map(time)),
            ("until", self.until.map(time)),
            ("namespace", list(&self.namespace)),
            ("controller", list(&self.controller)),
            ("name", list(&self.name)),
        ]
        .into_iter()
        .filter_map(|(flag, value)| Some(format!("--{flag} {}", value?)))
        .collect()
    }
}
