//! The jobs in `deploy/`, on real Spark and a real API server.

use std::process::Command;

use serde_json::Value;

use super::support::{Scratch, ci_runs, service};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");

#[cfg(all(unix, feature = "cloud"))]
#[test]
#[ignore = "needs scripts/services"]
fn spark_gives_the_report_of_a_single_scan_though_a_task_fails() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::support::{HOTLOOP, Outcome, S3};

    let s3 = S3::new();
    let url = format!("s3://{}/ci", s3.upload("private", &ci_runs(8)));
    let scratch = Scratch::with(&Vec::new());
    let home = scratch.path("").display().to_string();
    // Notes each start, with the executor's folder, and dies on the first of shard 2.
    let wrapper = format!(
        "#!/bin/sh\necho \"$2 $PWD\" >> {home}/starts\n\
         if [ \"$2\" = 2/6 ] && mkdir {home}/failed; then kill -9 $$; fi\nexec {HOTLOOP} \"$@\"\n"
    );
    scratch.write("flaky", wrapper.as_bytes());
    fs::set_permissions(scratch.path("flaky"), fs::Permissions::from_mode(0o755)).unwrap();

    let bin = service("HOTLOOP_TEST_SPARK_BIN");
    let mut submit = assert_cmd::Command::new(format!("{bin}/spark-submit"));
    submit
        .current_dir(&home)
        .env("PATH", format!("{bin}:{}", service("PATH")))
        .envs([
            ("SPARK_LOCAL_IP", "127.0.0.1"),
            ("SPARK_LOCAL_HOSTNAME", "localhost"),
            ("SPARK_WORKER_DIR", &home),
        ])
        .envs(std::env::var("HOTLOOP_TEST_JAVA_HOME").map(|java| ("JAVA_HOME", java)))
        .envs(s3.environment())
        .args(["--master", "local-cluster[2,1,1024]", "--conf", "spark.ui.enabled=false"])
        .args([
            "--conf",
            "spark.scheduler.minRegisteredResourcesRatio=1",
            "--conf",
            "spark.cores.max=2",
        ])
        .args(["--conf", "spark.scheduler.maxRegisteredResourcesWaitingTime=180s"])
        .args([
            &format!("{DEPLOY}/spark_scan.py"),
            "--shards",
            "6",
            "--hotloop",
            &format!("{home}/flaky"),
        ])
        .args(["--output", "json=merged.json", "--", &url]);
    let job = Outcome::of(&mut submit);
    assert_eq!(job.status, 1, "{}{}", job.stdout, job.stderr);

    let whole = Outcome::of(scratch.command(&[&url]).envs(s3.environment()));
    assert_eq!(fs::read_to_string(scratch.path("merged.json")).unwrap(), whole.stdout);
    let starts = fs::read_to_string(scratch.path("starts")).unwrap();
    let starts: Vec<_> = starts.lines().filter_map(|line| line.split_once("/6 ")).collect();
    assert_eq!((starts.len(), starts.iter().filter(|(shard, _)| *shard == "2").count()), (7, 2));
    assert!(starts.iter().any(|(_, executor)| *executor != starts[0].1), "{starts:?}");
}

#[test]
#[ignore = "needs scripts/services"]
fn the_indexed_job_is_accepted_and_its_commands_give_the_report_of_a_single_scan() {
    let accepted = Command::new(service("HOTLOOP_TEST_KUBECTL"))
        .args(["--kubeconfig", &service("HOTLOOP_TEST_KUBECONFIG"), "--warnings-as-errors"])
        .args(["create", "--dry-run=server", "--validate=strict", "--output=jsonpath={@}"])
        .args(["--filename", &format!("{DEPLOY}/indexed-job.yaml")])
        .output()
        .unwrap();
    assert!(accepted.status.success(), "{}", String::from_utf8_lossy(&accepted.stderr));
    let objects = serde_json::Deserializer::from_slice(&accepted.stdout).into_iter::<Value>();
    let [_, scan, merge] = &objects.map(Result::unwrap).collect::<Vec<_>>()[..] else {
        panic!("not three objects")
    };
    assert_eq!(scan["spec"]["completionMode"], "Indexed");

    // No node runs the pods, so their arguments are run here, as the kubelet would expand them.
    let scratch = Scratch::with(&ci_runs(5));
    let run = |job: &Value, index: u64| {
        let container = &job["spec"]["template"]["spec"]["containers"][0];
        let expand = |argument: &Value| {
            (argument.as_str().unwrap().replace("$(INDEX)", &index.to_string()))
                .replace("$(SHARDS)", container["env"][0]["value"].as_str().unwrap_or_default())
                .replace("/reports/", "")
                .replace("s3://ci-artifacts/logs/", "ci")
        };
        let arguments: Vec<String> =
            container["args"].as_array().unwrap().iter().map(expand).collect();
        scratch.run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).status
    };
    for index in 0..scan["spec"]["completions"].as_u64().unwrap() {
        assert_eq!(run(scan, index), 0);
    }
    assert_eq!(run(merge, 0), 1);
    assert_eq!(
        std::fs::read_to_string(scratch.path("merged.json")).unwrap(),
        scratch.run(&["ci"]).stdout
    );
}
