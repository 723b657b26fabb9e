//! A profile as it is written in TOML.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::Marks;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    #[serde(default)]
    pub keys: BTreeMap<Role, Vec<String>>,
    #[serde(default)]
    pub words: BTreeMap<WordClass, Vec<String>>,
    #[serde(default, rename = "logger")]
    pub loggers: Vec<Spanned<Rule>>,
    #[serde(default, rename = "line")]
    pub lines: Vec<Spanned<Rule>>,
}

/// What a field's key stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Its value is compared from pass to pass, once masked.
    #[default]
    #[serde(skip)]
    Other,
    Ignore,
    /// Compared as it is, although it looks like an ID.
    Digest,
    Pass,
    /// A pass's ID only when its value is a quoted number.
    PassNumber,
    Controller,
    OwnKind,
    Kind,
    OwnNamespace,
    Namespace,
    OwnName,
    Name,
    OwnObject,
    Object,
    /// One of the object's several parts, which may have states of its own.
    Part,
    Generation,
    Version,
    Error,
    Outcome,
    Trigger,
    Delay,
    Diff,
    Condition,
    Reason,
    State,
    From,
    To,
    /// A verb whose value says whether it happened: `changed=false`.
    #[serde(skip)]
    Switch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WordClass {
    Wrote,
    Writing,
    Change,
    Unchanged,
    Negation,
    Opening,
    Reconcile,
    Handling,
    Closing,
    Gone,
    Failure,
    Topic,
    Noise,
    Unit,
    Progress,
    State,
    Input,
    Kind,
    Filler,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default)]
    pub contains: Vec<String>,
    #[serde(default)]
    pub starts: Vec<String>,
    #[serde(default)]
    pub equals: Vec<String>,
    #[serde(default)]
    pub unless: Vec<String>,
    pub pattern: Option<Spanned<String>>,
    #[serde(default)]
    pub means: Vec<Meaning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    Start,
    End,
    Busy,
    Trailer,
    Minor,
    Aside,
    Changed,
    Writes,
    Unchanged,
    Neutral,
    Gone,
    Deleted,
    Declines,
    Error,
    Conflict,
    GaveUp,
    Harmless,
    Ok,
    Startup,
    Shutdown,
    Guess,
    Anonymous,
}

impl From<Meaning> for Marks {
    fn from(meaning: Meaning) -> Self {
        match meaning {
            Meaning::Start => Self::START,
            Meaning::End => Self::END,
            Meaning::Busy => Self::BUSY,
            Meaning::Trailer => Self::TRAILER,
            Meaning::Minor => Self::MINOR,
            Meaning::Aside => Self::ASIDE,
            Meaning::Changed => Self::CHANGED,
            Meaning::Writes => Self::WRITES,
            Meaning::Unchanged => Self::UNCHANGED,
            Meaning::Neutral => Self::NEUTRAL,
            Meaning::Gone => Self::GONE,
            Meaning::Deleted => Self::DELETED | Self::GONE,
            Meaning::Declines => Self::DECLINING,
            Meaning::Error => Self::FAILED,
            Meaning::Conflict => Self::CONFLICT,
            Meaning::GaveUp => Self::GAVE_UP,
            Meaning::Harmless => Self::HARMLESS,
            Meaning::Ok => Self::NOT_FAILED,
            Meaning::Startup => Self::STARTUP,
            Meaning::Shutdown => Self::SHUTDOWN,
            Meaning::Guess => Self::empty(),
            Meaning::Anonymous => Self::ANONYMOUS,
        }
    }
}
