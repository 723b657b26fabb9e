//! An answer to "why?", and what fixes each sort of cause.

use crate::report::{CauseBasis, Finding, Severity, Trigger, first_of};

/// More fields than this are counted, not named, in a sentence.
const NAMED_FIELDS: usize = 4;

#[derive(Debug)]
pub struct Cause {
    pub trigger: Trigger,
    pub basis: CauseBasis,
    /// Without its basis or a full stop.
    pub sentence: String,
    pub hint: &'static str,
    pub fields: Vec<String>,
    pub writers: Vec<String>,
}

impl Cause {
    pub fn new(trigger: Trigger, basis: CauseBasis, sentence: String) -> Self {
        Self {
            trigger,
            basis,
            sentence,
            hint: remedy(trigger),
            fields: Vec::new(),
            writers: Vec::new(),
        }
    }

    pub fn with_hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub fn fill(self, finding: &mut Finding) {
        let known = match self.basis {
            CauseBasis::Stated => "Stated in the log",
            CauseBasis::Inferred => "Inferred",
            CauseBasis::Audit => "Shown by the audit log",
        };
        finding.cause = Some(format!("{known}: {}.", self.sentence));
        // What is only worth knowing needs no fix.
        if finding.severity != Severity::Info {
            self.hint.clone_into(&mut finding.hint);
        }
        finding.trigger = Some(self.trigger);
        finding.cause_basis = Some(self.basis);
        finding.fields = self.fields;
        finding.writers = self.writers;
    }
}

fn remedy(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::Timer => {
            "Drop the RequeueAfter or timer once the object has settled, or lengthen it to minutes; watch what it polls for."
        }
        Trigger::ErrorRetry => {
            "Fix what the error names. If only a change of spec can, report it in a condition and return a terminal error (reconcile.TerminalError, kopf.PermanentError), so that it is not retried."
        }
        Trigger::OwnWrite => {
            "Write only when something has changed: keep timestamps, counters and generated values out of what each pass writes, and filter the watch with a predicate such as GenerationChangedPredicate."
        }
        Trigger::Watch => {
            "Filter the watch with a predicate that passes only the fields that the controller reads, or stop what keeps touching the watched object."
        }
        Trigger::Fight => {
            "Give the field one owner: leave it out of one writer's desired state, or use server-side apply with only the fields that each writer means to set."
        }
        Trigger::NeverEqual => {
            "Compare only the fields that the controller sets (equality.Semantic.DeepDerivative), give the desired state the server's defaults, or use server-side apply; do not requeue after an update."
        }
    }
}

pub const HINT_FOR_CONFLICTS: &str = "Patch only the fields that the controller owns, or use server-side apply, in place of an update; otherwise read the object again just before the write (retry.RetryOnConflict).";
pub const HINT_FOR_FLAPPING: &str = "Find out why what it follows keeps changing, and let the status turn only after the new state has held for a while.";

/// `a`, `a and b`, `a, b, c, d and 2 more`.
pub fn list(items: &[String]) -> String {
    match items {
        [rest @ .., last] if (2..=NAMED_FIELDS).contains(&items.len()) => {
            format!("{} and {last}", rest.join(", "))
        }
        _ => first_of(items.iter(), NAMED_FIELDS),
    }
}
