//! Wrappers and line syntaxes, and the meaning of each line.
#![no_main]

use std::sync::LazyLock;

use hotloop::profiles::Profiles;

static PROFILES: LazyLock<Profiles> = LazyLock::new(Profiles::default);

libfuzzer_sys::fuzz_target!(|block: &[u8]| {
    hotloop::stages::records(block);
    hotloop::stages::events(&PROFILES, block);
});
