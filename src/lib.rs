//! Reads Kubernetes controller logs and says whether anything is looping, how badly, and why.

mod audit;
mod causes;
mod explain;
pub mod kinds;
mod live;
pub mod policy;
pub mod report;
pub mod scan;
pub mod settings;
pub mod sources;
