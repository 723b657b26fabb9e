//! What pipes, files and pods send to the one thread that judges them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};

use crate::sources::Input;

/// The most bytes that a feed sends at once.
pub(super) const CHUNK: usize = 256 * 1024;
/// Feeds wait once this many events are queued, which bounds the memory that they hold.
const QUEUE: usize = 16;

pub(super) type StreamId = u64;

#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub(super) enum Event {
    Opened(StreamId, Input),
    Bytes(StreamId, Vec<u8>),
    Sight(StreamId, Sight),
    Closed(StreamId),
    /// A whole document, which replaces any earlier one of its path.
    Document(Input, Vec<u8>),
    /// Why new streams cannot be found at present, or that they can again.
    Outage(Option<String>),
    /// Nothing more can be read, for this reason.
    Failed(String),
}

/// Whether a stream's silence can be believed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub(super) enum Sight {
    /// Lines arrive as they are written.
    Clear,
    /// Nothing is lost, but its silence proves nothing: its container is not running, say.
    Waiting(String),
    /// Its container has ended, and all that it wrote is read.
    Ended,
    /// Lines may be missing.
    Broken(String),
    /// Lines are missing, and asking again will not help.
    Refused(String),
}

/// The sending side. The input has ended once every clone and every stream is dropped.
#[derive(Clone)]
pub(crate) struct Feed {
    events: SyncSender<Event>,
    next_id: Arc<AtomicU64>,
    pub(super) stop: Arc<Stop>,
}

/// Lets files be read to their end before the verdict.
#[derive(Default)]
pub(super) struct Stop {
    pub asked: AtomicBool,
    /// Files that have yet to be read for the last time.
    pub files_open: AtomicU64,
}

impl Feed {
    pub(super) fn channel() -> (Self, Receiver<Event>) {
        let (events, receiver) = mpsc::sync_channel(QUEUE);
        (Self { events, next_id: Arc::default(), stop: Arc::default() }, receiver)
    }

    pub(super) fn open(&self, input: Input) -> Stream {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.send(Event::Opened(id, input));
        Stream { feed: self.clone(), id, sight: Sight::Clear }
    }

    pub(super) fn send(&self, event: Event) {
        // The receiver goes only when the verdict is in, and then nothing more is wanted.
        let _ = self.events.send(event);
    }
}

/// One log as it is written. Dropping it ends it.
pub(super) struct Stream {
    feed: Feed,
    id: StreamId,
    sight: Sight,
}

impl Stream {
    pub(super) fn write(&self, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.feed.send(Event::Bytes(self.id, bytes));
        }
    }

    #[cfg(feature = "cluster")]
    pub(super) fn is_broken(&self) -> bool {
        matches!(self.sight, Sight::Broken(_))
    }

    pub(super) fn set_sight(&mut self, sight: Sight) {
        if self.sight != sight {
            self.sight = sight.clone();
            self.feed.send(Event::Sight(self.id, sight));
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.feed.send(Event::Closed(self.id));
    }
}
