//! Causes, `explain` and audit logs.
