//! What a run's logs cannot tell, and how to make them tell it.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::passes::{Outcome, Pass};
use crate::report::Basis;
use crate::timelines::Run;

const LOG_LEVELS: &str = "controller-runtime logs its passes at --zap-log-level=5, kube-controller-manager at -v=4, and most others at debug level";

/// No note depends on another workload, so that shards give the same ones.
pub(crate) fn of(run: &Run) -> BTreeSet<String> {
    let mut notes = BTreeSet::new();
    let mut with_successes = foldhash::HashSet::default();
    for of_controller in run.timelines.chunk_by(|a, b| Arc::ptr_eq(&a.habits, &b.habits)) {
        let timeline = &of_controller[0];
        if timeline.habits.successes > 0 || timeline.proof.is_some() {
            with_successes.insert(Arc::as_ptr(&timeline.log));
        }
        let name = || {
            timeline
                .family()
                .map_or_else(|| "the controller".to_owned(), |name| format!("controller {name}"))
        };
        if !timeline.habits.sampled.is_empty() {
            notes.insert(format!("zap's sampler dropped lines of {}, so its counts are lower bounds; --zap-log-level=2 turns sampling off.", name()));
        }
        let is_repeated = |timeline: &crate::timelines::Timeline| {
            let is_repeat = |pass: &&Pass| pass.outcome == Outcome::Noop(Basis::Repeated);
            timeline.passes.len() > 5 && timeline.passes.iter().filter(is_repeat).nth(5).is_some()
        };
        if !timeline.habits.tells_change && of_controller.iter().any(is_repeated) {
            notes.insert(format!("The passes of {} never say whether they changed anything, so a pass that repeats the one before counts as a no-op; --audit can prove it.", name()));
        }
    }
    // In a bundle most containers are no controllers at all.
    let mut silent = run
        .containers
        .iter()
        .filter(|container| !with_successes.contains(&Arc::as_ptr(&container.log)));
    if silent.any(|container| container.place.namespace.is_empty()) {
        notes.insert(format!("A log shows no successful pass, so no-op and hot loops cannot be seen in it: {LOG_LEVELS}."));
    }
    notes
}
