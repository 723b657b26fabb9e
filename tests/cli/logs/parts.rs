//! What befalls one part after another, or one life after another, is no loop of the whole.

use super::history::{Line, START};
use super::outcomes::log_of;
use super::syntaxes::zap_json;
use crate::support::{alarms, scan};

type Fields = Vec<(&'static str, String)>;

fn alarms_of(fields: impl Fn(usize) -> Fields) -> Vec<String> {
    alarms_saying(|_| "Health changed".into(), fields)
}

/// Twelve passes of `web`, 20 s apart, each of one line with this message and these fields.
fn alarms_saying(
    message: impl Fn(usize) -> String,
    fields: impl Fn(usize) -> Fields,
) -> Vec<String> {
    let line = |turn: usize| Line {
        millis: START + turn as i64 * 20_000,
        name: "web".into(),
        id: format!("id-{turn}"),
        message: message(turn),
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
fn each_condition_has_its_own_values() {
    let status = |turn: usize| ["True", "False"][turn % 2];
    for wording in [
        "Status condition transitioned, Type: @, Status: Unknown -> #, Reason: PodsNotReady",
        "Condition @ status changed from Unknown to #",
    ] {
        let alarms_with = |conditions: usize| {
            let line = |turn: i64| {
                let condition = format!("Step{}", turn as usize % conditions);
                wording.replace('@', &condition).replace('#', status(turn as usize))
            };
            alarms(&scan(log_of(20_000, line)))
        };
        assert_eq!(
            (alarms_with(20), alarms_with(1)),
            (vec![], vec!["flapping web".into()]),
            "{wording}"
        );
    }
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
    for of_child in ["Removing finalizer from Certificate", "Pod not found, it must be deleted"] {
        assert_eq!(lives(of_child), ["flapping web"], "{of_child}");
    }
}

#[test]
fn a_few_quick_lives_are_no_hot_loop_but_very_many_are() {
    let alarms_of = |lives: usize| {
        let steps = ["Adding finalizer", "Checking", "Checking", "Removing finalizer"];
        let line = |turn: usize| Line {
            millis: START + turn as i64 * 100,
            name: "web".into(),
            id: format!("id-{turn}"),
            message: steps[turn % 4].into(),
            ..Line::default()
        };
        alarms(&scan((0..4 * lives).map(|turn| zap_json(&line(turn)) + "\n").collect::<String>()))
    };
    assert_eq!((alarms_of(12), alarms_of(30)), (vec![], vec!["hot-loop web".into()]));
    let fight = |turn: i64| ["Adding finalizer", "Removing finalizer"][turn as usize % 2].into();
    assert_eq!(alarms(&scan(log_of(100, fight))), ["hot-loop web"]);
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

#[test]
fn a_field_may_say_which_condition_has_changed() {
    let alarms_with = |conditions: usize| {
        alarms_saying(
            |turn| format!("Condition changed from Unknown to {}", ["True", "False"][turn % 2]),
            |turn| vec![("type", format!("Step{}", turn % conditions))],
        )
    };
    assert_eq!((alarms_with(12), alarms_with(1)), (vec![], vec!["flapping web".into()]));
}

#[test]
fn an_events_type_names_no_condition() {
    let found = alarms_saying(
        |turn| format!("Status changed from {}", ["True to False", "False to True"][turn % 2]),
        |turn| vec![("type", ["Warning", "Normal"][turn % 2].into())],
    );
    assert_eq!(found, ["flapping web"]);
}

#[test]
fn the_generation_that_a_write_gives_a_child_is_no_new_input() {
    let alarms_of = |message: &str, keys: [&'static str; 2]| {
        let line = |turn: i64| {
            let value = |key| if key == "generation" { turn.to_string() } else { "api".into() };
            zap_json(&Line {
                millis: START + turn * 500,
                name: "web".into(),
                id: format!("id-{turn}"),
                message: message.into(),
                fields: keys.map(|key| (key, value(key))).into(),
                error: None,
            })
        };
        alarms(&scan((0..40).map(|turn| line(turn) + "\n").collect::<String>()))
    };
    let (after, before) = (["deployment", "generation"], ["generation", "deployment"]);
    assert_eq!(alarms_of("Updated Deployment", after), ["hot-loop web"]);
    assert_eq!(alarms_of("Updated Deployment", before), [""; 0]);
    for message in ["Looking at Deployment", "Updated Deployment status", "Updated the spec"] {
        assert_eq!(alarms_of(message, after), [""; 0], "{message}");
    }
}

#[test]
fn a_long_cycle_of_phases_flaps_if_it_goes_through_a_failure() {
    let alarms_of = |last: &'static str, gap: i64, edits: i64| {
        let line = |turn: i64| {
            let phase = ["Pending", "InstallReady", "Installing", last][turn as usize % 4];
            zap_json(&Line {
                millis: START + turn * gap,
                name: "web".into(),
                id: format!("id-{turn}"),
                message: "Checking".into(),
                fields: vec![
                    ("phase", phase.into()),
                    ("generation", (turn / 4 * edits).to_string()),
                ],
                error: None,
            })
        };
        alarms(&scan((0..22).map(|turn| line(turn) + "\n").collect::<String>()))
    };
    assert_eq!(alarms_of("Failed", 10_000, 0), ["flapping web"]);
    for (last, gap, edits) in
        [("Failed", 100_000, 0), ("Failed", 10_000, 1), ("Failover", 10_000, 0)]
    {
        assert_eq!(alarms_of(last, gap, edits), [""; 0], "{last} {gap} {edits}");
    }
    assert_eq!(alarms_of("Succeeded", 10_000, 0), [""; 0]);
}
