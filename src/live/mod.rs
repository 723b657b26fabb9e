//! Following logs as they are written, from pipes, files and pods.
//!
//! Each input sends its bytes through a [`Feed`] to one thread. That thread files them in `logs`,
//! judges them now and then, and hands what it forgets to the `ledger`.

mod feed;
mod herald;
mod judge;
mod ledger;
pub(crate) mod local;
mod logs;
#[cfg(feature = "cluster")]
pub(crate) mod pods;
mod quiet;
mod tail;
mod totals;
mod watch;

pub(crate) use feed::Feed;
pub(crate) use watch::{Terms, watch};
