//! Tells which client in the audit log is the controller that wrote a log.

use indexmap::IndexMap;

use super::clock::Windows;
use super::family::{Family, is_named_after};
use super::log::{AuditLog, Verb, Write, WriterId};
use super::texts::Text;

/// What one client did to a controller's objects.
#[derive(Default)]
struct Conduct {
    writes_status: bool,
    creates_children: bool,
    sets_finalizers: bool,
    writes: usize,
    writes_in_passes: usize,
}

impl Conduct {
    /// How many of the things that only controllers do it does.
    fn duties(&self) -> usize {
        [self.writes_status, self.creates_children, self.sets_finalizers]
            .into_iter()
            .filter(|&does| does)
            .count()
    }

    fn share_in_passes(&self) -> f64 {
        self.writes_in_passes as f64 / self.writes as f64
    }
}

/// The clients that are this controller. Empty if none acts like it.
pub fn identify(
    log: &AuditLog,
    controller: &str,
    objects: &[(&Family, &Windows)],
) -> Vec<WriterId> {
    let mut conducts: IndexMap<WriterId, Conduct> = IndexMap::new();
    for (family, windows) in objects {
        for member in family.members() {
            let is_itself = family.itself == Some(member);
            let is_owned = log.objects[member as usize].name != Text::EMPTY;
            for write in log.writes_to(member).iter().filter(|w| could_be_controller(log, w.writer))
            {
                let conduct = conducts.entry(write.writer).or_default();
                conduct.writes_status |= is_itself && write.to_status;
                conduct.creates_children |= !is_itself && is_owned && write.verb == Verb::Create;
                conduct.sets_finalizers |= is_itself && changes_finalizers(log, write);
                conduct.writes += 1;
                conduct.writes_in_passes += usize::from(!windows.at(write.time).is_empty());
            }
        }
    }
    // With whole seconds, the write that sets off a pass seems to lie within it.
    let timing_tells = objects.iter().all(|(_, windows)| !windows.whole_seconds);
    let is_namesake = |writer| {
        is_named_after(log.account(writer), controller)
            || is_named_after(log.program(writer), controller)
    };
    let plausible = conducts.iter().filter(|&(&writer, conduct)| {
        conduct.duties() > 0
            || (conduct.share_in_passes() > 0.8 && (timing_tells || is_namesake(writer)))
    });
    let score = |&(&writer, conduct): &(&WriterId, &Conduct)| {
        (conduct.duties() + usize::from(is_namesake(writer))) as f64
            + 2.0 * conduct.share_in_passes()
    };
    let Some((&best, _)) = plausible.max_by(|a, b| score(a).total_cmp(&score(b))) else {
        return Vec::new();
    };
    // One process may use several HTTP clients. Many programs may run as one human user.
    let has_own_account = log.user(best).starts_with("system:serviceaccount:");
    let same_process = |&(&writer, conduct): &(&WriterId, &Conduct)| {
        let in_step = conduct.share_in_passes() > 0.8;
        writer == best
            || (log.user(writer) == log.user(best)
                && (has_own_account || (in_step && (timing_tells || conduct.duties() > 0))))
    };
    conducts.iter().filter(same_process).map(|(&writer, _)| writer).collect()
}

pub fn could_be_controller(log: &AuditLog, writer: WriterId) -> bool {
    !log.user(writer).starts_with("system:node:")
        && !matches!(
            log.program(writer),
            "kubectl" | "kubectl.exe" | "oc" | "helm" | "Helm" | "kubelet"
        )
}

/// Whether a client is a person, or a tool that people run.
pub fn is_person(log: &AuditLog, writer: WriterId) -> bool {
    !log.user(writer).starts_with("system:") || matches!(log.program(writer), "kubectl" | "oc")
}

fn changes_finalizers(log: &AuditLog, write: &Write) -> bool {
    log.changes_of(write).iter().any(|change| log.texts.get(change.path) == "metadata.finalizers")
}
