//! The format of fixtures/frameworks, which the README there describes.

use chrono::{DateTime, TimeDelta, Utc};
use hotloop::report::{ObjectRef, Severity};
use regex::{Captures, Regex};

use crate::support::run;

pub const PASSES: u64 = 30;

#[derive(Clone, Debug, Default)]
pub struct Case {
    pub period: f64,
    pub kind: String,
    pub object: String,
    pub counted: bool,
    pub lines: Vec<String>,
}

fn seconds(text: &str) -> f64 {
    text.trim_end_matches('s').parse().unwrap()
}

fn delta(seconds: f64) -> TimeDelta {
    TimeDelta::milliseconds((seconds * 1e3).round() as i64)
}

fn full_name(object: Option<&ObjectRef>) -> String {
    match object {
        Some(ObjectRef { namespace: Some(namespace), name, .. }) => format!("{namespace}/{name}"),
        Some(object) => object.name.clone(),
        None => "-".to_owned(),
    }
}

fn placeholder(name: &str, pass: u64, time: DateTime<Utc>) -> Option<String> {
    let format = match name {
        "iso" => "%FT%T%.3fZ",
        "second" => "%FT%TZ",
        "epoch" => "%s%.3f",
        "klog" => "%m%d %T%.6f       1",
        "day" => "%F",
        "clock" => "%T",
        "ms" => "%3f",
        "n" => return Some((pass + 1).to_string()),
        "noise" => return Some((pass * 37 % 89 + 10).to_string()),
        "id" => {
            let random = (pass as u32 + 1).wrapping_mul(0x9E37_79B1);
            return Some(format!("{random:08x}-51c2-4d0e-9b7a-3f6e2a8c41d5"));
        }
        _ if name.contains('|') => {
            return name.split('|').cycle().nth(pass as usize).map(Into::into);
        }
        _ => return None,
    };
    Some(time.format(format).to_string())
}

impl Case {
    pub fn all(text: &str) -> Vec<Self> {
        let (mut cases, mut context) = (Vec::<Self>::new(), "");
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(text) = line.strip_prefix("context ") {
                context = text;
            } else if let Some(header) = line.strip_prefix("== ") {
                let words: Vec<_> = header.split(' ').collect();
                cases.push(Self {
                    period: seconds(words[0]),
                    kind: words[1].into(),
                    object: words[2].into(),
                    counted: words.get(3) != Some(&"uncounted"),
                    lines: Vec::new(),
                });
            } else {
                cases.last_mut().unwrap().lines.push(line.replace("<context>", context));
            }
        }
        for at in 1..cases.len() {
            if cases[at].lines.is_empty() {
                cases[at].lines = cases[at - 1].lines.clone();
            }
        }
        cases
    }

    pub fn log(&self, start: &str) -> String {
        let start: DateTime<Utc> = start.parse().unwrap();
        let placeholders = Regex::new("<([^<>]+)>").unwrap();
        let mut log = String::new();
        for pass in 0..PASSES {
            let mut time = start + delta(self.period * pass as f64);
            for line in &self.lines {
                let delayed = line.strip_prefix('+').and_then(|line| line.split_once(' '));
                let (delay, line) = delayed.unwrap_or(("0.003s", line));
                time += delta(seconds(delay));
                log += &placeholders.replace_all(line, |found: &Captures<'_>| {
                    placeholder(&found[1], pass, time).unwrap_or_else(|| found[0].to_owned())
                });
                log.push('\n');
            }
        }
        log
    }

    pub fn check(&self, start: &str) {
        let run = run(&[], self.log(start));
        let report = run.report();
        let alarming = report.findings.iter().filter(|finding| finding.severity > Severity::Info);
        let alarms: Vec<_> = alarming
            .map(|finding| (finding.kind.to_string(), full_name(finding.object.as_ref())))
            .collect();
        let expected = (self.kind != "silent").then(|| (self.kind.clone(), self.object.clone()));
        assert_eq!(alarms, expected.as_slice(), "{self:#?}");
        assert_eq!(run.status, i32::from(expected.is_some()), "{self:#?}");
        if self.counted {
            let objects = report.objects.iter().filter(|object| object.reconciles > 0);
            let passes: Vec<_> = objects
                .map(|object| (full_name(object.object.as_ref()), object.reconciles))
                .collect();
            assert_eq!(passes, [(self.object.clone(), PASSES)], "{self:#?}");
        }
    }
}
