//! The few lines that are kept as evidence. Which findings will need them is not known yet, so
//! a line is kept when what it says has begun to repeat.

use std::sync::Arc;

use crate::lists::push_lean;
use crate::records::Micros;
use crate::records::text::{lossy, uncolour_into};
use crate::report::Evidence;

const LONGEST_QUOTE: usize = 1200;
const MOST_QUOTES: usize = 20;
/// That of an error's fifth repeat.
const WEIGHT_OF_A_LOOP: u32 = 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Topic {
    /// The first line of a pass.
    Pass,
    /// An error, with its key and masked text.
    Failure(u32, Box<str>),
    /// A change of the value with this subject.
    Change(u32),
    Other,
}

#[derive(Clone, Debug)]
pub struct Quote {
    pub source: Arc<str>,
    pub line: u64,
    pub time: Micros,
    pub topic: Topic,
    /// How often it had repeated; the lightest quote makes room for the next.
    pub weight: u32,
    text: Vec<u8>,
}

/// A line of the block at hand, which can still be quoted.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub source: &'a Arc<str>,
    pub number: u64,
    pub time: Micros,
    pub raw: &'a [u8],
}

impl Line<'_> {
    pub fn quote(&self, topic: Topic, weight: u32) -> Quote {
        let (source, text) = (self.source.clone(), self.beginning().into());
        Quote { source, line: self.number, time: self.time, topic, weight, text }
    }

    /// Takes the place and the memory of an earlier line of this source.
    pub fn overwrite(&self, quote: &mut Quote) {
        (quote.line, quote.time) = (self.number, self.time);
        quote.text.clear();
        if quote.text.capacity() < self.beginning().len() {
            // The next line is likely a little longer again.
            quote.text = Vec::with_capacity(self.beginning().len() * 5 / 4);
        }
        quote.text.extend_from_slice(self.beginning());
    }

    fn beginning(&self) -> &[u8] {
        &self.raw[..self.raw.len().min(LONGEST_QUOTE + 1)]
    }
}

impl Quote {
    /// The line without colour codes; `…` ends one that was shortened.
    pub fn text(&self) -> String {
        let mut plain = Vec::new();
        uncolour_into(&self.text, &mut plain);
        let mut text = lossy(plain.trim_prefix("\u{feff}".as_bytes()));
        if self.text.len() > LONGEST_QUOTE {
            text.pop();
            text.push('…');
        }
        text
    }

    pub fn evidence(&self) -> Evidence {
        Evidence { source: self.source.to_string(), line: self.line, text: self.text() }
    }
}

/// Whether the `count`th repeat is quoted: the three from `first` on, then ever more seldom.
pub fn is_due(count: u32, first: u32) -> bool {
    count >= first && (count < first + 3 || count.is_power_of_two())
}

pub fn keep(quotes: &mut Vec<Quote>, quote: Quote) {
    // An error that has come often keeps one quote, since nothing else has its text.
    let is_needed = |one: &Quote| {
        matches!(one.topic, Topic::Failure(..))
            && one.weight >= WEIGHT_OF_A_LOOP
            && one.topic != quote.topic
            && quotes.iter().filter(|other| other.topic == one.topic).count() == 1
    };
    // The first few stay, since they show how it began.
    if quotes.len() >= MOST_QUOTES
        && let Some(lightest) =
            (4..quotes.len()).min_by_key(|&at| (is_needed(&quotes[at]), quotes[at].weight))
    {
        quotes.remove(lightest);
    }
    push_lean(quotes, quote);
}
