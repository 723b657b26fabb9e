//! Stores the fields that one write changed.

use super::bodies::{Revision, Section};
use super::fields::{Extent, diff};
use super::json::member;
use super::log::{Change, Verb};
use super::texts::Texts;
use super::values::Value;

/// The most fields that are kept of one write.
const MOST_CHANGES: u8 = 12;

pub struct Recorder<'a> {
    changes: &'a mut Vec<Change>,
    count: u8,
    /// Whether all values are secret.
    hide: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(changes: &'a mut Vec<Change>, hide: bool) -> Self {
        Self { changes, count: 0, hide }
    }

    pub fn count(&self) -> u8 {
        self.count
    }

    pub fn record(&mut self, revision: &Revision<'_>, texts: &mut Texts) {
        let Revision { path, old, new } = *revision;
        if self.count < MOST_CHANGES && path.section != Section::Bookkeeping {
            let [old, new] =
                [old, new].map(|raw| Value::new(raw, self.hide || path.sensitive, texts));
            self.changes.push(Change { path: path.text, old, new });
            self.count += 1;
        }
    }

    /// Records where the server stored something other than what a request sent. An update of a
    /// built-in kind shows nothing, since it is logged with its defaults filled in.
    pub fn defaults(&mut self, verb: Verb, request: &[u8], response: &[u8], texts: &mut Texts) {
        // A merge patch replaces lists whole, where an apply names only what it cares about.
        let is_apply = member(request, &["kind"]).is_some();
        diff(request, response, Extent::Whole, &mut |field| {
            let is_replaced =
                verb == Verb::Update || (!is_apply && is_in_list_of(request, field.path));
            let left_out_of_patch = field.old.is_none() && !is_replaced;
            if !left_out_of_patch {
                let revision = Revision::of(&field, texts);
                if revision.path.section == Section::Content {
                    self.record(&revision, texts);
                }
            }
        });
    }
}

/// Whether the path leads through a list that the patch holds.
fn is_in_list_of(patch: &[u8], path: &[u8]) -> bool {
    let path = String::from_utf8_lossy(path);
    let list = path
        .split_once('[')
        .and_then(|(list, _)| member(patch, &list.split('.').collect::<Vec<_>>()));
    list.is_some_and(|list| list.starts_with(b"["))
}
