//! Streams the entries of a tar archive.

use std::cell::Cell;
use std::io::{self, BufReader, ErrorKind, Read};

use tar::{Archive, EntryType, Header};

use super::compression::INPUT_BUFFER;
use super::entry::Entry;
use super::unpack::{Unpacker, counted, drain};

const BLOCK: usize = 512;
/// The tar crate holds long names and extended headers in memory, whatever size they claim.
const MAX_BETWEEN_ENTRIES: u64 = 16 << 20;

/// Goes by the header's checksum, since the oldest format has no magic number.
pub(super) fn is_tar(head: &[u8]) -> bool {
    let Some(block) = head.get(..BLOCK).filter(|block| block.contains(&0)) else { return false };
    let header = Header::from_byte_slice(block);
    let mut summed = header.clone();
    summed.set_cksum();
    header.as_ustar().is_some()
        || header.as_gnu().is_some()
        || header.cksum().is_ok_and(|sum| summed.cksum().is_ok_and(|right| right == sum))
}

pub(super) fn read(
    unpacker: &mut Unpacker<'_, '_>,
    archive: &Entry,
    reader: &mut dyn Read,
    depth: u32,
) -> io::Result<()> {
    let position = Cell::new(0);
    let last_entry_end = Cell::new(Some(0));
    let reader = counted(BufReader::with_capacity(INPUT_BUFFER, reader), &position);
    let mut tar =
        Archive::new(Bounded { reader, position: &position, last_entry_end: &last_entry_end });
    // Archives that were joined with `cat` go on after the end marker.
    tar.set_ignore_zeros(true);
    for item in tar.entries()? {
        let mut item = item?;
        last_entry_end.set(None);
        let entry = archive.inside(&String::from_utf8_lossy(&item.path_bytes()));
        let expansion = unpacker.expansion;
        expansion.admit_entry()?;
        let (kind, left) = (item.header().entry_type(), item.size());
        if let Some(target) =
            item.link_name_bytes().filter(|_| kind.is_symlink() || kind.is_hard_link())
        {
            unpacker.skip(&entry, &format!("a link to {}", String::from_utf8_lossy(&target)));
        }
        let mut content = Whole { reader: &mut item, left };
        match kind {
            EntryType::Regular | EntryType::Continuous => {
                unpacker.entry(&entry, &mut content, depth)
            }
            EntryType::GNUSparse => {
                unpacker.entry(&entry, &mut expansion.limit(content, &position), depth);
                // Its holes may have no end, so the tar crate is left to step over the rest.
                last_entry_end.set(Some(position.get()));
                continue;
            }
            EntryType::Char | EntryType::Block | EntryType::Fifo => {
                unpacker.skip(&entry, "not a regular file")
            }
            _ => {}
        }
        drain(&mut content)?;
        last_entry_end.set(Some(position.get()));
    }
    let padded_end = last_entry_end.get().unwrap_or_default().next_multiple_of(BLOCK as u64);
    let has_end_marker = position.get() > padded_end;
    if has_end_marker { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

/// The archive's bytes, of which only so many may come between two entries.
struct Bounded<'a, R> {
    reader: R,
    position: &'a Cell<u64>,
    /// None within an entry.
    last_entry_end: &'a Cell<Option<u64>>,
}

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self
            .last_entry_end
            .get()
            .is_some_and(|end| self.position.get() - end > MAX_BETWEEN_ENTRIES)
        {
            return Err(io::Error::other("a header is over the limit of 16 MiB"));
        }
        self.reader.read(buffer)
    }
}

/// An entry whose end is an error if it comes early; the tar crate lets that pass.
struct Whole<R> {
    reader: R,
    left: u64,
}

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.left = self.left.saturating_sub(length as u64);
        if length == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(io::Error::new(
                ErrorKind::UnexpectedEof,
                "its archive is cut short; fetch the file again",
            ));
        }
        Ok(length)
    }
}
