//! Following, and reading pods.
