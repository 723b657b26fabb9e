//! `kinds`, `schema`, `completions` and `man`, and the docs that must agree with them.

use std::fs;

use serde_json::Value;

use super::stage::{LOOP, Outcome, Stage, assert_valid, repository};

fn doc(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

/// The first code block of a page in this language.
pub fn example(page: &str, language: &str) -> String {
    let page = doc(page);
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

#[test]
fn kinds_are_listed() {
    let stage = Stage::with(&[]);
    let (text, list) =
        (stage.run("kinds").exits(0).stdout, stage.run("kinds --format json").json());
    let kinds = list.as_array().unwrap();
    assert_eq!(kinds.len(), 8);
    assert!(kinds.iter().all(|kind| text.contains(kind["kind"].as_str().unwrap())));
}

#[test]
fn a_report_is_valid_against_the_schema() {
    let stage = Stage::with(&[LOOP]);
    let report = stage.run("op.log gone.log").json();
    for command in ["schema", "schema report"] {
        let schema = stage.run(command).exits(0).json();
        assert_valid(&schema, &report);
        assert!(!jsonschema::is_valid(&schema, &serde_json::json!({"findings": 1})));
    }
    assert!(stage.run("schema").json()["$defs"]["Config"]["properties"]["allow"].is_object());
}

#[test]
fn the_documented_config_loads_and_the_docs_have_every_key() {
    let (stage, text) = (Stage::with(&[LOOP]), example("config.md", "toml"));
    stage.write("hotloop.toml", text.replace("shop-*", "shop").replace("2030", "2999"));
    stage.run("op.log").exits(0).says("allowed");

    let schema = stage.run("schema config").json();
    let config: Value = toml::from_str(&text.replace("2030-06-30", "'2030-06-30'")).unwrap();
    assert_valid(&schema, &config);
    let page = doc("config.md");
    for key in schema["properties"].as_object().unwrap().keys() {
        assert!(
            page.contains(&format!("`{key}`")) || page.contains(&format!("[[{key}]]")),
            "{key}"
        );
    }
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    let stage = Stage::with(&[]);
    for shell in ["zsh", "fish", "bash"] {
        let script = stage.run(&format!("completions {shell}")).exits(0).prints("max-noop-rate");
        stage.write(shell, script.stdout);
    }
    Outcome::of(stage.command("bash").args(["-n", "./bash"])).exits(0);
    stage.run("man").exits(0).prints(".TH hotloop 1").prints(r"max\-noop\-rate");
}
