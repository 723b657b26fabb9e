//! Phrases that several formats share. They hold log text as it is; each writer escapes it.

use std::borrow::Cow;
use std::fmt::Display;

use chrono::{DateTime, Utc};

use super::{Finding, Fixed, ObjectRef, Report, Severity, Standing};

/// A length of time in its two largest units, such as `3m 30s`.
pub(crate) fn span(seconds: f64) -> String {
    if seconds < 0.9995 {
        return format!("{:.0}ms", seconds * 1e3);
    }
    if seconds < 10.0 {
        return format!("{}s", (seconds * 10.0).round() / 10.0);
    }
    let whole = seconds.round() as u64;
    let parts = [
        (whole / 86_400, 'd'),
        (whole / 3600 % 24, 'h'),
        (whole / 60 % 60, 'm'),
        (whole % 60, 's'),
    ];
    let largest = parts.iter().skip_while(|(count, _)| *count == 0).take(2);
    let shown = largest.filter(|(count, _)| *count > 0).map(|(n, unit)| format!("{n}{unit}"));
    shown.collect::<Vec<_>>().join(" ")
}

pub(super) fn seconds_between(start: DateTime<Utc>, end: DateTime<Utc>) -> f64 {
    (end - start).as_seconds_f64().max(0.0)
}

pub(super) fn date_time(time: DateTime<Utc>) -> impl Display {
    time.format("%Y-%m-%d %H:%M:%S")
}

/// A count with its noun, such as `1,200 passes`.
pub(super) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    with_noun(count, noun, number)
}

/// The same in plain digits, as the other figures of a finding's message are.
pub(crate) fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    with_noun(count, noun, |count| count.to_string())
}

fn with_noun(count: impl TryInto<u64>, noun: &str, digits: fn(u64) -> String) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", digits(count))
}

/// A list such as `a, b and 7 more`.
pub(crate) fn first_of(items: impl ExactSizeIterator<Item: Display>, limit: usize) -> String {
    let hidden = items.len().saturating_sub(limit);
    let list = items.take(limit).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if hidden == 0 { list } else { format!("{list} and {} more", number(hidden as u64)) }
}

pub(super) fn number(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// The text, cut to at most `limit` characters.
pub(crate) fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.chars().count() <= limit {
        return Cow::Borrowed(text);
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

fn subject(object: Option<&ObjectRef>, owner: Option<&str>) -> Option<String> {
    match (object, owner) {
        (Some(object), Some(owner)) => Some(format!("{object} ({owner})")),
        (Some(object), None) => Some(object.to_string()),
        (None, owner) => owner.map(str::to_owned),
    }
}

impl Finding {
    /// Its controller or, failing that, its workload.
    pub(super) fn owner(&self) -> Option<&str> {
        // A container that is named after its workload adds nothing to it.
        let workload = self.workload.as_deref().map(|workload| match workload.rsplit_once('/') {
            Some((rest, container))
                if rest.rsplit('/').next() == Some(container) && rest.contains('/') =>
            {
                rest
            }
            _ => workload,
        });
        self.controller.as_deref().or(workload)
    }

    /// Its owner or, failing that, its log.
    pub(super) fn place(&self) -> &str {
        let source = self.evidence.first().map(|first| first.source.as_str());
        self.owner().or(source).unwrap_or("the log")
    }

    /// What it is about: the object and its controller, or else the log.
    pub(super) fn subject(&self) -> String {
        subject(self.object.as_ref(), self.owner()).unwrap_or_else(|| self.place().to_owned())
    }

    /// How an allowance or the baseline bears on it.
    pub(super) fn standing(&self) -> Option<Cow<'static, str>> {
        if let Some(reason) = &self.allowed {
            return Some(format!("allowed: {reason}").into());
        }
        Some(Cow::Borrowed(match self.baseline? {
            Standing::New => "new since the baseline",
            Standing::Worse => "worse than the baseline",
            Standing::Known => "known from the baseline",
        }))
    }

    /// When it happened, and whether it is over.
    pub(super) fn when(&self) -> Option<String> {
        let start = self.start.or(self.end)?;
        let mut when = format!("{} UTC", date_time(start));
        if let Some(end) = self.end.filter(|end| *end > start) {
            when += &format!(", for {}", span(seconds_between(start, end)));
        }
        if self.ongoing {
            when += ", still going";
        }
        Some(when)
    }

    /// The labelled lines that follow its message, in the formats that have no layout.
    pub(super) fn details(&self) -> impl Iterator<Item = (&'static str, Cow<'_, str>)> {
        [
            ("Cause", self.cause.as_deref().map(Cow::from)),
            ("Hint", Some(Cow::from(&self.hint)).filter(|hint| !hint.is_empty())),
            ("Run", self.run.as_deref().map(Cow::from)),
            ("Status", self.standing()),
        ]
        .into_iter()
        .filter_map(|(label, text)| Some((label, text?)))
    }
}

impl Fixed {
    pub(super) fn title(&self) -> String {
        let subject = subject(self.object.as_ref(), self.controller.as_deref());
        format!("{} {}", self.kind, subject.as_ref().unwrap_or(&self.id))
    }
}

impl Report {
    /// The verdict in one word.
    pub(super) fn verdict(&self) -> &'static str {
        match self.exit_status() {
            0 => "passed",
            1 => "failed",
            _ => "incomplete",
        }
    }

    /// The findings, counted by severity.
    pub(super) fn tally(&self) -> String {
        let count = |is: &dyn Fn(&Finding) -> bool| self.findings.iter().filter(|f| is(f)).count();
        let of = |severity| count(&|f| f.severity == severity && !f.is_excused());
        let plain =
            |count: usize, label: &str| (count, format!("{} {label}", number(count as u64)));
        let noun = |count: usize, noun: &str| (count, counted(count, noun));
        let parts = [
            (usize::from(self.gate.unsettled.is_some()), "did not settle".to_owned()),
            noun(of(Severity::Error), "error"),
            noun(of(Severity::Warning), "warning"),
            plain(of(Severity::Info), "info"),
            plain(count(&|f| f.allowed.is_some()), "allowed"),
            plain(count(&|f| f.is_excused() && f.allowed.is_none()), "known"),
            plain(self.fixed.len(), "fixed"),
        ];
        let parts: Vec<_> =
            parts.into_iter().filter(|part| part.0 > 0).map(|part| part.1).collect();
        if parts.is_empty() { "no findings".to_owned() } else { parts.join(", ") }
    }

    /// How much was read.
    pub(super) fn coverage(&self) -> String {
        let summary = &self.summary;
        let mut text = match summary.reconciles {
            0 => "No passes".to_owned(),
            passes => format!(
                "{} ({} no-op, {} failed) of {}",
                counted(passes, "pass"),
                number(summary.noop),
                number(summary.errors),
                counted(summary.objects, "object")
            ),
        };
        let (records, sources) = (summary.records, self.sources.len());
        text += &format!(" in {} from {}", counted(records, "record"), counted(sources, "source"));
        if summary.runs > 1 {
            text += &format!(" of {}", counted(summary.runs, "run"));
        }
        if let (Some(start), Some(end)) = (summary.start, summary.end) {
            text += &format!(", over {}", span(seconds_between(start, end)));
        }
        if summary.unparsed_lines > 0 {
            text += &format!("; {} unparsed", counted(summary.unparsed_lines, "line"));
        }
        if !self.skipped.is_empty() {
            text += &format!("; {} skipped", counted(self.skipped.len(), "file"));
        }
        text + "."
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_use_their_two_largest_units() {
        let spans = [0.5, 0.9999, 1.25, 15.0, 59.6, 210.0, 3601.0, 90_000.0].map(span);
        assert_eq!(spans, ["500ms", "1s", "1.3s", "15s", "1m", "3m 30s", "1h", "1d 1h"]);
    }
}
