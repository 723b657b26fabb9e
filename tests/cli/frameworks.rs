//! Each built-in profile on its framework's lines, and profiles that users write.

mod cases;
mod user_profiles;

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{alarms, counts, fixture, scan};
use cases::{Case, PASSES};

/// Each case must hold as it is written, and with other names across a New Year's Eve.
fn check(profile: &str) {
    let text = std::fs::read_to_string(fixture(&format!("frameworks/{profile}.txt"))).unwrap();
    let renamed = text.replace("shop", "team-7").replace("web", "orders-eu");
    for (text, start) in [(&text, "2025-03-04T10:00:00.1Z"), (&renamed, "2023-12-31T23:58:03.1Z")] {
        let cases = Case::all(text);
        assert!(!cases.is_empty(), "{profile} has no case");
        cases.iter().for_each(|case| case.check(start));
    }
}

macro_rules! profiles {
    ($($name:ident),* $(,)?) => {
        const TESTED: &[&str] = &[$(stringify!($name)),*];
        $(#[test]
        fn $name() {
            check(&stringify!($name).replace('_', "-"));
        })*
    };
}

profiles![
    ack,
    ansible,
    argo_cd,
    cert_manager,
    client_go,
    cluster_api,
    cluster_version_operator,
    common,
    controller_runtime,
    crossplane,
    eck,
    external_secrets,
    flux,
    helm,
    java_operator_sdk,
    karpenter,
    knative,
    kopf,
    kube_controller_manager,
    kube_rs,
    library_go,
    prometheus_operator,
    rook,
    longhorn,
    kubevirt,
    strimzi,
];

#[test]
fn every_built_in_profile_is_tested_and_documented() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let built_in: BTreeSet<_> = std::fs::read_dir(root.join("src/profiles/builtin"))
        .unwrap()
        .map(|entry| entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned())
        .collect();
    assert_eq!(built_in, TESTED.iter().map(|name| name.replace('_', "-")).collect());
    let table = std::fs::read_to_string(root.join("docs/frameworks.md")).unwrap();
    for name in built_in {
        assert!(table.contains(&format!("| `{name}` |")), "{name} is not in docs/frameworks.md");
    }
}

/// One history: `quiet` is polled for nothing, `busy` is written to, and `broken` fails.
#[test]
fn findings_do_not_depend_on_an_operators_wording() {
    let wordings = [
        [
            "Reconciling Widget",
            "Service is up to date",
            "Updated the Service",
            "Failed to fetch it",
        ],
        ["begin sync", "no drift found", "patching the endpoint", "unable to read the vault"],
        ["Looking at it", "Nothing to do", "Rewrote the manifest", "Lookup failed: no such host"],
        [
            "Widget observed",
            "Secret matches the spec",
            "Secret is out of date",
            "Error in the vault",
        ],
        ["Got it", "Secret left alone", "Update the Secret", "Cannot sign"],
        ["Woke up", "Status update not needed", "Status synced", "Unable to sync"],
        ["Tick", "Manifest unchanged", "Manifest replaced", "Could not open the catalogue"],
    ];
    for [first, quiet, write, failure] in wordings {
        let lines = [("quiet", quiet), ("busy", write), ("broken", failure)].map(|(name, last)| {
            [first, last]
                .map(|text| format!("time=<iso> level=info msg=\"{text}\" thing=shop/{name}"))
        });
        let case = Case { period: 10.0, lines: lines.concat(), ..Case::default() };
        let report = scan(case.log("2025-03-04T10:00:00Z"));
        assert_eq!(alarms(&report), ["error-loop broken", "noop-loop quiet"], "{first}");
        assert_eq!(counts(&report, "quiet"), (PASSES, PASSES), "{first}");
        assert_eq!(counts(&report, "busy"), (PASSES, 0), "{first}");
    }
}
