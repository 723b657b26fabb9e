use std::fs;

use serde_json::json;

use super::cluster::{Namespace, ended, kubectl, running, setting};
use super::*;

fn reconciled(outcome: &Outcome) -> Vec<(&str, u64)> {
    let objects = outcome.report["objects"].as_array().unwrap().iter();
    let mut counts: Vec<_> = objects
        .map(|o| (o["object"]["name"].as_str().unwrap(), o["reconciles"].as_u64().unwrap()))
        .collect();
    counts.sort_unstable();
    counts
}

fn of_kind<'a>(outcome: &'a Outcome, kind: &str) -> Vec<&'a Value> {
    outcome.findings().iter().filter(|finding| finding["kind"] == kind).collect()
}

#[test]
#[ignore = "needs scripts/services"]
fn every_container_the_previous_log_and_the_status_are_read() {
    let namespace = Namespace::new();
    let container = |name: &str| json!({"name": name, "image": "kiln"});
    let containers = ["manager", "sidecar", "late"].map(container);
    namespace
        .create("kiln", json!({"initContainers": [container("setup")], "containers": containers}));
    let (mut setup, mut late) = (running("setup", 0), running("late", 0));
    setup["state"] = ended(0, "Completed");
    setup["state"]["terminated"]["startedAt"] = "1970-01-01T00:00:00Z".into();
    late["state"] = json!({"waiting": {"reason": "ImagePullBackOff"}});
    let statuses = [running("manager", 1), running("sidecar", 0), late];
    namespace.set_status(
        "kiln",
        json!({"initContainerStatuses": [setup], "containerStatuses": statuses}),
    );
    namespace.log("kiln/setup/0.log", &pass("from-init", -80.0));
    namespace.log("kiln/manager/0.log", &pass("from-previous", -60.0));
    namespace.log("kiln/manager/1.log", &looping("a", 0));
    namespace.log("kiln/sidecar/0.log", &pass("from-sidecar", 5.0));

    let outcome = namespace.run(&[]).exits(1);
    assert_eq!(
        reconciled(&outcome),
        [("a", 10), ("from-init", 1), ("from-previous", 1), ("from-sidecar", 1)]
    );
    let restarts = of_kind(&outcome, "restart");
    assert!(restarts.len() == 1 && restarts[0].to_string().contains("OOMKilled"), "{restarts:?}");
    assert_eq!(of_kind(&outcome, "bad-timestamp").len(), 1);
    assert_eq!(reconciled(&namespace.run(&["-c", "sidecar"]).exits(0)), [("from-sidecar", 1)]);
}

#[test]
#[ignore = "needs scripts/services"]
fn pods_are_selected_by_label_name_or_deployment() {
    let namespace = Namespace::new();
    namespace.start("kiln-1", &looping("a", 0));
    namespace.start("other-1", &pass("b", 0.0));
    namespace.kubectl(&["create", "deployment", "kiln", "--image=kiln"]);
    assert_eq!(reconciled(&namespace.run(&["deploy/kiln"]).exits(1)), [("a", 10)]);
    assert_eq!(reconciled(&namespace.run(&["-l", "app!=kiln"]).exits(0)), [("b", 1)]);
    assert_eq!(reconciled(&namespace.run(&["other-1"]).exits(0)), [("b", 1)]);
    namespace.run(&["-l", "app=none"]).exits(2).says("no pods");
    namespace.create("pending", json!({}));
    namespace.run(&["pending"]).exits(2).says("no log records");
    namespace.run(&["deploy/none"]).exits(2).says("not found");
}

#[test]
#[ignore = "needs scripts/services"]
fn the_log_of_a_container_that_backs_off_counts_once() {
    let namespace = Namespace::new();
    namespace.start("kiln", &pass("a", -60.0));
    for mark in ["0.exited", "backoff"] {
        fs::write(namespace.file(&format!("kiln/manager/{mark}")), "").unwrap();
    }
    let mut status = running("manager", 4);
    status["state"] = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    namespace.set_manager("kiln", status);
    let outcome = namespace.run(&[]).exits(1);
    assert_eq!((reconciled(&outcome), of_kind(&outcome, "restart").len()), (vec![("a", 1)], 1));
}

#[test]
#[ignore = "needs scripts/services"]
fn following_survives_broken_streams_restarts_and_new_pods() {
    let namespace = Namespace::new();
    let burst: String = (0..8).map(|n| pass(&format!("burst-{n}"), f64::from(n) / 10.0)).collect();
    let first = burst + &looping("a", 1);
    // In mid-line, and in the middle of a second that has many lines.
    fs::write(namespace.file("kiln-1/manager/cut"), "1500").unwrap();
    namespace.start("kiln-1", &first);
    let mut running_program =
        Running::start(&mut namespace.hotloop(&["--follow", "-l", "app=kiln"]));
    running_program.await_finding_on("a");
    assert!(!namespace.file("kiln-1/manager/cut").exists(), "the stream never broke");

    // The kubelet serves the new start before the pod's status tells of it.
    namespace.log("kiln-1/manager/0.log", &pass("last-words", 140.0));
    namespace.log("kiln-1/manager/1.log", &pass("first-words", 150.0));
    namespace.set_manager("kiln-1", running("manager", 1));
    namespace.log("kiln-1/manager/1.log", &looping("b", 160));
    running_program.await_finding_on("b");

    namespace.kubectl(&["delete", "pod", "kiln-1", "--force"]);
    namespace.start("kiln-2", &looping("c", 300));
    running_program
        .await_event("found", |f| f["object"]["name"] == "c" && f["count"].as_u64() >= Some(6));

    let outcome = running_program.interrupt().exits(1);
    let sources = outcome.report["sources"].as_array().unwrap().iter();
    let logs = sources.filter(|source| source["path"].as_str().unwrap().ends_with(".log"));
    let records: u64 = logs.map(|source| source["records"].as_u64().unwrap()).sum();
    assert_eq!(records, 2 * (8 + 10 + 2 + 10 + 10));
    assert_eq!(outcome.report["summary"]["unparsed_lines"], 0);
    assert_eq!(of_kind(&outcome, "restart").len(), 1);
}

#[test]
#[ignore = "needs scripts/services"]
fn quiet_needs_a_container_that_runs_and_can_be_read() {
    let namespace = Namespace::new();
    namespace.start("kiln-1", &pass("a", 0.0));
    namespace.run(&["--quiet-for", "300ms", "--timeout", "1m"]).exits(0);

    let args = ["--quiet-for", "1s", "--timeout", "3s"];
    namespace.start("kiln-2", &pass("b", 0.0));
    fs::write(namespace.file("kiln-2/manager/refuse"), "node is down").unwrap();
    namespace.run(&args).exits(2).says("kiln-2");
    assert_eq!(reconciled(&namespace.run(&[]).exits(2)), [("a", 1)]);

    let mut status = running("manager", 0);
    status["state"] = json!({"waiting": {"reason": "ImagePullBackOff"}});
    namespace.set_manager("kiln-2", status);
    namespace.run(&args).exits(1).says("ImagePullBackOff");
}

#[test]
#[ignore = "needs scripts/services"]
fn each_missing_permission_is_named_and_reading_needs_no_other() {
    let namespace = Namespace::new();
    namespace.start("kiln", &pass("a", 0.0));
    namespace.kubectl(&["create", "deployment", "kiln", "--image=kiln"]);
    let reader = setting("HOTLOOP_TEST_KUBECONFIG").with_file_name("kubeconfig-reader");
    let args = ["--kubeconfig", reader.to_str().unwrap(), "deploy/kiln", "--quiet-for", "2s"];
    let needs =
        [("get", "deployments.apps"), ("list", "pods"), ("watch", "pods"), ("get", "pods/log")];
    let grant = |index: usize| {
        let (role, (verb, resource)) = (format!("role-{index}"), needs[index]);
        namespace.kubectl(&["create", "role", &role, "--verb", verb, "--resource", resource]);
        namespace.kubectl(&["create", "rolebinding", &role, "--role", &role, "--user=reader"]);
    };
    for (index, (verb, resource)) in needs.into_iter().enumerate() {
        namespace.run(&args).exits(2).says(&format!("missing permission to {verb} {resource} in"));
        grant(index);
    }
    namespace.run(&args).exits(0);
}

#[test]
#[ignore = "needs scripts/services"]
fn the_context_gives_the_cluster_and_the_default_namespace() {
    let namespace = Namespace::new();
    namespace.start("kiln", &looping("a", 0));
    let folder = tempfile::tempdir().unwrap();
    let extra = folder.path().join("extra");
    let context = json!({"cluster": "loopback", "user": "me", "namespace": namespace.0});
    fs::write(&extra, json!({"contexts": [{"name": "kiln", "context": context}]}).to_string())
        .unwrap();
    let merged = std::env::join_paths([setting("HOTLOOP_TEST_KUBECONFIG"), extra]).unwrap();
    let run = |context| {
        Running::start(hotloop(&["pods", "--context", context]).env("KUBECONFIG", &merged))
            .outcome()
    };
    run("kiln").exits(1);
    run("nowhere").exits(2).says("nowhere");
}

#[cfg(unix)]
#[test]
#[ignore = "needs scripts/services"]
fn kubectl_runs_it_as_a_plugin() {
    let namespace = Namespace::new();
    namespace.start("kiln", &looping("a", 0));
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(
        env!("CARGO_BIN_EXE_hotloop"),
        folder.path().join("kubectl-hotloop"),
    )
    .unwrap();
    for words in [&["hotloop"][..], &["hotloop", "pods"]] {
        let mut command = kubectl(words);
        command.args(["-n", &namespace.0]).env("PATH", folder.path());
        assert_eq!(reconciled(&Running::start(&mut command).outcome().exits(1)), [("a", 10)]);
    }
}
