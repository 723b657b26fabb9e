//! JSON that is safe to print in a terminal or a CI job's log.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use super::clean::is_unprintable;

/// Appends a part of an indented document that lies within `depth` arrays and objects. It has yet
/// to be made [`inert`].
pub(super) fn append_indented(
    json: &mut Vec<u8>,
    depth: usize,
    value: &impl Serialize,
) -> io::Result<()> {
    let layout = Indented { depth, is_empty: true };
    Ok(value.serialize(&mut Serializer::with_formatter(json, layout))?)
}

/// Writes a value on one line.
pub(crate) fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_line(out, value, |_| false)
}

/// Writes a value on one line, such that nothing in it can end an HTML `script` element.
pub(super) fn write_in_script(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_line(out, value, |byte| byte == b'<')
}

fn write_line(
    out: &mut impl Write,
    value: &impl Serialize,
    is_banned: impl Fn(u8) -> bool,
) -> io::Result<()> {
    let mut line = escaped(serde_json::to_vec(value)?, is_banned);
    line.push(b'\n');
    out.write_all(&line)
}

/// Escapes more than JSON asks for: the controls beyond ASCII, and the `##` that starts a workflow
/// command anywhere in a line. A parser gets the same strings back, since only they can hold these.
pub(super) fn inert(json: Vec<u8>) -> Vec<u8> {
    escaped(json, |_| false)
}

fn escaped(json: Vec<u8>, is_banned: impl Fn(u8) -> bool) -> Vec<u8> {
    let is_suspect = |byte: u8| (byte > b'~') | (byte == b'#') | is_banned(byte);
    // No early exit, so that the loop is vectorised.
    if !json.iter().fold(false, |any, &byte| any | is_suspect(byte)) {
        return json;
    }
    let mut safe = Vec::with_capacity(json.len());
    for run in json.chunk_by(|&a, &b| is_suspect(a) == is_suspect(b)) {
        if !is_suspect(run[0]) {
            safe.extend_from_slice(run);
            continue;
        }
        let mut previous = ' ';
        for c in String::from_utf8_lossy(run).chars() {
            if is_unprintable(c) || [previous, c] == ['#'; 2] || c.try_into().is_ok_and(&is_banned)
            {
                safe.extend_from_slice(format!("\\u{:04x}", u32::from(c)).as_bytes());
            } else {
                safe.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
            previous = c;
        }
    }
    safe
}

/// The layout of serde_json's `PrettyFormatter`, which would call `memcpy` for each level of each line.
struct Indented {
    depth: usize,
    /// Whether the innermost array or object has had nothing yet.
    is_empty: bool,
}

impl Indented {
    #[inline(always)]
    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: u8) -> io::Result<()> {
        (self.depth, self.is_empty) = (self.depth + 1, true);
        out.write_all(&[bracket])
    }

    #[inline(always)]
    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: u8) -> io::Result<()> {
        self.depth -= 1;
        if !std::mem::take(&mut self.is_empty) {
            self.new_line(out)?;
        }
        out.write_all(&[bracket])
    }

    #[inline(always)]
    fn next(&mut self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        if !std::mem::take(&mut self.is_empty) {
            out.write_all(b",")?;
        }
        self.new_line(out)
    }

    #[inline(always)]
    fn new_line(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        out.write_all(b"\n")?;
        (0..self.depth).try_for_each(|_| out.write_all(b"  "))
    }
}

impl Formatter for Indented {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b'[')
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, _: bool) -> io::Result<()> {
        self.next(out)
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b']')
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b'{')
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, _: bool) -> io::Result<()> {
        self.next(out)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b'}')
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_comes_back_and_does_nothing(text in "[a#<é\"\\\\\n\x1b\x7f\u{9b}\u{2028}\u{202e}😀]{0,12}") {
            let (value, mut line) = (json!({ &text: [&text] }), Vec::new());
            write_in_script(&mut line, &value).unwrap();
            let line = str::from_utf8(&line).unwrap().trim_suffix('\n');
            prop_assert!(!line.contains("##") && !line.contains('<') && !line.contains(is_unprintable));
            prop_assert_eq!(serde_json::from_str::<Value>(line).unwrap(), value);
        }
    }

    #[test]
    fn the_layout_is_that_of_serde_json() {
        let (value, mut json) = (json!([[], {}, {"a": [[]], "b": {"c": [1, {}]}}, 2]), Vec::new());
        append_indented(&mut json, 0, &value).unwrap();
        assert_eq!(json, serde_json::to_vec_pretty(&value).unwrap());
    }
}
