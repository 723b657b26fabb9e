//! Reads every input and judges each run.
