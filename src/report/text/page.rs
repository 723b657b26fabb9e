//! Lines of coloured, wrapped text. All log text passes through here, and so is made printable.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anstyle::Style;

use crate::report::format::Out;
use crate::report::words::shortened;
use crate::report::{Layout, printable};

/// The columns taken by a field's indent and label.
const MARGIN: usize = 9;
/// Where no terminal gives a width, what is cut gets this one.
const DEFAULT_WIDTH: usize = 240;
/// Narrower terminals are left to wrap lines themselves.
const LEAST_WIDTH: usize = 40;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

pub(super) struct Page<'a, 'b> {
    pub(super) out: &'a mut Out<'b>,
    pub(super) layout: Layout,
}

impl Page<'_, '_> {
    fn paint<T: Display>(&self, style: Style, text: T) -> impl Display + use<T> {
        let style = if self.layout.colour { style } else { PLAIN };
        fmt::from_fn(move |f| write!(f, "{style}{text}{style:#}"))
    }

    /// The columns of a whole line.
    pub(super) fn width(&self) -> usize {
        match self.layout.width {
            Some(width) => width.max(LEAST_WIDTH),
            None if self.layout.all => usize::MAX,
            None => DEFAULT_WIDTH,
        }
    }

    /// The columns beside a field's label.
    pub(super) fn room(&self) -> usize {
        self.width() - MARGIN
    }

    pub(super) fn blank(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }

    /// One line of styled parts, cut to the width.
    pub(super) fn line(&mut self, parts: &[(Style, &str)]) -> io::Result<()> {
        let mut room = self.width();
        for (style, text) in parts {
            let text = printable(text);
            let text = shortened(&text, room);
            if room > 0 && !text.is_empty() {
                let painted = self.paint(*style, &text);
                write!(self.out, "{painted}")?;
                room -= text.chars().count();
            }
        }
        self.blank()
    }

    /// One line of styled parts beside a label.
    pub(super) fn row(&mut self, label: &str, parts: &[(Style, &str)]) -> io::Result<()> {
        let label = margin(label);
        self.line(&[&[(DIM, label.as_str())], parts].concat())
    }

    /// Prose beside a label.
    pub(super) fn field(&mut self, label: &str, text: &str) -> io::Result<()> {
        self.prose((DIM, &margin(label)), text)
    }

    /// Prose that hangs from its lead, wrapped on a terminal.
    pub(super) fn prose(&mut self, (style, lead): (Style, &str), text: &str) -> io::Result<()> {
        let text = printable(text);
        let room = self.layout.width.map_or(usize::MAX, |_| self.width() - lead.len());
        let options = textwrap::Options::new(room)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (index, line) in textwrap::wrap(&text, options).iter().enumerate() {
            let lead = format!("{:1$}", if index == 0 { lead } else { "" }, lead.len());
            let lead = self.paint(style, lead);
            // Wrapping can move a `::` to the start of a line.
            writeln!(self.out, "{lead}{}", printable(line))?;
        }
        Ok(())
    }
}

fn margin(label: &str) -> String {
    format!("  {label:0$}", MARGIN - 2)
}
