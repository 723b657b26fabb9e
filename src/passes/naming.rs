//! The ways in which a log names an object, in a value or in free text.

use smallvec::SmallVec;

use super::tokens::{Sort, Token, tokens};
use crate::profiles::{Profiles, WordClass as Class};
use crate::records::json::Members;
use crate::records::text::{is_object_name, split_once};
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
    (1..=253).contains(&text.len())
        && text.iter().all(|b| b.is_ascii_alphanumeric() || b"-.:_".contains(b))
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
    pub fn unmistakable(value: Value<'a>) -> Option<Self> {
        let named = Self::parse(value)?;
        let is_version =
            matches!(named.name, [b'v', b'0'..=b'9'] | [b'v', b'0'..=b'9', b'a' | b'b', ..]);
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
        let is_file = [&b".go"[..], b".py", b".rs", b".yaml", b".json"]
            .iter()
            .any(|end| named.name.ends_with(end));
        let plain_kind = named.kind.first().is_none_or(u8::is_ascii_uppercase)
            && named.kind.iter().all(u8::is_ascii_alphanumeric);
        (is_word(named.namespace)
            && is_word(named.name)
            && plain_kind
            && !named.namespace.contains(&b'.'))
        .then_some(named)
        .filter(|named| {
            !is_version
                && !is_file
                && !common.contains(&named.namespace)
                && !value.raw.starts_with(b"/")
        })
    }
}

/// An object found in free text.
#[derive(Clone, Copy, Debug)]
pub struct Guess<'a> {
    pub named: Named<'a>,
    /// Whether the text says that this is what is being reconciled, or only mentions it.
    pub declared: bool,
}

pub fn guess<'a>(text: &'a [u8], profiles: &Profiles) -> Option<Guess<'a>> {
    let list: SmallVec<[Token<'a>; 32]> = tokens(text).take(32).collect();
    let classes = |token: &Token<'_>| profiles.classes_of(token.text);
    let verb = list
        .iter()
        .take(4)
        .position(|token| token.sort == Sort::Word && classes(token).has(Class::Reconcile));
    // What follows "sync failed:" is the error, not the object.
    let verb =
        verb.filter(|at| list.get(at + 1).is_none_or(|next| !classes(next).has(Class::Failure)));
    let kind_before = |at: usize| {
        let word = list
            .get(at.wrapping_sub(1))
            .filter(|token| token.sort == Sort::Word && Some(at - 1) != verb && at > 1);
        word.filter(|word| {
            word.text[0].is_ascii_uppercase()
                && !classes(word).any(&[Class::Filler, Class::Failure])
        })
        .map_or(&[][..], |word| word.text)
    };
    let found = |named, declared| Some(Guess { named, declared });

    for (at, token) in list.iter().enumerate().filter(|(_, token)| token.sort == Sort::Name) {
        let in_url = token.start > 0 && matches!(text[token.start - 1], b'/' | b':' | b'.');
        if let Some(mut named) = Named::unmistakable(Value::bare(token.text)).filter(|_| !in_url) {
            if named.kind.is_empty() && verb.is_some() {
                named.kind = kind_before(at);
            }
            return found(named, verb.is_some_and(|verb| verb < at));
        }
    }
    // "web-0: reconciling Machine"
    let first = list.first()?;
    let after_first = text.get(first.text.len() + first.start + usize::from(first.quoted));
    if first.sort == Sort::Name && after_first == Some(&b':') && is_object_name(first.text) {
        return found(Named { name: first.text, ..Named::default() }, verb.is_some());
    }
    // "Reconciling Widget web in shop"
    let Some(verb) = verb else {
        let mention =
            list.iter().rfind(|token| token.sort == Sort::Name && is_object_name(token.text))?;
        return found(Named { name: mention.text, ..Named::default() }, false);
    };
    let is_plain =
        |token: &Token<'_>| token.sort == Sort::Word && classes(token) == Default::default();
    let (at, name) = list.iter().enumerate().skip(verb + 1).take(3).find_map(|(at, token)| {
        let name = token.text.strip_prefix(b"/").unwrap_or(token.text);
        let ends_clause = list.get(at + 1).is_none_or(|next| next.text == b"in");
        let fits = token.sort == Sort::Name || (is_plain(token) && at == verb + 2 && ends_clause);
        (fits && is_object_name(name)).then_some((at, name))
    })?;
    let namespace = match &list[at + 1..] {
        [word, _, namespace, ..] if word.text == b"in" && list[at + 2].text == b"namespace" => {
            namespace.text
        }
        [word, namespace, ..] if word.text == b"in" && namespace.sort != Sort::Volatile => {
            namespace.text
        }
        _ => &[],
    };
    found(Named { kind: kind_before(at), namespace, name }, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_object_in_a_sentence() {
        let profiles = Profiles::default();
        let name = |text: &'static str| {
            guess(text.as_bytes(), &profiles)
                .map(|found| [found.named.namespace, found.named.name].join(&b'/'))
        };
        for text in [
            "Reconciling Widget \"web\" in shop",
            "syncing widget web in namespace shop",
            "failed for Deployment/shop/web: no",
            "Error syncing pod shop/web",
        ] {
            assert_eq!(name(text).as_deref(), Some(&b"shop/web"[..]), "{text}");
        }
        for text in [
            "i/o timeout",
            "Get https://host/apis/apps/v1",
            "no match for apps/v1",
            "reconciling clusteroperator status",
            "2/5 ready",
        ] {
            assert_eq!(name(text), None, "{text}");
        }
    }
}
