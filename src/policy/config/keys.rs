//! The keys of the config. Their comments are the descriptions in its JSON Schema.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Origin;
use super::scalars::{Count, Expiry, List, Rate, Ratio, Span};
use crate::report::FailOn;
use crate::settings::Thresholds;

/// A table that may set thresholds.
pub(super) trait ThresholdTable {
    /// `base`, with the thresholds that this table sets.
    fn laid_over(&self, base: &Thresholds) -> Thresholds;

    /// The keys of those that it sets.
    fn keys(&self) -> Vec<String>;
}

/// Declares a table that takes each of the [`Thresholds`] beside its own keys. Serde's `flatten`
/// would do, but it loses unknown keys and the line of a bad value.
macro_rules! table_with_thresholds {
    ($($table:tt)*) => {
        table_with_keys! {
            [
                /// How much of each object's beginning is left out.
                settle: Span,
                /// The budget of no-op passes for each object in any five minutes.
                max_noop_rate: Rate,
                /// The budget for each controller's share of no-op passes.
                max_noop_ratio: Ratio,
                /// noop-loop: no-op passes in a row.
                noop_passes: Count,
                /// noop-loop: the time that they must cover.
                noop_span: Span,
                /// noop-loop: passes that are typically this far apart are a resync.
                noop_gap: Span,
                /// hot-loop: passes in a row.
                hot_passes: Count,
                /// hot-loop: the typical time from one start to the next.
                hot_gap: Span,
                /// error-loop: repeats of the error.
                error_repeats: Count,
                /// error-loop: how long a loop that recovered must have lasted.
                error_span: Span,
                /// conflict-loop: conflicts on one object.
                conflicts: Count,
                /// conflict-loop: the time that they must cover.
                conflict_span: Span,
                /// flapping: changes back and forth.
                flap_changes: Count,
                /// flapping: the time within which they must fall.
                flap_window: Span,
                /// stuck: how long a pass may stay unfinished.
                stuck_after: Span,
                /// restart: restarts in quick succession that make a crash loop.
                crash_loop_restarts: Count,
                /// A loop that lasted this long is an error even if it has ended.
                error_after: Span,
            ]
            $($table)*
        }
    };
}

macro_rules! table_with_keys {
    (
        [$($(#[$key_doc:meta])* $key:ident: $value:ty,)*]
        $(#[$doc:meta])* $visibility:vis struct $name:ident { $($own:tt)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        $visibility struct $name {
            $($own)*
            $($(#[$key_doc])* $key: Option<$value>,)*
        }

        impl ThresholdTable for $name {
            fn laid_over(&self, base: &Thresholds) -> Thresholds {
                let mut thresholds = base.clone();
                $(if let Some(value) = self.$key {
                    thresholds.$key = value.0.into();
                })*
                thresholds
            }

            fn keys(&self) -> Vec<String> {
                let given = [$(self.$key.map(|_| stringify!($key))),*];
                given.into_iter().flatten().map(|key| key.replace('_', "-")).collect()
            }
        }
    };
}

table_with_thresholds! {
    /// The settings in hotloop.toml.
    pub struct Config {
        /// The least severity that fails the gate.
        pub(in crate::policy) fail_on: Option<FailOn>,
        /// Whether a log with nothing in it passes.
        pub(in crate::policy) allow_empty: bool,
        /// A JSON report: only what is new or clearly worse fails.
        pub(super) baseline: Option<PathBuf>,
        /// Profile files that describe more operators.
        pub(in crate::policy) profiles: Vec<PathBuf>,
        /// Other thresholds for some objects. The last one that selects an object applies.
        #[serde(rename = "override")]
        #[schemars(with = "Vec<Override>")]
        pub(super) overrides: Vec<Spanned<Override>>,
        /// Findings that stay in the report and do not fail the gate.
        #[schemars(with = "Vec<Allow>")]
        pub(super) allow: Vec<Spanned<Allow>>,
        #[serde(skip)]
        pub(super) origin: Origin,
    }
}

table_with_thresholds! {
    /// Thresholds and budgets for the objects that match all of its globs.
    pub(super) struct Override {
        /// Controller names.
        pub(super) controller: List,
        /// Kinds of object, such as Deployment.
        pub(super) kind: List,
        /// Namespaces.
        pub(super) namespace: List,
        /// Object names.
        pub(super) name: List,
    }
}

/// Allows the findings that match all of its keys.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Allow {
    /// Finding ids.
    #[serde(default)]
    pub(super) id: List,
    /// Kinds of finding, such as noop-loop, or of object, such as Deployment.
    #[serde(default)]
    pub(super) kind: List,
    /// Controller names.
    #[serde(default)]
    pub(super) controller: List,
    /// Namespaces.
    #[serde(default)]
    pub(super) namespace: List,
    /// Object names.
    #[serde(default)]
    pub(super) name: List,
    /// Why it is allowed; shown beside each finding.
    pub(super) reason: String,
    /// The last day on which it holds, in UTC.
    pub(super) expires: Option<Expiry>,
}
