//! Any pass may turn out to hang, so each track keeps its latest line until one closes the pass.

use super::event::Event;
use super::quotes::{Line, Quote, Topic};
use super::track::Track;
use crate::profiles::Marks;

/// About as many as a block has lines.
const MOST_SPARE: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct LastLines {
    /// Those of passes that have since closed, whose memory serves the next.
    #[expect(clippy::vec_box, reason = "the boxes are what is used again")]
    spare: Vec<Box<Quote>>,
}

impl LastLines {
    /// Copies the lines out of the block that has `touched` their tracks.
    pub fn keep<'b>(
        &mut self,
        tracks: &mut [Track],
        touched: &[u32],
        events: &[Event],
        locate: impl Fn(&Event) -> Line<'b>,
    ) {
        let closing = Marks::END | Marks::CLOSING | Marks::TRAILER | Marks::UNCHANGED;
        for &track in touched {
            let Track { latest, last, .. } = &mut tracks[track as usize];
            let event = latest.take().map(|index| &events[index as usize]);
            self.replace(event.filter(|event| !event.line.has(closing)).map(&locate), last);
        }
    }

    fn replace(&mut self, line: Option<Line<'_>>, last: &mut Option<Box<Quote>>) {
        let Some(line) = line else {
            let has_room = self.spare.len() < MOST_SPARE;
            return self.spare.extend(last.take().filter(|_| has_room));
        };
        *last = last.take().or_else(|| self.spare.pop());
        match last {
            Some(quote) => line.overwrite(quote),
            None => *last = Some(Box::new(line.quote(Topic::Other, 0))),
        }
    }
}
