//! JSON that is safe to print in a terminal or a CI job's log.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};

use super::clean::{is_plain, is_unprintable};

/// Writes an indented document.
pub(super) fn write_pretty(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_with(out, PrettyFormatter::new(), value)
}

/// Writes a part of an indented document that lies within `depth` arrays and objects.
pub(super) fn write_nested(
    out: &mut impl Write,
    depth: usize,
    value: &impl Serialize,
) -> io::Result<()> {
    let mut formatter = PrettyFormatter::new();
    (0..depth).try_for_each(|_| formatter.begin_array(&mut io::sink()))?;
    Ok(value.serialize(&mut Serializer::with_formatter(out, Inert(formatter)))?)
}

/// Writes a value on one line.
pub(crate) fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_with(out, CompactFormatter, value)
}

/// Writes a value on one line, such that nothing in it can end an HTML `script` element.
pub(super) fn write_in_script(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_with(out, InScript, value)
}

struct InScript;

impl Formatter for InScript {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        match text.contains('<') {
            true => out.write_all(text.replace('<', "\\u003c").as_bytes()),
            false => out.write_all(text.as_bytes()),
        }
    }
}

fn write_with(
    out: &mut impl Write,
    layout: impl Formatter,
    value: &impl Serialize,
) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *out, Inert(layout)))?;
    out.write_all(b"\n")
}

/// Escapes more than JSON asks for: the controls beyond ASCII, and the `##` that starts a workflow
/// command anywhere in a line. A parser gets the same strings back.
struct Inert<F>(F);

macro_rules! delegate {
    ($($method:ident($($first:ident)?)),*) => {$(
        #[inline]
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $first)?)
        }
    )*};
}

impl<F: Formatter> Formatter for Inert<F> {
    delegate! {
        begin_array(), end_array(), begin_array_value(first), end_array_value(),
        begin_object(), end_object(), begin_object_key(first), begin_object_value(), end_object_value()
    }

    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if is_plain(text) {
            return self.0.write_string_fragment(out, text);
        }
        self.write_escaped(out, text)
    }
}

impl<F: Formatter> Inert<F> {
    #[cold]
    fn write_escaped<W: ?Sized + Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        let mut previous = ' ';
        for c in text.chars() {
            if is_unprintable(c) || (c == '#' && previous == '#') {
                write!(out, "\\u{:04x}", u32::from(c))?;
            } else {
                self.0.write_string_fragment(out, c.encode_utf8(&mut [0; 4]))?;
            }
            previous = c;
        }
        Ok(())
    }
}
