use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::*;

fn append(path: &Path, text: &str) {
    let mut file = File::options().create(true).append(true).open(path).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

#[test]
fn a_finding_is_announced_while_the_pipe_is_open_and_again_when_it_ends() {
    let mut running = Running::start(&mut hotloop(&["--follow"]));
    let found = running.write(&looping("a", 0)).await_finding_on("a");
    assert_eq!((&found["kind"], &found["severity"]), (&"noop-loop".into(), &"error".into()));
    let ended = running.write(&chatter(400.0)).await_event("ended", |f| f["id"] == found["id"]);
    assert_eq!(ended["severity"], "warning");
    running.close().exits(0);
}

#[test]
fn the_report_equals_a_scan_however_the_bytes_arrive() {
    let log = looping("a", 0) + &looping("b", 200) + "not a record\n" + chatter(340.0).trim_end();
    let mut running = Running::start(&mut hotloop(&["--follow"]));
    let mut random = fastrand::Rng::with_seed(6);
    let mut rest = log.as_str();
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(random.usize(1..300).min(rest.len()));
        running.write(piece);
    }
    assert_eq!(running.close().exits(1).report, run_on(&[], &log).report);
}

#[test]
fn a_file_is_followed_through_both_kinds_of_rotation_until_ctrl_c() {
    let folder = tempfile::tempdir().unwrap();
    let [log, first, second] = ["op.log", "op.log.1", "op.log.2"].map(|n| folder.path().join(n));
    let parts = [looping("a", 0), looping("b", 150), looping("c", 300), looping("d", 450)];
    append(&log, &parts[0]);
    let mut running = Running::start(hotloop(&["--follow"]).arg(&log));
    running.await_finding_on("a");

    fs::rename(&log, &first).unwrap();
    append(&log, &parts[1]);
    running.await_finding_on("b");

    append(&log, &parts[2]);
    fs::copy(&log, &second).unwrap();
    fs::write(&log, &parts[3]).unwrap();
    assert_eq!(running.interrupt().exits(1).verdict(), run_on(&[], &parts.concat()).verdict());
}

fn failed_pass(name: &str, second: f64) -> String {
    pass(name, second)
        .replace(r#"Kiln is up to date""#, r#"Reconciler error","error":"no such host""#)
}

#[test]
fn idle_objects_are_forgotten_and_still_counted() {
    let mut log = looping("early", 0);
    for tick in 0..40_000 {
        let second = 200.0 + f64::from(tick) / 10.0;
        log += &pass(&format!("once{tick}"), second);
        if tick % 150 == 0 {
            log += &pass("steady", second);
        }
    }
    let (followed, scanned) = (run_on(&["--follow"], &log), run_on(&[], &log));
    assert!(followed.report["notes"].to_string().contains("not listed"), "all are listed");
    assert_eq!(followed.verdict(), scanned.verdict());
}

#[test]
fn forgetting_old_passes_keeps_the_verdict() {
    let mut log = looping("early", 0);
    for tick in 0..70_000 {
        let second = 200.0 + f64::from(tick) / 10.0;
        log += &pass("hot", second);
        if tick % 150 == 0 && (tick / 15_000) % 2 == 0 {
            log += &pass("on-and-off", second);
        }
        // Each error is followed by many successes, which must not be forgotten without it.
        if tick % 200 == 50 {
            log += &failed_pass("hot", second + 0.05);
        }
        if tick % 10 == 0 {
            log += &pass(&format!("once-{tick}"), second);
        }
    }
    let (followed, scanned) = (run_on(&["--follow"], &log), run_on(&[], &log));
    assert!(followed.report["notes"].to_string().contains("forgotten"), "nothing was forgotten");
    assert_eq!(followed.verdict(), scanned.verdict());
    assert_eq!(followed.report["objects"], scanned.report["objects"]);
}

#[test]
fn a_timeout_alone_ends_with_the_verdict_of_a_scan() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("op.log");
    for (text, status) in [(pass("a", 0.0), 0), (looping("a", 10), 1)] {
        append(&log, &text);
        Running::start(hotloop(&["--timeout", "300ms"]).arg(&log)).outcome().exits(status);
    }
}

#[test]
fn ctrl_c_before_the_timeout_is_no_pass_unless_following() {
    // More than a pipe holds, so that the program is reading once it is written.
    let log = chatter(0.0).repeat(15_000);
    let interrupted = |args| Running::start(&mut hotloop(args)).write(&log).interrupt();
    interrupted(&["--timeout", "1h"]).exits(2).says("interrupted before the 1h of --timeout");
    interrupted(&["--timeout", "1h", "--follow"]).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_utf8_is_followed() {
    use std::os::unix::ffi::OsStrExt;

    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9.log"));
    append(&log, &looping("a", 0));
    Running::start(hotloop(&["--timeout", "300ms"]).arg(&log)).outcome().exits(1);
}

#[test]
fn what_cannot_be_followed_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("op.log.gz"),
        b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\0\0\0\0\0\0\0\0\0",
    )
    .unwrap();
    fs::create_dir(folder.path().join("logs")).unwrap();
    for path in ["op.log.gz", "logs", "missing.log"] {
        let mut command = hotloop(&["--follow", path]);
        Running::start(command.current_dir(&folder)).outcome().exits(2).says(path);
    }
}
