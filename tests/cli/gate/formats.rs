//! What each format holds, and what none lets through.

use std::collections::HashSet;

use roxmltree::Document;
use serde_json::Value;

use super::stage::{BINARY, HEALTHY, HOSTILE, LOOP, Outcome, Passes, Stage, assert_valid, service};

const FORMATS: [&str; 7] = ["json", "text", "sarif", "junit", "github", "html", "markdown"];

/// A loop that fails, one that is allowed, one with hostile text, and an input that is missing.
fn mixed(format: &str) -> Outcome {
    let hostile = Passes { name: HOSTILE, error: Some(HOSTILE), ..LOOP };
    let stage = Stage::with(&[]);
    stage.log("a,b%:é.log", &[LOOP, Passes { name: "polls", ..LOOP }, hostile]);
    stage.write("hotloop.toml", "[[allow]]\nname = 'polls'\nreason = 'on purpose'");
    stage.run(&format!("./a,b%:é.log ##[gone.log --format {format}")).exits(2)
}

#[test]
fn log_text_stays_text_in_every_format() {
    for format in FORMATS {
        let Outcome { stdout, stderr, .. } = mixed(format);
        assert!(stdout.contains("alert(1)"), "{format} lost the text: {stdout}");
        for text in [&stdout, &stderr] {
            assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{format}: {text:?}");
            assert!(!text.contains("##["), "{format}: {text}");
            let mut commands = text.lines().filter(|line| line.trim_start().starts_with("::"));
            assert!(commands.all(|line| format == "github" && line.contains("title=")), "{text}");
        }
        if ["junit", "html", "markdown"].contains(&format) {
            assert!(!stdout.contains("<img"), "{format}: {stdout}");
        }
    }
}

#[test]
fn secrets_are_masked_in_every_format() {
    let error = r#"dial postgres://app:hunterTwo@db: denied for Bearer abc-def-ghi, {"password":"swordfish"}"#;
    let stage = Stage::with(&[Passes { error: Some(error), ..LOOP }]);
    for format in FORMATS {
        let run = stage.run(&format!("op.log --format {format}")).exits(1).prints("denied");
        for secret in ["hunterTwo", "abc-def-ghi", "swordfish"] {
            assert!(!run.stdout.contains(secret) && !run.stderr.contains(secret), "{run:?}");
        }
    }
    stage.run("op.log --no-mask").prints("hunterTwo");
}

#[test]
fn no_secret_survives_the_way_from_an_error_into_a_finding() {
    let cases = include_str!("../../../fixtures/gate/secrets.txt").replace('¶', "\r");
    let leaks = cases.lines().filter(|case| case.contains('«')).filter_map(|case| {
        let error = format!("failed: {}", case.replace(['«', '»'], "").replace('\r', "\n"));
        let stage = Stage::with(&[Passes { error: Some(&error), ..LOOP }]);
        let report = stage.run("op.log").exits(1).stdout;
        let mut secrets = case.split(['«', '»']).skip(1).step_by(2);
        let leak = secrets.find_map(|secret| report.lines().find(|line| line.contains(secret)));
        leak.map(str::to_owned)
    });
    assert_eq!(leaks.collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs scripts/services"]
fn sarif_is_valid_against_its_schema() {
    let schema = std::fs::read_to_string(service("HOTLOOP_TEST_SARIF_SCHEMA")).unwrap();
    // Its pattern for languages has a stray bracket, which a strict validator refuses.
    let schema: Value = serde_json::from_str(&schema.replace("{2}]?$", "{2}?$")).unwrap();
    assert_valid(&schema, &mixed("sarif").json());
    let stage = Stage::with(&[LOOP]);
    stage.run("op.log --output json=base.json");
    assert_valid(&schema, &stage.run("op.log --baseline base.json --format sarif").json());
    assert_valid(&schema, &Stage::with(&[HEALTHY]).run("op.log --format sarif").json());
}

#[test]
fn sarif_locates_results_and_suppresses_allowed_ones() {
    let run = &mixed("sarif").json()["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    let results = run["results"].as_array().unwrap();
    assert_eq!(results.len(), 3);
    assert_eq!(results.iter().filter(|result| result["suppressions"].is_array()).count(), 1);
    let place = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%2Cb%25%3A%C3%A9.log");
}

#[test]
fn junit_counts_match_its_cases() {
    let xml = mixed("junit").stdout;
    let document = Document::parse(&xml).unwrap();
    let all = |tag: &'static str| document.descendants().filter(move |node| node.has_tag_name(tag));
    let suite = all("testsuite").next().unwrap();
    for (tag, total, count) in [
        ("testcase", "tests", 4),
        ("failure", "failures", 2),
        ("error", "errors", 1),
        ("skipped", "skipped", 1),
    ] {
        assert_eq!((all(tag).count(), suite.attribute(total)), (count, Some(&*count.to_string())));
    }
}

#[test]
fn junit_has_a_passing_case_when_all_is_well_and_never_repeats_a_name() {
    let healthy = Stage::with(&[HEALTHY]).run("op.log --format junit").exits(0);
    assert!(!healthy.prints("<testcase").stdout.contains("<failure"));

    let stage = Stage::with(&[]);
    stage.log("ci/1/pods/shop_operator-0_manager.log", &[LOOP]);
    stage.log("ci/2/pods/shop_operator-0_manager.log", &[Passes { count: 13, ..LOOP }]);
    let xml = stage.run("ci --format junit").exits(1).stdout;
    let document = Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    assert_eq!(cases.map(|case| case.attribute("name")).collect::<HashSet<_>>().len(), 3);
}

#[test]
fn github_gets_annotations_and_adds_to_the_job_summary() {
    mixed("github").prints("::error file=a%2Cb%25%3Aé.log,line=").prints("::notice file=");

    let stage = Stage::with(&[LOOP]);
    stage.write("summary.md", "earlier\n");
    let mut command = stage.command(BINARY);
    command.args(["op.log", "--format", "github"]).env("GITHUB_STEP_SUMMARY", "summary.md");
    Outcome::of(&mut command).exits(1);
    assert!(stage.read("summary.md").starts_with("earlier\n## hotloop failed: 1 error"));
}
