//! `bad-timestamp`: zero, null or impossible times, in records or pod status.

use super::draft::blank;
use super::pod_status::{self, Status, pod_ref};
use crate::kinds::Kind;
use crate::passes::Quote;
use crate::records::pods::Phase;
use crate::records::time::to_datetime;
use crate::report::{Finding, plural};
use crate::timelines::{Container, Run};

pub fn detect(run: &Run) -> Vec<Finding> {
    let statuses = pod_status::containers(run);
    run.containers
        .iter()
        .filter_map(in_records)
        .chain(statuses.iter().filter_map(in_status))
        .collect()
}

fn in_records(container: &Container) -> Option<Finding> {
    let processes = container.files.iter().map(|(_, process)| process);
    let count = processes.clone().map(|process| process.bad_times).sum();
    let workload = container.log.workload.clone();
    (count > 0).then(|| Finding {
        count,
        message: format!("A zero or impossible time stands in {}; it is left out of every period and duration (limit: none).", plural(count, "record")),
        hint: "Check the clock of the node, and any code that builds a log record without setting its time.".into(),
        evidence: processes.flat_map(|process| &process.bad_time_quotes).take(3).map(Quote::evidence).collect(),
        workload: workload.clone(),
        ..blank(Kind::BadTimestamp, None, None, workload.as_deref().unwrap_or_default())
    })
}

fn in_status(status: &Status<'_>) -> Option<Finding> {
    let container = status.container;
    let finished = |phase: &Phase| match (phase.started(), phase.finished()) {
        (None, None) => {
            Some("has finished but has no valid start or finish time (startedAt, finishedAt)")
        }
        (None, _) => Some("has finished but has no valid start time (startedAt)"),
        (_, None) => Some("has finished but has no valid finish time (finishedAt)"),
        (started, finished) => {
            (finished < started).then_some("finished before it started (finishedAt, startedAt)")
        }
    };
    let running = container
        .state
        .running
        .as_ref()
        .filter(|phase| phase.started().is_none())
        .map(|phase| (phase, "is running but has no valid start time (startedAt)"));
    let terminated =
        [&container.state.terminated, &container.last_state.terminated].into_iter().flatten();
    let (phase, fault) = running
        .or_else(|| terminated.into_iter().find_map(|phase| Some((phase, finished(phase)?))))?;
    let [namespace, pod, name] = status.place();
    let key = if fault.contains("(finishedAt") { "finishedAt" } else { "startedAt" };
    Some(Finding {
        workload: status.workload(),
        end: phase.finished().and_then(to_datetime),
        count: 1,
        message: format!("The {}container {name} {fault}, so no duration is computed from it.", if status.is_init { "init " } else { "" }),
        hint: "The kubelet lost or never had this time. Treat the duration as unknown wherever you compute one from pod status.".into(),
        evidence: status.evidence(|line| line.contains(key)),
        ..blank(Kind::BadTimestamp, Some(name), Some(&pod_ref(namespace, pod)), "")
    })
}
