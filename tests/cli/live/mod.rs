//! Following, and reading pods.

#[cfg(feature = "cluster")]
mod cluster;
mod follow;
#[cfg(feature = "cluster")]
mod pods;
mod quiet;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use chrono::{DateTime, SecondsFormat};
use serde_json::Value;

/// Only keeps a broken build from hanging the suite; no test depends on its length.
const PATIENCE: Duration = Duration::from_secs(120);

fn stamp(second: f64) -> String {
    let time = DateTime::from_timestamp_millis(1_767_225_600_000 + (second * 1000.0) as i64);
    time.unwrap().to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// A pass that changes nothing.
fn pass(name: &str, second: f64) -> String {
    let keys = format!(
        r#""controller":"kiln","controllerKind":"Kiln","namespace":"shop","name":"{name}","reconcileID":"{name}-{second}""#
    );
    [(second, "Reconciling"), (second + 0.01, "Kiln is up to date")]
        .map(|(at, text)| {
            format!(r#"{{"level":"info","ts":"{}","msg":"{text}",{keys}}}"#, stamp(at)) + "\n"
        })
        .concat()
}

fn passes(name: &str, seconds: impl IntoIterator<Item = u32>) -> String {
    seconds.into_iter().map(|second| pass(name, second.into())).collect()
}

fn looping(name: &str, from: u32) -> String {
    passes(name, (0..10).map(|beat| from + beat * 15))
}

/// A line that has nothing to do with any object.
fn chatter(second: f64) -> String {
    let text = "successfully renewed lease shop/kiln-lock";
    format!(r#"{{"level":"info","ts":"{}","msg":"{text}"}}"#, stamp(second)) + "\n"
}

fn hotloop(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hotloop"));
    command.args(args);
    command
}

/// The program while it runs, with its standard input open.
struct Running {
    child: Child,
    lines: Receiver<String>,
    stderr: Option<JoinHandle<String>>,
}

struct Outcome {
    status: i32,
    report: Value,
    stderr: String,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let piped = Stdio::piped;
        let mut child = command.stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
        let (stdout, mut stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(stdout).lines().try_for_each(|l| sender.send(l.unwrap()))
        });
        let stderr = thread::spawn(move || {
            let mut text = String::new();
            stderr.read_to_string(&mut text).unwrap();
            text
        });
        Self { child, lines, stderr: Some(stderr) }
    }

    fn write(&mut self, text: &str) -> &mut Self {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
        self
    }

    /// Waits for the JSON line that tells of this event for a finding.
    fn await_event(&self, event: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line = self.lines.recv_timeout(PATIENCE).expect("a finding is announced");
            let finding: Value = serde_json::from_str(&line).unwrap();
            if finding["event"] == event && wanted(&finding) {
                return finding;
            }
        }
    }

    fn await_finding_on(&self, name: &str) -> Value {
        self.await_event("found", |finding| finding["object"]["name"] == name)
    }

    fn close(&mut self) -> Outcome {
        self.child.stdin = None;
        self.outcome()
    }

    fn interrupt(&mut self) -> Outcome {
        let kill = format!("kill -INT {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.outcome()
    }

    /// Waits until the program ends of its own accord.
    fn outcome(&mut self) -> Outcome {
        let mut stdout = String::new();
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => stdout += &line,
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
                Err(mpsc::RecvTimeoutError::Timeout) => panic!("the program does not end"),
            }
        }
        let values = serde_json::Deserializer::from_str(&stdout).into_iter();
        Outcome {
            report: values.last().map_or(Value::Null, Result::unwrap),
            status: self.child.wait().unwrap().code().unwrap(),
            stderr: self.stderr.take().unwrap().join().unwrap(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn run_on(args: &[&str], log: &str) -> Outcome {
    Running::start(&mut hotloop(args)).write(log).close()
}

impl Outcome {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{:#}", self.stderr, self.report["gate"]);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in {:?}", self.stderr);
        self
    }

    fn findings(&self) -> &[Value] {
        self.report["findings"].as_array().unwrap()
    }

    /// All that must not depend on how the lines were read.
    fn verdict(&self) -> Value {
        let fields = ["id", "kind", "severity", "object", "start", "end", "ongoing", "count"];
        let findings: Vec<_> = self.findings().iter().map(|f| fields.map(|key| &f[key])).collect();
        serde_json::json!([self.status, self.report["summary"], findings])
    }
}
