//! Plays the scheduler and the kubelet for the API server of scripts/services.

use std::fs::{self, File};
use std::path::PathBuf;

use serde_json::json;

use super::*;

pub fn setting(name: &str) -> PathBuf {
    let value = std::env::var_os(name);
    value.unwrap_or_else(|| panic!("{name} is not set; see scripts/services")).into()
}

pub fn kubectl(args: &[&str]) -> Command {
    let mut command = Command::new(setting("HOTLOOP_TEST_KUBECTL"));
    command.args(args).env("KUBECONFIG", setting("HOTLOOP_TEST_KUBECONFIG"));
    command
}

/// The status of a container that runs.
pub fn running(name: &str, restarts: u32) -> Value {
    let mut status = json!({
        "name": name, "image": "kiln", "imageID": "", "ready": true, "restartCount": restarts,
        "state": {"running": {"startedAt": stamp(0.0)}},
    });
    if restarts > 0 {
        status["lastState"] = ended(137, "OOMKilled");
    }
    status
}

pub fn ended(code: u8, reason: &str) -> Value {
    json!({"terminated": {
        "exitCode": code, "reason": reason, "startedAt": stamp(-90.0), "finishedAt": stamp(-5.0),
    }})
}

/// A namespace of one test's own.
pub struct Namespace(pub String);

impl Namespace {
    pub fn new() -> Self {
        let namespace = Self(format!("test-{:x}", fastrand::u64(..)));
        namespace.kubectl(&["create", "namespace", &namespace.0]);
        namespace
    }

    pub fn kubectl(&self, args: &[&str]) {
        let output = kubectl(&["-n", &self.0]).args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn hotloop(&self, args: &[&str]) -> Command {
        let mut command = hotloop(&["pods", "-n", &self.0]);
        command.args(args).env("KUBECONFIG", setting("HOTLOOP_TEST_KUBECONFIG"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        Running::start(&mut self.hotloop(args)).outcome()
    }

    /// Creates a pod on the node, labelled `app=NAME` up to the first dash, with a container `manager`.
    pub fn create(&self, pod: &str, mut spec: Value) {
        spec["nodeName"] = "node-1".into();
        if spec["containers"].is_null() {
            spec["containers"] = json!([{"name": "manager", "image": "kiln"}]);
        }
        let labels = format!("--labels=app={}", pod.split('-').next().unwrap());
        let overrides = format!("--overrides={}", json!({"spec": spec}));
        self.kubectl(&["run", pod, "--image=kiln", &labels, &overrides]);
    }

    pub fn set_status(&self, pod: &str, status: Value) {
        let patch = json!({"status": status}).to_string();
        self.kubectl(&["patch", "pod", pod, "--subresource=status", "--type=merge", "-p", &patch]);
    }

    pub fn set_manager(&self, pod: &str, status: Value) {
        self.set_status(pod, json!({"phase": "Running", "containerStatuses": [status]}));
    }

    /// Creates a running pod whose manager has logged these lines.
    pub fn start(&self, pod: &str, lines: &str) {
        self.log(&format!("{pod}/manager/0.log"), lines);
        self.create(pod, json!({}));
        self.set_manager(pod, running("manager", 0));
    }

    /// A file that the stand-in for the kubelet reads.
    pub fn file(&self, path: &str) -> PathBuf {
        let path = setting("HOTLOOP_TEST_POD_LOGS").join(&self.0).join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Appends JSON lines, stamped as the container runtime would.
    pub fn log(&self, path: &str, lines: &str) {
        let stamped = lines.lines().map(|line| {
            let record: Value = serde_json::from_str(line).unwrap();
            format!("{} {line}\n", record["ts"].as_str().unwrap())
        });
        let mut file = File::options().create(true).append(true).open(self.file(path)).unwrap();
        file.write_all(stamped.collect::<String>().as_bytes()).unwrap();
    }
}
