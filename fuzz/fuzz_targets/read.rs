//! A whole source of any content: a log in any encoding, a table, pod status or an audit log.
#![no_main]

use std::sync::LazyLock;

use hotloop::engine::Engine;
use hotloop_fuzz::{conclude, input, stay_on_this_thread};

/// Small blocks, so that a short input crosses several.
static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine::default().block_size(700));

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    stay_on_this_thread();
    conclude(&ENGINE, ENGINE.read(&input(), &mut &*source));
});
