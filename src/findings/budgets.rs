//! The budgets for no-op passes: a rate for each object, and a share for each controller.

use indexmap::IndexMap;

use super::draft::{blank, length, span_of, starts};
use super::noop_loop::HINT;
use crate::kinds::Kind;
use crate::passes::Topic;
use crate::records::time::{seconds, to_datetime};
use crate::records::{Micros, SECOND};
use crate::report::{Finding, Severity};
use crate::settings::{Settings, Thresholds};
use crate::timelines::{Rhythm, Timeline, rounded};

const WINDOW: Micros = 300 * SECOND;
const SHORTEST_LOG: Micros = 60 * SECOND;

/// Replaces the verdict of the default `noop-loop` rule with that of `--max-noop-rate`.
pub fn apply_rate(timeline: &Timeline, limits: &Thresholds, findings: &mut Vec<Finding>) {
    let Some(budget) = limits.max_noop_rate else { return };
    let noops: Vec<_> = timeline
        .passes
        .iter()
        .filter(|pass| pass.is_noop() && pass.is_timed())
        .map(|pass| pass.start)
        .collect();
    let in_window =
        |first: usize| noops[first..].partition_point(|&time| time - noops[first] < WINDOW);
    let busiest = (0..noops.len()).rev().max_by_key(|&first| in_window(first));
    let Some((first, count)) = busiest.map(|first| (first, in_window(first))) else { return };
    let window = (timeline.log.end - timeline.log.start).clamp(SHORTEST_LOG, WINDOW);
    let rate = count as f64 * 60.0 / seconds(window);
    let measured = |verdict| {
        format!(
            "{} no-op passes a minute ({count} in {}) is {verdict} the budget of {}/min.",
            rounded(rate),
            length(window),
            rounded(budget)
        )
    };

    let default = findings
        .iter()
        .position(|finding| finding.kind == Kind::NoopLoop)
        .map(|at| findings.remove(at));
    if rate <= budget {
        findings.extend(default.map(|finding| Finding {
            severity: Severity::Info,
            message: measured("within"),
            ..finding
        }));
    } else if let Some(hot) = findings
        .iter_mut()
        .find(|finding| finding.kind == Kind::HotLoop)
        .filter(|_| default.is_none())
    {
        hot.severity = Severity::Error;
        hot.message = format!("{} {}", hot.message, measured("over"));
    } else {
        let finding = default.unwrap_or_else(|| {
            let span = (noops[first], noops[first + count - 1]);
            let from = timeline.passes.partition_point(|pass| pass.start < span.0);
            let run = &timeline.passes
                [from..timeline.passes.partition_point(|pass| pass.start <= span.1)];
            let finding = timeline.finding(Kind::NoopLoop, "", span, |topic| *topic == Topic::Pass);
            let finding = finding
                .with_rhythm(Rhythm::of(starts(run), timeline.log.whole_seconds))
                .with_noops(run);
            let ongoing = noops.last().is_some_and(|&last| {
                timeline.ends_within_three(last, (span.1 - span.0) / count as Micros)
            });
            Finding {
                count: count as u64,
                ongoing,
                noop_per_minute: Some(rounded(rate)),
                ..finding
            }
        });
        findings.push(Finding {
            severity: Severity::Error,
            message: measured("over"),
            hint: HINT.into(),
            ..finding
        });
    }
}

/// A finding for each controller whose share of no-op passes is over `--max-noop-ratio`.
pub fn over_ratio(timelines: &[Timeline], settings: &Settings) -> Vec<Finding> {
    if settings.all_thresholds().all(|limits| limits.max_noop_ratio.is_none()) {
        return Vec::new();
    }
    let mut controllers: IndexMap<_, Vec<&Timeline>> = IndexMap::new();
    for timeline in timelines.iter().filter(|timeline| !timeline.passes.is_empty()) {
        if let Some(budget) = settings
            .thresholds_for(timeline.controller.as_deref(), timeline.object.as_ref())
            .max_noop_ratio
        {
            controllers
                .entry((&timeline.log.workload, timeline.family(), budget.to_bits()))
                .or_default()
                .push(timeline);
        }
    }
    let over = controllers.into_iter().filter_map(|((_, _, budget), timelines)| {
        over_ratio_of(&timelines, f64::from_bits(budget))
    });
    over.collect()
}

/// `timelines` share their workload, controller and budget.
fn over_ratio_of(timelines: &[&Timeline], budget: f64) -> Option<Finding> {
    let (log, controller) = (&timelines[0].log, timelines[0].family());
    let forgotten = log.forgotten.get(&(controller.map(Into::into), budget.to_bits()));
    let (earlier, earlier_noop) = forgotten.copied().unwrap_or_default();
    let noops = |timeline: &&Timeline| timeline.passes.iter().filter(|pass| pass.is_noop()).count();
    let noop = timelines.iter().map(noops).sum::<usize>().saturating_add_signed(earlier_noop);
    let passes = timelines.iter().map(|timeline| timeline.passes.len());
    let all = passes.sum::<usize>().saturating_add_signed(earlier);
    let share = noop as f64 / all as f64;
    let worst = timelines.iter().copied().max_by_key(noops).filter(|_| share > budget)?;

    let example = worst
        .finding(Kind::NoopLoop, "", span_of(&worst.passes), |topic| *topic == Topic::Pass)
        .with_noops(&worst.passes);
    let most = (worst.object.as_ref())
        .map_or_else(String::new, |object| format!("; {object} has the most, {}", noops(&worst)));
    let spans = timelines.iter().map(|timeline| span_of(&timeline.passes));
    Some(Finding {
        severity: Severity::Error,
        workload: log.workload.clone(),
        start: spans.clone().map(|span| span.0).min().and_then(to_datetime),
        end: spans.map(|span| span.1).max().and_then(to_datetime),
        count: noop as u64,
        basis: example.basis,
        message: format!(
            "{noop} of the controller's {all} passes changed nothing: a share of {share:.2}, over \
             the budget of {budget}{most}."
        ),
        hint: HINT.into(),
        evidence: example.evidence,
        ..blank(Kind::NoopLoop, controller, None, "ratio")
    })
}
