//! `--shard` and `merge`.

use super::support::{Outcome, Scratch, ci_runs, looping, passes};

/// Writes `0.json` and on.
fn scan_shards(scratch: &Scratch, count: usize, arguments: &[&str]) -> Vec<Outcome> {
    let scan = |index| {
        let outcome = scratch.run(&[&["--shard", &format!("{index}/{count}")], arguments].concat());
        scratch.write(&format!("{index}.json"), outcome.stdout.as_bytes());
        outcome
    };
    (0..count).map(scan).collect()
}

#[track_caller]
fn assert_merge_equals_whole(scratch: &Scratch, arguments: &[&str]) {
    let (merged, whole) = (scratch.run(&["merge", "*.json"]), scratch.run(arguments));
    assert!(!whole.loops().is_empty());
    assert_eq!((merged.status, merged.stdout), (whole.status, whole.stdout), "{}", merged.stderr);
}

#[test]
fn three_shards_merged_equal_the_whole() {
    let scratch = Scratch::with(&ci_runs(7));
    for arguments in [&["ci"][..], &["ci", "gone.log"], &["--max-noop-rate", "2/min", "ci"]] {
        let shards = scan_shards(&scratch, 3, arguments);
        assert!(shards.iter().all(|shard| shard.records() > 0));
        assert_merge_equals_whole(&scratch, arguments);
    }
}

#[test]
fn shards_that_a_windows_shell_redirected_are_merged() {
    let scratch = Scratch::with(&ci_runs(2));
    let shards = scan_shards(&scratch, 2, &["ci"]);
    let [first, second] = [0, 1].map(|index| format!("\u{feff}{}", shards[index].stdout));
    scratch.write("0.json", first.as_bytes());
    scratch.write("1.json", &second.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_merge_equals_whole(&scratch, &["ci"]);
}

#[test]
fn one_large_run_is_split_by_namespace_unless_it_has_an_audit_log() {
    let log = |namespace: &str, file: &str| {
        format!("mg/namespaces/{namespace}/pods/p-0/c/c/logs/{file}.log")
    };
    let bundle = ["a", "b", "c"].map(|name| {
        [(log(name, "previous"), passes(name, -4..0)), (log(name, "current"), looping(name))]
    });
    let scratch = Scratch::with(&bundle.concat());
    let records =
        || scan_shards(&scratch, 3, &["mg"]).iter().map(Outcome::records).collect::<Vec<_>>();
    assert_eq!(records(), [16, 16, 16]);
    assert_merge_equals_whole(&scratch, &["mg"]);

    scratch.write("mg/audit_logs/kube-apiserver/audit.log", b"");
    assert_eq!(records(), [48, 0, 0]);
    assert_merge_equals_whole(&scratch, &["mg"]);
}

#[test]
fn a_shard_with_nothing_to_read_passes() {
    let shards = scan_shards(&Scratch::with(&ci_runs(1)), 3, &["ci"]);
    assert_eq!((shards[2].status, shards[2].records()), (0, 0));
}

#[test]
fn shards_that_do_not_make_one_scan_are_refused() {
    let scratch = Scratch::with(&ci_runs(4));
    scan_shards(&scratch, 2, &["ci"]);
    for (name, arguments) in [
        ("whole", &["ci"][..]),
        ("thirds", &["--shard", "1/3", "ci"]),
        ("less", &["--shard", "1/2", "ci/1001"]),
        ("budget", &["--shard", "1/2", "--max-noop-rate", "9/min", "ci"]),
        ("filtered", &["--shard", "1/2", "--name", "odd", "ci"]),
    ] {
        scratch.write(name, scratch.run(arguments).stdout.as_bytes());
    }
    for (others, cause) in [
        (&[][..], "missing shard 1/2"),
        (&["1.json", "0.json"], "shard 0/2 is repeated"),
        (&["thirds"], "mismatched"),
        (&["less"], "mismatched"),
        (&["budget"], "mismatched"),
        (&["filtered"], "mismatched"),
        (&["whole"], "not the report of a shard"),
        (&["ci/1001/notes.md"], "not a report"),
        (&["gone.json"], "no such file"),
    ] {
        let outcome = scratch.run(&[&["merge", "0.json"], others].concat());
        assert_eq!(outcome.status, 2, "{others:?}");
        assert!(outcome.stderr.contains(cause), "{others:?}: {}", outcome.stderr);
    }
}

#[test]
fn shards_whose_overrides_select_other_objects_are_refused() {
    let scratch = Scratch::with(&ci_runs(2));
    let config = |name| format!("[[override]]\nname = '{name}'\nnoop-passes = 9\n");
    assert_shards_must_agree_on(&scratch, "--config", [config("odd"), config("even")]);
}

#[test]
fn shards_with_other_profiles_are_refused() {
    let scratch = Scratch::with(&ci_runs(2));
    let profile = |key| format!("name = 'own'\n[keys]\ncontroller = ['{key}']\n");
    assert_shards_must_agree_on(&scratch, "--profile", [profile("worker"), profile("loop")]);
}

/// Shards may have a file in different places, but not with different contents.
#[track_caller]
fn assert_shards_must_agree_on(scratch: &Scratch, flag: &str, [one, other]: [String; 2]) {
    let scan = |index: usize, contents: &str| {
        let file = format!("{index}.toml");
        scratch.write(&file, contents.as_bytes());
        let shard = scratch.run(&["--shard", &format!("{index}/2"), flag, &file, "ci"]);
        scratch.write(&format!("{index}.json"), shard.stdout.as_bytes());
    };
    scan(0, &one);
    scan(1, &one);
    assert_merge_equals_whole(scratch, &[flag, "0.toml", "ci"]);
    scan(1, &other);
    let outcome = scratch.run(&["merge", "*.json"]);
    assert_eq!(outcome.status, 2);
    assert!(outcome.stderr.contains("mismatched"), "{}", outcome.stderr);
}

#[test]
fn a_shard_must_be_one_of_its_count_and_not_of_standard_input() {
    let scratch = Scratch::with(&ci_runs(1));
    for (shard, input, cause) in [
        ("3/3", "ci", "I/N"),
        ("0/0", "ci", "I/N"),
        ("1", "ci", "I/N"),
        ("0/2", "-", "standard input"),
    ] {
        let outcome = scratch.run(&["--shard", shard, input]);
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}
