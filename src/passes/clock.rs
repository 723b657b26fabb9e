//! Gives every record a full time, taking the year or date from its neighbours.

use branches::unlikely;
use chrono::{Datelike, Utc};

use crate::records::time::{DAY, Known, UNKNOWN_DAY};
use crate::records::{Micros, SECOND, Stamp};

#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// The time of the last record, or of a dated one near the start.
    reference: Option<Micros>,
    zone: Micros,
    /// The zone of lines that give none. The first decides it: where a log was printed later, some
    /// other line will be whole quarter hours from its wrapper's time by chance.
    unstated_zone: Option<i32>,
    /// The year is a guess, since no line has given one yet.
    guessed: bool,
    /// Brings dated lines into the year that was guessed, so that the log stays in one piece.
    dated_shift: Micros,
    /// The day of the last partial stamp, and what was added to it.
    partial: (Micros, Micros),
}

impl Clock {
    pub fn new(reference: Option<Stamp>) -> Self {
        let mut clock = Self { partial: (Micros::MIN, 0), ..Self::default() };
        reference.and_then(|stamp| clock.read(stamp));
        clock
    }

    /// A time by which to order a record whose own is bad.
    pub fn latest(&self) -> Micros {
        self.reference.unwrap_or(UNKNOWN_DAY)
    }

    #[inline(always)]
    pub fn read(&mut self, stamp: Stamp) -> Option<Micros> {
        let time = match stamp.known {
            Known::Nothing | Known::Bad => return None,
            Known::All | Known::NoZone => {
                if unlikely(std::mem::take(&mut self.guessed)) {
                    let days = (self.latest() - stamp.micros + DAY / 2).div_euclid(DAY);
                    self.dated_shift = if days.abs() > 300 { days * DAY } else { 0 };
                }
                if stamp.known == Known::All {
                    self.zone = Micros::from(stamp.zone_minutes) * 60 * SECOND;
                }
                let unstated = if stamp.known == Known::NoZone {
                    *self.unstated_zone.get_or_insert(stamp.zone_minutes)
                } else {
                    0
                };
                let time = stamp.micros + self.dated_shift - Micros::from(unstated) * 60 * SECOND;
                if unstated == 0 { self.in_nearer_zone(time, stamp.known) } else { time }
            }
            Known::NoYear | Known::TimeOfDay => {
                let day = stamp.micros / DAY;
                if unlikely(self.partial.0 != day || stamp.known == Known::TimeOfDay) {
                    self.partial = (day, self.complete(stamp) - stamp.micros);
                }
                self.in_nearer_zone(stamp.micros + self.partial.1, stamp.known)
            }
        };
        self.reference = Some(time);
        Some(time)
    }

    /// A stamp without a zone is in UTC or in that of its neighbours.
    #[inline]
    fn in_nearer_zone(&self, time: Micros, known: Known) -> Micros {
        let distance = |time: Micros| (time - self.latest()).abs();
        if unlikely(self.zone != 0)
            && known != Known::All
            && distance(time - self.zone) < distance(time)
        {
            time - self.zone
        } else {
            time
        }
    }

    #[cold]
    fn complete(&mut self, stamp: Stamp) -> Micros {
        if let Some(reference) = self.reference {
            return stamp.nearest(reference);
        }
        self.guessed = true;
        if stamp.known == Known::TimeOfDay {
            return UNKNOWN_DAY + stamp.micros;
        }
        // The log's zone may be up to a day ahead of UTC.
        let now = Utc::now();
        let mut readings =
            (now.year() - 8..=now.year() + 1).rev().filter_map(|year| stamp.in_year(year));
        readings.find(|&time| time <= now.timestamp_micros() + DAY).unwrap_or(UNKNOWN_DAY)
    }
}
