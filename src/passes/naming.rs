//! The ways in which a log names an object, in a value or in free text.

use smallvec::SmallVec;

use super::tokens::{Sort, Token, tokens};
use crate::profiles::{Classes, Profiles, WordClass as Class};
use crate::records::json::Members;
use crate::records::text::{is_object_name, position, split_once, start_in};
use crate::records::{Shape, Value};

/// Any part may be empty.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Named<'a> {
    pub kind: &'a [u8],
    pub namespace: &'a [u8],
    pub name: &'a [u8],
}

/// RBAC objects have colons, and a few kinds capitals or underscores.
pub fn is_name(text: &[u8]) -> bool {
    const IS_IN_NAME: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128 {
            table[byte as usize] =
                matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b':' | b'-' | b'.' | b'_');
            byte += 1;
        }
        table
    };
    (1..=253).contains(&text.len())
        && text.iter().fold(true, |all, &b| all & IS_IN_NAME[usize::from(b)])
}

#[inline(always)]
pub fn may_be_qualified(value: Value<'_>) -> bool {
    position(value.raw, b'/', b'{').is_some()
}

fn is_file(name: &[u8]) -> bool {
    [&b".go"[..], b".py", b".rs", b".yaml", b".yml", b".json", b".conf", b".crt", b".pem"]
        .iter()
        .any(|end| name.ends_with(end))
}

impl<'a> Named<'a> {
    /// `name`, `ns/name`, `/name`, `Kind/ns/name`, kube-rs's `Kind.v1.group/name.ns`, or a structure.
    #[inline]
    pub fn parse(value: Value<'a>) -> Option<Self> {
        let named = match split_once(value.raw, b'/') {
            _ if value.raw.starts_with(b"{") => Self::structure(value),
            None => Self { name: value.raw, ..Self::default() },
            Some((first, rest)) => match (split_once(rest, b'/'), split_once(first, b'.')) {
                (Some((namespace, name)), _) => Self { kind: first, namespace, name },
                (None, Some((kind, _))) if kind.first().is_some_and(u8::is_ascii_uppercase) => {
                    let dot = memchr::memrchr(b'.', rest);
                    Self {
                        kind,
                        namespace: dot.map_or(&[], |dot| &rest[dot + 1..]),
                        name: &rest[..dot.unwrap_or(rest.len())],
                    }
                }
                (None, _) if first.first().is_some_and(u8::is_ascii_uppercase) => {
                    Self { kind: first, namespace: &[], name: rest }
                }
                (None, _) => Self { kind: &[], namespace: first, name: rest },
            },
        };
        is_name(named.name).then_some(named)
    }

    /// None for a part that lies too far into `text`. An empty part lies at its start.
    pub fn places_in(self, text: &[u8]) -> Option<Places> {
        let place = |part: &[u8]| {
            let start = start_in(text, part).unwrap_or(0);
            Some((u16::try_from(start).ok()?, u16::try_from(start + part.len()).ok()?))
        };
        Some([place(self.kind)?, place(self.namespace)?, place(self.name)?])
    }

    #[inline(always)]
    pub fn at(places: Places, text: &'a [u8]) -> Self {
        let part =
            |(start, end): (u16, u16)| text.get(start.into()..end.into()).unwrap_or_default();
        Self { kind: part(places[0]), namespace: part(places[1]), name: part(places[2]) }
    }

    /// JSON, or Go's `{Name:web Namespace:shop}`.
    fn structure(value: Value<'a>) -> Self {
        let mut named = Self::default();
        let mut set = |key: &[u8], value| match key {
            b"name" | b"Name" => named.name = value,
            b"namespace" | b"Namespace" => named.namespace = value,
            b"kind" | b"Kind" => named.kind = value,
            _ => {}
        };
        if value.raw.contains(&b'"') && value.shape != Shape::Escaped {
            Members::new(value.raw).take(8).for_each(|field| set(field.key, field.value.raw));
        } else {
            let words = value.raw.split(|b| b" {}".contains(b)).take(8);
            words
                .filter_map(|word| split_once(word, b':'))
                .for_each(|(key, value)| set(key, value));
        }
        named
    }

    /// A reference that could hardly be anything else, such as a path, a media type or an API version.
    #[inline(always)]
    pub fn unmistakable(value: Value<'a>) -> Option<Self> {
        may_be_qualified(value).then(|| Self::qualified(value))?
    }

    fn qualified(value: Value<'a>) -> Option<Self> {
        // An image or a URL is told at once: its host is no namespace and no kind.
        if value.raw[0].is_ascii_lowercase()
            && position(value.raw, b'/', b'.').is_some_and(|at| value.raw[at] == b'.')
        {
            return None;
        }
        let named = Self::parse(value)?;
        let is_version =
            matches!(named.name, [b'v', b'0'..=b'9'] | [b'v', b'0'..=b'9', b'a' | b'b' | b'.', ..]);
        let is_word = |part: &[u8]| {
            part.len() >= 2 && part.iter().any(u8::is_ascii_lowercase) && is_object_name(part)
        };
        let common = [
            &b"application"[..],
            b"text",
            b"and",
            b"net",
            b"tcp",
            b"udp",
            b"read",
            b"input",
            b"linux",
            b"http",
            b"api",
            b"apis",
            b"refs",
            b"origin",
        ];
        let plain_kind = named.kind.first().is_none_or(u8::is_ascii_uppercase)
            && named.kind.iter().all(u8::is_ascii_alphanumeric);
        (is_word(named.namespace)
            && is_word(named.name)
            && plain_kind
            && !named.namespace.contains(&b'.'))
        .then_some(named)
        .filter(|named| {
            !is_version
                && !is_file(named.name)
                && !common.contains(&named.namespace)
                && !value.raw.starts_with(b"/")
        })
    }
}

/// Where a text has the kind, namespace and name of an object.
pub type Places = [(u16, u16); 3];
pub const FARTHEST_PLACE: usize = u16::MAX as usize;

/// An object found in free text.
// Whole words, since a copy in odd pieces stalls the loads that follow it.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub struct Guess {
    pub places: Places,
    /// Whether the text says that this is what is being reconciled, or only mentions it.
    pub declared: bool,
}

/// A [`Guess`] that borrows its parts from the text.
struct Candidate<'a> {
    named: Named<'a>,
    declared: bool,
}

/// Names stand near the start of a message; what follows is detail.
const WORDS_READ: usize = 32;

struct Words<'a, 'p> {
    text: &'a [u8],
    tokens: SmallVec<Token<'a>, WORDS_READ>,
    profiles: &'p Profiles,
    /// The word that announces the object, such as "Reconciling".
    verb: Option<usize>,
}

/// Any new question that this asks of a name belongs in [`traits`] too.
pub fn guess(text: &[u8], profiles: &Profiles) -> Option<Guess> {
    let tokens = tokens(text).take(WORDS_READ).collect();
    let mut words = Words { text, tokens, profiles, verb: None };
    // What follows "sync failed:" is the error, not the object.
    words.verb = (0..4)
        .find(|&at| words.classes(at).any(&[Class::Reconcile, Class::Handling]))
        .filter(|at| !words.classes(at + 1).has(Class::Failure));
    let Candidate { named, declared } = words
        .reference()
        .or_else(|| words.prefix())
        .or_else(|| words.labelled())
        .or_else(|| words.after_verb())
        .or_else(|| words.introduced())
        .or_else(|| words.before_cause())
        .or_else(|| words.mention())?;
    Some(Guess { places: named.places_in(text)?, declared })
}

/// All that [`guess`] asks of a token that is no plain word, and the places of its parts.
pub fn traits(token: &[u8], profiles: &Profiles) -> (u64, Places) {
    let named = Named::parse(Value::bare(token)).unwrap_or_default();
    let answers = [
        as_name(token).is_some(),
        as_typed(token).is_some(),
        Named::unmistakable(Value::bare(token)).is_some(),
        is_prose(token),
        is_verb(named.namespace, profiles),
        token[0].is_ascii_uppercase(),
        named.kind.is_empty(),
        named.namespace.is_empty(),
    ];
    let bits = answers.into_iter().fold(0, |bits, answer| bits << 1 | u64::from(answer));
    (bits, named.places_in(token).unwrap_or_default())
}

/// The token, if an object could have it as its name.
fn as_name(token: &[u8]) -> Option<&[u8]> {
    // These two begin errors of Go's library.
    let is_package = matches!(token, b"x509" | b"http2");
    Some(token.trim_prefix(b"/"))
        .filter(|name| is_object_name(name) && !is_file(name) && !is_package)
}

/// "Widget/web"
fn as_typed(token: &[u8]) -> Option<Named<'_>> {
    Named::parse(Value::bare(token)).filter(|named| {
        named.kind.first().is_some_and(u8::is_ascii_uppercase) && is_object_name(named.name)
    })
}

fn is_prose(token: &[u8]) -> bool {
    token.iter().all(|&b| b.is_ascii_lowercase() || b == b'/')
}

fn is_verb(word: &[u8], profiles: &Profiles) -> bool {
    profiles.classes_of(word).any(&[Class::Change, Class::Wrote, Class::Writing])
}

impl<'a> Words<'a, '_> {
    fn word(&self, at: usize) -> Option<&'a [u8]> {
        self.tokens.get(at).filter(|token| token.sort == Sort::Word).map(|token| token.text)
    }

    fn classes(&self, at: usize) -> Classes {
        self.word(at).map_or_default(|word| self.profiles.classes_of(word))
    }

    fn is(&self, at: usize, word: &str) -> bool {
        self.word(at).is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
    }

    fn name(&self, at: usize) -> Option<&'a [u8]> {
        let token = self.tokens.get(at).filter(|t| matches!(t.sort, Sort::Name | Sort::Word))?;
        as_name(token.text)
    }

    /// Like [`Self::name`], but not for what may be a word of the sentence.
    fn marked_name(&self, at: usize) -> Option<&'a [u8]> {
        self.name(at).filter(|_| self.word(at).is_none())
    }

    /// What stands between this token and the next.
    fn after(&self, at: usize) -> &'a [u8] {
        let token = &self.tokens[at];
        let end = self.tokens.get(at + 1).map_or(self.text.len(), |next| next.start);
        &self.text[token.start + token.text.len()..end]
    }

    /// The kind of the object at `at`. Beyond the first colon, objects are part of an error's cause.
    fn kind_before(&self, at: usize) -> &'a [u8] {
        let Some(before) = at.checked_sub(1) else { return &[] };
        let classes = self.classes(before);
        let is_kind = |word: &&[u8]| {
            // The first word has a capital anyway.
            let capital = word[0].is_ascii_uppercase()
                && (before > 0 || word[1..].iter().any(u8::is_ascii_uppercase));
            (classes.has(Class::Kind) || (capital && classes == Classes::default()))
                && !(0..before).any(|at| self.after(at).contains(&b':'))
                && !self.is(at + 1, "not")
        };
        self.word(before).filter(is_kind).unwrap_or_default()
    }

    /// "in namespace shop", "(namespace: shop)" or "in shop", after the name at `at`.
    fn namespace_after(&self, at: usize) -> Option<&'a [u8]> {
        let is_label = |at: &usize| self.is(*at, "namespace") || self.is(*at, "ns");
        match (at + 1..=at + 4).find(is_label) {
            Some(label) => {
                self.name(label + 1).or_else(|| self.name(label - 1).filter(|_| label > at + 1))
            }
            None if self.is(at + 1, "in") && self.classes(at + 2) == Classes::default() => {
                self.name(at + 2)
            }
            None => None,
        }
    }

    /// "Syncing Widget shop/web", or "Widget shop/web synced".
    fn reference(&self) -> Option<Candidate<'a>> {
        let (at, mut named) = self.tokens.iter().enumerate().find_map(|(at, token)| {
            let in_url =
                token.start > 0 && matches!(self.text[token.start - 1], b'/' | b':' | b'.');
            let is_candidate = token.sort == Sort::Name && !in_url;
            Some((at, is_candidate.then(|| Named::unmistakable(Value::bare(token.text)))??))
        })?;
        // Prose has slashes too: "create/update", or "web-0: cannot verify project/zone".
        if !self.tokens[at].quoted
            && is_prose(self.tokens[at].text)
            && self.kind_before(at).is_empty()
            && (is_verb(named.namespace, self.profiles) || self.prefix().is_some())
        {
            return None;
        }
        if named.kind.is_empty() {
            named.kind = self.kind_before(at);
        }
        // "Widget: shop/web, still need sync"
        let is_heading = at == 1
            && self.after(0).starts_with(b":")
            && self.after(1).starts_with(b",")
            && self.text[0].is_ascii_uppercase()
            && (2..6).any(|at| self.classes(at).has(Class::Reconcile));
        let declared = is_heading || self.verb.is_some_and(|verb| verb < at || at <= 1);
        Some(Candidate { named, declared })
    }

    /// "web-0: reconciling Machine".
    fn prefix(&self) -> Option<Candidate<'a>> {
        let name = self.marked_name(0).filter(|_| self.after(0).contains(&b':'))?;
        Some(Candidate { named: Named { name, ..Named::default() }, declared: self.verb.is_some() })
    }

    /// "Reconciling widget: name=web, namespace=shop", or Go's `{shop web}`.
    fn labelled(&self) -> Option<Candidate<'a>> {
        let value = |label: &str| {
            let is_label =
                |&at: &usize| self.is(at, label) && matches!(self.after(at), [b'=' | b':', ..]);
            self.name((0..self.tokens.len()).find(is_label)? + 1)
        };
        let pair = || {
            let at = (self.verb? + 1..self.tokens.len().saturating_sub(1)).find(|&at| {
                self.after(at - 1).ends_with(b"{") && self.after(at + 1).starts_with(b"}")
            })?;
            Some((self.name(at + 1)?, Some(self.name(at)?)))
        };
        let (name, namespace) =
            value("name").map(|name| (name, value("namespace"))).or_else(pair)?;
        let named = Named { kind: &[], namespace: namespace.unwrap_or_default(), name };
        Some(Candidate { named, declared: self.verb.is_some() })
    }

    /// Where the cause starts in "Failed to reconcile: no secret".
    fn cause(&self) -> Option<usize> {
        (0..self.verb?).find(|&at| self.classes(at).has(Class::Failure))?;
        let has_colon = |at: usize| at < self.tokens.len() && self.after(at).starts_with(b":");
        let colon = (self.verb?..self.tokens.len()).find(|&at| has_colon(at))?;
        // "Failed to reconcile Widget: web: no secret"
        let is_label = self.tokens[colon].text[0].is_ascii_uppercase() && has_colon(colon + 1);
        Some(colon + 1 + usize::from(is_label))
    }

    /// "Failed to reconcile bucket logs: no secret" may as well be about no object called `logs`.
    fn before_cause(&self) -> Option<Candidate<'a>> {
        let at = self.cause()? - 1;
        let name = self.name(at).filter(|_| Some(at) > self.verb)?;
        Some(Candidate { named: Named { name, ..Named::default() }, declared: false })
    }

    /// "Reconciling Widget resource web", "… the Widget named web" or "… Widget in shop with name web".
    fn introduced(&self) -> Option<Candidate<'a>> {
        let verb = self.verb.filter(|&verb| self.classes(verb).has(Class::Reconcile))?;
        let end = self.cause().unwrap_or(self.tokens.len());
        let at = (verb + 3..end.min(verb + 9)).find(|&at| {
            let is_labelled =
                self.is(at - 1, "named") || (self.is(at - 2, "with") && self.is(at - 1, "name"));
            let is_typed = at == verb + 3
                && (self.is(at - 1, "resource") || self.is(at - 1, "cr"))
                && (at + 1 == end || self.namespace_after(at).is_some())
                && self.classes(at) == Classes::default();
            is_labelled || is_typed
        })?;
        let namespace = self.namespace_after(at).or_else(|| self.namespace_after(verb + 1));
        let named = Named {
            kind: self.kind_before(verb + 2),
            namespace: namespace.unwrap_or_default(),
            name: self.name(at)?,
        };
        Some(Candidate { named, declared: true })
    }

    /// "Reconciling Widget web in shop".
    fn after_verb(&self) -> Option<Candidate<'a>> {
        let verb = self.verb?;
        // "Processing" and "handling" have all kinds of things as their object.
        let is_reconcile = self.classes(verb).has(Class::Reconcile);
        let cause = self.cause().unwrap_or(usize::MAX);
        (verb + 1..=verb + 4).take_while(|&at| at < cause).find_map(|at| {
            let (name, kind) = match as_typed(self.tokens.get(at)?.text) {
                Some(named) => (named.name, named.kind),
                None => (self.name(at)?, self.kind_before(at)),
            };
            let namespace = self.namespace_after(at);
            let fits = if self.word(at).is_none() {
                is_reconcile || !kind.is_empty() || namespace.is_some()
            } else {
                // A plain word is a name only where the sentence leaves no other reading.
                let is_last = at + 1 == self.tokens.len();
                let follows_kind =
                    !kind.is_empty() || self.word(at - 1).is_some_and(|word| word.len() >= 12);
                let ends_clause = is_last || (follows_kind && self.after(at).starts_with(b":"));
                let classes = self.classes(at);
                (classes == Classes::default() || (follows_kind && classes.has(Class::Noise)))
                    && at <= verb + 2
                    // "Syncing virtual servers web-1 in namespace shop"
                    && !(self.marked_name(at + 1).is_some() && self.after(at) == b" ")
                    && if at == verb + 2 {
                        namespace.is_some() || (ends_clause && (is_reconcile || follows_kind))
                    } else {
                        namespace.is_some() && self.is(at + 2, "namespace")
                    }
            };
            // "Syncing status: degraded"
            let is_state = ["status", "state", "phase"].iter().any(|word| self.is(at - 1, word))
                && self.after(at - 1).starts_with(b":")
                && !name.iter().any(u8::is_ascii_digit);
            let named = Named { kind, namespace: namespace.unwrap_or_default(), name };
            (fits && !is_state).then_some(Candidate { named, declared: true })
        })
    }

    /// "Updating Service web-api", or else the last name.
    fn mention(&self) -> Option<Candidate<'a>> {
        let mut names = (0..self.tokens.len()).filter(|&at| self.marked_name(at).is_some());
        let typed =
            names.clone().take_while(|&at| at <= 4).find(|&at| !self.kind_before(at).is_empty());
        let at = typed.or_else(|| names.next_back().filter(|_| self.verb.is_none()))?;
        let named = Named {
            kind: self.kind_before(at),
            namespace: typed.and_then(|at| self.namespace_after(at)).unwrap_or_default(),
            name: self.name(at)?,
        };
        Some(Candidate { named, declared: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(text: &str) -> Option<String> {
        let found = guess(text.as_bytes(), &Profiles::default()).filter(|found| found.declared)?;
        let named = Named::at(found.places, text.as_bytes());
        String::from_utf8([named.namespace, named.name].join(&b'/')).ok()
    }

    #[test]
    fn finds_the_object_in_a_sentence() {
        for text in [
            "Reconciling Widget \"web\" in shop",
            "syncing widget web in namespace shop",
            "Reconciling web in namespace shop",
            "Reconciling Widget web (namespace: shop)",
            "Reconciling Widget web in the shop namespace",
            "Reconciling widget: name=web, namespace=shop",
            "Reconcile request {shop web}",
            "Reconciling entity Widget/web in namespace shop",
            "Error syncing pod shop/web",
            "Starting processing key: \"shop/web\"",
            "Widget shop/web synced",
            "TidbCluster: shop/web, still need sync: no leader",
            "Reconciling Widget resource web in namespace shop",
            "Reconciling the Widget named web in shop",
            "Reconciling Widget in namespace shop with name web",
            "Reconciling Widget `web` in shop",
        ] {
            assert_eq!(declared(text).as_deref(), Some("shop/web"), "{text}");
        }
        let text = "Syncing virtual servers web-1 in namespace shop";
        assert_eq!(declared(text).as_deref(), Some("shop/web-1"));
        for text in [
            "Reconciling Image: web",
            "Handling Widget \"web\"",
            "Error syncing machineconfigpool web: no match",
        ] {
            assert_eq!(declared(text).as_deref(), Some("/web"), "{text}");
        }
    }

    #[test]
    fn takes_no_other_word_for_an_object() {
        for text in [
            "i/o timeout",
            "Get https://host/apis/apps/v1",
            "syncing apps/v1.Deployment",
            "reconciling clusteroperator status",
            "Reconciling service account",
            "Error syncing load balancer: no address",
            "Syncing values.yaml",
            "Processing next batch",
            "sync failed: configmap \"bundle\" not found",
            "2/5 ready",
            "Failed to reconcile: secret \"web-tls\" not found",
            "Reconciling custom resource status",
            "Syncing create/update requests",
            "Syncing status: degraded",
            "Secret: shop/token is already synced",
            "Syncing status: re-syncing",
        ] {
            assert_eq!(declared(text), None, "{text}");
        }
    }
}
