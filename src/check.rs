//! Gates a log in one call, for an operator's own tests.

use std::fmt;
use std::io::Read;

use crate::engine::Engine;
use crate::policy::Policy;
use crate::report::{Format, Layout, Report};
use crate::sources::Input;

/// Judges and gates one uncompressed log, with the default limits and the built-in profiles.
/// A log that is empty, or cannot be read in full, does not pass.
///
/// ```
/// let log = r#"{"ts":"2026-03-02T10:00:00Z","msg":"Reconciling","namespace":"shop","name":"cart"}"#;
/// let report = hotloop::check::log(log.as_bytes());
/// assert!(report.gate.passed, "{report}");
///
/// assert!(!hotloop::check::log(std::io::empty()).gate.passed);
/// ```
pub fn log(mut log: impl Read) -> Report {
    let engine = Engine::default();
    let input = Input { path: "log".into(), named: true, ..Input::default() };
    let mut report = Report::join(vec![engine.judge(vec![engine.read(&input, &mut log)])]);
    Policy::default().apply(&mut report);
    report
}

/// The text report without colours, as the message of an assertion.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(Format::Text, Layout::default(), &mut text).map_err(|_| fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

/// Keeps the manual's examples compiling.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
