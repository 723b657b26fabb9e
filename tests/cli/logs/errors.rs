//! Errors that are worded differently each time, or come only now and then.

use fastrand::Rng;
use hotloop::report::{Report, Severity};
use serde_json::json;

use super::history::{Line, START};
use super::syntaxes::zap_json;
use crate::support::{alarms, scan};

/// Thirty passes of `web`, 10 s apart, each with its errors or else up to date.
fn report_of(mut errors: impl FnMut(i64) -> Vec<String>) -> Report {
    let mut log = String::new();
    for turn in 0..30 {
        let line = |message: &str, error| Line {
            millis: START + turn * 10_000,
            name: "web".into(),
            id: format!("id-{turn}"),
            message: message.into(),
            error,
            ..Line::default()
        };
        let errors = errors(turn);
        let quiet = errors.is_empty().then(|| line("Service is up to date", None));
        let failed = errors.into_iter().map(|error| line("Step failed", Some(error)));
        log.extend(failed.chain(quiet).map(|line| zap_json(&line) + "\n"));
    }
    scan(log)
}

#[test]
fn an_error_is_the_same_whatever_token_or_order_varies() {
    fn token(rng: &mut Rng, len: usize) -> String {
        (0..len).map(|_| rng.alphanumeric()).collect()
    }
    let wordings: [fn(&mut Rng) -> String; 5] = [
        |rng| format!("login refused. Timestamp: 2025-03-04 10:00:{}Z", rng.u8(10..60)),
        |rng| format!("denied, HostID: {}+{}/{}=", token(rng, 9), token(rng, 40), token(rng, 3)),
        |rng| format!("cannot write /tmp/tmp.{}/config: read-only", token(rng, 10)),
        |rng| format!("cannot write /tmp/chart_{}: read-only", token(rng, 6).to_lowercase()),
        |rng| {
            let mut keys = ["user", "password", "host", "database", "schema", "region"];
            rng.shuffle(&mut keys);
            format!("missing keys: [{}]", keys.join(" "))
        },
    ];
    for wording in wordings {
        let rng = &mut Rng::with_seed(1);
        let report = report_of(|_| vec![wording(rng)]);
        assert_eq!(alarms(&report), ["error-loop web"], "{}", wording(rng));
        assert_eq!(report.findings[0].count, 30, "{}", wording(rng));
    }
}

#[test]
fn errors_about_one_thing_after_another_are_progress() {
    let letter = |turn: i64| char::from(b'a' + turn as u8 % 26);
    let wordings: [&dyn Fn(i64) -> String; 3] = [
        &|turn| format!("pod api-{turn} is not ready"),
        &|turn| format!("deployment shop-{} is not ready", letter(turn)),
        &|turn| format!("waiting for ConfigMa{}", letter(turn)),
    ];
    for wording in wordings {
        assert_eq!(alarms(&report_of(|turn| vec![wording(turn)])), [""; 0], "{}", wording(0));
    }
}

#[test]
fn errors_that_each_repeat_stay_apart() {
    let code = |turn| if turn < 15 { "AccessDenied" } else { "NoSuchBucket" };
    let in_turn = report_of(|turn| vec![format!("upload: {}", code(turn))]);
    assert!(in_turn.findings[0].message.contains("2 causes in turn"));
    let together = report_of(|_| ["a", "b", "c"].map(|it| format!("no secret {it}-tls")).into());
    assert_eq!(together.findings[0].count, 30);
}

#[test]
fn a_loop_that_fails_now_and_then_is_one_error() {
    for (seed, percent) in (0..24).zip([10, 25, 33, 50].into_iter().cycle()) {
        let mut rng = Rng::with_seed(seed);
        let report = report_of(|_| Vec::from_iter((rng.u8(..100) < percent).then(|| "EOF".into())));
        let worst = report.findings.first().map(|finding| (finding.severity, finding.ongoing));
        assert_eq!(worst, Some((Severity::Error, true)), "seed {seed}");
    }
    let report = report_of(|turn| Vec::from_iter((turn % 3 == 0).then(|| "EOF".into())));
    assert_eq!(alarms(&report), ["noop-loop web"]);
    assert!(report.findings[0].message.starts_with("20 passes changed nothing and 10 more failed"));
}

#[test]
fn a_loop_has_recovered_although_the_log_ends_with_its_success() {
    let severity = |last: &str| {
        let passes = std::iter::repeat_n("Checking|!", 9).chain(last.split(';'));
        let pass = |(turn, messages): (i64, &str)| -> String {
            let line = |message: &str| Line {
                millis: START + 5000 * turn.min(9) + turn,
                name: "web".into(),
                id: format!("id-{turn}"),
                message: message.replace('!', "Step failed"),
                error: (message == "!").then(|| "EOF".into()),
                ..Line::default()
            };
            messages.split('|').map(|message| zap_json(&line(message)) + "\n").collect()
        };
        scan((0..).zip(passes).map(pass).collect::<String>()).findings[0].severity
    };
    assert_eq!(severity("Checking|Gadget is ready"), Severity::Warning);
    assert_eq!(severity("Checking;Checking"), Severity::Warning);
    for cut in ["Checking", "Checking|Reloading the cache"] {
        assert_eq!(severity(cut), Severity::Error, "{cut}");
    }
}

#[test]
fn retries_after_a_few_edits_are_no_loop() {
    for seed in 0..20 {
        let (mut rng, mut millis, mut log) = (Rng::with_seed(seed), START, String::new());
        for _ in 0..5 {
            millis += rng.i64(5000..40_000);
            for error in [Some("EOF"), Some("EOF"), None, None] {
                millis += 20;
                let (name, id) = ("web".into(), format!("id-{millis}"));
                let (message, error) = ("Checking".into(), error.map(String::from));
                log += &zap_json(&Line { millis, name, id, message, error, fields: vec![] });
                log += "\n";
            }
        }
        assert_eq!(alarms(&scan(log)), [""; 0], "seed {seed}");
    }
}

#[test]
fn a_stale_cache_that_each_retry_clears_is_no_loop() {
    let alarms_after = |first: &str, error: &str, period: i64, message: &str, retry_after: i64| {
        let run = |turn: i64| {
            let line = |after: i64, message: &str, error: Option<&str>| Line {
                millis: START + turn * period + after,
                name: "web".into(),
                id: format!("id-{turn}-{message}"),
                message: message.into(),
                error: error.map(String::from),
                ..Line::default()
            };
            let failed = line(0, message, Some(error));
            [
                Line { message: first.into(), error: None, ..failed.clone() },
                failed,
                line(retry_after, "Checking", None),
            ]
            .map(|line| zap_json(&line) + "\n")
        };
        alarms(&scan((0..12).flat_map(run).collect::<String>()))
    };
    let absent = "Job \"backup\" not found";
    let alarms_of =
        |period, message, after| alarms_after("Created Job", absent, period, message, after);
    for (first, error) in [("Created Job", "migration failed"), ("Checking", absent)] {
        assert_eq!(alarms_after(first, error, 120_000, "Reconciler error", 5), ["error-loop web"]);
    }
    for period in [60_000, 600_000] {
        for soon in [0, 5, 1000] {
            assert_eq!(alarms_of(period, "Reconciler error", soon), [""; 0], "{period} {soon}");
        }
        assert_eq!(alarms_of(period, "Reconciler error", period / 2), ["error-loop web"]);
        assert_eq!(alarms_of(period, "Backup failed", 5), ["error-loop web"], "{period}");
    }
    assert_eq!(alarms_of(10_000, "Reconciler error", 5), ["error-loop web"]);
}

#[test]
fn a_logger_need_not_have_the_name_of_its_controller() {
    // The author's lines come every 10 s; the framework's errors after every `nth`, so much later.
    let report_of = |message: &str, nth: i64, after: f64| {
        let pass = |turn: i64| {
            let at = (START / 1000 + 10 * turn) as f64;
            let own = json!({"level": "info", "ts": at, "logger": "controllers.Redis",
                "msg": message, "redis": "shop/web"});
            let error = json!({"level": "error", "ts": at + after, "msg": "Reconciler error",
                "controller": "cache", "controllerKind": "Cache", "namespace": "shop", "name": "web",
                "reconcileID": format!("id-{turn}"), "error": "EOF"});
            std::iter::once(own).chain((turn % nth == 0).then_some(error))
        };
        scan((0..30).flat_map(pass).map(|line| format!("{line}\n")).collect::<String>())
    };
    let report = report_of("Reconciling", 1, 0.02);
    assert_eq!(alarms(&report), ["error-loop web"]);
    assert_eq!(report.findings[0].controller.as_deref(), Some("cache"));
    assert_eq!(
        (report.summary.objects, report.summary.reconciles, report.summary.errors),
        (1, 30, 30)
    );
    for (message, nth, after) in
        [("Reconciling", 1, 4.0), ("Reconciling", 3, 0.02), ("Redis is up to date", 1, 0.02)]
    {
        let two_controllers = report_of(message, nth, after);
        assert_eq!((two_controllers.summary.objects, two_controllers.findings.len()), (2, 2));
    }
}

#[test]
fn an_error_keeps_its_text_however_much_is_quoted_later() {
    let line = |turn: i64| {
        let error = (20..26).contains(&turn).then(|| "no route".into());
        // Runs of alike passes get quoted.
        let message = ["Checking", "Looking", "Probing"][turn as usize / 20 % 3].into();
        let (name, id) = ("web".into(), format!("id-{turn}"));
        zap_json(&Line { millis: START + turn * 60_000, name, id, message, error, fields: vec![] })
    };
    let report = scan((0..900).map(|turn| line(turn) + "\n").collect::<String>());
    assert_eq!(report.findings[0].error.as_deref(), Some("no route"));
    assert!(report.findings[0].evidence[0].text.contains("no route"));
}
