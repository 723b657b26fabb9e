//! What to look at and where the limits lie, validated once at the edge.

use std::fmt;
use std::time::Duration;

use chrono::{DateTime, Utc};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::report::ObjectRef;

/// How passes are judged.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The limits for objects that no scope selects.
    pub thresholds: Thresholds,
    /// Limits for some objects; the last scope that selects an object applies.
    pub scopes: Vec<(Selector, Thresholds)>,
    /// Objects that this does not select are left out.
    pub filter: Selector,
    /// Earlier records are left out.
    pub since: Option<DateTime<Utc>>,
    /// Later records are left out.
    pub until: Option<DateTime<Utc>>,
}

impl Settings {
    /// The limits for one object, or for a controller's lines that name none.
    pub fn thresholds_for(
        &self,
        controller: Option<&str>,
        object: Option<&ObjectRef>,
    ) -> &Thresholds {
        self.scopes
            .iter()
            .rfind(|(selector, _)| selector.selects(controller, object))
            .map_or(&self.thresholds, |(_, thresholds)| thresholds)
    }

    /// The limits of each scope, and those outside all scopes.
    pub(crate) fn all_thresholds(&self) -> impl Iterator<Item = &Thresholds> {
        self.scopes.iter().map(|(_, thresholds)| thresholds).chain([&self.thresholds])
    }
}

/// Selects objects by globs. A part that is `None` selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    /// Controller names.
    pub controller: Option<Globs>,
    /// Object kinds.
    pub kind: Option<Globs>,
    /// Namespaces.
    pub namespace: Option<Globs>,
    /// Object names.
    pub name: Option<Globs>,
}

impl Selector {
    /// Whether every part that is set matches. What the log does not name matches no glob.
    pub fn selects(&self, controller: Option<&str>, object: Option<&ObjectRef>) -> bool {
        [
            (&self.controller, controller),
            (&self.kind, object.and_then(|o| o.kind.as_deref())),
            (&self.namespace, object.and_then(|o| o.namespace.as_deref())),
            (&self.name, object.map(|o| o.name.as_str())),
        ]
        .into_iter()
        .all(|(globs, value)| {
            globs.as_ref().is_none_or(|g| value.is_some_and(|v| g.set.is_match(v)))
        })
    }

    /// Whether any part is set.
    pub fn is_set(&self) -> bool {
        [&self.controller, &self.kind, &self.namespace, &self.name]
            .iter()
            .any(|part| part.is_some())
    }
}

/// Patterns that ignore case, of which any may match.
#[derive(Clone)]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    /// A comma also separates patterns, unless it stands in a pattern with `{a,b}`.
    pub fn new(patterns: &[String]) -> Result<Self, globset::Error> {
        let parts = patterns.iter().flat_map(|pattern| {
            let has_alternatives = pattern.contains('{');
            pattern.split(move |c| c == ',' && !has_alternatives)
        });
        let patterns: Vec<_> = parts.map(|part| part.trim().to_owned()).collect();
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            set.add(GlobBuilder::new(pattern).case_insensitive(true).build()?);
        }
        Ok(Self { patterns, set: set.build()? })
    }
}

/// Shards compare this text, so it leaves out the compiled set, which differs between machines.
impl fmt::Debug for Globs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.patterns.fmt(f)
    }
}

/// The limits at which each kind is reported.
#[derive(Clone, Debug, PartialEq)]
pub struct Thresholds {
    /// How much of each object's beginning is left out.
    pub settle: Duration,
    /// No-op passes a minute, for each object in any five minutes. Replaces the `noop-loop` rule.
    pub max_noop_rate: Option<f64>,
    /// A controller's largest share of no-op passes.
    pub max_noop_ratio: Option<f64>,
    /// `noop-loop`: no-op passes in a row.
    pub noop_passes: usize,
    /// `noop-loop`: the time that they must cover.
    pub noop_span: Duration,
    /// `noop-loop`: passes that are typically this far apart are a resync.
    pub noop_gap: Duration,
    /// `hot-loop`: passes in a row.
    pub hot_passes: usize,
    /// `hot-loop`: the typical time from one start to the next.
    pub hot_gap: Duration,
    /// `error-loop`: repeats of the error.
    pub error_repeats: usize,
    /// `error-loop`: how long a loop that recovered must have lasted.
    pub error_span: Duration,
    /// `conflict-loop`: conflicts on one object.
    pub conflicts: usize,
    /// `conflict-loop`: the time that they must cover.
    pub conflict_span: Duration,
    /// `flapping`: changes back and forth.
    pub flap_changes: usize,
    /// `flapping`: the time within which they must fall.
    pub flap_window: Duration,
    /// `stuck`: how long a pass may stay unfinished.
    pub stuck_after: Duration,
    /// `restart`: restarts in quick succession that make a crash loop.
    pub crash_loop_restarts: usize,
    /// A loop that lasted this long is an error even if it has ended.
    pub error_after: Duration,
}

impl Default for Thresholds {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self {
            settle: Duration::ZERO,
            max_noop_rate: None,
            max_noop_ratio: None,
            noop_passes: 6,
            noop_span: seconds(30),
            noop_gap: seconds(50),
            hot_passes: 20,
            hot_gap: seconds(2),
            error_repeats: 5,
            error_span: seconds(30),
            conflicts: 10,
            conflict_span: seconds(60),
            flap_changes: 4,
            flap_window: seconds(600),
            stuck_after: seconds(120),
            crash_loop_restarts: 3,
            error_after: seconds(300),
        }
    }
}
