//! Each cause, as recorded against a real API server and as logs state it.

use hotloop::report::{CauseBasis, Finding, Trigger};
use serde_json::json;

use super::recording::{altered, assert_cause_names, events, finding, lines, log, proven};
use crate::support::scan;

fn verdict(finding: &Finding) -> (Trigger, CauseBasis) {
    (finding.trigger.unwrap(), finding.cause_basis.unwrap())
}

#[test]
fn its_own_status_write_is_named_with_the_field() {
    let report = proven(&events());
    let found = finding(&report, "sessions");
    assert_eq!(verdict(found), (Trigger::OwnWrite, CauseBasis::Audit));
    assert_eq!(found.fields, ["status.conditions[Ready].lastHeartbeatTime"]);
}

#[test]
fn a_fight_is_named_with_both_writers_and_their_values_on_the_owner() {
    let report = proven(&events());
    let found = finding(&report, "carts");
    assert_eq!(verdict(found), (Trigger::Fight, CauseBasis::Audit));
    assert_eq!(found.fields, ["data.eviction"]);
    assert_eq!(
        found.writers,
        ["system:serviceaccount:shop:cache-operator", "system:serviceaccount:policy:enforcer"]
    );
    assert_cause_names(
        found,
        &[
            "ConfigMap shop/carts-settings",
            r#"cache-operator sets "lru""#,
            r#"enforcer sets "ttl""#,
        ],
    );
}

#[test]
fn a_desired_state_that_never_equals_the_live_one_is_named_with_its_cost() {
    let report = proven(&events());
    let found = finding(&report, "prices");
    assert_eq!(verdict(found), (Trigger::NeverEqual, CauseBasis::Audit));
    assert_cause_names(found, &["Deployment shop/prices-server", "defaults"]);
    assert!((found.wasted_writes_per_minute.unwrap() - 10.0).abs() < 0.5);
}

#[test]
fn a_permanent_error_is_named_with_the_refused_request() {
    let report = proven(&events());
    let found = finding(&report, "search");
    assert_eq!(verdict(found), (Trigger::ErrorRetry, CauseBasis::Audit));
    assert_cause_names(found, &["create of Deployment shop/search-server", "422", "spec.replicas"]);
}

#[test]
fn a_noisy_child_is_named_with_its_writer() {
    let report = proven(&events());
    let found = finding(&report, "images");
    assert_eq!(verdict(found), (Trigger::Watch, CauseBasis::Audit));
    assert_eq!(found.fields, ["metadata.annotations[monitoring.example.com/probed-at]"]);
    assert_eq!(found.writers, ["system:serviceaccount:monitoring:prober"]);
}

#[test]
fn a_poll_is_a_timer_and_its_dry_runs_cost_nothing() {
    let report = proven(&events());
    let found = finding(&report, "stock");
    assert_eq!(found.trigger, Some(Trigger::Timer));
    assert!((found.wasted_writes_per_minute.unwrap() - 12.0).abs() < 0.5);
}

#[test]
fn timing_alone_tells_the_triggers_apart() {
    let report = scan(lines(&log()));
    for (name, trigger) in [
        ("sessions", Trigger::OwnWrite),
        ("carts", Trigger::Fight),
        ("stock", Trigger::Timer),
        ("images", Trigger::Watch),
        ("search", Trigger::ErrorRetry),
    ] {
        assert_eq!(verdict(finding(&report, name)), (trigger, CauseBasis::Inferred), "{name}");
    }
}

/// Twelve passes, 5 s apart, of one line each.
fn every_five_seconds(line: impl Fn(&str) -> String) -> String {
    (0..12).map(|pass| line(&format!("2025-03-04T10:00:{:02}Z", 5 * pass)) + "\n").collect()
}

#[test]
fn a_stated_reason_wins_over_the_timing() {
    let kube_rs = |reason: &str| {
        every_five_seconds(|time| {
            format!(
                "{time}  INFO reconciling object{{object.ref=Cache.v1.example.com/stock.shop object.reason={reason}}}: cache: Reconciling"
            )
        })
    };
    let argo = |reason: &str| {
        every_five_seconds(|time| {
            format!(
                r#"time="{time}" level=info msg="Refreshing app status ({reason}), level (1)" application=shop/stock"#
            )
        })
    };
    for (log, trigger) in [
        (kube_rs("reconciler requested retry"), Trigger::Timer),
        (kube_rs("related object updated: ConfigMap.v1./error-pages.shop"), Trigger::Watch),
        (argo("controller refresh requested"), Trigger::Watch),
        (argo("comparison expired, requesting refresh. expiry: 5s"), Trigger::Timer),
    ] {
        assert_eq!(verdict(finding(&scan(&*log), "stock")), (trigger, CauseBasis::Stated), "{log}");
    }
}

#[test]
fn a_requeue_message_states_a_timer() {
    let log = altered(log(), |line| {
        if line["name"] == "stock" && line["msg"] == "Cache synced" {
            line["msg"] = "Reconcile done, requeueing after 5s".into();
        }
    });
    assert_eq!(verdict(finding(&scan(lines(&log)), "stock")), (Trigger::Timer, CauseBasis::Stated));
}

#[test]
fn of_a_printed_patch_the_fields_that_differ_in_every_pass_are_named() {
    for in_message in [false, true] {
        let log = altered(log(), |line| {
            if line["name"] == "sessions" && line["msg"] == "Cache synced" {
                let patch = json!({"status": {"phase": "Serving", "checkedAt": line["ts"]}});
                match in_message {
                    true => line["msg"] = format!("Sent status patch {patch}").into(),
                    false => line["patch"] = patch.to_string().into(),
                }
            }
        });
        let report = scan(lines(&log));
        assert_eq!(finding(&report, "sessions").fields, ["status.checkedAt"]);
        assert_cause_names(finding(&report, "sessions"), &["status.checkedAt"]);
    }
}

#[test]
fn the_same_diff_in_every_pass_is_a_state_that_never_equals_the_live_one() {
    let log = altered(log(), |line| {
        if line["name"] == "prices" && line["msg"] == "Cache synced" {
            line["diff"] =
                "  v1.PodSpec{\n- \tDNSPolicy: \"ClusterFirst\",\n+ \tDNSPolicy: \"\",\n  }".into();
        }
    });
    let report = scan(lines(&log));
    assert_eq!(finding(&report, "prices").trigger, Some(Trigger::NeverEqual));
    assert_eq!(finding(&report, "prices").fields, ["DNSPolicy"]);
}
