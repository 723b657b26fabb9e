//! Logs, scratch folders and a way to run the binary in them.

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use chrono::{DateTime, SecondsFormat};
use serde_json::Value;
use tempfile::TempDir;

pub type Files = Vec<(String, Vec<u8>)>;

pub const HOTLOOP: &str = env!("CARGO_BIN_EXE_hotloop");
pub const POD: &str = "widgets-7d9f8c6b5-x2x4z";
/// 2025-03-04T10:00:00Z.
const START: i64 = 1_741_082_400;

/// These passes of a loop that reconciles `name` for nothing every 10 seconds, a line for each.
pub fn passes(name: &str, numbers: Range<i64>) -> Vec<u8> {
    let mut log = String::new();
    for number in numbers {
        let time = DateTime::from_timestamp(START + 10 * number, 0).unwrap();
        let time = time.to_rfc3339_opts(SecondsFormat::Millis, true);
        writeln!(
            log,
            r#"{{"level":"info","ts":"{time}","msg":"Checking","controller":"widget","controllerKind":"Widget","namespace":"shop","name":"{name}","reconcileID":"{name}-{number}"}}"#
        )
        .unwrap();
    }
    log.into_bytes()
}

pub fn looping(name: &str) -> Vec<u8> {
    passes(name, 0..12)
}

pub fn files<const N: usize>(files: [(&str, Vec<u8>); N]) -> Files {
    files.into_iter().map(|(path, content)| (path.to_owned(), content)).collect()
}

/// Runs `ci/1001` and on in Prow's layout, a day apart. `w` loops in all, `odd` in every other.
pub fn ci_runs(count: i64) -> Files {
    let mut all = Files::new();
    for run in 0..count {
        let (pods, first) = (format!("ci/{}/pods", 1001 + run), run * 8640);
        all.push((
            format!("{pods}/shop_{POD}_manager_previous.log"),
            passes("w", first..first + 4),
        ));
        all.push((format!("{pods}/shop_{POD}_manager.log"), passes("w", first + 4..first + 16)));
        all.push((format!("ci/{}/notes.md", 1001 + run), b"All is well.\n".to_vec()));
        if run % 2 == 1 {
            all.push((format!("{pods}/tools_odd-0_manager.log"), passes("odd", first..first + 12)));
        }
    }
    all
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn with(files: &Files) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        files.iter().for_each(|(path, content)| scratch.write(path, content));
        scratch
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: &[u8]) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The binary, with nothing of the caller's environment, so that no cloud is ever asked.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(HOTLOOP);
        command.current_dir(self.0.path()).env_clear().env("HOME", self.0.path()).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub report: Value,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code().unwrap(),
            report: serde_json::from_slice(&output.stdout).unwrap_or_default(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn list(&self, key: &str) -> &[Value] {
        self.report[key].as_array().unwrap_or_else(|| panic!("no {key}: {}", self.stderr))
    }

    pub fn of_kind(&self, kind: &str) -> Vec<&Value> {
        self.list("findings").iter().filter(|finding| finding["kind"] == kind).collect()
    }

    /// The objects of the no-op loops, sorted.
    pub fn loops(&self) -> Vec<&str> {
        let loops = self.of_kind("noop-loop").into_iter();
        let mut names: Vec<_> =
            loops.map(|finding| finding["object"]["name"].as_str().unwrap()).collect();
        names.sort_unstable();
        names
    }

    pub fn records(&self) -> u64 {
        self.report["summary"]["records"].as_u64().unwrap_or_else(|| panic!("{}", self.stderr))
    }

    /// The report without the paths, which differ between the forms of one input.
    pub fn verdict(&self) -> Value {
        let mut findings = self.list("findings").to_vec();
        for finding in &mut findings {
            for evidence in finding["evidence"].as_array_mut().unwrap() {
                evidence["source"].take();
            }
        }
        let rest = ["summary", "faults", "objects"].map(|key| &self.report[key]);
        serde_json::json!([self.status, findings, rest])
    }

    #[track_caller]
    pub fn assert_refuses(&self, path: &str, cause: &str) {
        let is_refusal = |source: &Value| {
            source["path"].as_str().unwrap().starts_with(path)
                && source["error"].as_str().is_some_and(|error| error.contains(cause))
        };
        assert!(self.list("sources").iter().any(is_refusal), "{:#}", self.report["sources"]);
        assert_eq!(self.status, 2);
        assert!(self.stderr.contains(path), "{}", self.stderr);
    }
}

pub fn service(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| {
        panic!("{name} is not set; run `scripts/services up` and source .services/env")
    })
}

/// The S3 server of `scripts/services`.
#[cfg(feature = "cloud")]
pub struct S3 {
    pub endpoint: String,
    pub key: String,
    pub secret: String,
}

#[cfg(feature = "cloud")]
impl S3 {
    pub fn new() -> Self {
        let [endpoint, key, secret] =
            ["ENDPOINT", "KEY", "SECRET"].map(|name| service(&format!("HOTLOOP_TEST_S3_{name}")));
        Self { endpoint, key, secret }
    }

    pub fn environment(&self) -> [(&str, &str); 3] {
        [
            ("AWS_ENDPOINT_URL", &self.endpoint),
            ("AWS_ACCESS_KEY_ID", &self.key),
            ("AWS_SECRET_ACCESS_KEY", &self.secret),
        ]
    }

    /// Stores the files under a new prefix, and returns `bucket/prefix`.
    pub fn upload(&self, bucket: &str, files: &Files) -> String {
        use futures::{StreamExt, TryStreamExt};
        use object_store::ObjectStoreExt;

        let store = object_store::aws::AmazonS3Builder::new()
            .with_endpoint(&self.endpoint)
            .with_allow_http(true)
            .with_bucket_name(bucket)
            .with_access_key_id(&self.key)
            .with_secret_access_key(&self.secret)
            .build()
            .unwrap();
        let prefix = format!("t{}x", fastrand::u64(..));
        let puts = futures::stream::iter(files).map(|(path, content)| {
            let (store, key) =
                (&store, object_store::path::Path::parse(format!("{prefix}/{path}")).unwrap());
            async move { store.put(&key, content.clone().into()).await.map(drop) }
        });
        let runtime = tokio::runtime::Runtime::new().unwrap();
        runtime.block_on(puts.buffer_unordered(16).try_collect::<()>()).unwrap();
        format!("{bucket}/{prefix}")
    }
}
