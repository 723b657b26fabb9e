//! The report and its writers.

mod join;
mod merge;
mod model;

pub use merge::MergeError;
pub use model::*;
