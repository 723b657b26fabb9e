//! Reads a file that grows and is rotated.
//!
//! A file is recognised by the bytes last read from it, not by its inode. That one test covers
//! rotation by rename and by copy and truncate, even when the new file has already outgrown the old.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::feed::CHUNK;

/// How many of the last bytes read identify a file.
const MARK: usize = 4096;

pub(super) struct Tail {
    path: PathBuf,
    file: File,
    place: Place,
    /// The first lines of the rotated files that are read already, or older than the start.
    passed: HashSet<Vec<u8>>,
}

impl Tail {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let passed = rotated_files(path).iter_mut().map(first_line).collect::<io::Result<_>>()?;
        Ok(Self { path: path.into(), file: File::open(path)?, place: Place::default(), passed })
    }

    /// Hands over what has been written since the last call.
    pub(super) fn poll(&mut self, sink: &mut impl FnMut(Vec<u8>)) -> io::Result<()> {
        let mut current = match File::open(&self.path) {
            Ok(current) if current.metadata()?.len() > 0 => current,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            // In mid-rotation. Until it reopens the path, the writer still uses the old file.
            _ => return self.read_rotated(sink),
        };
        if self.place.offset == 0 || !self.place.lies_in(&mut current)? {
            self.read_rotated(sink)?;
            // A copy that was just read may have been made of a file that is not yet truncated.
            if !self.place.lies_in(&mut current)? {
                self.place.start_over(sink);
            }
        }
        self.file = current;
        self.place.read_on(&mut self.file, sink)?;
        // It was truncated just now, and only a copy can hold the rest.
        if self.place.unread > 0 { self.read_rotated(sink) } else { Ok(()) }
    }

    /// Reads the rest of the old file or of its copy, then any files that came and went unseen.
    fn read_rotated(&mut self, sink: &mut impl FnMut(Vec<u8>)) -> io::Result<()> {
        let mut unseen = Vec::new();
        let mut passed = HashSet::new();
        for mut file in rotated_files(&self.path) {
            let first = first_line(&mut file)?;
            if self.place.offset > 0 && self.place.lies_in(&mut file)? {
                self.file = file;
            } else if !first.is_empty() && !self.passed.contains(&first) {
                unseen.push(file);
            }
            passed.insert(first);
        }
        self.passed = passed;
        if self.place.offset > 0 {
            self.place.read_on(&mut self.file, sink)?;
        }
        if self.place.unread > 0 {
            return Err(io::Error::other(format!(
                "truncated while it was read, and no file beside it holds the {} bytes that were \
                 left; scan its rotated copy",
                self.place.unread
            )));
        }
        for file in unseen {
            self.place.start_over(sink);
            self.file = file;
            self.place.read_on(&mut self.file, sink)?;
        }
        Ok(())
    }
}

/// How far a file has been read.
#[derive(Default)]
struct Place {
    offset: u64,
    /// The bytes before the offset.
    mark: Vec<u8>,
    /// The bytes that were seen to lie beyond the offset.
    unread: u64,
}

impl Place {
    /// Leaves the file at this place.
    fn lies_in(&self, file: &mut File) -> io::Result<bool> {
        file.seek(SeekFrom::Start(self.offset - self.mark.len() as u64))?;
        let mut found = Vec::with_capacity(self.mark.len());
        file.take(self.mark.len() as u64).read_to_end(&mut found)?;
        Ok(found == self.mark)
    }

    /// Reads to the file's present end, so that a fast writer cannot hold the caller for ever.
    fn read_on(&mut self, file: &mut File, sink: &mut impl FnMut(Vec<u8>)) -> io::Result<()> {
        let end = file.metadata()?.len();
        while self.offset < end && self.lies_in(file)? {
            let size = (end - self.offset).min(CHUNK as u64);
            let mut chunk = Vec::with_capacity(size as usize);
            if file.take(size).read_to_end(&mut chunk)? == 0 {
                break;
            }
            // A writer without O_APPEND keeps its offset after a truncation, leaving a hole.
            let in_hole =
                self.mark.last().is_none_or(|&byte| byte == 0) && chunk.starts_with(&[0, 0]);
            self.unread = self.unread.max(end - self.offset) - chunk.len() as u64;
            self.offset += chunk.len() as u64;
            self.mark.extend_from_slice(&chunk[chunk.len().saturating_sub(MARK)..]);
            self.mark.drain(..self.mark.len().saturating_sub(MARK));
            if in_hole {
                chunk.drain(..chunk.iter().take_while(|&&byte| byte == 0).count());
            }
            sink(chunk);
        }
        Ok(())
    }

    fn start_over(&mut self, sink: &mut impl FnMut(Vec<u8>)) {
        if self.mark.last().is_some_and(|&byte| byte != b'\n') {
            sink(vec![b'\n']);
        }
        *self = Self::default();
    }
}

/// Files such as `a.log.1` and `a.log-20250304` beside `a.log`, oldest first.
fn rotated_files(path: &Path) -> Vec<File> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_rotated = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().strip_prefix(&*name).is_some_and(|suffix| {
            suffix.starts_with(['.', '-', '_']) && !suffix.contains(char::is_alphabetic)
        }) && entry.file_type().is_ok_and(|kind| kind.is_file())
    };
    let mut files: Vec<_> = fs::read_dir(Path::new(".").join(path).with_file_name(""))
        .into_iter()
        .flatten()
        .flatten()
        .filter(is_rotated)
        .filter_map(|entry| File::open(entry.path()).ok())
        .collect();
    files.sort_by_cached_key(|file| file.metadata().and_then(|about| about.modified()).ok());
    files
}

fn first_line(file: &mut File) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::new(file.take(MARK as u64)).read_until(b'\n', &mut line)?;
    Ok(line)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    struct Log {
        folder: tempfile::TempDir,
        tail: Tail,
    }

    impl Log {
        fn starting_with(text: &str) -> Self {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("a.log.9"), "from long ago\n").unwrap();
            fs::write(folder.path().join("a.log"), text).unwrap();
            let tail = Tail::open(&folder.path().join("a.log")).unwrap();
            let mut log = Self { folder, tail };
            assert_eq!(log.news(), text);
            log
        }

        fn path(&self, name: &str) -> PathBuf {
            self.folder.path().join(name)
        }

        fn append(&self, name: &str, text: &str) {
            let mut file = File::options().create(true).append(true).open(self.path(name)).unwrap();
            file.write_all(text.as_bytes()).unwrap();
        }

        fn rename_to(&self, name: &str) {
            fs::rename(self.path("a.log"), self.path(name)).unwrap();
        }

        fn news(&mut self) -> String {
            let mut bytes = Vec::new();
            self.tail.poll(&mut |chunk| bytes.extend(chunk)).unwrap();
            String::from_utf8(bytes).unwrap()
        }
    }

    #[test]
    fn growth_is_read_once() {
        let mut log = Log::starting_with("one\ntw");
        log.append("a.log", "o\n");
        assert_eq!(log.news(), "o\n");
        assert_eq!(log.news(), "");
    }

    #[test]
    fn a_renamed_file_is_read_until_the_writer_moves_on() {
        for name in ["a.log.1", "elsewhere"] {
            let mut log = Log::starting_with("one\n");
            log.rename_to(name);
            log.append(name, "two\n");
            assert_eq!(log.news(), "two\n");
            log.append("a.log", "");
            assert_eq!(log.news(), "");
            log.append(name, "three");
            log.append("a.log", "four\n");
            assert_eq!(log.news(), "three\nfour\n");
        }
    }

    #[test]
    fn lines_that_only_the_copy_holds_survive_a_truncation() {
        let mut log = Log::starting_with("one\n");
        log.append("a.log", "two\n");
        fs::copy(log.path("a.log"), log.path("a.log.1")).unwrap();
        fs::write(log.path("a.log"), "longer than all before\n").unwrap();
        assert_eq!(log.news(), "two\nlonger than all before\n");
    }

    #[test]
    fn a_backlog_that_is_truncated_away_is_an_error_unless_a_copy_holds_it() {
        for is_copied in [true, false] {
            let mut log = Log::starting_with("one\n");
            let (path, backlog) = (log.path("a.log"), "two\n".repeat(CHUNK / 2));
            log.append("a.log", &backlog);
            if is_copied {
                fs::copy(&path, log.path("a.log.1")).unwrap();
            }
            let mut read = 0;
            let outcome = log.tail.poll(&mut |chunk| {
                read += chunk.len();
                fs::write(&path, "").unwrap();
            });
            assert_eq!((outcome.is_ok(), read == backlog.len()), (is_copied, is_copied));
        }
    }

    #[test]
    fn a_file_that_came_and_went_between_polls_is_read() {
        for start in ["", "one\n"] {
            let mut log = Log::starting_with(start);
            log.rename_to("a.log.2");
            log.append("a.log", "two\n");
            log.rename_to("a.log.1");
            log.append("a.log", "three\n");
            assert_eq!(log.news(), "two\nthree\n");
            log.rename_to("a.log.0");
            log.append("a.log", "four\n");
            assert_eq!(log.news(), "four\n");
        }
    }

    #[test]
    fn the_hole_that_a_truncation_leaves_is_skipped() {
        let mut log = Log::starting_with("one\n");
        fs::write(log.path("a.log"), "\0\0\0\0two\n").unwrap();
        assert_eq!(log.news(), "two\n");
    }

    #[test]
    fn a_file_replaced_by_a_longer_copy_is_not_read_again() {
        let mut log = Log::starting_with("one\n");
        log.append("next", "one\ntwo\n");
        fs::rename(log.path("next"), log.path("a.log")).unwrap();
        assert_eq!(log.news(), "two\n");
    }
}
