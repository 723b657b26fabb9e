//! The kinds of fault: the one source for `hotloop kinds`, SARIF rules and the docs.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A kind of fault.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Passes back to back.
    HotLoop,
    /// Passes that change nothing.
    NoopLoop,
    /// One error, again and again.
    ErrorLoop,
    /// Writes that keep losing an optimistic lock.
    ConflictLoop,
    /// A value that goes back and forth.
    Flapping,
    /// A pass that never ends.
    Stuck,
    /// A process that started again.
    Restart,
    /// Times that cannot be true.
    BadTimestamp,
}

impl Kind {
    /// Every kind, in the order of the docs.
    pub const ALL: [Self; 8] = [
        Self::HotLoop,
        Self::NoopLoop,
        Self::ErrorLoop,
        Self::ConflictLoop,
        Self::Flapping,
        Self::Stuck,
        Self::Restart,
        Self::BadTimestamp,
    ];

    /// The name used in reports, config and docs.
    pub fn name(self) -> &'static str {
        match self {
            Self::HotLoop => "hot-loop",
            Self::NoopLoop => "noop-loop",
            Self::ErrorLoop => "error-loop",
            Self::ConflictLoop => "conflict-loop",
            Self::Flapping => "flapping",
            Self::Stuck => "stuck",
            Self::Restart => "restart",
            Self::BadTimestamp => "bad-timestamp",
        }
    }

    /// Whether it is something that repeats, and so has a pace and a trigger.
    pub(crate) fn is_loop(self) -> bool {
        !matches!(self, Self::Stuck | Self::Restart | Self::BadTimestamp)
    }

    /// When it is reported, under the default thresholds.
    pub fn summary(self) -> &'static str {
        match self {
            Self::HotLoop => {
                "20 or more passes in a row, each starting within about 2 s of the last, with no new input."
            }
            Self::NoopLoop => {
                "6 or more passes in a row that change nothing, over at least 30 s, typically under 50 s apart."
            }
            Self::ErrorLoop => {
                "The same error 5 or more times, still failing at the end or lasting 30 s or more."
            }
            Self::ConflictLoop => {
                "10 or more optimistic-lock conflicts on one object, over at least a minute."
            }
            Self::Flapping => {
                "A condition, status or value goes back and forth 4 or more times in 10 minutes."
            }
            Self::Stuck => {
                "A pass has not reached its usual end after 2 minutes, while the log goes on."
            }
            Self::Restart => {
                "A previous log, a restart count or a second start-up shows that the process started again."
            }
            Self::BadTimestamp => "Records or pod status hold zero, null or impossible times.",
        }
    }

    /// What looks like it and is not reported.
    pub fn not_this(self) -> &'static str {
        match self {
            Self::HotLoop => "Retries under backoff, or a start-up burst over many objects.",
            Self::NoopLoop => "A resync of a minute or more, or the echo after a real write.",
            Self::ErrorLoop => {
                "A short outage, waiting that makes progress, or a repeated deprecation warning."
            }
            Self::ConflictLoop => "A conflict or two from a stale cache.",
            Self::Flapping => {
                "A condition of which only the message changes, or a value that only rises."
            }
            Self::Stuck => "A log that was cut in the middle of a pass.",
            Self::Restart => "A rotated file, or a second replica.",
            Self::BadTimestamp => "Lines that are slightly out of order.",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
