//! Config, allowances, baselines and the gate.
