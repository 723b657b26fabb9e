//! Takes events until there is a verdict.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::feed::{Event, Feed, Stop};
use super::herald::{Announce, Herald};
use super::judge::Judge;
use super::logs::Logs;
use super::quiet::Quiet;
use crate::engine::Engine;
use crate::policy::Policy;
use crate::report::{Report, span};

/// The least time from one look at the logs to the next.
const TICK: Duration = Duration::from_millis(100);
/// The time between looks is at least this many times the length of one.
const REST: u32 = 10;
/// After a stop, pipes and pods are read on until they pause, or for this long.
const GRACE: Duration = Duration::from_secs(1);
/// Without a timeout, how long `--quiet-for` waits at least for something to judge.
const FIRST_LINE: Duration = Duration::from_secs(5);
/// The bytes between two checks of how much is held.
const WEIGH_EVERY: usize = 1 << 20;

const NO_LOGS: &str = "no log records in the selected pods; check that their containers have \
    started, or accept that with --allow-empty";

/// When to stop, and whom to tell meanwhile.
pub(crate) struct Terms<'a> {
    /// Whether the input may go on for ever. Only then is anything forgotten.
    pub endless: bool,
    pub quiet_for: Option<Duration>,
    pub timeout: Option<Duration>,
    pub announce: Option<Announce<'a>>,
}

enum End {
    Input,
    Interrupted,
    Timeout,
    Settled,
    /// The report's errors say why no wait would help.
    Hopeless,
    /// Findings cannot be announced.
    Unheard(io::Error),
}

/// Judges what `start` feeds it. The gate of the report is left for the policy to fill.
pub(crate) fn watch(
    engine: &Engine,
    policy: &Policy,
    terms: &Terms<'_>,
    start: impl FnOnce(Feed) -> anyhow::Result<()>,
) -> anyhow::Result<Report> {
    let interrupted = Arc::new(AtomicBool::new(false));
    if terms.endless {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, interrupted.clone())?;
        }
    }
    let (feed, events) = Feed::channel();
    let stop = feed.stop.clone();
    start(feed)?;
    let mut watcher = Watcher {
        policy,
        terms,
        events,
        logs: Logs::new(engine),
        judge: Judge::new(engine),
        quiet: terms.quiet_for.map(Quiet::new),
        herald: Herald::default(),
        unweighed: 0,
        started: Instant::now(),
        interrupted,
    };
    let end = watcher.run();
    Ok(watcher.conclude(end, &stop))
}

struct Watcher<'a> {
    policy: &'a Policy,
    terms: &'a Terms<'a>,
    events: Receiver<Event>,
    logs: Logs<'a>,
    judge: Judge<'a>,
    quiet: Option<Quiet>,
    herald: Herald,
    unweighed: usize,
    started: Instant,
    interrupted: Arc<AtomicBool>,
}

impl Watcher<'_> {
    fn run(&mut self) -> End {
        let (mut next_look, mut has_news) = (self.started + TICK, false);
        loop {
            match self
                .events
                .recv_timeout(next_look.saturating_duration_since(Instant::now()).min(TICK))
            {
                Ok(event) => {
                    self.take(event);
                    has_news = true;
                }
                Err(RecvTimeoutError::Disconnected) => return End::Input,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let now = Instant::now();
            if self.interrupted.load(Ordering::Relaxed) {
                return End::Interrupted;
            } else if self.terms.timeout.is_some_and(|timeout| now - self.started >= timeout) {
                return End::Timeout;
            } else if self.terms.endless && self.logs.is_hopeless() {
                return End::Hopeless;
            } else if now >= next_look {
                let is_wanted = self.quiet.is_some() || (has_news && self.terms.announce.is_some());
                has_news = false;
                if is_wanted && let Some(end) = self.look() {
                    return end;
                }
                next_look = Instant::now() + TICK.max(now.elapsed() * REST);
            }
        }
    }

    fn take(&mut self, event: Event) {
        if let Event::Bytes(_, bytes) = &event {
            self.unweighed += bytes.len();
        }
        self.logs.take(event);
        if self.terms.endless && self.unweighed >= WEIGH_EVERY {
            self.unweighed = 0;
            self.judge.forget_if_due(&mut self.logs);
        }
    }

    /// Announces what is new, and says whether that is the end.
    fn look(&mut self) -> Option<End> {
        let is_blind = self.logs.blindness().is_some();
        if let Some(quiet) = self.quiet.as_mut().filter(|_| is_blind) {
            quiet.distrust();
        }
        let report = self.report();
        let gated = self.gated(&report);
        if let Err(error) = self.announce(&gated) {
            return Some(End::Unheard(error));
        }
        let quiet = self.quiet.as_mut()?;
        let unrest = quiet.unrest(&gated, false);
        if !gated.gate.errors.is_empty() && gated.objects.is_empty() && gated.findings.is_empty() {
            // The controller may be yet to start.
            let has_waited = self.started.elapsed() >= quiet.length().max(FIRST_LINE);
            return (has_waited && self.terms.timeout.is_none()).then_some(End::Hopeless);
        }
        (unrest.is_none() && !is_blind && self.has_caught_up()).then_some(End::Settled)
    }

    /// Whether nothing waits to be read. If something does, the next look decides.
    fn has_caught_up(&mut self) -> bool {
        self.events.try_recv().map(|event| self.take(event)).is_err()
    }

    fn report(&mut self) -> Report {
        let mut report = self.judge.report(&self.logs, self.quiet.as_mut());
        // Pod status counts as records, but shows no loop.
        let lacks_logs = self.logs.has_documents() && report.summary.start.is_none();
        if lacks_logs && report.findings.is_empty() && !self.policy.allow_empty() {
            report.gate.errors.push(NO_LOGS.into());
        }
        report
    }

    fn gated(&self, report: &Report) -> Report {
        let mut gated = report.clone();
        self.policy.apply(&mut gated);
        gated
    }

    fn announce(&mut self, gated: &Report) -> io::Result<()> {
        self.terms.announce.map_or(Ok(()), |announce| self.herald.tell(&gated.findings, announce))
    }

    /// Reads what was written before the stop. False if more was still pouring in.
    fn catch_up(&mut self, stop: &Stop) -> bool {
        stop.asked.store(true, Ordering::SeqCst);
        let asked = Instant::now();
        let mut deadline = asked + GRACE;
        let mut has_kept_up = false;
        while Instant::now() < deadline {
            // A second Ctrl-C gives up on a long file. One keystroke may arrive twice at once.
            if self.interrupted.swap(false, Ordering::Relaxed) && asked.elapsed() > GRACE {
                return false;
            }
            let has_files = stop.files_open.load(Ordering::SeqCst) > 0;
            let waiting = self.events.try_recv();
            has_kept_up |= waiting.is_err();
            match waiting.or_else(|_| self.events.recv_timeout(TICK)) {
                Ok(event) => self.take(event),
                Err(RecvTimeoutError::Timeout) if has_files => {}
                Err(_) => return true,
            }
            if has_files {
                deadline = Instant::now() + GRACE;
            }
        }
        has_kept_up
    }

    fn conclude(mut self, end: End, stop: &Stop) -> Report {
        let blindness = self.logs.blindness().filter(|_| !matches!(end, End::Input));
        let has_caught_up = matches!(end, End::Settled) || self.catch_up(stop);
        self.logs.close_all();
        let mut report = self.report();
        let (notes, errors) = self.logs.take_remarks();
        report.notes.extend(notes);
        report.gate.errors.extend(errors);
        let gated = self.gated(&report);
        // Whatever keeps this from being written will keep the report from it too, and is told then.
        let _ = self.announce(&gated);

        let mut doubts = Vec::new();
        let timeout = span(self.terms.timeout.unwrap_or_default().as_secs_f64());
        if let Some(quiet) = &mut self.quiet {
            let length = span(quiet.length().as_secs_f64());
            let unrest = quiet.unrest(&gated, matches!(end, End::Input));
            match (&end, blindness.or(unrest)) {
                (End::Settled, _) | (_, None) => {}
                _ if !gated.gate.errors.is_empty() => {}
                (End::Timeout, Some(why)) => {
                    report.gate.unsettled =
                        Some(format!("not quiet for {length} within {timeout}: {why}"));
                }
                (End::Input, Some(why)) => doubts.push(format!(
                    "the input ended before it was quiet for {length}: {why}; keep it open, as \
                     `kubectl logs -f` does"
                )),
                (_, Some(why)) => {
                    doubts.push(format!("interrupted before it was quiet for {length}: {why}"));
                }
            }
        } else if matches!(end, End::Interrupted) && self.terms.announce.is_none() {
            // Only `--follow` is meant to be ended in this way.
            doubts.push(format!("interrupted before the {timeout} of --timeout had passed"));
        }
        if !has_caught_up {
            doubts.push(
                "stopped before all that was written had been read; scan the log instead".into(),
            );
        }
        if let End::Unheard(error) = end {
            doubts.push(format!("stopped early, since findings cannot be written: {error}"));
        }
        // What was not seen cannot undo a failure, but it does rule out a pass.
        match gated.gate.failed_by.is_empty() && report.gate.unsettled.is_none() {
            true => report.gate.errors.extend(doubts),
            false => report.notes.extend(doubts),
        }
        report
    }
}
