//! Finds the inputs and opens each as a stream of bytes.

mod origin;

pub use origin::{Input, Life, Origin};
