//! Feeds standard input, named pipes and growing files, each from a thread of its own.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::thread;
use std::time::Duration;

use super::feed::{CHUNK, Feed, Sight, Stream};
use super::tail::Tail;
use crate::sources::Input;

/// How often a file is looked at.
pub(super) const POLL: Duration = Duration::from_millis(50);

pub(crate) fn start_stdin(input: Input, feed: &Feed) {
    spawn(input, feed, |stream| drain(io::stdin(), stream));
}

pub(crate) fn start_file(path: &Path, input: Input, feed: &Feed) {
    let path = path.to_owned();
    spawn(input, feed, move |stream| {
        if !fs::metadata(&path)?.is_file() {
            return drain(File::open(path)?, stream);
        }
        let mut tail = Tail::open(&path)?;
        loop {
            tail.poll(&mut |bytes| stream.write(bytes))?;
            thread::sleep(POLL);
        }
    });
}

fn spawn(input: Input, feed: &Feed, read: impl FnOnce(&Stream) -> io::Result<()> + Send + 'static) {
    let feed = feed.clone();
    thread::spawn(move || {
        let mut stream = feed.open(input);
        if let Err(error) = read(&stream) {
            stream.set_sight(Sight::Broken(error.to_string()));
        }
    });
}

fn drain(mut pipe: impl Read, stream: &Stream) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK];
    loop {
        match pipe.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(size) => stream.write(buffer[..size].to_vec()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
