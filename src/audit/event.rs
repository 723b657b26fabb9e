//! Parses a block of audit events, and keeps the writes.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::DateTime;
use memchr::memmem::{self, Finder};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::json::{member, members, offset_in, unquoted};
use super::log::Verb;

static RECEIVED: LazyLock<Finder<'_>> =
    LazyLock::new(|| Finder::new(br#""requestReceivedTimestamp":"#));
static COMPLETED: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(br#""stageTimestamp":"#));
static RESPONSE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(br#","responseObject":"#));

static BODY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(br#"Object":"#));

/// The usual length of the times and annotations that end an event.
const TAIL: usize = 384;

/// A part of the block.
pub type Span = Range<usize>;

/// What one block holds.
#[derive(Default)]
pub struct Batch {
    pub writes: Vec<Event>,
    pub lines: u64,
    pub events: u64,
    pub blank_lines: u64,
    /// The times of the first and last event.
    pub span: Option<(i64, i64)>,
}

/// A write. Strings are without their quotes, and empty where the event lacks them.
#[derive(Default)]
pub struct Event {
    /// Within the block, from 0.
    pub line: u64,
    pub time: i64,
    pub verb: Option<Verb>,
    pub user: Span,
    pub agent: Span,
    pub group: Span,
    pub resource: Span,
    pub subresource: Span,
    pub namespace: Span,
    pub name: Span,
    pub sent_version: Span,
    pub code: u16,
    pub message: Span,
    pub request: Span,
    pub response: Span,
    pub kind: Span,
    pub version: Span,
    pub generation: u16,
    /// The list of owner references.
    pub owners: Span,
    /// A digest of all that names the object, its owner and the writer.
    pub parties: u64,
}

/// Whether the first bytes of a file are those of an audit log.
pub fn is_audit_log(head: &[u8]) -> bool {
    // The first line may have been cut.
    head.split(|&byte| byte == b'\n').filter_map(json_part).take(2).any(|line| {
        let has = |key| member(line, &[key]).is_some();
        let is_event = || {
            member(line, &["apiVersion"])
                .is_some_and(|version| version.starts_with(b"\"audit.k8s.io/"))
        };
        has("stage") && (has("auditID") || is_event())
    })
}

/// `oc adm node-logs` puts the node's name before each event.
fn json_part(line: &[u8]) -> Option<&[u8]> {
    memchr::memchr(b'{', line).map(|start| line[start..].trim_ascii_end())
}

pub fn parse(block: &[u8], batch: &mut Batch) {
    batch.writes.clear();
    *batch = Batch { writes: std::mem::take(&mut batch.writes), ..Batch::default() };
    let mut start = 0;
    let unfinished = (!block.is_empty() && !block.ends_with(b"\n")).then_some(block.len());
    for end in memchr::memchr_iter(b'\n', block).chain(unfinished) {
        let line = &block[start..end];
        start = end + 1;
        if line.trim_ascii().is_empty() {
            batch.blank_lines += 1;
        } else if let Some(line) = json_part(line).filter(|line| line.ends_with(b"}")) {
            batch.take(block, line);
        }
        batch.lines += 1;
    }
}

/// The shortest span of time that holds both.
pub fn spanning(a: Option<(i64, i64)>, b: Option<(i64, i64)>) -> Option<(i64, i64)> {
    a.into_iter().chain(b).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Batch {
    fn take(&mut self, block: &[u8], line: &[u8]) {
        let find = |key: &Finder<'_>| {
            // It mostly lies near the end, after the bodies.
            let last_from = |from: usize| key.find_iter(&line[from..]).last().map(|at| from + at);
            let at = last_from(line.len().saturating_sub(TAIL)).or_else(|| last_from(0))?;
            Some((at, &line[at + key.needle().len()..]))
        };
        let Some((stamp_at, stamp)) = find(&RECEIVED).or_else(|| find(&COMPLETED)) else { return };
        let Some(time) = time_of(stamp.trim_ascii_start()) else { return };
        self.events += 1;
        self.span = spanning(self.span, Some((time, time)));
        let mut event = Event { line: self.lines, time, ..Event::default() };
        if (Parser { block, line, stamp_at }).write(&mut event).is_some() {
            let Event { group, resource, namespace, name, kind, owners, user, agent, .. } = &event;
            let parts = [group, resource, namespace, name, kind, owners, user, agent];
            event.parties = parts
                .iter()
                .fold(0, |digest, &span| xxh3_64_with_seed(&block[span.clone()], digest));
            self.writes.push(event);
        }
    }
}

fn time_of(quoted: &[u8]) -> Option<i64> {
    let stamp = quoted.strip_prefix(b"\"")?;
    let stamp = str::from_utf8(&stamp[..memchr::memchr(b'"', stamp)?]).ok()?;
    Some(DateTime::parse_from_rfc3339(stamp).ok()?.timestamp_micros())
}

struct Parser<'a> {
    line: &'a [u8],
    block: &'a [u8],
    /// Where the key of the request's time begins in the line.
    stamp_at: usize,
}

impl Parser<'_> {
    fn span(&self, part: &[u8]) -> Span {
        if part.is_empty() {
            return 0..0;
        }
        let start = offset_in(self.block, part);
        start..start + part.len()
    }

    fn string(&self, raw: &[u8]) -> Span {
        self.span(unquoted(raw))
    }

    /// Fills in the event, if it is a finished write that could be part of a loop.
    fn write(&self, event: &mut Event) -> Option<()> {
        let mut acting_as = None;
        for (key, value) in members(self.line) {
            match key {
                b"stage" if value != b"\"ResponseComplete\"" => return None,
                b"requestURI" if is_dry_run(value) => return None,
                b"verb" => event.verb = Some(verb(unquoted(value))?),
                b"user" => event.user = self.string(member(value, &["username"])?),
                b"impersonatedUser" => acting_as = member(value, &["username"]),
                b"userAgent" => event.agent = self.span(program(unquoted(value))),
                b"objectRef" => self.target(value, event)?,
                b"responseStatus" => {
                    self.status(value, event);
                    if self.bodies_after(value, event).is_some() {
                        break;
                    }
                }
                b"requestObject" => event.request = self.span(value),
                b"responseObject" => self.response(value, event),
                _ => {}
            }
        }
        if let Some(user) = acting_as {
            event.user = self.string(user);
        }
        (event.verb.is_some() && !event.resource.is_empty() && event.code != 0).then_some(())
    }

    /// As the API server writes an event, only the bodies lie between the status and the time.
    /// That gives their extent without a walk through them.
    fn bodies_after(&self, status: &[u8], event: &mut Event) -> Option<()> {
        let between = self.line.get(offset_in(self.line, status) + status.len()..self.stamp_at)?;
        let between = between
            .strip_suffix(b",")
            .filter(|_| !event.resource.is_empty() && self.line.starts_with(br#"{"kind""#))?;
        let (request, response) = match RESPONSE.find(between) {
            Some(at) => (&between[..at], &between[at + RESPONSE.needle().len()..]),
            None => (between, &between[..0]),
        };
        // A tool that wrote the event again may have put a body elsewhere.
        let strays_in = |part| BODY.find(part).is_some();
        if strays_in(&self.line[self.stamp_at..]) || (request.is_empty() && strays_in(response)) {
            return None;
        }
        if !request.is_empty() {
            event.request = self.span(request.strip_prefix(br#","requestObject":"#)?);
        }
        self.response(response, event);
        (event.verb.is_some() && !event.user.is_empty()).then_some(())
    }

    fn target(&self, reference: &[u8], event: &mut Event) -> Option<()> {
        for (key, value) in members(reference) {
            let (text, span) = (unquoted(value), self.string(value));
            match key {
                b"resource" if is_never_a_loop(text) => return None,
                b"resource" => event.resource = span,
                b"subresource" if !is_stored(text) => return None,
                b"subresource" => event.subresource = span,
                b"apiGroup" => event.group = span,
                b"namespace" => event.namespace = span,
                b"name" if !text.is_empty() => event.name = span,
                b"resourceVersion" => event.sent_version = span,
                _ => {}
            }
        }
        Some(())
    }

    fn status(&self, status: &[u8], event: &mut Event) {
        for (key, value) in members(status) {
            match key {
                b"code" => event.code = number(value).unwrap_or(0),
                b"message" => event.message = self.span(value),
                // A refused create with `generateName` is named nowhere else.
                b"details" if event.name.is_empty() => {
                    event.name = self.string(member(value, &["name"]).unwrap_or(b""))
                }
                _ => {}
            }
        }
    }

    fn response(&self, body: &[u8], event: &mut Event) {
        let Some((kind, metadata)) = kind_and_metadata(body) else { return };
        if kind == b"\"Status\"" {
            return;
        }
        (event.kind, event.response) = (self.string(kind), self.span(body));
        for (key, value) in members(metadata) {
            match key {
                // A create with `generateName` has it nowhere else.
                b"name" => event.name = self.string(value),
                b"resourceVersion" => event.version = self.string(value),
                b"generation" => {
                    event.generation = number(value).map_or(0, |n: u64| (n % 0xffff) as u16 + 1)
                }
                b"ownerReferences" => event.owners = self.span(value),
                _ => {}
            }
        }
    }
}

/// An object's kind, and bytes that begin with its metadata.
fn kind_and_metadata(body: &[u8]) -> Option<(&[u8], &[u8])> {
    // The metadata mostly follows the first two members, which spares a search for its end.
    let mut head = members(body);
    let usual = head.next().zip(head.next()).and_then(|(first, second)| {
        let kind = [first, second].into_iter().find(|(key, _)| *key == b"kind")?.1;
        let rest = &body[offset_in(body, second.1) + second.1.len()..];
        Some((kind, rest.strip_prefix(br#","metadata":"#)?))
    });
    usual.or_else(|| member(body, &["kind"]).zip(member(body, &["metadata"])))
}

fn verb(name: &[u8]) -> Option<Verb> {
    Some(match name {
        b"create" => Verb::Create,
        b"update" => Verb::Update,
        b"patch" => Verb::Patch,
        b"delete" => Verb::Delete,
        _ => return None,
    })
}

fn number<T: std::str::FromStr>(raw: &[u8]) -> Option<T> {
    str::from_utf8(raw).ok()?.parse().ok()
}

fn is_dry_run(uri: &[u8]) -> bool {
    memchr::memchr(b'?', uri).is_some_and(|query| memmem::find(&uri[query..], b"dryRun=").is_some())
}

/// Leases and events repeat by design, and reviews store nothing.
fn is_never_a_loop(resource: &[u8]) -> bool {
    matches!(resource, b"leases" | b"events" | b"tokenreviews" | b"selfsubjectreviews")
        || resource.ends_with(b"accessreviews")
        || resource.ends_with(b"rulesreviews")
}

fn is_stored(subresource: &[u8]) -> bool {
    !matches!(subresource, b"token" | b"exec" | b"attach" | b"portforward" | b"proxy")
}

/// `manager` for `manager/v1.2.3 (linux/amd64) kubernetes/abc`.
fn program(agent: &[u8]) -> &[u8] {
    agent.split(|byte| matches!(byte, b'/' | b' ')).next().unwrap_or(agent)
}
