//! Sums up who keeps writing what to an object and its relatives.

use indexmap::IndexMap;

use super::log::{AuditLog, Effect, ObjectId, Verb, Write, WriterId};
use super::texts::Text;
use super::values::Value;
use crate::records::SECOND;

type Map<K, V> = IndexMap<K, V, foldhash::fast::RandomState>;

/// Fewer writes are no pattern.
const FEWEST: usize = 3;

/// What an audit log shows of one timeline. Times are by the controller's clock.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub activities: Vec<Activity>,
    pub fights: Vec<Fight>,
    /// The controller's writes that changed nothing.
    pub wasted: Vec<i64>,
    /// The span of time that the audit log covers.
    pub covered: (i64, i64),
    /// Whether the passes themselves are known only from their writes.
    pub stands_alone: bool,
}

/// How an object that is written stands to the one that is reconciled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Itself,
    Child,
    Owner,
}

/// Writes by one client to one object, with one effect.
#[derive(Clone, Debug)]
pub struct Activity {
    /// As in `ConfigMap shop/settings`.
    pub object: String,
    pub role: Role,
    pub writer: String,
    /// Whether the writer is the controller.
    pub own: bool,
    pub verb: Verb,
    pub to_status: bool,
    pub effect: Effect,
    pub times: Vec<i64>,
    /// Those that change in most of the writes; for writes that change nothing, those that the
    /// server stores differently from how they are sent.
    pub fields: Vec<Trend>,
    pub has_bodies: bool,
    /// The latest write's status code, message and `path:line`.
    pub code: u16,
    pub refusal: String,
    pub place: String,
}

impl Activity {
    /// As in `update of the status of Cache shop/stock`.
    pub fn request(&self) -> String {
        self.verb.of(&self.object, self.to_status)
    }
}

/// A field that keeps changing, with its latest change.
#[derive(Clone, Debug)]
pub struct Trend {
    pub path: String,
    pub old: String,
    pub new: String,
    pub is_time: bool,
}

/// Writers that undo each other.
#[derive(Clone, Debug)]
pub struct Fight {
    pub object: String,
    pub role: Role,
    /// Empty if no bodies were logged, so that the turns are all that is known.
    pub fields: Vec<String>,
    pub sides: [Side; 2],
    /// Whether each side keeps to one value.
    pub steady: bool,
    /// The controllers that reconcile the object or its owner, if there are several.
    pub controllers: Vec<String>,
    /// Each turn, with the index of the side that took it.
    pub turns: Vec<(i64, usize)>,
    pub place: String,
}

impl Fight {
    /// A fight at this pace is a hot loop, and one fault is one finding.
    pub(super) fn is_hot(&self) -> bool {
        let quick = self.turns.windows(2).filter(|pair| pair[1].0 - pair[0].0 < 2 * SECOND).count();
        quick >= 20 && 4 * quick > 3 * self.turns.len()
    }
}

#[derive(Clone, Debug)]
pub struct Side {
    pub writer: String,
    pub own: bool,
    /// What it sets the first of the fields to.
    pub value: String,
    /// Where both sides are one client: which of its controllers this is, if that can be told.
    pub controller: Option<String>,
}

/// One object's writes, seen from one timeline.
pub struct View<'a> {
    pub log: &'a AuditLog,
    pub object: ObjectId,
    pub role: Role,
    pub own: &'a [WriterId],
    pub skew: i64,
}

struct Turn<'a> {
    write: &'a Write,
    old: Value,
    new: Value,
}

impl View<'_> {
    fn place(&self, write: &Write) -> String {
        format!("{}:{}", self.log.path_of(write), write.line)
    }

    pub fn activities(&self) -> Vec<Activity> {
        let log = self.log;
        let mut groups: Map<_, Vec<&Write>> = Map::default();
        for write in log.writes_to(self.object) {
            // The controller may use several clients.
            let writer = Some(write.writer).filter(|writer| !self.own.contains(writer));
            let key = (writer, write.verb, write.to_status, write.effect);
            groups.entry(key).or_default().push(write);
        }
        let groups = groups.into_values().filter(|writes| writes.len() >= FEWEST);
        groups
            .map(|writes| {
                let last = writes[writes.len() - 1];
                Activity {
                    object: log.describe(self.object),
                    role: self.role,
                    writer: log.writer_name(last.writer),
                    own: self.own.contains(&last.writer),
                    verb: last.verb,
                    to_status: last.to_status,
                    effect: last.effect,
                    times: writes.iter().map(|write| write.time - self.skew).collect(),
                    fields: self.trends(&writes),
                    has_bodies: last.answered(),
                    code: last.code,
                    refusal: log.refusal(last).to_owned(),
                    place: self.place(last),
                }
            })
            .collect()
    }

    fn trends(&self, writes: &[&Write]) -> Vec<Trend> {
        let log = self.log;
        let mut seen: Map<Text, (usize, Value, Value)> = Map::default();
        for change in writes.iter().flat_map(|write| log.changes_of(write)) {
            let entry = seen.entry(change.path).or_insert((0, change.old, change.new));
            *entry = (entry.0 + 1, change.old, change.new);
        }
        // These annotations only mirror the other fields.
        let is_mirror = |path: &Text| log.texts.get(*path).ends_with("-configuration]");
        if !seen.keys().all(is_mirror) {
            seen.retain(|path, _| !is_mirror(path));
        }
        let most = seen.values().map(|&(count, ..)| count).max().unwrap_or(0);
        let fewest =
            if writes[0].effect == Effect::Unchanged { 1 } else { most.div_ceil(2).max(2) };
        seen.into_iter()
            .filter(|(_, (count, ..))| *count >= fewest)
            .map(|(path, (_, old, new))| Trend {
                path: log.texts.get(path).to_owned(),
                old: old.show(&log.texts).to_owned(),
                new: new.show(&log.texts).to_owned(),
                is_time: new.is_time(),
            })
            .collect()
    }

    /// With `one_client`, a client that undoes its own writes counts too: it runs several controllers.
    pub fn fight(&self, one_client: bool) -> Option<Fight> {
        let log = self.log;
        let writes = log.writes_to(self.object);
        if writes.len() < 2 * FEWEST {
            return None;
        }
        let mut by_path: Map<Text, Vec<Turn<'_>>> = Map::default();
        for write in writes.iter().filter(|write| write.effect == Effect::Moved) {
            for change in log.changes_of(write) {
                let turn = Turn { write, old: change.old, new: change.new };
                by_path.entry(change.path).or_default().push(turn);
            }
        }
        if by_path.is_empty() {
            return self.taking_turns(writes);
        }
        let undoes = |pair: &[Turn<'_>]| {
            let [first, second] = [pair[0].write, pair[1].write];
            // A client may well put up and take down a marker of its own.
            let lasting = pair[1].old != Value::ABSENT && pair[1].new != Value::ABSENT;
            let within_client =
                one_client && lasting && self.own.contains(&second.writer) && !second.to_status;
            pair[1].new == pair[0].old && (first.writer != second.writer || within_client)
        };
        let undone = |turns: &[Turn<'_>]| turns.windows(2).filter(|pair| undoes(pair)).count();
        by_path.retain(|_, turns| undone(turns) >= FEWEST);
        by_path.sort_by_cached_key(|_, turns| std::cmp::Reverse(undone(turns)));
        let turns = by_path.first()?.1;
        let last = turns.windows(2).rfind(|pair| undoes(pair))?;
        let side_of = |turn: &Turn<'_>| {
            let by_writer = last[0].write.writer != last[1].write.writer;
            last.iter().position(|side| {
                side.write.writer == turn.write.writer && (by_writer || side.new == turn.new)
            })
        };
        let kept = |side: &Turn<'_>| turns.iter().filter(|turn| turn.new == side.new).count() >= 2;
        Some(Fight {
            fields: by_path.keys().map(|&path| log.texts.get(path).to_owned()).collect(),
            steady: last.iter().all(kept),
            turns: turns
                .iter()
                .filter_map(|turn| Some((turn.write.time - self.skew, side_of(turn)?)))
                .collect(),
            ..self.between([0, 1].map(|side| (last[side].write, last[side].new.show(&log.texts))))
        })
    }

    /// Without bodies, two clients that write in strict turns are all that shows of a fight.
    fn taking_turns(&self, writes: &[Write]) -> Option<Fight> {
        let counts =
            |write: &&Write| write.effect.may_have_moved() && !write.to_status && !write.answered();
        let writes: Vec<_> = writes.iter().filter(counts).collect();
        let last = writes.windows(2).rfind(|pair| pair[0].writer != pair[1].writer)?;
        let side_of = |write: &Write| last.iter().position(|side| side.writer == write.writer);
        let turns: Vec<_> =
            writes.iter().filter_map(|w| Some((w.time - self.skew, side_of(w)?))).collect();
        let handovers = turns.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
        let is_one_process = last.iter().all(|side| self.own.contains(&side.writer));
        (!is_one_process && handovers >= 2 * FEWEST && 4 * handovers >= 3 * turns.len())
            .then(|| Fight { turns, ..self.between([(last[0], ""), (last[1], "")]) })
    }

    fn between(&self, sides: [(&Write, &str); 2]) -> Fight {
        Fight {
            object: self.log.describe(self.object),
            role: self.role,
            fields: Vec::new(),
            sides: sides.map(|(write, value)| Side {
                writer: self.log.writer_name(write.writer),
                own: self.own.contains(&write.writer),
                value: value.to_owned(),
                controller: None,
            }),
            steady: false,
            controllers: Vec::new(),
            turns: Vec::new(),
            place: self.place(sides[1].0),
        }
    }
}
