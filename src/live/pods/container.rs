//! Reads one container's log, through broken connections and restarts.

use std::time::Duration;

use futures::AsyncReadExt;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Api, LogParams};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::cluster::{explain, status_code};
use super::cursor::Cursor;
use crate::live::feed::{Feed, Sight, Stream};
use crate::sources::{Input, Life, Origin};

/// The pause before a request is made again.
pub(super) const RETRY: Duration = Duration::from_millis(500);
/// The pause doubles up to this while requests fail.
const LONGEST_RETRY: Duration = Duration::from_secs(8);
/// A dead connection looks like a silent container, so one that is idle this long is replaced.
const IDLE: Duration = Duration::from_secs(60);
/// How often a download is tried before its source is reported as incomplete.
const ATTEMPTS: usize = 3;
/// Past this a line is passed on unfinished, for the parser to refuse.
const LONGEST_LINE: usize = 17 << 20;

/// What the pod's status says of a container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct State {
    pub restarts: u32,
    pub phase: Phase,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// It has never run, for this reason.
    Unstarted(String),
    Running,
    /// It has ended and waits to start again, for this reason.
    BackingOff(String),
    Ended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Request {
    Previous,
    Current,
    Follow,
}

pub(super) struct Container {
    api: Api<Pod>,
    origin: Origin,
    states: watch::Receiver<State>,
    feed: Feed,
    /// Kept across restarts: the kubelet knows of one before the pod's status does, so a request
    /// may be answered from a later start than was meant.
    cursor: Cursor,
}

impl Container {
    pub(super) fn new(
        api: Api<Pod>,
        origin: Origin,
        states: watch::Receiver<State>,
        feed: Feed,
    ) -> Self {
        Self { api, origin, states, feed, cursor: Cursor::default() }
    }

    /// Reads the previous and the current log as they stand.
    pub(super) async fn download(mut self) {
        let state = self.states.borrow().clone();
        let mut stream = self.begin(&state).await;
        match state.phase {
            Phase::Unstarted(reason) => stream.set_sight(Sight::Waiting(reason)),
            _ => self.read_to_end(Request::Current, &mut stream).await,
        }
    }

    /// Reads until the pod is gone.
    pub(super) async fn follow(mut self) {
        let first = self.states.borrow().clone();
        let mut restarts = first.restarts;
        let mut stream = self.begin(&first).await;
        let mut pause = RETRY;
        while self.states.has_changed().is_ok() {
            let state = self.states.borrow_and_update().clone();
            if state.restarts > restarts {
                if state.restarts > restarts + 1 {
                    stream = self.open(state.restarts - 1, "");
                }
                self.read_to_end(Request::Previous, &mut stream).await;
                stream = self.open(state.restarts, "");
            }
            restarts = state.restarts;
            if state.phase == Phase::Running {
                let failed = self.follow_connection(&mut stream).await;
                pause = if failed { LONGEST_RETRY.min(pause * 2) } else { RETRY };
                let _ = timeout(pause, self.states.changed()).await;
                continue;
            }
            if !matches!(state.phase, Phase::Unstarted(_)) {
                self.read_to_end(Request::Current, &mut stream).await;
            }
            match state.phase {
                _ if stream.is_broken() => {
                    sleep(LONGEST_RETRY).await;
                    continue;
                }
                Phase::Unstarted(reason) | Phase::BackingOff(reason) => {
                    stream.set_sight(Sight::Waiting(reason));
                }
                Phase::Running | Phase::Ended => stream.set_sight(Sight::Ended),
            }
            let _ = self.states.changed().await;
        }
    }

    /// Reads the previous log, if there is one, and opens the stream for the current one.
    async fn begin(&mut self, state: &State) -> Stream {
        // While a container backs off, its previous log is its current one.
        if matches!(state.phase, Phase::BackingOff(_)) {
            let mut stream = self.open(state.restarts, "-previous");
            self.read_to_end(Request::Previous, &mut stream).await;
            return stream;
        }
        let current = self.open(state.restarts, "");
        if state.restarts > 0 {
            let mut stream = self.open(state.restarts - 1, "-previous");
            self.read_to_end(Request::Previous, &mut stream).await;
            self.cursor = Cursor::default();
        }
        current
    }

    fn open(&self, restarts: u32, suffix: &str) -> Stream {
        let Origin { namespace, pod, container, .. } = &self.origin;
        let folder = [namespace, pod, container].map(|part| part.as_deref().unwrap_or_default());
        let mut stream = self.feed.open(Input {
            path: format!("{}/{restarts}{suffix}.log", folder.join("/")),
            named: false,
            origin: Origin { life: Life::Numbered(restarts), ..self.origin.clone() },
        });
        stream.set_sight(Sight::Waiting("not yet connected".into()));
        stream
    }

    /// Follows until the connection ends or the container starts again; true if it failed.
    async fn follow_connection(&mut self, stream: &mut Stream) -> bool {
        let mut states = self.states.clone();
        let restarts = states.borrow().restarts;
        let outcome = tokio::select! {
            outcome = self.request(Request::Follow, stream) => outcome,
            true = async { states.wait_for(|state| state.restarts > restarts).await.is_ok() } => {
                return false;
            }
        };
        outcome.map_err(|failure| stream.set_sight(failure)).is_err()
    }

    async fn read_to_end(&mut self, request: Request, stream: &mut Stream) {
        let mut unfinished = Vec::new();
        for attempt in 1..=ATTEMPTS {
            match self.request(request, stream).await {
                // The API server ends a response normally even if the kubelet broke off. A last
                // line without a line end is whole only if it comes the same way twice.
                Ok(rest) if rest.is_empty() => return,
                Ok(rest) if rest == unfinished => return self.pass_on(&rest, stream),
                Ok(rest) => unfinished = rest,
                Err(Sight::Broken(_)) if attempt < ATTEMPTS => sleep(RETRY).await,
                Err(failure) => return stream.set_sight(failure),
            }
        }
        stream.set_sight(Sight::Broken("the log keeps breaking off in mid-line".into()));
    }

    /// Passes on the new lines of one response, and gives back what follows its last line end.
    async fn request(&mut self, request: Request, stream: &mut Stream) -> Result<Vec<u8>, Sight> {
        let params = LogParams {
            container: self.origin.container.clone(),
            follow: request == Request::Follow,
            previous: request == Request::Previous,
            since_time: self.cursor.resume().and_then(|at| Timestamp::from_second(at).ok()),
            timestamps: true,
            ..LogParams::default()
        };
        let must_exist =
            request == Request::Current && self.states.borrow().phase == Phase::Running;
        let stalled = || Sight::Broken(format!("no answer for {} s", IDLE.as_secs()));
        let pod = self.origin.pod.as_deref().unwrap_or_default();
        let response =
            timeout(IDLE, self.api.log_stream(pod, &params)).await.map_err(|_| stalled())?;
        let mut body = response.map_err(|error| {
            let reason = explain(&error, "get", "pods/log", self.origin.namespace.as_deref());
            match status_code(&error) {
                // The log is yet to begin, or has been cleaned up.
                Some(400) => Sight::Waiting(reason),
                Some(404) if !must_exist => Sight::Waiting(reason),
                Some(403) => Sight::Refused(reason),
                _ => Sight::Broken(reason),
            }
        })?;
        stream.set_sight(Sight::Clear);
        let (mut buffer, mut pending) = (vec![0; 32 * 1024], Vec::new());
        loop {
            let size = match timeout(IDLE, body.read(&mut buffer)).await {
                Ok(Ok(0)) => return Ok(pending),
                Ok(Ok(size)) => size,
                Ok(Err(error)) => return Err(Sight::Broken(format!("the log broke off: {error}"))),
                Err(_) if params.follow => return Ok(pending),
                Err(_) => return Err(stalled()),
            };
            let whole = memchr::memrchr(b'\n', &buffer[..size]).map_or(0, |end| end + 1);
            pending.extend_from_slice(&buffer[..whole]);
            if whole > 0 || pending.len() > LONGEST_LINE {
                self.pass_on(&pending, stream);
                pending.clear();
            }
            pending.extend_from_slice(&buffer[whole..size]);
        }
    }

    fn pass_on(&mut self, lines: &[u8], stream: &Stream) {
        let mut new = Vec::with_capacity(lines.len());
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            if self.cursor.admits(line) {
                new.extend_from_slice(line);
            }
        }
        stream.write(new);
    }
}
