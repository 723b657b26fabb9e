//! Feeds standard input, named pipes and growing files, each from a thread of its own.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use super::feed::{CHUNK, Feed, Sight, Stop, Stream};
use super::tail::Tail;
use crate::sources::Input;

/// How often a file is looked at.
const POLL: Duration = Duration::from_millis(50);

pub(crate) fn start_stdin(input: Input, feed: &Feed) {
    spawn(input, feed, |stream| report(drain(io::stdin(), stream), stream));
}

pub(crate) fn start_file(path: PathBuf, input: Input, feed: &Feed) {
    if !path.is_file() {
        return spawn(input, feed, |stream| {
            report(File::open(path).and_then(|pipe| drain(pipe, stream)), stream)
        });
    }
    let stop = feed.stop.clone();
    stop.files_open.fetch_add(1, Ordering::SeqCst);
    spawn(input, feed, move |stream| {
        report(tail(&path, stream, &stop), stream);
        stop.files_open.fetch_sub(1, Ordering::SeqCst);
    });
}

fn tail(path: &Path, stream: &mut Stream, stop: &Stop) -> io::Result<()> {
    stream.set_sight(Sight::Waiting("not yet read to its end".into()));
    let mut tail = Tail::open(path)?;
    loop {
        let is_last = stop.asked.load(Ordering::SeqCst);
        tail.poll(&mut |bytes| stream.write(bytes))?;
        stream.set_sight(Sight::Clear);
        if is_last {
            return Ok(());
        }
        thread::sleep(POLL);
    }
}

fn spawn(input: Input, feed: &Feed, read: impl FnOnce(&mut Stream) + Send + 'static) {
    let feed = feed.clone();
    thread::spawn(move || read(&mut feed.open(input)));
}

fn report(ended: io::Result<()>, stream: &mut Stream) {
    if let Err(error) = ended {
        stream.set_sight(Sight::Refused(error.to_string()));
    }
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
