//! Puts an episode into words.

use super::episode::{Cause, Ending, Episode};
use super::quoted_error;
use crate::findings::draft::{length, severity};
use crate::kinds::Kind;
use crate::passes::{Quote, Topic};
use crate::records::time::seconds;
use crate::report::{Evidence, Finding, span};
use crate::settings::Thresholds;
use crate::timelines::{Rhythm, Timeline};

const HINT: &str = "Fix what the error names. If it cannot clear by itself, report it in a condition and return a terminal error instead of retrying.";
/// Of errors that took over from each other, the last few are named and the first few quoted.
const NAMED_CAUSES: usize = 4;
const QUOTED_CAUSES: usize = 6;

impl Episode {
    pub fn finding(&self, timeline: &Timeline, among: &str, limits: &Thresholds) -> Finding {
        let error = text_of(self.last_key(), timeline);
        let (start, end) = self.span();
        let ending = self.ending(timeline);
        let ongoing = matches!(ending, Ending::StillFailing);
        let count = self.times.len();
        // The pace within a few large bursts is not that of the retries.
        let rhythm = Rhythm::of(self.times.iter().copied(), timeline.log.whole_seconds)
            .filter(|rhythm| 10.0 * rhythm.period * count as f64 >= seconds(end - start));
        let (what, which) = match self.causes.len() {
            1 => ("The same error came", error.unwrap_or("see the evidence").to_owned()),
            _ => ("Errors came", self.causes_in_turn(timeline)),
        };
        let message = format!(
            "{what} {count} times in {}, {}{among}, {} (limit: {}): {which}",
            length(end - start),
            self.pace(rhythm),
            fate(ending),
            limits.error_repeats
        );
        let is_cause = |key| self.causes.iter().any(|cause| cause.key == key);
        let is_evidence = |topic: &Topic| matches!(topic, Topic::Failure(key, _) if is_cause(*key));
        let detail = if timeline.object.is_some() { "" } else { error.unwrap_or_default() };
        let mut finding = timeline.finding(Kind::ErrorLoop, detail, (start, end), is_evidence);
        if self.causes.len() > 1 {
            finding.evidence = self.first_line_of_each_cause(timeline);
        }
        Finding {
            severity: severity(ongoing, (start, end), limits),
            ongoing,
            count: count as u64,
            message,
            hint: HINT.into(),
            error: error.map(str::to_owned),
            ..finding.with_rhythm(rhythm)
        }
    }

    fn pace(&self, rhythm: Option<Rhythm>) -> String {
        match rhythm {
            _ if self.causes.len() == 1 && self.backs_off() => {
                format!("with exponential backoff up to {}", length(self.gaps().max().unwrap_or(0)))
            }
            Some(rhythm) => format!("retried at a fixed pace, every {}", span(rhythm.period)),
            None => "retried at an uneven pace".to_owned(),
        }
    }

    fn causes_in_turn(&self, timeline: &Timeline) -> String {
        let describe = |&Cause { key, repeats }: &Cause| {
            format!("{} ({repeats} times)", text_of(key, timeline).unwrap_or("another error"))
        };
        let latest = &self.causes[self.causes.len().saturating_sub(NAMED_CAUSES)..];
        let latest: Vec<_> = latest.iter().map(describe).collect();
        format!("{} causes in turn: {}", self.causes.len(), latest.join("; then "))
    }

    fn first_line_of_each_cause(&self, timeline: &Timeline) -> Vec<Evidence> {
        let first_line = |cause: &Cause| {
            let mut quotes = timeline.quotes.iter().filter(|quote| quote.time >= self.span().0);
            quotes.find(|quote| quoted_error(quote).is_some_and(|(key, _)| key == cause.key))
        };
        self.causes.iter().filter_map(first_line).take(QUOTED_CAUSES).map(Quote::evidence).collect()
    }
}

fn text_of(key: u32, timeline: &Timeline) -> Option<&str> {
    let mut errors = timeline.quotes.iter().filter_map(quoted_error);
    errors.find(|(quoted, _)| *quoted == key).map(|(_, text)| text)
}

fn fate(ending: Ending) -> &'static str {
    match ending {
        Ending::StillFailing => "still failing when the log ends",
        Ending::Recovered => "and then it recovered",
        Ending::GaveUp => "and then it gave up",
        Ending::Restarted => "until the process gave up and was restarted",
        Ending::Stopped => "and then the errors stopped",
    }
}
