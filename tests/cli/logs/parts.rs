//! What befalls one part after another, or one life after another, is no loop of the whole.

use super::history::{Line, START};
use super::outcomes::log_of;
use super::syntaxes::zap_json;
use crate::support::{alarms, scan};

/// Twelve passes of `web`, 20 s apart, each of one line with these fields.
fn alarms_of(fields: impl Fn(usize) -> Vec<(&'static str, String)>) -> Vec<String> {
    let line = |turn: usize| Line {
        millis: START + turn as i64 * 20_000,
        name: "web".into(),
        id: format!("id-{turn}"),
        message: "Health changed".into(),
        fields: fields(turn),
        error: None,
    };
    alarms(&scan((0..12).map(|turn| zap_json(&line(turn)) + "\n").collect::<String>()))
}

fn health(turn: usize) -> String {
    ["down", "up"][turn % 2].into()
}

#[test]
fn a_rolling_restart_is_no_flapping() {
    for key in ["pod", "member", "nodeID", "task_name"] {
        let of_parts = |part: fn(usize) -> usize| {
            let part = |turn| (key, format!("db-{}", part(turn)));
            let stated = |turn| vec![part(turn), ("from", health(turn + 1)), ("to", health(turn))];
            [alarms_of(stated), alarms_of(|turn| vec![part(turn), ("phase", health(turn))])]
        };
        assert_eq!(of_parts(|turn| turn / 2), [[""; 0]; 2], "{key}");
        assert_eq!(of_parts(|_| 0), [["flapping web"]; 2], "{key}");
    }
}

#[test]
fn a_role_that_goes_back_and_forth_between_parts_flaps() {
    let pod = |turn: usize| format!("db-{}", turn % 2);
    let fields = |turn| vec![("pod", pod(turn)), ("from", pod(turn + 1)), ("to", pod(turn))];
    assert_eq!(alarms_of(fields), ["flapping web"]);
}

#[test]
fn a_state_flaps_whichever_part_is_blamed() {
    let blaming = |pod: fn(usize) -> Option<usize>| {
        let part = |turn| pod(turn).map(|pod| ("pod", format!("db-{pod}")));
        alarms_of(|turn| part(turn).into_iter().chain([("phase", health(turn))]).collect())
    };
    assert_eq!(blaming(|turn| turn.is_multiple_of(2).then_some(0)), ["flapping web"]);
    assert_eq!(blaming(Some), ["flapping web"]);
}

#[test]
fn a_message_is_no_state() {
    let found =
        alarms_of(|turn| vec![("oldMessage", health(turn + 1)), ("newMessage", health(turn))]);
    assert_eq!(found, [""; 0]);
}

#[test]
fn an_object_that_is_created_again_starts_afresh() {
    let lives = |last: &'static str| {
        let steps = ["Condition Ready changed to False", "Condition Ready changed to True", last];
        alarms(&scan(log_of(20_000, |turn| steps[turn as usize % 3].into())))
    };
    assert_eq!(lives("Removed finalizer"), [""; 0]);
    assert_eq!(lives("Gadget not found. Ignoring since object must be deleted"), [""; 0]);
    for of_child in ["Endpoints not found", "Removing finalizer from pod", "Pod must be deleted"] {
        assert_eq!(lives(of_child), ["flapping web"], "{of_child}");
    }
}

#[test]
fn each_creation_is_new_input() {
    let lives = |last: &'static str| {
        let steps = ["Adding finalizer", "Checking", "Checking", last];
        alarms(&scan(log_of(100, |turn| steps[turn as usize % 4].into())))
    };
    assert_eq!(lives("Gadget not found. Ignoring since object must be deleted"), [""; 0]);
    assert_eq!(lives("Removing finalizer"), ["hot-loop web"]);
}

#[test]
fn a_controller_may_start_again_within_one_process() {
    let alarms_with = |manager_every: usize| {
        let start = |turn: usize| {
            let head = format!(r#"{{"level":"info","ts":{},"#, START / 1000 + 100 * turn as i64);
            let manager = format!("{head}\"msg\":\"starting manager\",\"version\":\"v{turn}\"}}\n");
            let workers = format!("{head}\"msg\":\"Starting workers\",\"controller\":\"db\"}}\n");
            if turn.is_multiple_of(manager_every) { manager + &workers } else { workers }
        };
        alarms(&scan((0..4).map(start).collect::<String>()))
    };
    assert_eq!(alarms_with(4), [""; 0]);
    assert_eq!(alarms_with(1), ["restart -"]);
}
