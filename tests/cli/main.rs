//! Tests of the real binary, with a module for each topic.
#![allow(clippy::unwrap_used)]

mod archives;
mod frameworks;
mod fuzzed;
mod gate;
mod live;
mod logs;
mod support;
mod why;
