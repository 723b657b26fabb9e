//! Streams the entries of a zip archive from its front, so that a piped, nested or cut one works.
//!
//! The zip crate streams an entry only if its header gives its size. Writers that cannot seek,
//! such as Go's, Java's and GitHub's, put the size after the data; those entries are framed here.

use std::cell::Cell;
use std::io::{self, BufRead, ErrorKind, Read};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use memchr::memmem;
use zip::result::ZipError;

use super::compression::INPUT_BUFFER;
use super::entry::Entry;
use super::unpack::{Explained, Latched, Unpacker, drain};

const ENTRY: &[u8] = b"PK\x03\x04";
const DESCRIPTOR: &[u8] = b"PK\x07\x08";
const DIRECTORY: &[u8] = b"PK\x01\x02";
const END: &[u8] = b"PK\x05\x06";
const HEADER_BYTES: usize = 30;
const END_BYTES: usize = 22;
/// A signature, a checksum and two 64-bit sizes.
const MAX_DESCRIPTOR_BYTES: usize = 24;
const ENCRYPTED: u64 = 1;
const SIZE_FOLLOWS: u64 = 1 << 3;
const STORED: u64 = 0;
const DEFLATED: u64 = 8;

pub(super) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(ENTRY) || head.starts_with(END)
}

pub(super) fn read(
    unpacker: &mut Unpacker<'_, '_>,
    archive: &Entry,
    reader: &mut dyn Read,
    depth: u32,
) -> io::Result<()> {
    let consumed = Cell::new(0);
    let mut input = Lookahead { reader, buffer: Vec::new(), start: 0, consumed: &consumed };
    while input.peek(ENTRY.len())?.starts_with(ENTRY) {
        let expansion = unpacker.expansion;
        expansion.admit_entry()?;
        let header = Header::peek(&mut input)?;
        let entry = archive.inside(&header.name);
        let mut visit = |content: &mut dyn Read| {
            consumed.set(0);
            let mut content = Latched::new(Explained("zip", expansion.limit(content, &consumed)));
            if !header.name.ends_with(['/', '\\']) {
                unpacker.entry(&entry, &mut content, depth);
            }
            drain(&mut content)
        };
        if header.flags & ENCRYPTED != 0 {
            return Err(unsupported("it is encrypted"));
        } else if header.flags & SIZE_FOLLOWS != 0 {
            input.consume(header.length);
            read_unsized(&mut input, header.method, visit)?;
        } else if let Some(mut file) =
            zip::read::read_zipfile_from_stream(&mut input).map_err(from_zip)?
        {
            // The entry's error is reported, and its size leads to the next one.
            let _ = visit(&mut file);
        }
    }
    find_end(&mut input)
}

struct Header {
    flags: u64,
    method: u64,
    name: String,
    length: usize,
}

impl Header {
    fn peek(input: &mut Lookahead<'_>) -> io::Result<Self> {
        let fixed = input.peek_exact(HEADER_BYTES)?;
        let [flags, method, name, extra] =
            [6, 8, 26, 28].map(|at| little_endian(&fixed[at..at + 2]));
        let length = HEADER_BYTES + (name + extra) as usize;
        let name = &input.peek_exact(length)?[HEADER_BYTES..][..name as usize];
        Ok(Self { flags, method, name: String::from_utf8_lossy(name).into_owned(), length })
    }
}

/// Reads an entry whose checksum and sizes follow its data.
fn read_unsized(
    input: &mut Lookahead<'_>,
    method: u64,
    visit: impl FnOnce(&mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let mut content = CrcReader::<Box<dyn Read>>::new(match method {
        STORED => Box::new(UntilDescriptor { input: &mut *input, length: 0 }),
        DEFLATED => Box::new(DeflateDecoder::new(&mut *input)),
        _ => return Err(unsupported("an entry of unknown size is neither stored nor deflated")),
    });
    visit(&mut content)?;
    let checksum = u64::from(content.crc().sum());
    drop(content);
    if input.peek(DESCRIPTOR.len())?.starts_with(DESCRIPTOR) {
        input.consume(DESCRIPTOR.len());
    }
    // Writers disagree on when the sizes take 64 bits, so go by where the next signature is.
    let descriptor = input.peek_exact(16)?;
    if little_endian(&descriptor[..4]) != checksum {
        return Err(io::Error::other("an entry's checksum is wrong"));
    }
    let length = if [ENTRY, DIRECTORY].contains(&&descriptor[12..]) { 12 } else { 20 };
    input.peek_exact(length)?;
    input.consume(length);
    Ok(())
}

/// Stored data, which ends at the first descriptor that gives the right size.
struct UntilDescriptor<'a, 'r> {
    input: &'a mut Lookahead<'r>,
    length: u64,
}

impl Read for UntilDescriptor<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.input.peek(2 * MAX_DESCRIPTOR_BYTES)?;
        let size = bytes.get(8..12).map(little_endian);
        if bytes.starts_with(DESCRIPTOR) && size == Some(self.length & u64::from(u32::MAX)) {
            return Ok(0);
        }
        let rest = bytes.get(1..).ok_or(ErrorKind::UnexpectedEof)?;
        let rest = &rest[..rest.len().min(buffer.len() + DESCRIPTOR.len())];
        // The last bytes may be the start of a signature.
        let clear =
            memmem::find(rest, DESCRIPTOR).unwrap_or(rest.len().saturating_sub(DESCRIPTOR.len()));
        let length = buffer.len().min(1 + clear);
        buffer[..length].copy_from_slice(&bytes[..length]);
        self.input.consume(length);
        self.length += length as u64;
        Ok(length)
    }
}

/// Checks that the entries are followed by a directory that is whole.
fn find_end(input: &mut Lookahead<'_>) -> io::Result<()> {
    if ![DIRECTORY, END].contains(&input.peek_exact(END.len())?) {
        return Err(io::Error::other("an entry's header is missing"));
    }
    loop {
        let bytes = input.peek(END_BYTES)?;
        let starts = bytes.len().checked_sub(END_BYTES).ok_or(ErrorKind::UnexpectedEof)? + 1;
        if memmem::find(bytes, END).is_some_and(|at| at < starts) {
            return drain(input);
        }
        input.consume(starts);
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn unsupported(why: impl std::fmt::Display) -> io::Error {
    io::Error::new(
        ErrorKind::Unsupported,
        format!("this zip cannot be streamed: {why}; unpack it first"),
    )
}

fn from_zip(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(error) => error,
        ZipError::InvalidArchive(why) => io::Error::other(why),
        other => unsupported(other),
    }
}

/// A buffered reader that can look any distance ahead.
struct Lookahead<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    consumed: &'a Cell<u64>,
}

impl Lookahead<'_> {
    /// At least `wanted` bytes, unless the input ends first.
    fn peek(&mut self, wanted: usize) -> io::Result<&[u8]> {
        if self.buffer.len() - self.start < wanted {
            self.buffer.drain(..std::mem::take(&mut self.start));
            let outcome =
                self.reader.take(wanted.max(INPUT_BUFFER) as u64).read_to_end(&mut self.buffer);
            // The reader repeats its error, once the bytes before it are used up.
            if self.buffer.len() < wanted {
                outcome?;
            }
        }
        Ok(&self.buffer[self.start..])
    }

    fn peek_exact(&mut self, wanted: usize) -> io::Result<&[u8]> {
        self.peek(wanted)?.get(..wanted).ok_or(ErrorKind::UnexpectedEof.into())
    }
}

impl Read for Lookahead<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for Lookahead<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, length: usize) {
        self.start += length;
        self.consumed.update(|total| total + length as u64);
    }
}
