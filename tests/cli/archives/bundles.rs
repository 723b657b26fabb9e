//! The layouts that collectors write, and the runs in them.

use super::pack::gzip;
use super::support::{Files, POD, Scratch, ci_runs, files, looping, passes};

/// Twelve passes of one loop in the files of one container, beside the copies that a bundle adds.
fn bundles() -> Vec<Files> {
    let (early, late, whole) = (passes("w", 0..4), passes("w", 4..12), looping("w"));
    let gathered = format!("namespaces/shop/pods/{POD}/manager/manager/logs");
    let on_node = format!("kind-worker/pods/shop_{POD}_1f2e/manager");
    let marker = |word| {
        format!("==== {word} logs for container manager of pod shop/{POD} ====\n").into_bytes()
    };
    vec![
        files([
            (&format!("{gathered}/rotated/0.log.20250304-100035"), early.clone()),
            (&format!("{gathered}/current.log"), late.clone()),
            (&format!("{gathered}/previous.log"), Vec::new()),
        ]),
        files([
            (&format!("pods/shop_{POD}_manager.log.gz"), gzip(&whole)),
            (&format!("pods/shop_{POD}_manager_previous.log"), Vec::new()),
        ]),
        files([(
            &format!("shop/{POD}/logs.txt"),
            [marker("START"), whole.clone(), marker("END")].concat(),
        )]),
        files([
            (&format!("{on_node}/0.log.20250304-100035.gz"), gzip(&early)),
            (&format!("{on_node}/0.log.20250304-100035"), early.clone()),
            (&format!("{on_node}/0.log.20250304-100035.tmp"), gzip(&early)[..40].to_vec()),
            (&format!("{on_node}/0.log"), late),
            // Copied a moment earlier.
            (&format!("kind-worker/containers/{POD}_shop_manager-9c8b.log"), passes("w", 4..11)),
        ]),
        files([
            (&format!("cluster-resources/pods/logs/shop/{POD}/manager.log"), whole.clone()),
            (&format!("app/{POD}/manager.log"), whole),
        ]),
    ]
}

#[test]
fn each_layout_gives_one_timeline_of_the_same_workload() {
    let mut ids = Vec::new();
    for bundle in bundles() {
        let outcome = Scratch::with(&bundle).run(&["."]);
        let layout = &bundle[0].0;
        assert_eq!((outcome.status, outcome.records()), (1, 12), "{layout}: {}", outcome.stderr);
        let [finding] = outcome.list("findings") else { panic!("{layout}: {}", outcome.stdout) };
        assert_eq!(finding["workload"], "shop/widgets/manager", "{layout}");
        assert_eq!(outcome.report["summary"]["runs"], 1, "{layout}");
        ids.push(finding["id"].clone());
    }
    ids.dedup();
    assert_eq!(ids.len(), 1);
}

#[test]
fn a_pod_status_adds_its_restart() {
    let mut bundle = bundles().swap_remove(0);
    let status = include_bytes!("../../../fixtures/archives/pod.yaml");
    bundle.push((format!("namespaces/shop/pods/{POD}/{POD}.yaml"), status.to_vec()));
    let outcome = Scratch::with(&bundle).run(&["."]);
    let [restart] = outcome.of_kind("restart")[..] else { panic!("{}", outcome.stdout) };
    assert!(restart.to_string().contains("OOMKilled"), "{restart}");
}

#[test]
fn a_fault_is_rolled_up_over_the_runs() {
    let outcome = Scratch::with(&ci_runs(4)).run(&["ci"]);
    let fault = |name: &str| {
        let is_it = |fault: &&serde_json::Value| {
            fault["kind"] == "noop-loop" && fault["object"]["name"] == name
        };
        outcome.list("faults").iter().find(is_it).unwrap()
    };
    assert_eq!([&fault("w")["runs"], &fault("odd")["runs"], &fault("odd")["of_runs"]], [4, 2, 4]);
    assert!(fault("odd")["first_seen"].as_str().unwrap().starts_with("2025-03-05"));
    assert!(fault("odd")["last_seen"].as_str().unwrap().starts_with("2025-03-07"));
    assert_eq!(outcome.list("skipped").len(), 4);
}

#[test]
fn equal_logs_in_two_runs_both_count() {
    for name in ["pods/shop_widgets-0_manager.log", "operator.log"] {
        let runs = files([
            (&format!("ci/1001/{name}"), looping("w")),
            (&format!("ci/1002/{name}"), looping("w")),
        ]);
        let outcome = Scratch::with(&runs).run(&["ci"]);
        let [first, second] = outcome.list("findings") else { panic!("{}", outcome.stdout) };
        assert_eq!([&first["run"], &second["run"]], ["1001", "1002"]);
        assert_eq!(first["id"], second["id"]);
    }
}
