//! The runs of a container's process, over all its files.

use crate::passes::{Process, Stretch};
use crate::records::Micros;
use crate::sources::Life;

/// One run of the process.
pub struct Lifetime<'a> {
    pub start: Micros,
    pub end: Micros,
    pub life: Life,
    pub first: &'a Stretch,
    pub last: &'a Stretch,
}

pub fn lives(files: &[(Life, Process)]) -> Vec<Lifetime<'_>> {
    let mut stretches: Vec<_> = files
        .iter()
        .flat_map(|(life, process)| process.stretches.iter().map(|stretch| (*life, stretch)))
        .collect();
    stretches.sort_by_key(|(life, stretch)| (stretch.start, *life));
    // A rotated file's path may not say which life wrote it.
    let previous_end = stretches
        .iter()
        .filter(|(life, _)| *life == Life::Previous)
        .map(|(_, stretch)| stretch.end)
        .max();
    let mut lives: Vec<Lifetime<'_>> = Vec::new();
    for (life, stretch) in stretches {
        let life = if life == Life::Current && previous_end.is_some_and(|end| stretch.end < end) {
            Life::Previous
        } else {
            life
        };
        let starts_again = |earlier: &Lifetime<'_>| {
            stretch.restarted
                || earlier.life != life
                || (stretch.start >= earlier.end && stretch.starts_like(earlier.first))
        };
        match lives.last_mut().filter(|earlier| !starts_again(earlier)) {
            Some(earlier) if stretch.end >= earlier.end => {
                (earlier.end, earlier.last) = (stretch.end, stretch)
            }
            Some(_) => {}
            None => lives.push(Lifetime {
                start: stretch.start,
                end: stretch.end,
                life,
                first: stretch,
                last: stretch,
            }),
        }
    }
    lives
}
