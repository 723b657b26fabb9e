//! Reading a log as it is written.

use super::assemble::Assembler;
use super::event::Batch;
use super::read::Reader;
use super::reading::Reading;
use crate::records::blocks::after_last_line;
use crate::records::cut;
use crate::records::limits::{Limit, MAX_RECORD_BYTES};
use crate::records::sniff::Glance;
use crate::sources::Input;

/// A log that is read piece by piece, oldest line first.
pub struct Session<'a> {
    reader: &'a Reader,
    input: Input,
    /// None until the first record has shown the year.
    pub(super) assembler: Option<Assembler>,
    /// The last record, which may yet go on.
    unread: Vec<u8>,
    batch: Batch,
    refused: Option<Limit>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(reader: &'a Reader, input: &Input) -> Self {
        Self {
            reader,
            input: input.clone(),
            assembler: None,
            unread: Vec::new(),
            batch: Batch::default(),
            refused: None,
        }
    }

    /// Takes the next bytes, split anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.refused.is_some() {
            return;
        }
        self.unread.extend_from_slice(bytes);
        let overfull = self.unread.len() > MAX_RECORD_BYTES;
        if !overfull && after_last_line(bytes).is_none() {
            return;
        }
        if let Some(end) = cut::before_last_record(&self.unread)
            .or_else(|| after_last_line(&self.unread).filter(|_| overfull))
        {
            let assembler = self.assembler.take();
            self.assembler = Some(absorb(
                self.reader,
                &self.input,
                assembler,
                &self.unread[..end],
                &mut self.batch,
            ));
            self.unread.drain(..end);
        } else if overfull {
            (self.refused, self.unread) = (Some(Limit::RecordSize), Vec::new());
        }
    }

    /// All complete lines so far.
    pub fn reading(&self) -> Reading {
        self.read_up_to(after_last_line(&self.unread).unwrap_or(0), self.assembler.clone())
    }

    /// All that was fed.
    pub fn finish(mut self) -> Reading {
        let assembler = self.assembler.take();
        self.read_up_to(self.unread.len(), assembler)
    }

    fn read_up_to(&self, end: usize, assembler: Option<Assembler>) -> Reading {
        let assembler =
            absorb(self.reader, &self.input, assembler, &self.unread[..end], &mut Batch::default());
        Reading::of_log(
            &self.input,
            assembler,
            self.refused.map_or(Ok(()), |limit| Err(limit.into())),
            self.reader.allow_empty,
        )
    }
}

fn absorb(
    reader: &Reader,
    input: &Input,
    assembler: Option<Assembler>,
    block: &[u8],
    batch: &mut Batch,
) -> Assembler {
    let mut assembler =
        assembler.unwrap_or_else(|| reader.assembler(input, &Glance::of(block, false), None));
    reader.parse(block, false, batch);
    assembler.absorb(block, batch);
    assembler
}
