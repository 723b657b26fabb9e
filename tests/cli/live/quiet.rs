use super::*;

/// Every 15 s, with two missed beats.
const BEATS: [u32; 12] = [0, 15, 30, 45, 60, 75, 90, 120, 150, 165, 180, 195];

fn waiting_on(args: &[&str], log: &str) -> Outcome {
    Running::start(&mut hotloop(args)).write(log).outcome()
}

#[test]
fn a_controller_that_has_settled_passes() {
    waiting_on(&["--quiet-for", "300ms", "--timeout", "1m"], &pass("a", 0.0)).exits(0);
}

#[test]
fn a_missed_beat_is_not_quiet() {
    // With three passes there is no finding yet, but there is a period.
    for beats in [3, 7, 8] {
        let last = f64::from(BEATS[beats - 1]);
        let log = passes("a", BEATS[..beats].to_vec()) + &chatter(last + 30.0);
        waiting_on(&["--quiet-for", "100ms", "--timeout", "1s"], &log).exits(1).says("shop/a");
    }
}

#[test]
fn a_loop_that_has_ended_passes_with_a_warning() {
    let log = passes("a", BEATS) + &chatter(195.0 + 44.5);
    let outcome = waiting_on(&["--quiet-for", "100ms", "--timeout", "1m"], &log).exits(0);
    assert_eq!(outcome.findings()[0]["severity"], "warning");
}

#[test]
fn a_gap_in_the_backlog_is_not_quiet() {
    let log = pass("b", -500.0) + &chatter(-100.0) + &passes("a", BEATS);
    waiting_on(&["--quiet-for", "500ms", "--timeout", "2s"], &log).exits(1);
}

#[test]
fn chatter_does_not_break_the_quiet() {
    let mut running = Running::start(&mut hotloop(&["--quiet-for", "500ms", "--timeout", "1m"]));
    running.write(&pass("a", 0.0));
    let mut stdin = running.child.stdin.take().unwrap();
    thread::spawn(move || {
        (1..).try_for_each(|tick| {
            thread::sleep(Duration::from_millis(20));
            stdin.write_all(chatter(f64::from(tick) / 50.0).as_bytes())
        })
    });
    running.outcome().exits(0);
}

#[test]
fn a_slow_resync_is_not_waited_for() {
    let log = passes("a", (0..10).map(|beat| beat * 600));
    waiting_on(&["--quiet-for", "100ms", "--timeout", "1m"], &log).exits(0);
}

#[test]
fn an_allowed_or_filtered_loop_is_not_waited_for() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("hotloop.toml");
    std::fs::write(&config, "[[allow]]\nname = \"a\"\nreason = \"polls by design\"\n").unwrap();
    let log = pass("b", 0.0) + &passes("a", BEATS);
    for extra in [["--config", config.to_str().unwrap()], ["--name", "b"]] {
        waiting_on(&[["--quiet-for", "100ms"], ["--timeout", "20s"], extra].concat(), &log)
            .exits(0);
    }
}

#[test]
fn input_that_ends_passes_only_if_it_shows_the_quiet() {
    let args = ["--quiet-for", "30s"];
    run_on(&args, &(pass("a", 0.0) + &chatter(31.0))).exits(0);
    run_on(&args, &(pass("a", 0.0) + &chatter(29.0))).exits(2).says("ended");
    run_on(&args, &(passes("a", BEATS) + &chatter(195.0 + 31.0))).exits(1);
}

#[test]
fn a_log_with_nothing_in_it_is_no_pass() {
    waiting_on(&["--quiet-for", "100ms", "--timeout", "500ms"], "").exits(2).says("--allow-empty");
    waiting_on(&["--quiet-for", "100ms"], "").exits(2);
    waiting_on(&["--quiet-for", "100ms", "--allow-empty"], "").exits(0);
}

#[test]
fn ctrl_c_before_the_quiet_is_no_pass() {
    let args = ["--follow", "--quiet-for", "1h", "--fail-on", "error"];
    let mut running = Running::start(&mut hotloop(&args));
    running.write(&(passes("a", BEATS) + &chatter(280.0))).await_finding_on("a");
    let outcome = running.interrupt().exits(2).says("interrupted");
    assert_eq!(outcome.report["gate"]["passed"], false);
}
