//! `restart`: a process that started again, by its logs or its pod's status.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::draft::{blank, length};
use super::pod_status::{self, Status, pod_ref};
use crate::kinds::Kind;
use crate::passes::Quote;
use crate::records::time::to_datetime;
use crate::records::{Micros, SECOND};
use crate::report::{Finding, Severity, plural};
use crate::settings::Settings;
use crate::sources::Life;
use crate::timelines::{Container, Lifetime, Run, lives};

/// A process that lives longer than this is not in a crash loop.
const SHORT_LIFE: Micros = 15 * 60 * SECOND;
/// An error this close to a run's end is how it ended.
const LAST_MOMENTS: Micros = 10 * SECOND;
/// A guess, which gives way to an exit code.
const SILENT_END: &str = "without a word, as when a process is killed";
/// Fewer containers than this are not worth a thread.
const CONTAINERS: usize = 64;

/// What the logs or the status tell of a container's latest restart.
#[derive(Default)]
struct Account {
    count: u64,
    /// Restarts in quick succession, up to now.
    in_a_row: u64,
    down: Option<Micros>,
    up: Option<Micros>,
    first_down: Option<Micros>,
    ending: Vec<String>,
    next: Option<&'static str>,
}

pub fn detect(run: &Run, settings: &Settings) -> Vec<Finding> {
    let statuses = pod_status::containers(run);
    let mut unmatched: BTreeMap<_, _> =
        statuses.iter().map(|status| (status.place(), status)).collect();
    let mut pairs: Vec<(Option<&Container>, Option<&Status<'_>>)> = Vec::new();
    for container in &run.containers {
        let place = &container.place;
        pairs.push((
            Some(container),
            unmatched.remove(&[&*place.namespace, &place.pod, &place.container]),
        ));
    }
    pairs.extend(unmatched.into_values().map(|status| (None, Some(status))));
    pairs
        .into_par_iter()
        .with_min_len(CONTAINERS)
        .filter_map(|(container, status)| finding(container, status, settings))
        .collect()
}

fn finding(
    container: Option<&Container>,
    status: Option<&Status<'_>>,
    settings: &Settings,
) -> Option<Finding> {
    let lives = container.map_or_default(|container| lives(&container.files));
    let (mut account, quotes) = from_logs(&lives);
    if let Some(status) = status {
        add_status(&mut account, status);
    }
    let down = account.down.or(account.up);
    let in_bounds = |time| {
        settings.since.is_none_or(|since| time >= since)
            && settings.until.is_none_or(|until| time <= until)
    };
    if account.count == 0 || !down.and_then(to_datetime).is_none_or(in_bounds) {
        return None;
    }
    let [namespace, pod, name] = match (status, container) {
        (Some(status), _) => status.place(),
        (None, container) => container
            .map(|Container { place, .. }| [&*place.namespace, &place.pod, &place.container])?,
    };
    let object = (!pod.is_empty()).then(|| pod_ref(namespace, pod));
    let controller = Some(name).filter(|name| !name.is_empty());
    let limit = settings.thresholds_for(controller, object.as_ref()).crash_loop_restarts;
    let is_crash_loop = account.in_a_row >= limit as u64;

    let mut message = format!(
        "The process restarted {}",
        if account.count == 1 { "once".to_owned() } else { plural(account.count, "time") }
    );
    if is_crash_loop {
        message += &format!(", a crash loop (limit: {limit} in quick succession)");
    }
    if !account.ending.is_empty() {
        message += &format!("; the last run ended {}", account.ending.join(" and "));
    }
    if let Some(downtime) =
        account.up.zip(account.down).map(|(up, down)| up - down).filter(|&downtime| downtime >= 0)
    {
        let downtime = if downtime == 0 { "under 1s".to_owned() } else { length(downtime) };
        message += &format!("; it was down for {downtime}");
    }
    message += &format!("; {}.", account.next.unwrap_or("the next run is not in the input"));
    let mut evidence: Vec<_> = quotes.into_iter().map(Quote::evidence).collect();
    evidence.extend(
        status.into_iter().flat_map(|status| status.evidence(|line| line.contains("restartCount"))),
    );
    Some(Finding {
        severity: if is_crash_loop { Severity::Error } else { Severity::Warning },
        workload: status.and_then(Status::workload).or_else(|| container?.log.workload.clone()),
        start: account.first_down.or(down).and_then(to_datetime),
        end: account.up.or(down).and_then(to_datetime),
        ongoing: is_crash_loop,
        count: account.count,
        message,
        hint: "Read the end of the previous log (kubectl logs --previous) and the container's lastState for why it exited.".into(),
        evidence,
        ..blank(Kind::Restart, controller, object.as_ref(), "")
    })
}

/// The line with which a run ended badly, if it did.
fn fatal_line<'a>(life: &Lifetime<'a>) -> Option<&'a Quote> {
    let crash = life.last.shutdown.as_ref().filter(|_| life.last.crashed);
    crash.or(life.last.last_error.as_ref().filter(|error| life.end - error.time <= LAST_MOMENTS))
}

fn from_logs<'a>(lives: &[Lifetime<'a>]) -> (Account, Vec<&'a Quote>) {
    let Some(latest) = lives.last() else { return Default::default() };
    let (ended, next) = match lives {
        _ if latest.life == Life::Previous => (Some(latest), None),
        [.., ended, next] => (Some(ended), Some(next)),
        _ => (None, Some(latest)),
    };
    let seen = lives.len() as u64 - u64::from(next.is_some());
    let count =
        if let Life::Numbered(restarts) = latest.life { seen.max(restarts.into()) } else { seen };
    let short_lives =
        lives.iter().rev().take_while(|life| life.end - life.start <= SHORT_LIFE).count() as u64;
    let fatal = ended.and_then(fatal_line);
    let shutdown = ended.and_then(|life| {
        life.last.shutdown.as_ref().filter(|quote| life.end - quote.time <= 6 * LAST_MOMENTS)
    });
    let ending = ended.map(|life| match (fatal, shutdown) {
        (Some(_), _) if life.last.crashed => "in a panic".to_owned(),
        (Some(_), _) => format!("on an error ({})", life.last.last_error_text),
        (None, Some(_)) => "with an orderly shutdown".to_owned(),
        (None, None) => SILENT_END.to_owned(),
    });
    let account = Account {
        count,
        in_a_row: short_lives.saturating_sub(u64::from(next.is_some())),
        down: ended.map(|life| life.end),
        up: next.map(|life| life.start),
        first_down: ended.and(lives.first()).map(|life| life.end),
        ending: ending.into_iter().collect(),
        next: next.map(|life| {
            if fatal_line(life).is_some() {
                "the next run was still logging errors at its end"
            } else {
                "the next run succeeded"
            }
        }),
    };
    let last_words =
        fatal.or(shutdown).or(ended.filter(|_| next.is_none()).map(|life| &life.first.first));
    (account, last_words.into_iter().chain(next.map(|life| &life.first.first)).collect())
}

fn add_status(account: &mut Account, status: &Status<'_>) {
    let container = status.container;
    account.count = account.count.max(container.restart_count);
    let current = container.state.running.as_ref().or(container.state.terminated.as_ref());
    if let Some(last) = &container.last_state.terminated {
        let code = last
            .exit_code
            .map_or_else(|| "an unknown exit code".to_owned(), |code| format!("exit code {code}"));
        account.ending.retain(|ending| ending != SILENT_END);
        account.ending.push(format!(
            "with {code}{}",
            last.reason.as_ref().map_or_else(String::new, |reason| format!(" ({reason})"))
        ));
        account.down = last.finished().or(account.down);
        account.up = current.and_then(|phase| phase.started()).or(account.up);
    }
    let is_backing_off = container
        .state
        .waiting
        .as_ref()
        .is_some_and(|phase| phase.reason.as_deref() == Some("CrashLoopBackOff"));
    let has_failed =
        container.state.terminated.as_ref().is_some_and(|phase| phase.exit_code != Some(0));
    if is_backing_off || has_failed {
        account.in_a_row = account.count;
        account.next = Some(if is_backing_off {
            "it is now in CrashLoopBackOff"
        } else {
            "the next run failed too"
        });
    } else if current.is_some() {
        account.next = account.next.or(Some(if container.ready || status.is_init {
            "the next run succeeded"
        } else {
            "the next run is not ready yet"
        }));
    }
}
