//! The report and its writers.

mod join;
mod model;

pub use model::*;
