//! Logs whose line ends were lost, as in a ticket.

use std::ops::Range;

use super::syntax::klog;
use super::text::first_word;
use super::{Level, Stamp};

/// Whether most of `head` is in lines that hold several records.
pub fn is_pasted(head: &[u8]) -> bool {
    let mut start = 0;
    let lines = memchr::memchr_iter(b'\n', head)
        .chain([head.len()])
        .map(|end| &head[std::mem::replace(&mut start, end + 1)..end]);
    let long_lines = lines.filter(|line| line.len() > 400.max(head.len() / 8));
    let crowded: usize =
        long_lines.filter(|line| starts(line).nth(2).is_some()).map(<[u8]>::len).sum();
    crowded > head.len() / 2
}

/// The records of a line, and any prose before the first.
pub fn split(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    starts(line).chain([line.len()]).map(move |next| {
        let start = std::mem::replace(&mut from, next);
        let mut piece = line[start..next].trim_ascii_end();
        // Prose may follow the fields of the last record.
        if next == line.len()
            && let Some(close) = memchr::memmem::rfind(piece, b"\"} ")
            && !piece.ends_with(b"}")
        {
            piece = &piece[..close + 2];
        }
        start..start + piece.len()
    })
}

fn starts(line: &[u8]) -> impl Iterator<Item = usize> {
    let json = line.starts_with(b"{");
    memchr::memchr2_iter(b' ', b'`', line).map(|blank| blank + 1).filter(move |&at| {
        let text = &line[at..];
        if json {
            return text.starts_with(b"{\"") && line[..at].trim_ascii_end().ends_with(b"}");
        }
        let is_console = |(_, rest): (Stamp, &[u8])| {
            let rest = &rest[..rest.len().min(24)];
            rest.first().is_some_and(u8::is_ascii_whitespace)
                && Level::parse(first_word(rest.trim_ascii_start()).0).is_some()
        };
        klog::has_header(text)
            || [&b"{\"level\":"[..], b"{\"ts\":", b"time=\""]
                .iter()
                .any(|start| text.starts_with(start))
            || Stamp::parse(text).is_some_and(|found| found.0.is_dated() && is_console(found))
    })
}
