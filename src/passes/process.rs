//! What a container's log says of the process itself: its starts, its ends and its clock.

use branches::{likely, unlikely};

use super::pass::Pass;
use super::quotes::{Line, Quote, Topic};
use crate::lists::push_lean;
use crate::profiles::Marks;

use crate::records::time::{DAY, Source};
use crate::records::{Micros, SECOND};

/// Two replicas that start together log their start-up lines within this time.
const SAME_START: Micros = 5 * SECOND;
/// One record that lies this far from both neighbours has an impossible time.
const LEAP: Micros = 300 * DAY;
/// One or two late records amid prompt ones may only have been held up in a pipe.
const SURELY_PRINTED: u32 = 3;
const MOST_QUOTES: usize = 3;

/// A stretch of log that one run of the process wrote.
#[derive(Clone, Debug)]
pub struct Stretch {
    pub start: Micros,
    pub end: Micros,
    pub first: Quote,
    /// A second start-up in the same file began it.
    pub restarted: bool,
    pub startups: Vec<Startup>,
    pub last_error: Option<Quote>,
    /// That error, masked.
    pub last_error_text: String,
    /// The first line of its shutdown, or its panic.
    pub shutdown: Option<Quote>,
    pub crashed: bool,
}

/// A start-up line.
#[derive(Clone, Copy, Debug)]
pub struct Startup {
    /// Equal for the lines that say the same of the same controller.
    identity: u64,
    time: Micros,
    of_controller: bool,
}

impl Stretch {
    /// When it had this start-up line before, if the repeat shows a new run. A process that tells
    /// of its own start may also start a controller again as it goes on. `since` are the
    /// start-up lines of later stretches.
    fn repeated_by(&self, startup: &Startup, since: &[Startup]) -> Option<Micros> {
        let at = self.startups.iter().position(|known| known.identity == startup.identity)?;
        let has_own = |lines: &[Startup]| lines.iter().any(|line| !line.of_controller);
        let (before, after) = self.startups.split_at(at);
        let goes_on =
            startup.of_controller && has_own(before) && !has_own(after) && !has_own(since);
        (!goes_on).then_some(after[0].time)
    }

    /// Whether it starts up as an `earlier` stretch did.
    pub fn starts_like(&self, earlier: &Self) -> bool {
        self.startups.iter().any(|startup| {
            earlier.repeated_by(startup, &self.startups).is_some_and(|time| time < startup.time)
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub stretches: Vec<Stretch>,
    pub bad_times: u64,
    pub bad_time_quotes: Vec<Quote>,
    pub records: u64,
    pub whole_second_records: u64,
    /// The latest silence of a second or more.
    silence: (Micros, Micros),
    /// A record far from the one before, which the next one confirms or refutes.
    leap: Option<Quote>,
    /// The first and latest time that a record gave itself.
    own_times: Option<(Micros, Micros)>,
    /// Records in a row that were printed long after they were written.
    printed_later: u32,
}

impl Process {
    #[cold]
    pub fn add_bad_time(&mut self, quote: Quote) {
        self.bad_times += 1;
        if self.bad_time_quotes.len() < MOST_QUOTES {
            self.bad_time_quotes.push(quote);
        }
    }

    /// The time of a record in the life of the process. In a log that was printed after the fact,
    /// a wrapper's time is not in that life, and must not make the log seem to run on.
    #[inline]
    pub fn place(&mut self, time: Micros, source: Source) -> Micros {
        if unlikely(source == Source::Wrapper) {
            return self
                .own_times
                .filter(|_| self.printed_later >= SURELY_PRINTED)
                .map_or(time, |(_, latest)| latest);
        }
        self.printed_later = match self.own_times {
            _ if likely(source == Source::Own) => 0,
            None => SURELY_PRINTED,
            Some(_) => self.printed_later.saturating_add(1),
        };
        let first = self.own_times.map_or(time, |(first, _)| first);
        self.own_times = Some((first, time));
        // What the job printed before the log has stretched it already.
        if unlikely(self.printed_later == SURELY_PRINTED)
            && let [stretch] = &mut self.stretches[..]
        {
            (stretch.start, stretch.end) = (first.min(time), time);
        }
        time
    }

    /// Notes a record's time. Says whether it is plausible beside those before it.
    #[inline]
    pub fn add_time(&mut self, at: &Line<'_>, whole_seconds: bool) -> bool {
        self.records += 1;
        self.whole_second_records += u64::from(whole_seconds);
        let Some(stretch) = self.stretches.last_mut() else {
            self.begin(at, at.time, false);
            return true;
        };
        let is_far = (at.time - stretch.end).abs() > LEAP;
        if is_far || self.leap.is_some() {
            return self.add_after_leap(at, is_far);
        }
        if unlikely(at.time - stretch.end >= SECOND) {
            self.silence = (stretch.end, at.time);
        }
        (stretch.start, stretch.end) = (stretch.start.min(at.time), stretch.end.max(at.time));
        true
    }

    #[cold]
    fn add_after_leap(&mut self, at: &Line<'_>, is_far: bool) -> bool {
        let confirmed = self.leap.take_if(|leap| is_far && (at.time - leap.time).abs() <= LEAP);
        self.finish();
        if is_far && confirmed.is_none() {
            self.leap = Some(at.quote(Topic::Other, 0));
            return false;
        }
        if let Some(stretch) = self.stretches.last_mut() {
            (stretch.start, stretch.end) = (
                stretch.start.min(at.time),
                if is_far { at.time } else { stretch.end.max(at.time) },
            );
        }
        true
    }

    pub fn finish(&mut self) {
        if let Some(leap) = self.leap.take() {
            self.add_bad_time(leap);
        }
    }

    #[cold]
    fn begin(&mut self, at: &Line<'_>, start: Micros, restarted: bool) {
        let first = at.quote(Topic::Other, 0);
        let stretch = Stretch {
            start,
            end: at.time,
            first,
            restarted,
            startups: Vec::new(),
            last_error: None,
            last_error_text: String::new(),
            shutdown: None,
            crashed: false,
        };
        push_lean(&mut self.stretches, stretch);
    }

    /// A start-up line that the same controller has logged before begins a new run of the process.
    #[cold]
    pub fn add_startup(&mut self, identity: u64, of_controller: bool, at: &Line<'_>) {
        let startup = Startup { identity, time: at.time, of_controller };
        let Some(stretch) = self.stretches.last_mut() else { return };
        if let Some(before) = stretch.repeated_by(&startup, &[]) {
            let went_down = [&stretch.last_error, &stretch.shutdown]
                .into_iter()
                .flatten()
                .any(|quote| quote.time >= before);
            let is_replica =
                at.time < stretch.end - SECOND || (at.time - before < SAME_START && !went_down);
            if is_replica {
                return;
            }
            // The new run logs a few lines before the one that gives it away.
            let (down, up) = self.silence;
            let (end, start) = if at.time - up <= SAME_START && down >= before {
                (down, up)
            } else {
                (at.time, at.time)
            };
            stretch.end = end;
            self.begin(at, start, true);
        }
        if let Some(stretch) =
            self.stretches.last_mut().filter(|stretch| stretch.startups.len() < 256)
        {
            stretch.startups.push(startup);
        }
    }

    #[cold]
    pub fn add_ending(&mut self, line: &Pass, error: &[u8], at: &Line<'_>) {
        let Some(stretch) = self.stretches.last_mut() else { return };
        if line.has(Marks::FAILED) && !line.has(Marks::HARMLESS) {
            match &mut stretch.last_error {
                Some(earlier) => at.overwrite(earlier),
                none => *none = Some(at.quote(Topic::Other, 0)),
            }
            (*String::from_utf8_lossy(error)).clone_into(&mut stretch.last_error_text);
        }
        if line.has(Marks::SHUTDOWN)
            && stretch.shutdown.as_ref().is_none_or(|earlier| at.time - earlier.time > 60 * SECOND)
        {
            stretch.shutdown = Some(at.quote(Topic::Other, 0));
        }
    }

    #[cold]
    pub fn add_crash(&mut self, at: &Line<'_>) {
        if let Some(stretch) = self.stretches.last_mut() {
            (stretch.shutdown, stretch.crashed) = (Some(at.quote(Topic::Other, 0)), true);
        }
    }
}
