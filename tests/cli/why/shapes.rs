//! Loops of shapes that the recording lacks, in composed audit logs.

use chrono::{DateTime, SecondsFormat};
use hotloop::report::Trigger;
use serde_json::{Value, json};

use super::recording::{
    LOOPS, altered, assert_cause_names, events, finding, lines, log, proven, run_with, shift,
};
use crate::support::{alarms, run, scan};

/// A patch of Deployment `shop/web`, or of its subresource, that leaves it as `object`.
fn patch(second: usize, user: &str, subresource: &str, mut object: Value) -> Value {
    object["kind"] = if subresource == "scale" { "Scale" } else { "Deployment" }.into();
    object["metadata"] = json!({"name": "web", "resourceVersion": second.to_string()});
    json!({
        "auditID": "1", "stage": "ResponseComplete", "verb": "patch",
        "user": {"username": format!("system:serviceaccount:tools:{user}")},
        "objectRef": {"resource": "deployments", "namespace": "shop", "name": "web", "subresource": subresource},
        "responseStatus": {"code": 200}, "responseObject": object,
        "requestReceivedTimestamp": format!("2025-03-04T10:{:02}:{:02}.000000Z", second / 60, second % 60),
    })
}

#[test]
fn a_slow_fight_through_the_scale_subresource_is_flapping() {
    let turn = |turn: usize| match turn % 2 {
        0 => patch(20 * turn, "deployer", "", json!({"spec": {"paused": false, "replicas": 2}})),
        _ => patch(20 * turn, "autoscaler", "scale", json!({"spec": {"replicas": 5}})),
    };
    let report = scan(lines(&(0..12).map(turn).collect::<Vec<_>>()));
    assert_eq!(alarms(&report), ["flapping web"]);
    assert_cause_names(
        finding(&report, "web"),
        &["spec.replicas", "deployer sets 2", "autoscaler sets 5"],
    );
}

#[test]
fn a_condition_flaps_unless_edits_explain_it() {
    let history = |edited: bool| {
        let steps = (0..12).flat_map(|step: usize| {
            let image = if edited { step.div_ceil(2) } else { 0 };
            let object = |ready: bool| json!({"spec": {"image": image}, "status": {"conditions": [{"type": "Ready", "status": ready.to_string()}]}});
            let edit = (edited && step % 2 == 1).then(|| patch(20 * step, "deployer", "", object(true)));
            edit.into_iter().chain([patch(20 * step + 1, "operator", "status", object(step.is_multiple_of(2)))])
        });
        alarms(&scan(lines(&steps.collect::<Vec<_>>())))
    };
    assert_eq!(history(false), ["flapping web"]);
    assert!(history(true).is_empty());
}

#[test]
fn a_fight_over_a_credential_names_the_field_and_not_its_values() {
    let turn = |turn: usize| {
        let (user, value) = [("deployer", "open-sesame"), ("rotator", "hocus-pocus")][turn % 2];
        patch(
            20 * turn,
            user,
            "",
            json!({"spec": {"env": [{"name": "DB_PASSWORD", "value": value}]}}),
        )
    };
    let report = scan(lines(&(0..12).map(turn).collect::<Vec<_>>()));
    assert_eq!(alarms(&report), ["flapping web"]);
    assert_eq!(finding(&report, "web").fields, ["spec.env[DB_PASSWORD].value"]);
    assert!(!format!("{report:?}").contains("sesame"));
}

#[test]
fn fields_that_the_server_puts_back_into_a_patch_are_named() {
    let pass = |pass: usize| {
        let stored = json!({"spec": {"ports": [{"name": "http", "protocol": "TCP"}]}});
        let mut event = patch(5 * pass, "operator", "", stored);
        event["responseObject"]["metadata"]["resourceVersion"] = "7".into();
        event["requestObject"] = json!({"spec": {"ports": [{"name": "http"}]}});
        event
    };
    let report = scan(lines(&(0..12).map(pass).collect::<Vec<_>>()));
    assert_eq!(finding(&report, "web").trigger, Some(Trigger::NeverEqual));
    assert_cause_names(finding(&report, "web"), &[r#"spec.ports[http].protocol to "TCP""#]);
}

#[test]
fn a_child_with_no_owner_and_another_name_is_placed_by_time() {
    let text = lines(&events()).replace("carts-settings", "basket").replace("ownerReferences", "x");
    let events: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let report = proven(&events);
    assert_eq!(alarms(&report), LOOPS);
    assert_cause_names(finding(&report, "carts"), &["fight", "ConfigMap shop/basket"]);
}

#[test]
fn two_controllers_of_one_process_are_told_apart_by_their_passes() {
    let mut log = log();
    let events = altered(events(), |event| {
        if event["userAgent"] == "enforcer/v2.1.0" {
            event["userAgent"] = "cache-operator/v1.0.0".into();
            event["impersonatedUser"]["username"] =
                "system:serviceaccount:shop:cache-operator".into();
            for (message, seconds) in [("Checking policy", -0.002), ("Policy enforced", 0.002)] {
                let mut line = json!({
                    "level": "info", "ts": event["requestReceivedTimestamp"], "msg": message,
                    "controller": "policy", "controllerKind": "ConfigMap", "namespace": "shop",
                    "name": "carts-settings", "reconcileID": event["auditID"],
                });
                shift(&mut line["ts"], seconds, SecondsFormat::Micros);
                log.push(line);
            }
        }
    });
    log.sort_by_key(|line| line["ts"].to_string());
    let report = run_with(&[], &log, &[lines(&events).as_bytes()]).report();
    for name in ["carts", "carts-settings"] {
        assert_cause_names(
            finding(&report, name),
            &[r#"cache sets "lru""#, r#"policy sets "ttl""#],
        );
    }
}

#[test]
fn generations_that_the_controller_makes_itself_are_no_new_input() {
    let mut generations = 1..;
    let log = altered(log(), |line| {
        if line["name"] == "sessions" && line["msg"] == "Syncing cache" {
            line["generation"] = generations.next().into();
        }
    });
    let mut generations = 1..;
    let events = altered(events(), |event| {
        if event["objectRef"]["name"] == "sessions" {
            event["objectRef"]["subresource"] = "".into();
            event["responseObject"]["metadata"]["generation"] = generations.next().into();
        }
    });
    assert!(!alarms(&scan(lines(&log))).contains(&"hot-loop sessions".to_owned()));
    assert_eq!(alarms(&run_with(&[], &log, &[lines(&events).as_bytes()]).report()), LOOPS);
}

#[test]
fn time_bounds_apply_to_an_audit_log_alone() {
    let turn = |turn: usize| {
        patch(
            20 * turn,
            ["deployer", "scaler"][turn % 2],
            "",
            json!({"spec": {"replicas": turn % 2}}),
        )
    };
    let audit = lines(&(0..12).map(turn).collect::<Vec<_>>());
    let since = |time| alarms(&run(&["--since", time, "--allow-empty"], &*audit).report());
    assert_eq!(since("2025-03-04T10:00:30Z"), ["flapping web"]);
    assert!(since("2025-03-04T10:03:00Z").is_empty());
}

#[test]
fn slow_passes_that_start_each_other_with_a_timestamp_stay_a_loop() {
    let start = DateTime::parse_from_rfc3339(log()[0]["ts"].as_str().unwrap()).unwrap();
    let slow_down = |time: &mut Value| {
        let elapsed = DateTime::parse_from_rfc3339(time.as_str().unwrap()).unwrap() - start;
        shift(time, 3.0 * elapsed.as_seconds_f64(), SecondsFormat::Micros);
    };
    let log = altered(log(), |line| slow_down(&mut line["ts"]));
    let events = altered(events(), |event| slow_down(&mut event["requestReceivedTimestamp"]));
    let report = run_with(&[], &log, &[lines(&events).as_bytes()]).report();
    assert!(alarms(&report).contains(&"noop-loop sessions".to_owned()));
    assert_eq!(finding(&report, "sessions").trigger, Some(Trigger::OwnWrite));
}
