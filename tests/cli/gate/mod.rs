//! Policy and outputs.
