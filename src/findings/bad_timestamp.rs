//! `bad-timestamp`: zero, null or impossible times, in records or pod status.

use super::draft::blank;
use super::pod_status::{self, Status, pod_ref};
use crate::kinds::Kind;
use crate::passes::Quote;
use crate::records::pods::Phase;
use crate::records::time::to_datetime;
use crate::report::{Finding, plural};
use crate::timelines::{Container, Run};

const HINT_FOR_RECORDS: &str =
    "Check the clock of the node, and any code that builds a log record without setting its time.";
const HINT_FOR_STATUS: &str = "The kubelet lost or never had this time. Treat the duration as unknown wherever you compute one from pod status.";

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
    let quotes = processes.flat_map(|process| &process.bad_time_quotes);
    (count > 0).then(|| Finding {
        count,
        message: format!(
            "A zero or impossible time stands in {}; it is left out of every period and duration \
             (limit: none).",
            plural(count, "record")
        ),
        hint: HINT_FOR_RECORDS.into(),
        evidence: quotes.take(3).map(Quote::evidence).collect(),
        workload: workload.clone(),
        ..blank(Kind::BadTimestamp, None, None, workload.as_deref().unwrap_or_default())
    })
}

fn in_status(status: &Status<'_>) -> Option<Finding> {
    let container = status.container;
    let running = container.state.running.iter().map(|phase| (phase, while_running(phase)));
    let terminated = container.state.terminated.iter().chain(&container.last_state.terminated);
    let (phase, (key, fault)) = (running.chain(terminated.map(|phase| (phase, once_ended(phase)))))
        .find_map(|(phase, fault)| Some((phase, fault?)))?;
    let [namespace, pod, name] = status.place();
    let init = if status.is_init { "init " } else { "" };
    Some(Finding {
        workload: status.workload(),
        end: phase.finished().and_then(to_datetime),
        count: 1,
        message: format!("The {init}container {name} {fault}, so no duration is computed from it."),
        hint: HINT_FOR_STATUS.into(),
        evidence: status.evidence(|line| line.contains(key)),
        ..blank(Kind::BadTimestamp, Some(name), Some(&pod_ref(namespace, pod)), "")
    })
}

/// The key to quote, and what is wrong.
type Fault = (&'static str, &'static str);

fn while_running(phase: &Phase) -> Option<Fault> {
    let fault = ("startedAt", "is running but has no valid start time (startedAt)");
    phase.started().is_none().then_some(fault)
}

fn once_ended(phase: &Phase) -> Option<Fault> {
    Some(match (phase.started(), phase.finished()) {
        (None, None) => (
            "startedAt",
            "has finished but has no valid start or finish time (startedAt, finishedAt)",
        ),
        (None, _) => ("startedAt", "has finished but has no valid start time (startedAt)"),
        (_, None) => ("finishedAt", "has finished but has no valid finish time (finishedAt)"),
        (started, finished) if finished < started => {
            ("finishedAt", "finished before it started (finishedAt, startedAt)")
        }
        _ => return None,
    })
}
