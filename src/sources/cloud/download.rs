//! Reads an object as a stream: in parts at once where it is large, and on from where it broke.

use std::collections::VecDeque;
use std::error::Error;
use std::fmt::Display;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::{GetOptions, ObjectMeta, ObjectStore};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use url::Url;

use super::{RUNTIME, web};
use crate::sources::streams::lock;

const PART_BYTES: u64 = 4 << 20;
const PARTS_AT_ONCE: usize = 4;
/// Room for all chunks of a part, whose size bounds its memory.
const PART_CHUNKS: usize = 1024;
/// For a web page, which has one part of any size.
const STREAM_CHUNKS: usize = 16;
/// Tries in a row that bring no new byte.
const TRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// An object that is downloaded when it is opened, or a little before.
pub(in crate::sources) struct Object {
    remote: Arc<Remote>,
    state: Mutex<State>,
}

enum State {
    Listed,
    Started(Download),
    Opened,
}

/// Where an object is.
pub(super) enum Remote {
    Bucket { store: Arc<dyn ObjectStore>, meta: ObjectMeta },
    Web(Url),
}

pub(super) struct Response {
    /// The offset of the body's first byte.
    pub start: u64,
    /// Changes when the object does.
    pub version: Option<String>,
    pub body: BoxStream<'static, Result<Bytes, Failure>>,
}

pub(super) struct Failure {
    pub error: io::Error,
    /// Whether another try may succeed.
    pub may_pass: bool,
}

impl Failure {
    pub fn lasting(error: impl Display) -> Self {
        Self { error: io::Error::other(error.to_string()), may_pass: false }
    }

    pub fn passing(error: &(dyn Error + 'static)) -> Self {
        let cause =
            std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
        Self {
            error: io::Error::other(format!("the download failed: {cause}; try again")),
            may_pass: true,
        }
    }
}

impl Object {
    pub(super) fn new(remote: Remote) -> Self {
        Self { remote: Arc::new(remote), state: Mutex::new(State::Listed) }
    }

    /// Starts the download of a small object, whose time is mostly the wait for an answer.
    pub fn prefetch(&self) {
        let is_small =
            matches!(&*self.remote, Remote::Bucket { meta, .. } if meta.size <= PART_BYTES);
        let mut state = lock(&self.state);
        if is_small && matches!(*state, State::Listed) {
            *state = State::Started(Download::start(&self.remote));
        }
    }

    pub fn open(&self) -> Box<dyn Read> {
        let mut state = lock(&self.state);
        Box::new(match std::mem::replace(&mut *state, State::Opened) {
            State::Started(download) => download,
            State::Listed | State::Opened => Download::start(&self.remote),
        })
    }
}

/// Each part ends with an empty chunk, so that a task that dies cannot pass for the end.
struct Download {
    remote: Arc<Remote>,
    parts: VecDeque<Receiver<io::Result<Bytes>>>,
    unrequested: Range<u64>,
    chunk: Bytes,
}

impl Download {
    fn start(remote: &Arc<Remote>) -> Self {
        let mut download = Self {
            remote: Arc::clone(remote),
            parts: VecDeque::new(),
            unrequested: 0..0,
            chunk: Bytes::new(),
        };
        match &**remote {
            Remote::Bucket { meta, .. } => download.unrequested.end = meta.size,
            Remote::Web(_) => download.request(0..u64::MAX, STREAM_CHUNKS),
        }
        download.request_parts();
        download
    }

    fn request_parts(&mut self) {
        while self.parts.len() < PARTS_AT_ONCE && !self.unrequested.is_empty() {
            let Range { start, end } = self.unrequested;
            self.unrequested.start = end.min(start + PART_BYTES);
            self.request(start..self.unrequested.start, PART_CHUNKS);
        }
    }

    fn request(&mut self, range: Range<u64>, chunks: usize) {
        let (sender, receiver) = channel(chunks);
        let part = Part { remote: Arc::clone(&self.remote), range, version: None, sender };
        RUNTIME.spawn(part.fetch());
        self.parts.push_back(receiver);
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            let Some(part) = self.parts.front_mut() else { break };
            let chunk = futures::executor::block_on(part.recv());
            self.chunk =
                chunk.ok_or_else(|| io::Error::other("the download stopped; try again"))??;
            if self.chunk.is_empty() {
                self.parts.pop_front();
                self.request_parts();
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}

struct Part {
    remote: Arc<Remote>,
    /// What is still to come.
    range: Range<u64>,
    version: Option<String>,
    sender: Sender<io::Result<Bytes>>,
}

impl Part {
    async fn fetch(mut self) {
        let mut tries = 0;
        let end = loop {
            let start = self.range.start;
            let Err(failure) = self.try_once().await else { break Ok(Bytes::new()) };
            tries = if self.range.start > start { 0 } else { tries + 1 };
            if !failure.may_pass || tries == TRIES {
                break Err(failure.error);
            }
            tokio::time::sleep(FIRST_PAUSE * tries * tries).await;
        };
        // The reader may have seen enough and gone.
        let _ = self.sender.send(end).await;
    }

    async fn try_once(&mut self) -> Result<(), Failure> {
        let Response { start, version, mut body } = self.remote.get(self.range.clone()).await?;
        if self.version.is_some() && self.version != version {
            return Err(Failure::lasting(CHANGED));
        }
        self.version = version;
        let mut repeated = self.range.start.saturating_sub(start);
        while let Some(mut chunk) = body.try_next().await? {
            let dropped = repeated.min(chunk.len() as u64);
            chunk.advance(dropped as usize);
            repeated -= dropped;
            self.range.start += chunk.len() as u64;
            if !chunk.is_empty() {
                self.sender.send(Ok(chunk)).await.map_err(Failure::lasting)?;
            }
        }
        if repeated > 0 { Err(Failure::lasting(CHANGED)) } else { Ok(()) }
    }
}

const CHANGED: &str = "it changed while it was read; scan it again";

impl Remote {
    async fn get(&self, range: Range<u64>) -> Result<Response, Failure> {
        let (store, meta) = match self {
            Self::Bucket { store, meta } => (store, meta),
            Self::Web(url) => return web::get(url, range.start).await,
        };
        let is_whole = range == (0..meta.size);
        let options =
            GetOptions { range: (!is_whole).then(|| range.into()), ..GetOptions::default() };
        // The store has retried the request already.
        let result = store.get_opts(&meta.location, options).await.map_err(Failure::lasting)?;
        // Stores differ in whether a listing quotes the tag.
        let tag =
            |meta: &ObjectMeta| meta.e_tag.as_ref().map(|tag| tag.trim_matches('"').to_owned());
        let is_replaced =
            tag(meta).zip(tag(&result.meta)).is_some_and(|(listed, now)| listed != now);
        // A whole object is consistent, whichever version it is.
        if !is_whole && is_replaced {
            return Err(Failure::lasting(CHANGED));
        }
        Ok(Response {
            start: result.range.start,
            version: tag(&result.meta),
            body: result.into_stream().map_err(|error| Failure::passing(&error)).boxed(),
        })
    }
}
