//! What all passes of one controller show: which verbs prove a write, how a pass usually ends,
//! and whether the logger dropped lines.

use foldhash::{HashMap, HashSet};

use super::Timeline;
use crate::passes::Pass;
use crate::profiles::Marks;
use crate::records::{Micros, SECOND};

/// zap's sampler lets through 100 lines of a message each second; its seconds are not the clock's.
const NEAR_SAMPLER_LIMIT: usize = 90;
const SAMPLER_LIMIT: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Habits {
    /// The verbs that some passes have and comparable ones lack, as bits of [`Pass::verbs`].
    pub proving_verbs: u32,
    /// Whether any pass says that it changed something, or nothing.
    pub tells_change: bool,
    /// The last lines of passes that are known to have ended, since another followed.
    pub endings: HashSet<u16>,
    /// Passes without an error.
    pub successes: u64,
    /// Of those, the ones that ended with the framework's end message, or with a closing line.
    pub ended: u64,
    pub closed: u64,
    /// The seconds in which zap's sampler dropped lines.
    pub sampled: HashSet<Micros>,
}

impl Habits {
    pub fn of<'a>(timelines: impl Iterator<Item = &'a Timeline> + Clone) -> Self {
        let mut habits = Self::default();
        // For each set of verbs: the passes that have it, and how far they count as contrast.
        let mut verb_sets: HashMap<u32, (u64, u64)> = HashMap::default();
        for timeline in timelines.clone() {
            let mut known_ending = None;
            for (at, pass) in
                timeline.passes.iter().enumerate().filter(|(_, pass)| !pass.has(Marks::FAILED))
            {
                let is_last = at + 1 == timeline.passes.len();
                // An object's first and last passes return early for reasons of their own.
                let contrast = if pass.has(Marks::UNCHANGED) {
                    2
                } else {
                    u64::from(at > 0 && !is_last && !pass.has(Marks::GONE))
                };
                let counts = verb_sets.entry(pass.verbs).or_default();
                *counts = (counts.0 + 1, counts.1 + contrast);
                habits.successes += 1;
                habits.tells_change |=
                    pass.has(Marks::CHANGED | Marks::UNCHANGED) || pass.generation != 0;
                habits.ended += u64::from(pass.has(Marks::END));
                habits.closed += u64::from(pass.has(Marks::CLOSING));
                if !is_last && known_ending.replace(pass.last_template) != Some(pass.last_template)
                {
                    habits.endings.insert(pass.last_template);
                }
            }
        }
        habits.proving_verbs = proving_verbs(&verb_sets, habits.successes);
        habits.tells_change |= verb_sets.keys().any(|verbs| verbs & habits.proving_verbs != 0);
        if timelines.clone().any(|timeline| timeline.log.zap_json) {
            habits.sampled = sampled_seconds(timelines);
        }
        habits
    }

    pub fn is_sampled(&self, pass: &Pass) -> bool {
        !self.sampled.is_empty() && self.sampled.contains(&(pass.start / SECOND))
    }
}

fn proving_verbs(verb_sets: &HashMap<u32, (u64, u64)>, successes: u64) -> u32 {
    let bits = |verbs: u32| (0..32).filter(move |bit| verbs >> bit & 1 == 1);
    let (mut having, mut lacking) = ([0; 32], [0; 32]);
    for (&verbs, &(passes, _)) in verb_sets {
        bits(verbs).for_each(|bit| having[bit] += passes);
    }
    for (&verbs, &(_, contrast)) in verb_sets {
        // A pass with a rarer verb took another branch, as "Creating" is to "Updating".
        let rarest = bits(verbs).map(|bit| having[bit]).min().unwrap_or(u64::MAX);
        bits(!verbs).filter(|&bit| rarest >= having[bit]).for_each(|bit| lacking[bit] += contrast);
    }
    let proves = |&bit: &usize| {
        2 * having[bit] < successes || (lacking[bit] >= 2 && 100 * lacking[bit] >= having[bit])
    };
    (0..32).filter(proves).map(|bit| 1 << bit).sum()
}

fn sampled_seconds<'a>(timelines: impl Iterator<Item = &'a Timeline> + Clone) -> HashSet<Micros> {
    let mut seconds: Vec<_> = timelines
        .clone()
        .flat_map(|timeline| &timeline.passes)
        .map(|pass| (pass.start / SECOND) as u32)
        .collect();
    // Counting seconds by their low bits rules most logs out without a sort.
    let mut buckets = vec![0u32; seconds.len().next_power_of_two()];
    let mask = buckets.len() - 1;
    seconds.iter().for_each(|&second| buckets[second as usize & mask] += 1);
    seconds.retain(|&second| buckets[second as usize & mask] as usize >= NEAR_SAMPLER_LIMIT);
    seconds.sort_unstable();
    let counts: Vec<_> = seconds
        .chunk_by(|a, b| a == b)
        .map(|run| (Micros::from(run[0]), run.len()))
        .filter(|(_, count)| *count >= NEAR_SAMPLER_LIMIT)
        .collect();
    let busy: HashSet<_> = counts.iter().flat_map(|(second, _)| second - 1..=second + 1).collect();
    if counts.iter().all(|(_, count)| *count < SAMPLER_LIMIT) {
        return HashSet::default();
    }
    // The sampler leaves a plateau at its limit, or passes that lack their usual lines.
    let at_limit = counts
        .iter()
        .filter(|(_, count)| (SAMPLER_LIMIT..SAMPLER_LIMIT + 8).contains(count))
        .count();
    let is_torn = |pair: &[Pass]| {
        let opening = Marks::OPENING | Marks::START;
        busy.contains(&(pair[1].start / SECOND)) && pair[0].has(opening) && !pair[1].has(opening)
    };
    let torn = timelines.into_iter().any(|timeline| timeline.passes.windows(2).any(is_torn));
    if torn || 2 * at_limit >= counts.len() { busy } else { HashSet::default() }
}
