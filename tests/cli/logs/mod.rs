//! Reading logs and finding their faults.

mod bad_input;
mod errors;
mod forms;
mod frames;
pub mod history;
mod kinds;
mod outcomes;
mod parts;
mod properties;
pub mod syntaxes;
mod unknown;
mod verdicts;
pub mod wrappers;
