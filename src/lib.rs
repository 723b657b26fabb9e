//! Reads Kubernetes controller logs and says whether anything is looping, how badly, and why.
//!
//! Data flows one way: sources, records, passes, timelines, findings, report. A [`scan::Scan`]
//! drives an [`engine::Engine`] over its inputs, and a [`policy::Policy`] decides the gate.

mod audit;
mod causes;
pub mod check;
#[doc(hidden)]
pub mod cli;
pub mod engine;
mod explain;
mod findings;
pub mod kinds;
mod lists;
mod live;
mod notes;
mod passes;
pub mod policy;
mod prefetch;
pub mod profiles;
mod records;
pub mod report;
pub mod scan;
pub mod settings;
pub mod sources;
#[doc(hidden)]
pub mod stages;
mod timelines;
