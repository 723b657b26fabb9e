//! Gives each record of a JSON document a line: `jq .` output, and arrays as gcloud and aws print them.

use std::io::{self, BufRead, Read};

use super::RECORD_SEPARATOR;
use super::limits::{Limit, MAX_JSON_DEPTH};
use super::text::find_either;

/// How a page of CloudWatch's or GCP's results starts. Its records are in an array under some key.
const PAGE_STARTS: [&str; 8] = [
    r#"{"events":["#,
    r#"{"entries":["#,
    r#"{"results":[["#,
    r#"{"queryLanguage":"#,
    r#"{"nextToken":"#,
    r#"{"nextForwardToken":"#,
    r#"{"nextBackwardToken":"#,
    r#"{"nextPageToken":"#,
];

/// How many brackets stand around the records of the JSON document that `head` starts, if it is one.
pub fn record_depth(head: &[u8]) -> Option<usize> {
    // A title or a shell prompt may come first.
    let mut rest = head;
    for _ in 0..8 {
        let first: Vec<u8> =
            rest.iter().take(200).copied().filter(|b| !b.is_ascii_whitespace()).take(24).collect();
        let line_end = memchr::memchr(b'\n', rest);
        let line = rest[..line_end.unwrap_or(rest.len())].trim_ascii();
        if PAGE_STARTS.iter().any(|start| first.starts_with(start.as_bytes())) {
            return Some(2);
        } else if first.starts_with(b"[{\"") {
            return Some(1);
        } else if line == b"{" {
            return Some(0);
        } else if super::wrappers::starts_record(line) {
            return None;
        }
        rest = &rest[line_end? + 1..];
    }
    None
}

/// Each record comes out on the line where it starts, so that line numbers stay true.
pub struct Reflow<R> {
    input: R,
    record_depth: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// Outside any bracket, in a line that is no JSON.
    in_prose: bool,
    owed_line_ends: usize,
    output: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Reflow<R> {
    pub fn new(input: R, record_depth: usize) -> Self {
        let output = io::Cursor::default();
        Self {
            input,
            record_depth,
            depth: 0,
            in_string: false,
            escaped: false,
            in_prose: false,
            owed_line_ends: 0,
            output,
        }
    }

    fn refill(&mut self) -> io::Result<bool> {
        let chunk = self.input.fill_buf()?;
        self.output.set_position(0);
        let out = self.output.get_mut();
        out.clear();
        let mut at = 0;
        while let Some(&byte) = chunk.get(at) {
            let in_record = self.depth > self.record_depth;
            let mut end = at + 1;
            let mut keep = in_record;
            if self.in_prose {
                (self.in_prose, keep) = (byte != b'\n', true);
            } else if self.escaped {
                self.escaped = false;
            } else if self.in_string {
                let stop = find_either(chunk, at, b'"', b'\\');
                end = stop.map_or(chunk.len(), |stop| stop + 1);
                self.escaped = stop.is_some_and(|stop| chunk[stop] == b'\\');
                self.in_string = stop.is_none() || self.escaped;
            } else {
                match byte {
                    b'\n' if in_record => {
                        (self.owed_line_ends, keep) = (self.owed_line_ends + 1, false)
                    }
                    b'\n' => keep = true,
                    b' ' | b'\t' | b'\r' => {
                        end += chunk[end..].iter().take_while(|b| **b == b' ').count();
                        keep = false;
                    }
                    b'{' | b'[' if self.depth > MAX_JSON_DEPTH + self.record_depth => {
                        if at > 0 {
                            break;
                        }
                        return Err(Limit::JsonDepth.into());
                    }
                    b'{' | b'[' => {
                        (self.depth, keep) = (self.depth + 1, self.depth >= self.record_depth)
                    }
                    _ if self.depth == 0 => (self.in_prose, keep) = (true, true),
                    b'"' => self.in_string = true,
                    b'}' | b']' => self.depth -= 1,
                    _ => {}
                }
            }
            if keep {
                out.extend_from_slice(&chunk[at..end]);
            }
            if in_record && self.depth == self.record_depth {
                out.push(RECORD_SEPARATOR);
                for _ in 0..std::mem::take(&mut self.owed_line_ends) {
                    out.push(b'\n');
                }
            }
            at = end;
        }
        self.input.consume(at);
        Ok(at > 0)
    }
}

impl<R: BufRead> Read for Reflow<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.output.read(buffer)?;
            if count > 0 || !self.refill()? {
                return Ok(count);
            }
        }
    }
}
