//! Pod status, as `kubectl get pod -o yaml` or `-o json` prints it.

use serde::Deserialize;

use super::text::contains;
use super::{Stamp, Value};

/// Whole documents are held in memory, up to this size.
pub const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

/// A pod or a list of pods.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    kind: Option<String>,
    items: Option<Vec<Pod>>,
    pub metadata: Metadata,
    pub status: Status,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    pub name: String,
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub init_container_statuses: Vec<Container>,
    pub container_statuses: Vec<Container>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: String,
    pub ready: bool,
    pub restart_count: u64,
    pub state: State,
    pub last_state: State,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct State {
    pub waiting: Option<Phase>,
    pub running: Option<Phase>,
    pub terminated: Option<Phase>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Phase {
    pub reason: Option<String>,
    pub exit_code: Option<i64>,
    started_at: Option<String>,
    finished_at: Option<String>,
}

impl Phase {
    pub fn started(&self) -> Option<super::Micros> {
        time(self.started_at.as_deref())
    }

    pub fn finished(&self) -> Option<super::Micros> {
        time(self.finished_at.as_deref())
    }
}

fn time(text: Option<&str>) -> Option<super::Micros> {
    Some(Stamp::of_value(Value::bare(text?.as_bytes())))
        .filter(Stamp::is_dated)
        .map(|stamp| stamp.micros)
}

/// Where the Kubernetes object that `head` holds begins; a prompt or a fence may come before it.
pub fn manifest_start(head: &[u8]) -> Option<usize> {
    let mut start = 0;
    for line in head.split_inclusive(|&b| b == b'\n').take(8) {
        let first: Vec<u8> =
            head[start..].iter().take(64).copied().filter(|b| !b.is_ascii_whitespace()).collect();
        let keys = [
            &b"apiVersion:"[..],
            b"kind:",
            b"{\"apiVersion\":",
            b"{\"kind\":\"Pod",
            b"{\"kind\":\"List\"",
            b"{\"metadata\":{",
        ];
        if keys.iter().any(|key| first.starts_with(key)) {
            return Some(start);
        }
        if super::wrappers::starts_record(line) {
            return None;
        }
        start += line.len();
    }
    None
}

/// Whether the manifest that starts with `head` is worth parsing for pods.
pub fn may_hold_pods(head: &[u8]) -> bool {
    let marks = [
        "kind: Pod\n",
        "kind: Pod\r",
        "kind: PodList",
        "\"Pod\"",
        "\"PodList\"",
        "ontainerStatuses",
    ];
    marks.iter().any(|mark| contains(head, mark.as_bytes()))
}

pub fn parse(document: &str) -> Result<Vec<Pod>, String> {
    let document = document.find("\n```").map_or(document, |fence| &document[..fence]);
    let documents: Vec<Pod> = if document.trim_start().starts_with('{') {
        let values = serde_json::Deserializer::from_str(document).into_iter();
        values.collect::<Result<_, _>>().map_err(|error| error.to_string())?
    } else {
        let options = serde_saphyr::options! {
            with_snippet: false,
            budget: serde_saphyr::budget! { max_events: usize::MAX, max_nodes: usize::MAX, max_total_scalar_bytes: MAX_DOCUMENT_BYTES as usize },
        };
        serde_saphyr::from_multiple_with_options(document, options)
            .map_err(|error| error.to_string())?
    };
    let pods = documents
        .into_iter()
        .flat_map(|mut document| document.items.take().unwrap_or_else(|| vec![document]));
    Ok(pods.filter(|pod| pod.kind.as_deref().is_none_or(|kind| kind == "Pod")).collect())
}

/// The lines, with their numbers, that name a pod or container or tell a restart or a bad time.
pub fn telling_lines(document: &[u8]) -> Vec<(u64, String)> {
    let is_telling = |line: &[u8]| {
        let line = line.trim_ascii_start();
        let line = line.strip_prefix(b"- ").or_else(|| line.strip_prefix(b"\"")).unwrap_or(line);
        let key = &line[..line.iter().take_while(|b| b.is_ascii_alphabetic()).count()];
        matches!(
            key,
            b"name"
                | b"restartCount"
                | b"startedAt"
                | b"finishedAt"
                | b"containerStatuses"
                | b"initContainerStatuses"
        )
    };
    let lines = (1..)
        .zip(document.split(|&b| b == b'\n'))
        .filter(|(_, line)| line.len() < 300 && is_telling(line));
    lines.map(|(number, line)| (number, super::text::lossy(line.trim_ascii_end()))).collect()
}
