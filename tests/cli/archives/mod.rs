//! Folders, archives, bundles, object storage and shards.

mod bundles;
mod damage;
mod deploy;
mod forms;
mod pack;
mod shards;
#[cfg(feature = "cloud")]
mod storage;
mod support;
#[cfg(feature = "cloud")]
mod web;
