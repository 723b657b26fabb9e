//! Reads a log that is newest first from its last line to its first.

use std::io::{self, Read, Seek, SeekFrom};

use tempfile::SpooledTempFile;

use super::RECORD_SEPARATOR;
use super::limits::{Limit, MAX_RECORD_BYTES};

/// More than this waits in an unnamed temporary file.
const IN_MEMORY: usize = 16 << 20;
const STEP: u64 = 256 << 10;

pub struct Reverse {
    spool: SpooledTempFile,
    unread: u64,
    /// The end of a line whose start is still in the spool.
    tail: Vec<u8>,
    output: io::Cursor<Vec<u8>>,
    /// The number of the last line, with which the output starts.
    pub last_line: u64,
    /// What ended the input early; it is reported after all that was readable.
    failure: Option<io::Error>,
}

impl Reverse {
    pub fn new(input: &mut dyn Read) -> io::Result<Self> {
        let mut spool = SpooledTempFile::new(IN_MEMORY);
        let (mut last_line, mut failure, mut ends_line) = (1, None, false);
        let mut chunk = Vec::new();
        while failure.is_none() {
            chunk.clear();
            failure = input.take(STEP).read_to_end(&mut chunk).err();
            if chunk.is_empty() {
                break;
            }
            last_line += memchr::memchr_iter(b'\n', &chunk).count() as u64;
            ends_line = chunk.ends_with(b"\n");
            io::Write::write_all(&mut spool, &chunk)?;
        }
        let unread = spool.stream_position()? - u64::from(ends_line);
        last_line -= u64::from(ends_line);
        Ok(Self {
            spool,
            unread,
            tail: Vec::new(),
            output: io::Cursor::default(),
            last_line,
            failure,
        })
    }

    fn refill(&mut self) -> io::Result<()> {
        let step = STEP.max(self.tail.len() as u64).min(self.unread);
        self.unread -= step;
        let mut chunk = vec![0; step as usize];
        self.spool.seek(SeekFrom::Start(self.unread))?;
        self.spool.read_exact(&mut chunk)?;
        chunk.append(&mut self.tail);
        self.output.set_position(0);
        let out = self.output.get_mut();
        out.clear();
        let mut end = chunk.len();
        for mark in memchr::memrchr2_iter(b'\n', RECORD_SEPARATOR, &chunk) {
            out.extend_from_slice(&chunk[mark + 1..end]);
            out.push(chunk[mark]);
            end = mark;
        }
        if end > MAX_RECORD_BYTES {
            return Err(Limit::RecordSize.into());
        }
        if self.unread == 0 { out } else { &mut self.tail }.extend_from_slice(&chunk[..end]);
        Ok(())
    }
}

impl Read for Reverse {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.output.read(buffer)?;
            if count > 0 {
                return Ok(count);
            }
            if self.unread == 0 {
                return self.failure.take().map_or(Ok(0), Err);
            }
            self.refill()?;
        }
    }
}
