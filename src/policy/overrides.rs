//! Of the overrides that select an object only the last applies. This says what that leaves out.

use std::collections::BTreeSet;

use crate::report::ObjectSummary;
use crate::settings::Selector;

/// An override, without its values.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    /// Its file and line.
    pub(super) place: String,
    pub(super) objects: Selector,
    pub(super) keys: Vec<String>,
}

/// A note for each override that sets a key which some of its objects do not get.
pub(super) fn notes(scopes: &[Scope], objects: &[ObjectSummary]) -> Vec<String> {
    if scopes.len() < 2 {
        return Vec::new();
    }
    let mut overlaps = BTreeSet::new();
    for ObjectSummary { controller, object, .. } in objects {
        let selects =
            |&at: &usize| scopes[at].objects.selects(controller.as_deref(), object.as_ref());
        let mut selecting = (0..scopes.len()).filter(selects);
        if let Some(last) = selecting.next_back() {
            overlaps.extend(selecting.map(|earlier| (earlier, last)));
        }
    }
    overlaps
        .into_iter()
        .filter_map(|(earlier, last)| note(&scopes[earlier], &scopes[last]))
        .collect()
}

fn note(earlier: &Scope, last: &Scope) -> Option<String> {
    let lost = earlier.keys.iter().filter(|key| !last.keys.contains(key));
    let lost: Vec<_> = lost.map(String::as_str).collect();
    (!lost.is_empty()).then(|| {
        format!(
            "the override at {} replaces the one at {} for the objects that both select; set {} in \
             it too",
            last.place,
            earlier.place,
            lost.join(", ")
        )
    })
}
