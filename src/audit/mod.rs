//! The API server's audit log, as proof of what each pass wrote.
//!
//! [`read`] reduces a log to an index of its writes; [`prove`] joins that to the timelines.

mod activity;
mod alone;
mod bodies;
mod case;
mod clock;
mod effects;
mod event;
mod family;
mod fields;
mod index;
mod join;
mod json;
mod log;
mod merge;
mod notes;
mod prove;
mod read;
mod recorder;
mod requests;
mod strays;
mod swings;
mod texts;
mod values;
mod writers;

pub(crate) use activity::{Activity, Fight, Proof, Role};
pub(crate) use event::is_audit_log;
pub(crate) use fields::differing_paths;
pub(crate) use json::pointer_keys;
pub use log::AuditLog;
pub(crate) use log::{Effect, Verb};
pub(crate) use prove::prove;
pub(crate) use read::read;
