//! `--audit`: the API server's audit logs, as proof.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use crate::audit::AuditLog;
use crate::engine::Engine;
use crate::passes::Content;
use crate::report::Source;
use crate::sources::{add_failures, for_each_stream};

const NOT_AN_AUDIT_LOG: &str = "no audit events found; --audit takes the file of kube-apiserver's --audit-log-path, with one audit.k8s.io/v1 Event on each line";

#[derive(Debug, clap::Args)]
pub struct AuditArgs {
    /// The API server's audit log, as proof of what each pass wrote: a file, folder, glob, archive
    /// or URL; repeatable
    #[arg(long = "audit", id = "audit", value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
}

impl AuditArgs {
    /// Makes the audit logs the input, if nothing else is named or piped in.
    pub fn stand_in_for(&mut self, inputs: &mut Vec<PathBuf>) {
        if inputs.is_empty() && !has_piped_input() {
            inputs.append(&mut self.paths);
        }
    }

    /// What cannot be read is among the log's `given` sources, with an error.
    pub fn load(&self, engine: &Engine) -> Option<AuditLog> {
        if self.paths.is_empty() {
            return None;
        }
        let (mut merged, mut given) = (AuditLog::default(), Vec::new());
        let unusable = |path: String| Source {
            path,
            error: Some(NOT_AN_AUDIT_LOG.to_owned()),
            ..Source::default()
        };
        let failures = for_each_stream(&self.paths, |input, reader| {
            let reading = engine.read(input, reader);
            if let Content::Audit(log) = reading.content {
                merged.append(Arc::unwrap_or_clone(log));
                given.push(reading.source);
            } else if input.named {
                given.push(unusable(input.path.clone()));
            }
        });
        add_failures(&mut given, failures);
        if given.is_empty() {
            given.extend(self.paths.iter().map(|path| unusable(path.display().to_string())));
        }
        merged.finish_merging();
        merged.given = given;
        Some(merged)
    }
}

/// An empty pipe counts: it may be a `kubectl logs` that failed. `/dev/null` does not.
fn has_piped_input() -> bool {
    #[cfg(unix)]
    if std::fs::metadata("/dev/stdin")
        .is_ok_and(|stdin| std::os::unix::fs::FileTypeExt::is_char_device(&stdin.file_type()))
    {
        return false;
    }
    !io::stdin().is_terminal()
}
