//! A live log that comes in pieces, with a snapshot on the way.
#![no_main]

use std::sync::LazyLock;

use hotloop::engine::Engine;
use hotloop_fuzz::{conclude, input, stay_on_this_thread};

static ENGINE: LazyLock<Engine> = LazyLock::new(Engine::default);

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    stay_on_this_thread();
    // The length picks the size of the pieces, so that any log is a seed as it is.
    let size = 1 + log.len() % 251;
    let (early, late) = log.split_at(log.len() / 2);
    let mut session = ENGINE.session(&input());
    early.chunks(size).for_each(|piece| session.feed(piece));
    ENGINE.judge(vec![session.reading()]);
    late.chunks(size).for_each(|piece| session.feed(piece));
    conclude(&ENGINE, session.finish());
});
