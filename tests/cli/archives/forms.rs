//! One input gives one verdict, in whatever form it comes.

use super::pack::{self, COMPRESSORS};
use super::support::{Outcome, Scratch, ci_runs, files, looping, passes};

#[test]
fn every_archive_equals_its_folder() {
    let runs = ci_runs(3);
    let scratch = Scratch::with(&runs);
    let folder = scratch.run(&["ci"]);
    assert_eq!(folder.loops(), ["odd", "w", "w", "w"]);

    let mut archives = pack::archives(&runs);
    let nested = archives
        .iter()
        .map(|inner| (format!("outer-{}.zip", inner.0), pack::zip(&vec![inner.clone()])));
    archives.extend(nested.collect::<Vec<_>>());
    archives.push(("no-extension".into(), pack::gzip(&pack::tar(&runs))));
    archives.push(("padded.tgz".into(), [pack::gzip(&pack::tar(&runs)), vec![0; 5000]].concat()));
    archives.push(("reversed.tar".into(), pack::tar(&runs.iter().rev().cloned().collect())));
    for (name, bytes) in archives {
        scratch.write(&name, &bytes);
        assert_eq!(scratch.run(&[&name]).verdict(), folder.verdict(), "{name}");
        let piped = Outcome::of(scratch.command(&[]).write_stdin(bytes));
        assert_eq!(piped.verdict(), folder.verdict(), "{name} on standard input");
    }
}

#[test]
fn compression_is_told_by_content_and_may_have_several_members() {
    let log = looping("w");
    let scratch = Scratch::with(&files([("op.log", log.clone())]));
    let plain = scratch.run(&["op.log"]);
    assert_eq!((plain.status, plain.records()), (1, 12));
    for compress in COMPRESSORS {
        scratch.write("op.log", &[compress(&log[..700]), compress(&log[700..])].concat());
        assert_eq!(scratch.run(&["op.log"]).stdout, plain.stdout);
    }
}

#[test]
fn the_report_is_the_same_at_any_thread_count() {
    let runs = ci_runs(20);
    let scratch = Scratch::with(&runs);
    scratch.write("ci.tar", &pack::tar(&runs));
    for input in ["ci", "ci.tar"] {
        let alone = scratch.run(&["--threads", "1", input]);
        assert_eq!(alone.report["summary"]["runs"], 20);
        for threads in ["2", "7"] {
            assert_eq!(scratch.run(&["--threads", threads, input]).stdout, alone.stdout);
        }
    }
}

#[test]
fn an_archive_of_many_runs_equals_its_folder_in_any_order() {
    let mut runs = ci_runs(100);
    let scratch = Scratch::with(&runs);
    scratch.write("sorted.tar", &pack::tar(&runs));
    fastrand::Rng::with_seed(3).shuffle(&mut runs);
    scratch.write("shuffled.tar", &pack::tar(&runs));
    let folder = scratch.run(&["ci"]);
    assert_eq!(folder.loops().len(), 150);
    for archive in ["sorted.tar", "shuffled.tar"] {
        assert_eq!(scratch.run(&[archive]).verdict(), folder.verdict(), "{archive}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn progress_is_drawn_only_on_a_terminal() {
    let scratch = Scratch::with(&ci_runs(3));
    let line = format!("{} ci >/dev/null", super::support::HOTLOOP);
    let mut terminal = assert_cmd::Command::new("script");
    terminal.current_dir(scratch.path("")).env("TERM", "xterm").args(["-qec", &line, "/dev/null"]);
    let screen = Outcome::of(&mut terminal).stdout;
    assert!(["/10 files", "B/s", " left"].iter().all(|part| screen.contains(part)), "{screen}");
    assert!(!scratch.run(&["ci"]).stderr.contains("/10 files"));
}

#[test]
fn a_glob_is_expanded_and_one_without_a_match_is_an_error() {
    let scratch = Scratch::with(&ci_runs(3));
    assert_eq!(scratch.run(&["ci/100[13]/**/*.log"]).loops(), ["w", "w"]);
    scratch.run(&["ci/*.gz"]).assert_refuses("ci/*.gz", "no file matches");
}

#[test]
fn a_file_named_twice_or_copied_counts_once() {
    let log = looping("w");
    let scratch = Scratch::with(&files([
        ("logs/op.log", log.clone()),
        ("logs/backup/copy.gz", pack::gzip(&log)),
    ]));
    let outcome = scratch.run(&["logs/op.log", "./logs/op.log", "logs"]);
    assert_eq!((outcome.records(), outcome.loops()), (12, vec!["w"]));
    assert_eq!(outcome.list("skipped")[0]["path"], "logs/backup/copy.gz");
}

#[test]
fn rotated_files_are_one_timeline_without_a_restart() {
    let scratch = Scratch::with(&files([
        ("op.log.2.gz", pack::gzip(&passes("w", 0..4))),
        ("op.log.1", passes("w", 4..8)),
        ("op.log", passes("w", 8..12)),
    ]));
    let outcome = scratch.run(&["op.log", "op.log.1", "op.log.2.gz"]);
    assert_eq!((outcome.loops(), outcome.list("findings").len()), (vec!["w"], 1));
    assert_eq!(outcome.list("objects")[0]["reconciles"], 12);
}
