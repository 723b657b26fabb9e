//! The report and its writers.

mod model;

pub use model::*;
