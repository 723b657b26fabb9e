//! Finds the track of a line's subject, although lines name one object more or less fully.

use compact_str::CompactString;
use xxhash_rust::xxh3::xxh3_64;

use super::event::{Batch, Span, Subject};
use super::ids::RecentPasses;
use super::index::Index;
use super::track::{Identity, Track};
use super::wording::mix;
use crate::prefetch::{prefetch, prefetch_spare};
use crate::records::text::contains;

#[derive(Clone, Debug, Default)]
pub struct Directory {
    pub tracks: Vec<Track>,
    pub(super) by_subject: Index,
    /// The latest track with a name. Where it may not be the only one, also the latest with a
    /// namespace and name.
    pub(super) by_name: Index,
    /// For each track, the one before it with the same namespace and name.
    pub(super) namesakes: Vec<Option<u32>>,
    pub by_id: RecentPasses,
}

/// A controller's name without what differs between its logger, its key and its kind.
pub fn controller_stem(controller: &str) -> String {
    let letters: String = controller
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    let stem = ["controller", "reconciler"].iter().fold(&*letters, |stem, word| {
        stem.strip_suffix(word).filter(|stem| !stem.is_empty()).unwrap_or(stem)
    });
    stem.trim_suffix('s').to_owned()
}

/// As `pvc` is for `PersistentVolumeClaim`.
fn is_short_for(initials: &str, kind: &str) -> bool {
    let capitals = kind.bytes().filter(u8::is_ascii_uppercase);
    initials.len() >= 3 && capitals.eq(initials.bytes().map(|letter| letter.to_ascii_uppercase()))
}

impl Identity {
    /// Whether nothing that both name differs.
    pub fn fits(&self, other: &Self) -> bool {
        let agree = |one: &str, other: &str| {
            one.is_empty() || other.is_empty() || one.eq_ignore_ascii_case(other)
        };
        let same_owner = if self.controller.is_empty() || other.controller.is_empty() {
            agree(&self.kind, &other.kind)
                || is_short_for(&self.kind, &other.kind)
                || is_short_for(&other.kind, &self.kind)
        } else {
            controller_stem(&self.controller) == controller_stem(&other.controller)
        };
        self.name == other.name && agree(&self.namespace, &other.namespace) && same_owner
    }

    pub fn complete_from(&mut self, other: Self) {
        let parts = [
            (&mut self.namespace, other.namespace),
            (&mut self.controller, other.controller),
            (&mut self.kind, other.kind),
        ];
        parts.into_iter().filter(|(own, _)| own.is_empty()).for_each(|(own, other)| *own = other);
    }
}

/// The key in [`Directory::by_subject`].
fn subject_key(subject: &Subject, stream: u32) -> u64 {
    mix(subject.key, u64::from(stream))
}

/// The key in [`Directory::by_name`] of a name alone.
fn name_key(name_word: u64, stream: u32) -> u64 {
    mix(name_word, u64::from(stream))
}

/// The same with its namespace.
fn full_key(name_key: u64, namespace: &str) -> u64 {
    mix(name_key, xxh3_64(namespace.as_bytes()))
}

impl Directory {
    /// The track for a subject that is not [`known`](Self::known) yet; none if it only mentions an
    /// unknown object, unless `admit` asks for a tentative track.
    #[inline(never)]
    pub fn of_object(
        &mut self,
        subject: &Subject,
        admit: bool,
        stream: u32,
        batch: &Batch,
    ) -> Option<u32> {
        if batch.text(subject.name).is_empty() {
            return None;
        }
        let key = name_key(subject.name_word, stream);
        let named = self.by_name.get(key);
        let other = Some(subject.other_name_word).filter(|&word| word != 0);
        let other = other.and_then(|word| self.by_name.get(name_key(word, stream)));
        if named.is_none() && (other.is_some() || (subject.mentioned && !admit)) {
            return other;
        }
        let text = |span: Span| match batch.text(span) {
            [] => CompactString::default(),
            text => CompactString::from_utf8_lossy(text),
        };
        let mut identity = Identity {
            namespace: text(subject.namespace),
            name: text(subject.name),
            controller: text(subject.controller),
            kind: text(subject.kind),
            logger: text(subject.logger),
        };
        // A child often has the name of its parent.
        let mentioned_kind = subject.mentioned.then(|| std::mem::take(&mut identity.kind));

        let own_key = full_key(key, &identity.namespace);
        let latest = named.and_then(|named| {
            let its_key = full_key(key, &self.tracks[named as usize].identity.namespace);
            if self.by_name.get(its_key).is_none() {
                self.by_name.insert(its_key, named);
            }
            self.by_name.get(own_key)
        });
        // A namespace that is filled in later would change the key.
        let needs_own_key = named.is_some() || identity.namespace.is_empty();
        let namesakes =
            std::iter::successors(latest, |&track| self.namesakes[track as usize]).take(32);
        let found = namesakes
            .chain(named)
            .find(|&track| self.tracks[track as usize].identity.fits(&identity));
        let track = match found {
            Some(track) if subject.mentioned => track,
            None if subject.mentioned && !admit => return None,
            Some(track) => {
                self.tracks[track as usize].identity.complete_from(identity);
                track
            }
            None => {
                identity.kind = mentioned_kind.unwrap_or(identity.kind);
                let track = self.add(identity, stream, latest);
                self.tracks[track as usize].tentative = subject.mentioned;
                self.by_name.insert(key, track);
                if needs_own_key {
                    self.by_name.insert(own_key, track);
                }
                track
            }
        };
        self.by_subject.insert(subject_key(subject, stream), track);
        Some(track)
    }

    #[inline]
    pub fn known(&self, subject: &Subject, stream: u32) -> Option<u32> {
        self.by_subject.get(subject_key(subject, stream))
    }

    /// The latest track with the subject's namespace and name, whoever its controller is.
    #[inline(never)]
    pub fn of_name(&self, subject: &Subject, stream: u32, batch: &Batch) -> Option<u32> {
        let key = name_key(subject.name_word, stream);
        let namespace = str::from_utf8(batch.text(subject.namespace)).ok()?;
        let track = self.by_name.get(full_key(key, namespace)).or(self.by_name.get(key))?;
        (self.tracks[track as usize].identity.namespace == namespace).then_some(track)
    }

    #[inline]
    pub fn prefetch(&self, subject: &Subject, stream: u32) {
        self.by_subject.prefetch(subject_key(subject, stream));
    }

    /// Gives the subject's track, or fetches what it will take to add one.
    #[inline]
    pub fn known_or_prefetch(&self, subject: &Subject, stream: u32, batch: &Batch) -> Option<u32> {
        let known = self.known(subject, stream);
        if known.is_none() {
            self.by_name.prefetch(name_key(subject.name_word, stream));
            prefetch(batch.text(subject.namespace).as_ptr().cast::<[u8; 32]>());
        }
        known
    }

    /// Whether a new `subject` is by its name a child of this track's object. Unless the line
    /// `is_step`, only another kind tells a child from a sibling such as `web-2`.
    pub fn is_child(
        &self,
        subject: &Subject,
        is_step: bool,
        parent: u32,
        stream: u32,
        batch: &Batch,
    ) -> bool {
        let parent = &self.tracks[parent as usize].identity;
        let [controller, kind, namespace, name] =
            [subject.controller, subject.kind, subject.namespace, subject.name]
                .map(|span| batch.text(span));
        let differ = |part: &[u8], parents: &str| {
            !part.is_empty()
                && !parents.is_empty()
                && !part.eq_ignore_ascii_case(parents.as_bytes())
        };
        ((is_step && name.len() > parent.name.len())
            || (subject.guessed && differ(kind, &parent.kind)))
            && contains(name, parent.name.as_bytes())
            && !differ(controller, &parent.controller)
            && !differ(namespace, &parent.namespace)
            && (name.len() == parent.name.len()
                || self.by_name.get(name_key(subject.name_word, stream)).is_none())
    }

    /// The track for a controller's lines that name no object. Each error has its own, so that
    /// each gets its quotes.
    pub fn of_controller(
        &mut self,
        subject: &Subject,
        error: u32,
        stream: u32,
        batch: &Batch,
    ) -> u32 {
        let [controller, logger] =
            [subject.controller, subject.logger].map(|span| batch.text(span));
        let key = mix(
            mix(xxh3_64(controller), xxh3_64(logger)),
            u64::from(error) << 32 | u64::from(stream),
        );
        if let Some(track) = self.by_subject.get(key) {
            return track;
        }
        let identity = Identity {
            controller: CompactString::from_utf8_lossy(controller),
            logger: CompactString::from_utf8_lossy(logger),
            ..Identity::default()
        };
        let track = self.add(identity, stream, None);
        self.by_subject.insert(key, track);
        track
    }

    fn add(&mut self, identity: Identity, stream: u32, namesake: Option<u32>) -> u32 {
        prefetch_spare(&self.tracks);
        self.tracks.push(Track::new(identity, stream));
        self.namesakes.push(namesake);
        self.tracks.len() as u32 - 1
    }
}
