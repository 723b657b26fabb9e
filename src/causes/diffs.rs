//! Reads the field paths out of the diffs and patches that a log prints.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use serde_json::Value;

use crate::audit::{differing_paths, pointer_keys};

type Paths = IndexSet<String>;

/// The fields that every one of several passes' diffs changes.
#[derive(Debug, Default, PartialEq)]
pub struct Recurring {
    pub fields: Vec<String>,
    /// Whether it is the same change each time.
    pub identical: bool,
}

pub fn recurring(diffs: &[&str]) -> Recurring {
    let mut kinds: Vec<(Paths, Vec<&str>)> = Vec::new();
    // A pass may print several diffs, such as one for its status and one for a child.
    for &diff in diffs {
        let paths = paths_in(diff);
        match kinds.iter_mut().find(|(shared, _)| !shared.is_disjoint(&paths)) {
            Some((shared, texts)) => {
                shared.retain(|path| paths.contains(path));
                texts.push(diff);
            }
            None => kinds.push((paths, vec![diff])),
        }
    }
    kinds.retain(|(shared, texts)| !shared.is_empty() && texts.len() >= diffs.len().min(2));
    let identical = diffs.len() > 1
        && kinds.iter().all(|(_, texts)| texts.iter().all(|text| *text == texts[0]));
    let fields: Paths = kinds
        .into_iter()
        .flat_map(|(shared, texts)| varying(&shared, &texts).unwrap_or(shared))
        .collect();
    Recurring { identical: identical && !fields.is_empty(), fields: fields.into_iter().collect() }
}

/// A patch also lists what stays as it is. What counts is what differs from one patch to the next.
fn varying(shared: &Paths, patches: &[&str]) -> Option<Paths> {
    let documents: Vec<_> = patches
        .iter()
        .map(|text| document(text).filter(Value::is_object))
        .collect::<Option<_>>()?;
    let steps = documents.windows(2).filter(|pair| pair[0] != pair[1]);
    let varying = steps
        .map(|pair| {
            differing_paths(&pair[0].to_string(), &pair[1].to_string())
                .into_iter()
                .collect::<Paths>()
        })
        .reduce(|a, b| &a & &b)?;
    Some(&varying & shared).filter(|paths| !paths.is_empty())
}

fn paths_in(diff: &str) -> Paths {
    match document(diff) {
        Some(Value::Array(operations)) => operations.iter().filter_map(operation_path).collect(),
        Some(patch) => differing_paths("{}", &patch.to_string()).into_iter().collect(),
        None => marked_lines(diff),
    }
}

/// JSON, or Python's way of printing the same.
fn document(text: &str) -> Option<Value> {
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|,?\)|\(|\b(?:None|True|False)\b"#)
            .expect("it is valid")
    });
    let first =
        |text: &str| serde_json::Deserializer::from_str(text).into_iter::<Value>().next()?.ok();
    let text = Some(text.trim()).filter(|text| text.starts_with(['{', '[', '(']))?;
    first(text).or_else(|| {
        first(&PYTHON.replace_all(text, |token: &regex::Captures<'_>| match &token[0] {
            "(" => "[".to_owned(),
            ")" | ",)" => "]".to_owned(),
            "None" => "null".to_owned(),
            word @ ("True" | "False") => word.to_lowercase(),
            quoted => Value::from(&quoted[1..quoted.len() - 1]).to_string(),
        }))
    })
}

/// The path of a JSON patch's operation, or of kopf's `(operation, path, old, new)`.
fn operation_path(operation: &Value) -> Option<String> {
    let keys: Vec<String> = match operation {
        Value::Object(_) if operation["op"] != "test" => {
            pointer_keys(operation["path"].as_str()?).collect()
        }
        _ => operation[1]
            .as_array()?
            .iter()
            .filter_map(|key| key.as_str().map(str::to_owned))
            .collect(),
    };
    Some(joined(keys.iter().map(String::as_str))).filter(|path| !path.is_empty())
}

/// The fields on the `+` and `-` lines of go-cmp's output or of a diff of YAML or indented JSON.
fn marked_lines(diff: &str) -> Paths {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"^[\t ]?(?<mark>[-+])?(?<indent>\s*(?:- )?)"?(?<key>[A-Za-z][\w./-]*)"?:(?:\s|$)"#,
        )
        .expect("it is valid")
    });
    let mut paths = Paths::new();
    let mut parents: Vec<(usize, &str)> = Vec::new();
    for line in diff.lines() {
        let Some(found) = LINE.captures(line) else { continue };
        let Some(key) = found.name("key") else { continue };
        let depth = line[..key.start()].trim_end_matches('"').chars().count();
        parents.retain(|&(indent, _)| indent < depth);
        parents.push((depth, key.as_str()));
        // The dash of a YAML list's item on an unchanged line is no mark.
        if found.name("mark").is_some() && !line.starts_with(" - ") {
            paths.insert(joined(parents.iter().map(|&(_, key)| key)));
        }
    }
    paths
}

fn joined<'a>(keys: impl Iterator<Item = &'a str>) -> String {
    keys.fold(String::new(), |path, key| match key {
        _ if key.contains('.') || key.bytes().all(|byte| byte.is_ascii_digit()) => {
            format!("{path}[{key}]")
        }
        _ if path.is_empty() => key.to_owned(),
        _ => format!("{path}.{key}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_merge_patches_only_what_differs_is_named() {
        let patch = |at| {
            format!(
                r#"{{"status":{{"conditions":[{{"type":"Ready","status":"True","at":{at}}}]}}}}"#
            )
        };
        let found = recurring(&[&patch(1), &patch(2), &patch(3)]);
        assert_eq!(
            found,
            Recurring { fields: vec!["status.conditions[Ready].at".into()], identical: false }
        );
    }

    #[test]
    fn a_json_patch_that_repeats_is_identical() {
        let patch = r#"[{"op":"remove","path":"/spec/ports/0/protocol"}]"#;
        assert_eq!(
            recurring(&[patch, patch]),
            Recurring { fields: vec!["spec.ports[0].protocol".into()], identical: true }
        );
    }

    #[test]
    fn python_diffs_and_patches_are_read() {
        let diff = "(('change', ('metadata', 'annotations', 'a.io/at'), None, \"it's\"),)";
        assert_eq!(recurring(&[diff]).fields, ["metadata.annotations[a.io/at]"]);
        assert_eq!(recurring(&["{'status': {'ok': True}}"]).fields, ["status.ok"]);
    }

    #[test]
    fn go_cmp_and_yaml_diffs_are_read() {
        let go = "  &v1.Service{\n  \tSpec: v1.ServiceSpec{\n  \t\tType: \"ClusterIP\",\n- \t\tSessionAffinity: \"None\",\n+ \t\tSessionAffinity: \"\",\n  \t},\n  }";
        assert_eq!(recurring(&[go]).fields, ["Spec.SessionAffinity"]);
        let yaml = " spec:\n   paused: false\n-  replicas: 2\n+  replicas: 4\n";
        assert_eq!(recurring(&[yaml]).fields, ["spec.replicas"]);
    }
}
