//! Gathers findings that a person reads as one: the same fault in several runs, many objects that
//! fail for one cause and, in a long report, one controller's objects that loop alike.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::words::{counted, first_of};
use super::{Finding, ObjectRef, Report, Severity, Standing};
use crate::kinds::Kind;

/// Findings that read as one, the worst first.
pub(super) struct Group<'a> {
    pub(super) findings: Vec<&'a Finding>,
}

#[derive(PartialEq, Eq, Hash)]
enum Bond<'a> {
    Alone(usize),
    Fault(&'a str),
    Error(&'a str),
    Controller(Option<&'a str>, Option<&'a str>),
}

#[derive(PartialEq, Eq, Hash)]
enum Member<'a> {
    Object(&'a ObjectRef),
    Place(&'a str),
}

impl Member<'_> {
    fn name(&self) -> String {
        match self {
            Self::Object(ObjectRef { namespace: Some(namespace), name, .. }) => {
                format!("{namespace}/{name}")
            }
            Self::Object(object) => object.name.clone(),
            Self::Place(place) => (*place).to_owned(),
        }
    }
}

/// The groups of a report, those that fail the gate first and excused ones last. If there are more
/// than `room`, each controller's findings of one kind become one group.
pub(super) fn group(report: &Report, room: usize) -> Vec<Group<'_>> {
    let groups = gather(report, room, |index, finding| match finding.run {
        Some(_) => Bond::Fault(&finding.id),
        None => Bond::Alone(index),
    });
    let by_controller = || {
        gather(report, usize::MAX, |_, finding| {
            let object_kind = finding.object.as_ref().and_then(|object| object.kind.as_deref());
            Bond::Controller(finding.owner(), object_kind)
        })
    };
    let mut groups = groups.or_else(by_controller).unwrap_or_default();
    groups.sort_by_key(|group| group.worst().is_excused());
    groups
}

/// Each finding on its own.
pub(super) fn singly(report: &Report) -> Vec<Group<'_>> {
    report.findings.iter().map(|finding| Group { findings: vec![finding] }).collect()
}

/// Gives up as soon as there are more than `room` groups.
fn gather<'a>(
    report: &'a Report,
    room: usize,
    bond: impl Fn(usize, &'a Finding) -> Bond<'a>,
) -> Option<Vec<Group<'a>>> {
    type Key<'a> = (Kind, Option<Severity>, Option<&'a str>, bool, Bond<'a>);
    let mut groups = IndexMap::<Key, Vec<_>, RandomState>::default();
    for (index, finding) in report.findings.iter().enumerate() {
        let bond = finding.error.as_deref().map_or_else(|| bond(index, finding), Bond::Error);
        // One fault may be an error in one run and a warning in the next.
        let spans_runs = finding.run.is_some() && !matches!(bond, Bond::Controller(..));
        let severity = (!spans_runs).then_some(finding.severity);
        let known = finding.baseline == Some(Standing::Known);
        let key = (finding.kind, severity, finding.allowed.as_deref(), known, bond);
        groups.entry(key).or_default().push(finding);
        if groups.len() > room {
            return None;
        }
    }
    Some(groups.into_values().map(|findings| Group { findings }).collect())
}

impl<'a> Group<'a> {
    pub(super) fn worst(&self) -> &'a Finding {
        self.findings[0]
    }

    /// What its findings are about, each once.
    fn distinct(&self) -> IndexSet<Member<'a>, RandomState> {
        let member = |finding: &&'a Finding| match &finding.object {
            Some(object) => Member::Object(object),
            None => Member::Place(finding.place()),
        };
        self.findings.iter().map(member).collect()
    }

    /// The error that all of its findings share.
    pub(super) fn shared_error(&self) -> Option<&'a str> {
        self.worst().error.as_deref().filter(|_| self.findings.len() > 1)
    }

    /// What it is about: one object, or how many of which kind.
    pub(super) fn subject(&self) -> String {
        let (worst, count) = (self.worst(), self.distinct().len());
        if count < 2 {
            return match self.findings.iter().filter(|other| other.run == worst.run).count() {
                1 => worst.subject(),
                findings => format!("{}, {}", worst.subject(), counted(findings, "finding")),
            };
        }
        let kind_of = |finding: &'a Finding| finding.object.as_ref().map(|object| &object.kind);
        let is_one_kind = self.findings.iter().all(|finding| kind_of(finding) == kind_of(worst));
        let mut subject = match kind_of(worst).filter(|_| is_one_kind) {
            Some(Some(kind)) => counted(count, &format!("{kind} object")),
            None if is_one_kind => counted(count, "controller"),
            _ => counted(count, "object"),
        };
        let has_one_owner = self.findings.iter().all(|finding| finding.owner() == worst.owner());
        if let Some(owner) = worst.owner().filter(|_| has_one_owner) {
            subject += &format!(" ({owner})");
        }
        subject
    }

    /// The first of its objects by name, if there are several.
    pub(super) fn members(&self, limit: usize) -> Option<String> {
        let members = self.distinct();
        (members.len() > 1).then(|| first_of(members.iter().map(Member::name), limit))
    }

    /// The name of the worst among its members.
    pub(super) fn worst_member(&self) -> &'a str {
        self.worst().object.as_ref().map_or(self.worst().place(), |object| &object.name)
    }

    /// In which runs it shows, and since when; nothing if there is only one run.
    pub(super) fn spread(&self, report: &Report) -> Option<String> {
        let of_runs = report.summary.runs;
        if of_runs < 2 {
            return None;
        }
        let runs: IndexSet<_, RandomState> =
            self.findings.iter().filter_map(|finding| finding.run.as_deref()).collect();
        let mut spread = format!("in {} of {}", runs.len().max(1), counted(of_runs, "run"));
        let first = self.findings.iter().filter_map(|finding| finding.start).min();
        let last = self.findings.iter().filter_map(|finding| finding.end).max();
        if let (Some(first), Some(last)) = (first, last) {
            let [first, last] = [first, last].map(|time| time.format("%Y-%m-%d %H:%M"));
            spread += &format!(", first seen {first}, last seen {last}");
        }
        Some(spread)
    }
}
