//! The API server's audit log, as proof of what a pass wrote.
