//! Following logs as they are written, from pipes, files and pods.
