//! `--output`, and outputs that cannot be written.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Stdio};

use super::stage::{BINARY, HEALTHY, LOOP, Outcome, Stage};

fn files(stage: &Stage) -> Vec<String> {
    let entries = fs::read_dir(stage.path("")).unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn interrupt(stage: &Stage, child: &Child) {
    Outcome::of(stage.command("sh").args(["-c", &format!("kill -INT {}", child.id())])).exits(0);
}

#[test]
fn one_scan_writes_each_format_as_standard_output_would_get_it() {
    let stage = Stage::with(&[LOOP]);
    let formats = ["github", "html", "json", "junit", "sarif", "text"];
    let outputs = formats.map(|format| format!("--output {format}={format}")).join(" ");
    stage.run(&format!("op.log {outputs}")).exits(1);
    for format in formats {
        assert_eq!(stage.read(format), stage.run(&format!("op.log --format {format}")).stdout);
    }
    assert_eq!(files(&stage).len(), formats.len() + 1);
    let mode = |name| fs::metadata(stage.path(name)).unwrap().permissions().mode();
    assert_eq!(mode("json"), mode("op.log"));
}

#[test]
fn an_output_that_fails_is_no_pass_and_the_others_are_written() {
    let stage = Stage::with(&[HEALTHY]);
    let run = stage.run("op.log --output html=gone/a.html --output json=a.json");
    let report = run.exits(2).says("cannot write gone/a.html").json();
    assert_eq!(report["gate"]["passed"], false);
    assert_eq!(files(&stage), ["a.json", "op.log"]);
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file_and_nothing_else() {
    let stage = Stage::with(&[HEALTHY]);
    stage.write("a.html", "old");
    let line = format!("ulimit -f 1; exec '{BINARY}' op.log --output html=a.html");
    Outcome::of(stage.command("sh").args(["-c", &line])).exits(2).says("cannot write a.html");
    assert_eq!(stage.read("a.html"), "old");
    assert_eq!(files(&stage), ["a.html", "op.log"]);
}

#[test]
fn a_job_summary_that_runs_out_of_room_is_left_as_it_was() {
    let (stage, earlier) = (Stage::with(&[LOOP]), "earlier\n".repeat(60));
    stage.write("summary.md", &earlier);
    let line = format!("ulimit -f 1; exec '{BINARY}' op.log --format github");
    let mut command = stage.command("sh");
    command.env("GITHUB_STEP_SUMMARY", "summary.md").args(["-c", &line]);
    Outcome::of(&mut command).exits(2).says("cannot write the job summary");
    assert_eq!(stage.read("summary.md"), earlier);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_no_pass() {
    let (stage, full) = (Stage::with(&[HEALTHY]), File::create("/dev/full").unwrap());
    Outcome::of(stage.command(BINARY).arg("op.log").stdout(full)).exits(2).says("standard output");
}

#[test]
fn a_closed_pipe_leaves_the_verdict_and_the_files_as_they_are() {
    for (passes, status) in [(LOOP, 1), (HEALTHY, 0)] {
        let (stage, (_, closed)) = (Stage::with(&[passes]), std::io::pipe().unwrap());
        let mut command = stage.command(BINARY);
        command.args(["op.log", "--output", "json=a.json"]).stdout(closed.try_clone().unwrap());
        assert!(!Outcome::of(&mut command).exits(status).stderr.contains("pipe"));
        Outcome::of(command.stderr(closed)).exits(status);
        assert_eq!(stage.read("a.json"), stage.run("op.log").stdout);
    }
}

#[test]
fn ctrl_c_during_a_write_leaves_whole_files_and_no_pass() {
    // The named pipe holds hotloop among its outputs until the signal has been sent.
    let stage = Stage::with(&[HEALTHY]);
    Outcome::of(stage.command("mkfifo").args(["first", "second"])).exits(0);
    let outputs = ["--output=json=first", "--output=json=second", "--output=json=a.json"];
    let mut child = stage.command(BINARY).arg("op.log").args(outputs).spawn().unwrap();
    let report = stage.read("first");
    interrupt(&stage, &child);
    stage.read("second");
    assert_eq!(child.wait().unwrap().code(), None);
    assert_eq!(stage.read("a.json"), report);
    assert_eq!(files(&stage), ["a.json", "first", "op.log", "second"]);
}

/// Starts a scan of `a.pipe` and `op.log`, and holds it in the first until the pipe is dropped.
fn held_scan(stage: &Stage) -> (Child, File) {
    Outcome::of(stage.command("mkfifo").arg("a.pipe")).exits(0);
    let arguments = ["a.pipe", "op.log", "--threads=1", "--allow-empty", "--output=json=a.json"];
    let mut command = stage.command(BINARY);
    let child = command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    (child.unwrap(), File::create(stage.path("a.pipe")).unwrap())
}

#[test]
fn ctrl_c_during_a_scan_leaves_the_old_file_and_no_pass() {
    let stage = Stage::with(&[HEALTHY]);
    stage.write("a.json", "old");
    let (mut child, _pipe) = held_scan(&stage);
    interrupt(&stage, &child);
    assert_eq!(child.wait().unwrap().code(), None);
    assert_eq!(stage.read("a.json"), "old");
    assert_eq!(files(&stage), ["a.json", "a.pipe", "op.log"]);
}

#[test]
fn a_file_that_is_truncated_during_a_scan_is_no_pass() {
    let stage = Stage::with(&[LOOP]);
    let (mut child, pipe) = held_scan(&stage);
    stage.log("op.log", &[HEALTHY]);
    drop(pipe);
    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert!(stage.read("a.json").contains("op.log: truncated while it was read"));
}

#[test]
fn a_link_is_written_through() {
    let stage = Stage::with(&[HEALTHY]);
    stage.write("real.json", "old");
    symlink("real.json", stage.path("link.json")).unwrap();
    let run = stage.run("op.log --output json=link.json").exits(0);
    assert_eq!(stage.read("real.json"), run.stdout);
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let stage = Stage::with(&[HEALTHY]);
    let log = stage.read("op.log");
    stage.run("op.log --output json=./op.log").exits(2).says("one of the inputs");
    assert_eq!(stage.read("op.log"), log);
    stage.run("op.log --output json=a --output html=a").exits(2).says("the same file");
}
