//! Line syntaxes, each with one parser that fills a [`Record`](super::Record).

pub mod console;
pub mod headers;
pub mod json;
pub mod klog;
pub mod logfmt;
mod tracing;
