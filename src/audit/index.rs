//! Adds writes to the index in the order of the file, comparing each body with the one before.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;
use memchr::memmem::Finder;
use xxhash_rust::xxh3::xxh3_64;

use super::bodies::{self, Bodies, Section};
use super::event::{Batch, Event, Span};
use super::fields::Extent;
use super::json::{elements, member, unquoted};
use super::log::{
    AuditLog, Effect, Key, ObjectId, Owner, Resource, Restored, Verb, Version, Write, Writer,
    WriterId,
};
use super::recorder::Recorder;
use super::requests::{as_document, with_replicas};
use super::texts::Text;

const LONGEST_REFUSAL: usize = 300;
const RECENT_PARTIES: usize = 1 << 15;

#[derive(Default)]
pub struct Indexer {
    pub log: AuditLog,
    bodies: Bodies,
    restored: HashSet<ObjectId>,
    /// Spares most writes ten look-ups.
    recent: Vec<(u64, (ObjectId, WriterId))>,
}

impl Indexer {
    /// `first_line` is the number of the batch's first line in its file.
    pub fn absorb(&mut self, block: &[u8], batch: &Batch, first_line: u64) {
        for event in &batch.writes {
            self.add(event, block, first_line);
        }
    }

    pub fn finish(mut self) -> AuditLog {
        let mut room = bodies::BUDGET / 16;
        let mut restored: Vec<_> = self.restored.into_iter().collect();
        restored.sort_unstable();
        for object in restored {
            if let Some(body) = self.bodies.take((object, false)).filter(|b| b.json.len() < room) {
                room -= body.json.len();
                self.log.restored.push(Restored { object, file: 0, body: body.json.into() });
            }
        }
        drop(self.bodies);
        self.log.settle();
        self.log
    }

    fn add(&mut self, event: &Event, bytes: &[u8], first_line: u64) {
        let at = |span: &Span| &bytes[span.clone()];
        let Some(verb) = event.verb.filter(|_| !is_leader_lock(event, bytes)) else { return };
        let (object, writer) = self.parties(event, bytes);
        let digest = |version: &[u8]| (xxh3_64(version) as u32).to_le_bytes();
        let (sent, answered) = (at(&event.sent_version), at(&event.version));
        let mut write = Write {
            time: event.time,
            object,
            writer,
            line: u32::try_from(first_line + event.line).unwrap_or(u32::MAX),
            detail: self.log.changes.len() as u32,
            generation: event.generation,
            version: match (sent, answered) {
                (_, [_, ..]) => Version::Answered(digest(answered)),
                ([_, ..], _) if verb == Verb::Update => Version::Sent(digest(sent)),
                _ => Version::Unlogged,
            },
            change_count: 0,
            code: event.code,
            file: 0,
            // A server-side apply creates what is missing.
            verb: if event.code == 201 { Verb::Create } else { verb },
            effect: Effect::Unknown,
            to_status: at(&event.subresource) == b"status",
            spec_changed: None,
        };
        write.effect = match (write.verb, event.code) {
            (Verb::Create, 409) | (Verb::Delete, 404) => Effect::Unchanged,
            (_, 300..) => Effect::Refused,
            (Verb::Create | Verb::Delete, _) => Effect::Moved,
            _ if sent.is_empty() || answered.is_empty() => Effect::Unknown,
            _ if sent == answered => Effect::Unchanged,
            _ => Effect::Moved,
        };
        if write.effect == Effect::Refused {
            write.detail = self.refusal(&write, at(&event.message)).0;
        } else if write.verb == Verb::Delete {
            self.bodies.take((object, false));
        } else if event.code < 300 {
            self.compare(&mut write, event, bytes);
        }
        self.log.writes.push(write);
    }

    fn parties(&mut self, event: &Event, bytes: &[u8]) -> (ObjectId, WriterId) {
        self.recent.resize(RECENT_PARTIES, Default::default());
        let place = event.parties as usize % RECENT_PARTIES;
        if self.recent[place].0 != event.parties {
            let [user, program] =
                [&event.user, &event.agent].map(|span| self.log.texts.intern(&bytes[span.clone()]));
            let writer = self.log.writers.insert_full(Writer { user, program }).0 as WriterId;
            self.recent[place] = (event.parties, (self.object(event, bytes), writer));
        }
        self.recent[place].1
    }

    fn object(&mut self, event: &Event, bytes: &[u8]) -> ObjectId {
        let log = &mut self.log;
        let mut text = |span: &Span| log.texts.intern(&bytes[span.clone()]);
        let resource = Resource { group: text(&event.group), plural: text(&event.resource) };
        let entry = log.resources.entry(resource);
        let resource = entry.index() as u32;
        let kind = entry.or_default();
        if *kind == Text::EMPTY && matches!(&bytes[event.subresource.clone()], b"" | b"status") {
            *kind = text(&event.kind);
        }
        let key = Key { resource, namespace: text(&event.namespace), name: text(&event.name) };
        let entry = log.objects.entry(key);
        let object = entry.index() as ObjectId;
        let owner = entry.or_default();
        let owners = || elements(&bytes[event.owners.clone()]);
        let controls = |owner: &&[u8]| member(owner, &["controller"]) == Some(b"true");
        if let Some(reference) = owners().find(controls).or_else(|| owners().next()) {
            let [kind, name] = ["kind", "name"]
                .map(|key| log.texts.intern(unquoted(member(reference, &[key]).unwrap_or(b""))));
            *owner = Owner { kind, name };
        }
        object
    }

    fn refusal(&mut self, write: &Write, raw: &[u8]) -> Text {
        // The server quotes the values that it finds invalid.
        let may_quote_secret = self.log.holds_secrets(write.object) && write.code != 409;
        match serde_json::from_slice::<String>(raw) {
            Ok(message) if !may_quote_secret => {
                let end = message.floor_char_boundary(LONGEST_REFUSAL);
                self.log.texts.intern(&message.as_bytes()[..end])
            }
            _ => Text::EMPTY,
        }
    }

    /// Records what the write changed, by comparing its body with the object's last one.
    fn compare(&mut self, write: &mut Write, event: &Event, bytes: &[u8]) {
        let (request, response) = (&bytes[event.request.clone()], &bytes[event.response.clone()]);
        let (json, version) = match write.version {
            Version::Answered(version) => (Cow::Borrowed(response), version),
            _ => (as_document(request), [0; 4]),
        };
        let subresource = &bytes[event.subresource.clone()];
        if !json.starts_with(b"{") || !matches!(subresource, b"" | b"status" | b"scale") {
            return;
        }
        let key = (write.object, write.to_status && !write.answered());
        let mut partial = !write.answered() && write.verb == Verb::Patch;
        let mut body =
            self.bodies.take(key).filter(|_| write.verb != Verb::Create).unwrap_or_default();
        let is_first = body.json.is_empty();
        let json = if subresource == b"scale" {
            partial = is_first || body.partial;
            Cow::Owned(with_replicas(&body.json, &json))
        } else {
            json
        };

        let hide = self.log.holds_secrets(write.object);
        let mut recorder = Recorder::new(&mut self.log.changes, hide);
        let texts = &mut self.log.texts;
        if !is_first && write.answered() && body.version == version {
            body.idle_writes += 1;
            // Only a run of them matters, and one look at it now and then is enough.
            if body.idle_writes % 64 == 2 && subresource.is_empty() && !request.is_empty() {
                recorder.defaults(write.verb, &as_document(request), response, texts);
            }
        } else if is_first || write.effect == Effect::Unchanged {
            body.replace(&json);
        } else {
            let extent = if partial || body.partial { Extent::Shared } else { Extent::Whole };
            let mut spec_changed = false;
            body.idle_writes = 0;
            body.revise(&json, extent, texts, |revision, texts| {
                if revision.path.section == Section::Status || !write.to_status {
                    spec_changed |= revision.path.section == Section::Content;
                    recorder.record(&revision, texts);
                }
            });
            let differs = recorder.count() > 0;
            if differs || write.answered() {
                write.spec_changed = Some(spec_changed);
            }
            if differs && partial {
                write.effect = Effect::Moved;
            } else if !differs && write.answered() {
                self.restored.insert(write.object);
            }
        }
        write.change_count = recorder.count();
        (body.version, body.partial) = (version, partial);
        self.bodies.put(key, body);
    }
}

/// Before leases, leaders held their lock in a ConfigMap or Endpoints.
fn is_leader_lock(event: &Event, bytes: &[u8]) -> bool {
    static LOCK: LazyLock<Finder<'_>> =
        LazyLock::new(|| Finder::new("control-plane.alpha.kubernetes.io/leader"));
    let name = &bytes[event.name.clone()];
    matches!(&bytes[event.resource.clone()], b"configmaps" | b"endpoints")
        && ([&b"-lock"[..], b"-leader", b"-election"].iter().any(|end| name.ends_with(end))
            || LOCK.find(&bytes[event.request.clone()]).is_some())
}
