//! Wraps a log as runtimes and stores do, and saves it as people do.

use serde_json::{Value, json};

use super::history::Line;
use super::syntaxes::{Syntax, rfc3339};

/// Takes a line and the history's line that it came from.
pub type Wrapper = fn(&str, &Line) -> String;
pub type Saver = fn(&str) -> Vec<u8>;

const POD: &str = "gadgets-7c9d8f6b54-x7k2m";

pub const WRAPPERS: [(&str, Wrapper); 28] = [
    ("none", |text, _| text.into()),
    ("cri", |text, line| format!("{} stderr F {text}", rfc3339(line))),
    ("cri-partial", |text, line| {
        let (head, tail) = text.split_at(text.len() / 2);
        format!("{0} stdout P {head}\n{0} stdout F {tail}", rfc3339(line))
    }),
    ("docker", docker),
    ("timestamps", |text, line| format!("{} {text}", rfc3339(line))),
    ("prefix", |text, _| format!("[pod/{POD}/manager] {text}")),
    ("prefix-timestamps", |text, line| format!("[pod/{POD}/manager] {} {text}", rfc3339(line))),
    ("stern", |text, _| format!("ops {POD} manager {text}")),
    ("stern-pod", |text, _| format!("{POD} {text}")),
    ("kubetail", |text, _| format!("[{POD}] {text}")),
    ("k9s", |text, _| format!("│ {text}    │")),
    ("syslog-tag", |text, _| format!("gadgets[7]: {text}")),
    ("stern-json", |text, _| {
        json!({"message": text, "nodeName": "a", "namespace": "ops", "podName": POD, "containerName": "manager"}).to_string()
    }),
    ("journald", |text, line| {
        format!("{} node-1 gadgets[7]: {text}", line.time().format("%Y-%m-%dT%H:%M:%S%z"))
    }),
    ("journald-full", |text, line| {
        format!("{} UTC node-1 gadgets[7]: {text}", line.time().format("%a %Y-%m-%d %H:%M:%S"))
    }),
    ("journald-zoned", |text, line| {
        format!(
            "{} GMT node-1 gadgets.service[7]: {text}",
            line.time().format("%a %Y-%m-%d %H:%M:%S")
        )
    }),
    ("journald-monotonic", |text, line| {
        format!("[{:12.6}] node-1 gadgets[7]: {text}", (line.millis % 10_000_000) as f64 / 1e3)
    }),
    ("journald-json", |text, line| {
        json!({"__REALTIME_TIMESTAMP": (line.millis * 1000).to_string(), "MESSAGE": text, "_PID": "7"}).to_string()
    }),
    ("logcli", |text, line| {
        format!(
            "{} {{container=\"manager\", pod=\"{POD}\"}}  {}",
            line.time().format("%Y-%m-%dT%H:%M:%SZ"),
            text.trim()
        )
    }),
    ("logcli-jsonl", |text, line| {
        json!({"labels": {"pod": POD}, "line": text, "timestamp": rfc3339(line)}).to_string()
    }),
    ("fluent-bit", fluent_bit),
    ("vector", |text, line| {
        json!({"kubernetes": {"pod_name": POD, "pod_namespace": "ops"}, "message": text, "timestamp": rfc3339(line)}).to_string()
    }),
    ("otlp", |text, line| {
        let record = json!({"timeUnixNano": (line.millis * 1_000_000).to_string(), "body": {"stringValue": text}});
        let resource =
            json!({"attributes": [{"key": "k8s.pod.name", "value": {"stringValue": POD}}]});
        json!({"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": [record]}]}]})
            .to_string()
    }),
    ("gcp", gcp),
    ("cloudwatch-export", |text, line| format!("{} {}", rfc3339(line), fluent_bit(text, line))),
    ("cloudwatch-tail", |text, line| {
        let stream = format!("var.log.containers.{POD}_ops_manager-{:064x}.log", 7);
        format!("{} {stream} {text}", line.time().format("%Y-%m-%dT%H:%M:%S%.6f+00:00"))
    }),
    ("github", |text, line| format!("e2e\tDump logs\t{} {text}", late(line))),
    ("cri-in-docker", |text, line| docker(&format!("{} stderr F {text}", rfc3339(line)), line)),
];

pub const SAVERS: [(&str, Saver); 13] = [
    ("cr", |log| log.replace('\n', "\r").into()),
    ("no-break-spaces", |log| log.replace(' ', "\u{a0}").into()),
    ("crlf", |log| log.replace('\n', "\r\n").into()),
    ("bom", |log| format!("\u{feff}{log}").into()),
    ("utf-16", |log| {
        format!("\u{feff}{}", log.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    }),
    ("coloured", |log| {
        each_line(log, |line| {
            format!("\x1b[2m{}\x1b[0m\n", line.replacen("INFO", "\x1b[34mINFO\x1b[0m", 1))
        })
    }),
    ("prompt", |log| {
        format!("Logs of the operator\n$ kubectl logs deploy/gadgets\n{log}$ ").into()
    }),
    ("blank-lines", |log| log.replace('\n', "\n\n").into()),
    ("newest-first", |log| {
        log.lines().rev().flat_map(|line| [line, "\n"]).collect::<String>().into()
    }),
    ("quoted", |log| each_line(log, |line| format!("> {line}\n"))),
    ("fenced", |log| format!("It loops:\n\n```text\n{log}```\n").into()),
    ("indented", |log| each_line(log, |line| format!("    {line}\n"))),
    ("no-tabs", |log| log.replace('\t', "    ").into()),
];

pub fn write(lines: &[Line], syntax: Syntax, wrapper: Wrapper) -> String {
    let wrapped =
        |line| syntax(line).lines().map(|text| wrapper(text, line) + "\n").collect::<String>();
    lines.iter().map(wrapped).collect()
}

/// The records of a log in JSON lines.
pub fn values(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn gcp(text: &str, line: &Line) -> String {
    let mut entry = json!({"resource": {"labels": {"pod_name": POD, "container_name": "manager"}}, "severity": "ERROR", "timestamp": rfc3339(line)});
    match serde_json::from_str::<Value>(text) {
        Ok(payload) => entry["jsonPayload"] = payload,
        Err(_) => entry["textPayload"] = json!(text),
    }
    entry.to_string()
}

fn docker(text: &str, line: &Line) -> String {
    json!({"log": format!("{text}\n"), "stream": "stderr", "time": rfc3339(line)}).to_string()
}

pub fn fluent_bit(text: &str, line: &Line) -> String {
    let pod = json!({"pod_name": POD, "namespace_name": "ops", "container_name": "manager"});
    json!({"date": line.millis as f64 / 1e3, "log": text, "stream": "stderr", "kubernetes": pod})
        .to_string()
}

/// CI stamps a line when it prints the log, long after it was written.
fn late(line: &Line) -> String {
    rfc3339(&Line {
        millis: super::history::START + 400_000 + (line.millis - super::history::START) / 1000,
        ..Line::default()
    })
}

fn each_line(log: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    log.lines().map(change).collect::<String>().into()
}
