//! A user's profile, and then a log that is read with it. A NUL byte parts the two.
#![no_main]

use std::path::Path;

use hotloop::engine::Engine;
use hotloop::profiles::Profiles;
use hotloop::settings::Settings;
use hotloop_fuzz::{conclude, input, stay_on_this_thread};

libfuzzer_sys::fuzz_target!(|text: &str| {
    stay_on_this_thread();
    let (toml, log) = text.split_once('\0').unwrap_or((text, ""));
    if let Ok(profiles) = Profiles::default().with(Path::new("profile.toml"), toml) {
        let engine = Engine::new(Settings::default(), profiles);
        conclude(&engine, engine.read(&input(), &mut log.as_bytes()));
    }
});
