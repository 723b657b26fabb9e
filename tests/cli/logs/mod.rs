//! Reading logs and finding their faults.

mod bad_input;
mod forms;
mod frames;
pub mod history;
mod kinds;
mod outcomes;
mod properties;
pub mod syntaxes;
mod unknown;
mod verdicts;
pub mod wrappers;
