//! Notices that a file was truncated while it was read, as by `logrotate`'s `copytruncate`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

/// How many of its first bytes a file is recognised by.
const MARK: usize = 512;

/// A file whose end is an error if it comes early, or if the file no longer begins as it did.
pub(super) struct Watched {
    file: File,
    position: u64,
    /// As it was listed.
    size: u64,
    /// Its first bytes, after any hole that an earlier truncation left, and their position.
    mark: Option<(u64, Vec<u8>)>,
}

impl Watched {
    pub fn new(file: File, position: u64, size: u64) -> Self {
        Self { file, position, size, mark: None }
    }

    /// Its writer may have taken it past the old size again, so the size alone does not tell.
    fn is_whole(&mut self) -> io::Result<bool> {
        if self.position < self.size {
            return Ok(false);
        }
        // Files that the kernel makes up have no size, and differ each time.
        let Some((position, mark)) = self.mark.as_ref().filter(|_| self.size > 0) else {
            return Ok(true);
        };
        let mut found = Vec::with_capacity(mark.len());
        self.file.seek(SeekFrom::Start(*position))?;
        (&self.file).take(mark.len() as u64).read_to_end(&mut found)?;
        self.file.seek(SeekFrom::Start(self.position))?;
        Ok(found == *mark)
    }
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        if self.mark.is_none()
            && let Some(start) = buffer[..length].iter().position(|&byte| byte != 0)
        {
            let mark = buffer[start..length.min(start + MARK)].to_vec();
            self.mark = Some((self.position + start as u64, mark));
        }
        self.position += length as u64;
        if length == 0 && !buffer.is_empty() && !self.is_whole()? {
            let extent = match self.position < self.size {
                true => format!("after {} of {} bytes", self.position, self.size),
                false => "and written again".to_owned(),
            };
            return Err(io::Error::other(format!(
                "truncated while it was read, {extent}; scan a copy, or use --follow"
            )));
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Reads a file of 100 bytes, whose content is replaced after the first 40.
    fn read_while_it_becomes(content: &[u8]) -> Result<usize, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, [b'x'; 100]).unwrap();
        let mut reader = Watched::new(file.reopen().unwrap(), 0, 100);
        reader.read_exact(&mut [0; 40]).unwrap();
        fs::write(&file, content).unwrap();
        reader.read_to_end(&mut Vec::new()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_that_shrinks_while_it_is_read_ends_in_an_error() {
        let error = read_while_it_becomes(b"").unwrap_err();
        assert!(error.contains("after 40 of 100 bytes"), "{error}");
    }

    #[test]
    fn a_file_that_is_truncated_and_outgrows_its_old_size_ends_in_an_error() {
        let after_a_hole = [&[0; 100][..], b"new\n"].concat();
        for content in [&[b'y'; 150][..], &after_a_hole] {
            let error = read_while_it_becomes(content).unwrap_err();
            assert!(error.contains("truncated while it was read, and written again"), "{error}");
        }
    }

    #[test]
    fn a_file_that_only_grows_is_read_to_its_new_end() {
        assert_eq!(read_while_it_becomes(&[b'x'; 150]), Ok(110));
    }
}
