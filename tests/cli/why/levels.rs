//! What the lower audit levels still show.

use hotloop::report::{Basis, Trigger};

use super::recording::{LOOPS, assert_cause_names, assert_noted, finding, lines, proven, without};
use crate::support::{alarms, scan};

#[test]
fn metadata_gives_verdicts_and_writers_but_no_fields() {
    let report = proven(&without(&["requestObject", "responseObject"]));
    assert_eq!(alarms(&report), LOOPS);
    assert_eq!(finding(&report, "stock").basis, Some(Basis::Audit));
    for (name, trigger) in [
        ("sessions", Trigger::OwnWrite),
        ("carts", Trigger::Fight),
        ("prices", Trigger::NeverEqual),
        ("search", Trigger::ErrorRetry),
        ("images", Trigger::Watch),
    ] {
        assert_eq!(finding(&report, name).trigger, Some(trigger), "{name}");
        assert!(finding(&report, name).fields.is_empty());
    }
    assert_cause_names(
        finding(&report, "carts"),
        &["cache-operator", "enforcer", "carts-settings"],
    );
    assert_noted(&report, "RequestResponse would add");
}

#[test]
fn requests_give_the_fields_too() {
    let report = proven(&without(&["responseObject"]));
    assert_eq!(alarms(&report), LOOPS);
    assert_eq!(finding(&report, "sessions").fields, ["status.conditions[Ready].lastHeartbeatTime"]);
    assert_eq!(finding(&report, "carts").fields, ["data.eviction"]);
}

#[test]
fn alone_at_metadata_a_loop_is_still_going_although_its_last_effect_is_unknown() {
    let report = scan(lines(&without(&["requestObject", "responseObject"])));
    assert!(finding(&report, "stock").ongoing);
}
