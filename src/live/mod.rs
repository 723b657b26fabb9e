//! Following logs as they are written, from pipes, files and pods.

mod feed;
pub(crate) mod local;
#[cfg(feature = "cluster")]
pub(crate) mod pods;
mod tail;
