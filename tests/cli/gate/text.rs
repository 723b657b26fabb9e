//! The text report.

use super::stage::{BINARY, HEALTHY, LOOP, Outcome, Passes, Stage};

fn names(count: u8) -> Vec<String> {
    (0..count)
        .map(|n| format!("cart-{}{}", (b'a' + n / 26) as char, (b'a' + n % 26) as char))
        .collect()
}

#[test]
fn a_loop_is_shown_with_its_timeline_and_lines() {
    let run = Stage::with(&[LOOP]).run("op.log --format text").exits(1);
    assert!(run.stdout.starts_with("error noop-loop  Cart shop/main (cart)\n"), "{}", run.stdout);
    assert!(!run.stdout.contains('\x1b') && run.stderr.is_empty());
    run.prints("○·").prints("op.log:").prints("FAILED: 1 error");
}

#[test]
fn a_terminal_gets_coloured_text_that_fits_it() {
    let stage = Stage::with(&[LOOP]);
    let on_terminal = |prefix: &str| {
        let line = format!("stty cols 60 rows 20; {prefix} '{BINARY}' op.log");
        let mut script = stage.command("script");
        script.args(["-qec", &line, "/dev/null"]).env("TERM", "xterm").env_remove("NO_COLOR");
        Outcome::of(&mut script).exits(1).prints("FAILED").stdout
    };
    assert!(on_terminal("").contains("\x1b[31m"));
    let plain = on_terminal("NO_COLOR=1");
    assert!(plain.lines().all(|line| line.trim_end().chars().count() <= 60), "{plain}");
}

#[test]
fn objects_that_fail_for_one_cause_are_one_group() {
    let (names, error) = (names(30), Some("dial tcp 10.0.0.1:5432: connection refused"));
    let objects: Vec<_> = names.iter().map(|name| Passes { name, error, ..LOOP }).collect();
    let stage = Stage::with(&objects);
    let run = stage.run("op.log --format text").exits(1).prints("30 Cart objects (cart)");
    assert_eq!(run.stdout.matches("error error-loop").count(), 1, "{}", run.stdout);
    let all = stage.run("op.log --format text --all").stdout;
    assert_eq!(all.matches("error error-loop").count(), 30);
}

#[test]
fn many_findings_fit_on_two_screens() {
    for count in [20, 200] {
        let names = names(count);
        let objects: Vec<_> = names.iter().map(|name| Passes { name, ..LOOP }).collect();
        let run =
            Stage::with(&objects).run("op.log --format text").prints(&format!("{count} errors"));
        assert!(run.stdout.lines().count() <= 100, "{}", run.stdout);
    }
}

#[test]
fn a_fault_is_shown_once_with_the_runs_that_have_it() {
    let stage = Stage::with(&[]);
    let later = Passes { start: "2025-04-01T10:00:00Z", ..LOOP };
    for (run, passes) in [(1001, LOOP), (1002, HEALTHY), (1003, later)] {
        stage.log(&format!("ci/{run}/pods/shop_operator-0_manager.log"), &[passes]);
    }
    let run = stage.run("ci --format text").exits(1);
    assert_eq!(run.stdout.matches("error noop-loop").count(), 1, "{}", run.stdout);
    run.prints("in 2 of 3 runs, first seen 2025-03-01 10:00, last seen 2025-04-01 10:01");
}
