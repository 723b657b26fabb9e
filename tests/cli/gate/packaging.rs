//! The GitHub action, the workflows and the release scripts.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::reference::example;
use super::stage::{BINARY, HEALTHY, LOOP, Outcome, Stage, repository, service};

fn path_with(folder: &Path) -> String {
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// Runs the steps of action.yml as a runner would.
fn run_action(stage: &Stage, with: &[(&str, &str)]) -> Outcome {
    let text = fs::read_to_string(repository().join("action.yml")).unwrap();
    let action: Value = serde_saphyr::from_str(&text).unwrap();
    let evaluate = |expression: &Value| {
        let name = expression.as_str().unwrap().trim_start_matches("${{ inputs.");
        let name = name.trim_end_matches(" }}");
        let given = with.iter().find(|(input, _)| *input == name).map(|(_, value)| *value);
        given.or(action["inputs"][name]["default"].as_str()).unwrap_or_default()
    };
    let steps = action["runs"]["steps"].as_array().unwrap().iter().map(|step| {
        let variables = step["env"].as_object().unwrap().iter();
        Outcome::of(
            (stage.command("bash").args(["-c", step["run"].as_str().unwrap()]))
                .envs(variables.map(|(name, value)| (name, evaluate(value))))
                .env("PATH", path_with(Path::new(BINARY).parent().unwrap()))
                .env("GITHUB_ACTION_PATH", repository())
                .env("GITHUB_OUTPUT", "outputs"),
        )
    });
    steps.reduce(|earlier, later| if earlier.status == Some(0) { later } else { earlier }).unwrap()
}

#[test]
fn the_action_gates_annotates_and_leaves_reports() {
    let stage = Stage::with(&[HEALTHY]);
    stage.log("my $(logs)/op.log", &[LOOP]);
    let paths = ("paths", "my $(logs)/*.log\n\n");
    run_action(&stage, &[paths]).exits(1).prints("::error file=my $(logs)/op.log");
    assert_eq!(stage.read("outputs"), "status=1\n");
    assert_eq!(fs::read_dir(stage.path("hotloop-reports")).unwrap().count(), 4);
    run_action(&stage, &[paths, ("max-noop-rate", "10/min")]).exits(0);
    run_action(&stage, &[paths, ("args", "--name m*\n--fail-on never")]).exits(0);
    run_action(&stage, &[("paths", "")]).exits(2);
}

#[test]
fn a_release_has_its_files_and_a_complete_krew_manifest() {
    let (stage, scripts) = (Stage::with(&[]), repository().join("packaging"));
    // A debug build is slow to compress.
    stage.write("hotloop", format!("#!/bin/sh\nexec '{BINARY}' \"$@\"\n"));
    Outcome::of(stage.command("chmod").args(["+x", "hotloop"])).exits(0);
    let run = |script: &str, arguments: [&str; 3]| {
        Outcome::of(stage.command(scripts.join(script)).args(arguments)).exits(0)
    };
    for platform in ["linux-amd64", "linux-arm64", "darwin-arm64"] {
        run("archive.sh", ["./hotloop", platform, "dist"]);
    }
    let manifest = run("krew.sh", ["v1.2.3", "https://example.com/hotloop", "dist"]).stdout;
    assert!(!manifest.contains('@'), "{manifest}");
    let manifest: Value = serde_saphyr::from_str(&manifest).unwrap();
    for platform in manifest["spec"]["platforms"].as_array().unwrap() {
        let name = platform["uri"].as_str().unwrap().rsplit('/').next().unwrap();
        let archive = format!("dist/{name}");
        Outcome::of(stage.command("shasum").args(["-a", "256", &archive]))
            .prints(platform["sha256"].as_str().unwrap());
        Outcome::of(stage.command("tar").args(["-tf", &archive]))
            .prints("hotloop\nLICENSE\nhotloop.1\n");
    }
}

#[test]
#[ignore = "needs scripts/services"]
fn the_workflows_the_action_and_its_recipe_pass_actionlint() {
    let (stage, linters) = (Stage::with(&[]), service("HOTLOOP_TEST_LINTERS"));
    let copied = [".github", "action.yml"].map(|name| repository().join(name));
    Outcome::of(stage.command("cp").arg("-r").args(copied).arg(".")).exits(0);
    // actionlint finds local actions from the root of a checkout.
    fs::create_dir(stage.path(".git")).unwrap();
    let lint = |recipe: &str| {
        stage.write(".github/workflows/recipe.yml", recipe);
        Outcome::of(stage.command("actionlint").env("PATH", path_with(&linters)))
    };
    let recipe = example("ci.md", "yaml").replace("OWNER/hotloop@v0.1.0", "./");
    lint(&recipe).exits(0);
    lint(&recipe.replace("paths:", "logs:")).exits(1).prints("missing input \"paths\"");

    let scripts = repository().join("packaging/**/*.sh");
    let scripts = glob::glob(scripts.to_str().unwrap()).unwrap().map(Result::unwrap);
    Outcome::of(stage.command(linters.join("shellcheck")).args(scripts)).exits(0);
}
