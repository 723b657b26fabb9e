//! Runs the real binary and reads its report.

use std::path::{Path, PathBuf};

use hotloop::report::{Finding, Report, Severity};

pub struct Run {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(path)
}

/// Runs hotloop with `input` on standard input.
pub fn run(arguments: &[&str], input: impl Into<Vec<u8>>) -> Run {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_hotloop"));
    let output = command.args(arguments).write_stdin(input).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let status = output.status.code().unwrap_or_else(|| panic!("killed: {stderr}"));
    Run { status, stdout: output.stdout, stderr }
}

pub fn scan(log: impl Into<Vec<u8>>) -> Report {
    run(&[], log).report()
}

impl Run {
    pub fn report(&self) -> Report {
        serde_json::from_slice(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }
}

/// The warnings and errors, as sorted `kind name` texts; the name is `-` where there is none.
pub fn alarms(report: &Report) -> Vec<String> {
    let describe = |finding: &Finding| {
        format!("{} {}", finding.kind, finding.object.as_ref().map_or("-", |object| &object.name))
    };
    let alarming = report.findings.iter().filter(|finding| finding.severity > Severity::Info);
    let mut alarms: Vec<_> = alarming.map(describe).collect();
    alarms.sort();
    alarms
}

/// The passes and no-op passes of the objects with this name.
pub fn counts(report: &Report, name: &str) -> (u64, u64) {
    let named = report.objects.iter().filter(|o| o.object.as_ref().is_some_and(|o| o.name == name));
    named.fold((0, 0), |sum, object| (sum.0 + object.reconciles, sum.1 + object.noop))
}
