//! Whether each pass changed anything.

use rayon::prelude::*;

use super::{Habits, TIMELINES, Timeline, fetched};
use crate::passes::{Outcome, Pass};
use crate::profiles::Marks;
use crate::report::Basis;

/// How far back a pass is compared.
const LOOK_BACK: usize = 8;

/// Judges the timelines of one workload, each by the habits of its controller.
pub fn judge_all(timelines: &mut [Timeline]) {
    let habits = Habits::by_family(timelines);
    timelines.par_chunks_mut(TIMELINES).flat_map_iter(fetched).for_each(|timeline| {
        timeline.habits = habits[timeline.family().unwrap_or_default()].clone();
        judge(timeline);
    });
}

fn judge(timeline: &mut Timeline) {
    if timeline.object.is_none() {
        add_bare_failures(timeline);
    }
    let Timeline { passes, habits, .. } = timeline;
    let mut generation = 0;
    let mut before = None;
    for at in 0..passes.len() {
        let pass = &mut passes[at];
        if pass.generation != 0
            && ![0, pass.generation].contains(&std::mem::replace(&mut generation, pass.generation))
        {
            pass.marks |= Marks::NEW_INPUT;
        }
        if pass.has(Marks::CHANGED) || pass.verbs & habits.proving_verbs != 0 {
            pass.marks |= Marks::WROTE;
        }
        if pass.has(Marks::FAILED) {
            pass.outcome = Outcome::Error;
            continue;
        }
        if before.is_some_and(|before| has_advanced(passes, before, at)) {
            passes[at].marks |= Marks::ADVANCED;
        }
        let previous: Option<Pass> = before.map(|before| passes[before]);
        let is_last = at + 1 == passes.len();
        let pass = &mut passes[at];
        match previous.filter(|previous| is_cut_short(pass, previous, is_last, habits)) {
            Some(whole) => pass.outcome = whole.outcome,
            None => (pass.outcome, before) = (outcome(pass, previous.as_ref()), Some(at)),
        }
    }
}

/// The end of the log or the sampler took some of its lines, so it is taken to be like the one before.
fn is_cut_short(pass: &Pass, previous: &Pass, is_last: bool, habits: &Habits) -> bool {
    let may_be_cut =
        (is_last && previous.is_noop() && !pass.has(Marks::END)) || habits.is_sampled(pass);
    may_be_cut && pass.is_within(previous) && !pass.has(Marks::NEW_INPUT)
}

fn outcome(pass: &Pass, previous: Option<&Pass>) -> Outcome {
    if pass.has(Marks::WROTE | Marks::NEW_INPUT | Marks::ADVANCED) {
        return Outcome::Changed;
    }
    if pass.has(Marks::UNCHANGED) {
        return Outcome::Noop(Basis::Stated);
    }
    let Some(previous) = previous else { return Outcome::Changed };
    let has_versions = pass.version != 0 && previous.version != 0;
    let repeats = if pass.wording == previous.wording {
        pass.values == previous.values && !(has_versions && pass.version != previous.version)
    } else {
        // The echo of a write logs less than the write did. Falling silent about being up to date is no echo.
        pass.is_within(previous) && !(previous.is_noop() && previous.has(Marks::UNCHANGED))
    };
    match repeats {
        false => Outcome::Changed,
        true if has_versions && pass.generation != 0 && pass.version == previous.version => {
            Outcome::Noop(Basis::Stated)
        }
        true => Outcome::Noop(Basis::Repeated),
    }
}

fn has_advanced(passes: &[Pass], before: usize, at: usize) -> bool {
    let (pass, previous) = (&passes[at], &passes[before]);
    if pass.progress != 0 && pass.progress != previous.progress {
        let twin = passes[..at]
            .iter()
            .rev()
            .take(LOOK_BACK)
            .find(|earlier| earlier.wording == pass.wording);
        return twin.map_or(previous.progress != 0, |twin| twin.progress != pass.progress);
    }
    pass.wording == previous.wording
        && pass.numbers != previous.numbers
        && !pass.has(Marks::UNCHANGED)
        && is_counter(passes, at)
}

/// A counter keeps its direction from pass to pass; noise does not.
fn is_counter(passes: &[Pass], at: usize) -> bool {
    let around = &passes[at.saturating_sub(LOOK_BACK)..passes.len().min(at + LOOK_BACK + 1)];
    let numbers =
        around.iter().filter(|pass| pass.wording == passes[at].wording).map(|pass| pass.numbers);
    let steps = numbers.clone().zip(numbers.skip(1));
    let (up, down) = steps
        .fold((0, 0), |(up, down), (a, b)| (up + usize::from(b > a), down + usize::from(b < a)));
    6 * up.min(down) <= up + down
}

/// In a log that names no objects, an error belongs to the pass that it follows.
fn add_bare_failures(timeline: &mut Timeline) {
    for failure in timeline.extras.iter().flat_map(|extras| &extras.failures) {
        let after = timeline.passes.partition_point(|pass| pass.start <= failure.time);
        if let Some(pass) = timeline.passes[..after]
            .last_mut()
            .filter(|pass| pass.id == 0 && failure.time - pass.end() <= crate::records::SECOND)
        {
            pass.marks |= Marks::FAILED;
        }
    }
}
