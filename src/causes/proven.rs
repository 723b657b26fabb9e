//! Causes that the audit log shows.

use super::cause::{Cause, HINT_FOR_CONFLICTS, HINT_FOR_FLAPPING, list};
use super::timing::Timing;
use crate::audit::{Activity, Effect, Fight, Proof, Role, Verb};
use crate::kinds::Kind;
use crate::passes::Pass;
use crate::records::{Micros, SECOND};
use crate::report::{CauseBasis, Trigger, span};

/// How long a watch event may take to start a pass.
const REACTION: Micros = 2 * SECOND;

/// What the audit log shows of the time of one finding.
pub struct Evidence<'a> {
    proof: &'a Proof,
    /// Those of the finding that the audit log covers.
    passes: &'a [Pass],
    span: (Micros, Micros),
}

impl<'a> Evidence<'a> {
    pub fn new(proof: &'a Proof, passes: &'a [Pass], span: (Micros, Micros)) -> Option<Self> {
        let span = (span.0.max(proof.covered.0), span.1.min(proof.covered.1));
        let passes = super::between(passes, span);
        (span.0 < span.1).then_some(Self { proof, passes, span })
    }

    fn during<'t>(&self, times: &'t [Micros]) -> &'t [Micros] {
        let from = &times[times.partition_point(|&time| time < self.span.0 - SECOND)..];
        &from[..from.partition_point(|&time| time <= self.span.1 + SECOND)]
    }

    /// The rate of these events, from the mean gap between them unless they come in one burst.
    fn per_minute(&self, times: &[Micros]) -> f64 {
        let whole = (self.span.1 - self.span.0) as f64;
        let rate = match self.during(times) {
            times @ [first, .., last] if (last - first) as f64 > whole / 2.0 => {
                (times.len() - 1) as f64 / (last - first) as f64
            }
            times => times.len() as f64 / whole,
        };
        (rate * 600.0 * SECOND as f64).round() / 10.0
    }

    pub fn wasted_per_minute(&self) -> Option<f64> {
        (self.during(&self.proof.wasted).len() >= 3).then(|| self.per_minute(&self.proof.wasted))
    }

    /// The busiest of these activities, if it has a write for at least one in `passes_per_write` passes.
    fn busiest(
        &self,
        passes_per_write: usize,
        wanted: impl Fn(&Activity) -> bool,
    ) -> Option<&'a Activity> {
        let count = |activity: &&Activity| self.during(&activity.times).len();
        let fewest = (self.passes.len() / passes_per_write).max(3);
        let found = self.proof.activities.iter().filter(|activity| wanted(activity));
        found.rev().max_by_key(count).filter(|activity| count(activity) >= fewest)
    }

    /// `timer` is whether the log states that a timer starts the passes.
    pub fn cause(&self, kind: Kind, timing: &Timing<'_>, timer: bool) -> Option<Cause> {
        // Only a log that shows where each pass ends can tell a wait from work.
        let waits = timing.has_fixed_delay() && timing.shows_ends() && !self.proof.stands_alone;
        match kind {
            Kind::ErrorLoop => self.refusal(),
            Kind::ConflictLoop => self.fight().or_else(|| self.rival()),
            Kind::Flapping => {
                self.fight().or_else(|| self.noise(true)).or_else(|| self.unsteady_status())
            }
            _ if timer => self.fight().or_else(|| self.never_equal(timing)),
            _ => (self.fight())
                .or_else(|| self.own_write().filter(|_| !waits))
                .or_else(|| self.noise(false))
                .or_else(|| self.never_equal(timing)),
        }
    }

    /// Adds what the passes write to a cause that does not say so itself.
    pub fn add_writes(&self, cause: &mut Cause) {
        if cause.basis == CauseBasis::Audit && cause.trigger != Trigger::Watch {
            return;
        }
        let changing =
            self.busiest(2, |a| a.own && a.effect == Effect::Moved && !a.fields.is_empty());
        let Some(activity) =
            changing.or_else(|| self.busiest(3, |a| a.own && a.effect == Effect::Unchanged))
        else {
            return;
        };
        let what = match changing {
            Some(_) => format!("each pass changes {}", changed(activity)),
            None => format!(
                "the {} changes nothing, at a cost of {} requests a minute",
                activity.request(),
                self.per_minute(&activity.times)
            ),
        };
        cause.sentence += &format!("; the audit log shows that {what} ({})", activity.place);
        if changing.is_some() {
            cause.fields.extend(paths(activity));
        }
        if !cause.writers.contains(&activity.writer) {
            cause.writers.push(activity.writer.clone());
        }
    }

    fn fight(&self) -> Option<Cause> {
        let turns = |fight: &Fight| fight.turns.iter().map(|turn| turn.0).collect::<Vec<_>>();
        let count = |fight: &&Fight| self.during(&turns(fight)).len();
        let fight = self
            .proof
            .fights
            .iter()
            .max_by_key(|fight| (!fight.fields.is_empty(), count(fight)))?;
        if count(&fight) < 4.max(self.passes.len() / 20) {
            return None;
        }
        let [a, b] = if fight.sides[1].own {
            [&fight.sides[1], &fight.sides[0]]
        } else {
            fight.sides.each_ref()
        };
        let (object, rate) = (&fight.object, self.per_minute(&turns(fight)));
        let fields = list(&fight.fields);
        let what = if fight.fields.is_empty() {
            format!(
                "{} and {} take turns at writing {object}, so they probably undo each other",
                a.writer, b.writer
            )
        } else if a.writer == b.writer {
            let who = match &fight.controllers[..] {
                [] => "two controllers of one process".to_owned(),
                names => format!("the controllers {}", list(names)),
            };
            let [one, other] = [(a, "one"), (b, "the other")]
                .map(|(side, unknown)| side.controller.as_deref().unwrap_or(unknown));
            format!(
                "{who}, both writing as {}, fight over {fields} of {object}: {one} sets {} and {other} sets {}",
                a.writer, a.value, b.value
            )
        } else {
            format!(
                "two writers fight over {fields} of {object}: {} sets {} and {} sets {}",
                a.writer, a.value, b.writer, b.value
            )
        };
        let writers = match &fight.controllers[..] {
            _ if a.writer != b.writer => vec![a.writer.clone(), b.writer.clone()],
            [] => vec![a.writer.clone()],
            names => names.iter().map(|name| format!("{}, controller {name}", a.writer)).collect(),
        };
        let sentence = format!("{what}, in {rate} writes a minute ({})", fight.place);
        Some(Cause {
            fields: fight.fields.clone(),
            writers,
            ..Cause::new(Trigger::Fight, CauseBasis::Audit, sentence)
        })
    }

    fn own_write(&self) -> Option<Cause> {
        let activity = (self.busiest(3, |a| a.own && a.effect == Effect::Moved)).or_else(|| {
            self.busiest(2, |a| a.own && a.effect == Effect::Unknown)
                .filter(|a| self.sets_off_passes(a))
        })?;
        let part = if activity.to_status { "status write" } else { "write" };
        let what = match &activity.fields[..] {
            [] => format!("each pass makes {} {}", article(activity.verb), activity.request()),
            fields if fields.iter().all(|field| field.is_time) => {
                format!("each pass puts a new timestamp in {}", changed(activity))
            }
            _ => format!("each pass changes {}", changed(activity)),
        };
        let rate = self.per_minute(&activity.times);
        let sentence = format!(
            "the controller's own {part} starts the next pass: {what}, {rate} times a minute"
        );
        Some(proven(Trigger::OwnWrite, activity, &sentence))
    }

    /// Whether most bursts of passes start just after one of these writes.
    fn sets_off_passes(&self, activity: &Activity) -> bool {
        let follows = |pass: &&Pass| {
            // A stamp in whole seconds may be up to one early.
            let latest = pass.start + if pass.start % SECOND == 0 { SECOND } else { SECOND / 20 };
            let before = &activity.times[..activity.times.partition_point(|&time| time < latest)];
            before.last().is_some_and(|&time| pass.start - time < REACTION)
        };
        3 * self.passes.iter().filter(follows).count() >= 2 * self.passes.len()
    }

    /// With `steers_status`, the passes may come from a timer and only pick the change up.
    fn noise(&self, steers_status: bool) -> Option<Cause> {
        let activity = self.busiest(usize::MAX, |a| {
            let foreign = !a.own && a.role != Role::Owner && a.effect.may_have_moved();
            foreign
                && if steers_status {
                    a.fields.iter().any(|field| !field.is_time) || self.sets_off_passes(a)
                } else {
                    self.sets_off_passes(a)
                }
        })?;
        let what = match &activity.fields[..] {
            [] => format!("keeps writing {}", activity.object),
            [field] if !field.is_time => format!(
                "keeps changing {}, last from {} to {}",
                changed(activity),
                field.old,
                field.new
            ),
            _ => format!("keeps changing {}", changed(activity)),
        };
        let route = match activity.role {
            _ if steers_status => "it follows a related object that it watches or reads",
            Role::Itself => "the watch on the object itself starts each pass",
            _ => "a watch on a related object, a noisy child, starts each pass",
        };
        let rate = self.per_minute(&activity.times);
        let cause = proven(
            Trigger::Watch,
            activity,
            &format!("{route}: {} {what}, {rate} times a minute", activity.writer),
        );
        Some(if steers_status { cause.with_hint(HINT_FOR_FLAPPING) } else { cause })
    }

    fn unsteady_status(&self) -> Option<Cause> {
        let activity = self
            .busiest(usize::MAX, |a| a.own && a.effect == Effect::Moved && !a.fields.is_empty())?;
        let sentence = format!(
            "the controller's own writes keep changing {}, and nobody else's explain them",
            changed(activity)
        );
        Some(proven(Trigger::OwnWrite, activity, &sentence).with_hint(HINT_FOR_FLAPPING))
    }

    fn never_equal(&self, timing: &Timing<'_>) -> Option<Cause> {
        // A patch that is sent without a comparison is only waste.
        let activity = self.busiest(2, |a| {
            let compared =
                !a.fields.is_empty() || (a.verb == Verb::Update && a.role == Role::Child);
            a.own && a.effect == Effect::Unchanged && !a.to_status && compared
        })?;
        let defaults: Vec<_> = activity
            .fields
            .iter()
            .map(|field| format!("{} to {}", field.path, field.new))
            .collect();
        let why = match &defaults[..] {
            [] => "probably because the server fills in defaults, or else the two are not compared"
                .to_owned(),
            _ => format!("because the server defaults {}", list(&defaults)),
        };
        let requeue = timing
            .period
            .map_or(String::new(), |period| format!(", and is requeued after {}", span(period)));
        let sentence = format!(
            "the desired state never equals the live one, {why}; so each pass makes {} {} that changes nothing, at a cost of {} requests a minute{requeue}",
            article(activity.verb),
            activity.request(),
            self.per_minute(&activity.times)
        );
        Some(proven(Trigger::NeverEqual, activity, &sentence))
    }

    fn refusal(&self) -> Option<Cause> {
        let activity = self.busiest(3, |a| a.own && a.effect == Effect::Refused)?;
        let reason = if activity.refusal.is_empty() {
            String::new()
        } else {
            format!(": {}", activity.refusal)
        };
        let sentence = format!(
            "an error is retried: the API server refuses each {} by {} with status {}{reason}",
            activity.request(),
            activity.writer,
            activity.code
        );
        Some(proven(Trigger::ErrorRetry, activity, &sentence))
    }

    fn rival(&self) -> Option<Cause> {
        let lost =
            self.busiest(usize::MAX, |a| a.own && a.code == 409 && a.effect == Effect::Refused)?;
        let Some(rival) = self.busiest(usize::MAX, |a| {
            !a.own
                && a.object == lost.object
                && 2 * a.times.len() >= lost.times.len()
                && a.effect.may_have_moved()
        }) else {
            let sentence = format!(
                "its {} conflicts more often than any other client writes there, so it works from a stale copy that predates its own last write",
                lost.request()
            );
            return Some(proven(Trigger::OwnWrite, lost, &sentence).with_hint(HINT_FOR_CONFLICTS));
        };
        let what = if rival.fields.is_empty() {
            format!("writes {}", rival.object)
        } else {
            format!("changes {}", changed(rival))
        };
        let sentence = format!(
            "another writer gets in first: {} {what} between the read and the write of {}, which then conflicts and is retried",
            rival.writer, lost.writer
        );
        let cause = proven(Trigger::Fight, rival, &sentence).with_hint(HINT_FOR_CONFLICTS);
        Some(Cause { writers: vec![lost.writer.clone(), rival.writer.clone()], ..cause })
    }
}

fn proven(trigger: Trigger, activity: &Activity, sentence: &str) -> Cause {
    Cause {
        fields: paths(activity),
        writers: vec![activity.writer.clone()],
        ..Cause::new(trigger, CauseBasis::Audit, format!("{sentence} ({})", activity.place))
    }
}

fn paths(activity: &Activity) -> Vec<String> {
    activity.fields.iter().map(|field| field.path.clone()).collect()
}

/// As in `data.size of ConfigMap shop/settings`.
fn changed(activity: &Activity) -> String {
    format!("{} of {}", list(&paths(activity)), activity.object)
}

fn article(verb: Verb) -> &'static str {
    if verb == Verb::Update { "an" } else { "a" }
}
