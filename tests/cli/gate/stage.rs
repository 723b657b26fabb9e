//! A scratch folder to run the binary in, and logs to give it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use chrono::{DateTime, SecondsFormat, TimeDelta};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_hotloop");

/// Text that would act on a terminal, a CI runner, XML, HTML or Markdown.
pub const HOSTILE: &str = "\x1b[31m\x1b]0;title\x07\u{9b}2J</script><img src=x onerror=alert(1)>\
                           ]]> ##[error]x [a](b) %0A\r\n::error::x \0";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A path that scripts/services exports.
pub fn service(variable: &str) -> PathBuf {
    let value = std::env::var_os(variable);
    value.unwrap_or_else(|| panic!("{variable} is not set; run scripts/services up")).into()
}

/// The passes of one Cart, as zap's JSON.
#[derive(Clone, Copy)]
pub struct Passes<'a> {
    pub name: &'a str,
    pub count: i64,
    pub period_s: i64,
    pub start: &'a str,
    pub error: Option<&'a str>,
}

/// A no-op loop of six passes a minute, for two minutes.
pub const LOOP: Passes =
    Passes { name: "main", count: 12, period_s: 10, start: "2025-03-01T10:00:00Z", error: None };
pub const HEALTHY: Passes = Passes { count: 2, ..LOOP };

impl Passes<'_> {
    fn lines(&self) -> impl Iterator<Item = (String, String)> {
        let start = DateTime::parse_from_rfc3339(self.start).unwrap();
        (0..self.count).flat_map(move |pass| {
            let end = match self.error {
                Some(error) => json!({"level": "error", "msg": "Reconciler error", "error": error}),
                None => json!({"level": "info", "msg": "Deployment is up to date"}),
            };
            [(0, json!({"level": "info", "msg": "Reconciling"})), (20, end)].map(
                |(ms, mut line)| {
                    let time = start + TimeDelta::milliseconds(pass * self.period_s * 1000 + ms);
                    let time = time.to_rfc3339_opts(SecondsFormat::Millis, true);
                    let id = xxhash_rust::xxh3::xxh3_128(format!("{}{pass}", self.name).as_bytes());
                    line["ts"] = json!(time);
                    line["controller"] = json!("cart");
                    line["controllerKind"] = json!("Cart");
                    line["namespace"] = json!("shop");
                    line["name"] = json!(self.name);
                    line["reconcileID"] = json!(format!("{id:032x}"));
                    (time, format!("{line}\n"))
                },
            )
        })
    }
}

pub struct Stage(TempDir);

impl Stage {
    /// A folder with these passes in `op.log`.
    pub fn with(objects: &[Passes]) -> Self {
        let stage = Self(TempDir::new().unwrap());
        stage.log("op.log", objects);
        stage
    }

    pub fn log(&self, name: &str, objects: &[Passes]) {
        let mut lines: Vec<_> = objects.iter().flat_map(Passes::lines).collect();
        lines.sort();
        self.write(name, lines.into_iter().map(|(_, line)| line).collect::<String>());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env_remove("GITHUB_STEP_SUMMARY").env_remove("CLICOLOR_FORCE");
        command
    }

    /// Runs hotloop with arguments that are separated by spaces.
    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(self.command(BINARY).args(arguments.split_whitespace()))
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|o| String::from_utf8(o).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in:\n{}", self.stdout);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

#[track_caller]
pub fn assert_valid(schema: &Value, document: &Value) {
    let validator = jsonschema::options().should_validate_formats(true).build(schema).unwrap();
    let errors: Vec<_> = validator.iter_errors(document).map(|error| error.to_string()).collect();
    assert!(errors.is_empty(), "{errors:#?}");
}
