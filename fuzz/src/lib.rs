//! What the fuzz targets share.

use std::sync::Once;

use hotloop::engine::{Engine, Reading};
use hotloop::policy::Policy;
use hotloop::report::{Format, Layout};
use hotloop::sources::Input;

/// Keeps all work on the fuzzer's thread, so that an input always takes the same path.
pub fn stay_on_this_thread() {
    static POOL: Once = Once::new();
    POOL.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        pool.build_global().expect("no pool is running yet");
    });
}

pub fn input() -> Input {
    Input { path: "operator.log".into(), named: true, ..Input::default() }
}

/// Takes a reading through the remaining stages, up to the written report.
pub fn conclude(engine: &Engine, reading: Reading) {
    let mut report = engine.judge(vec![reading]);
    Policy::default().apply(&mut report);
    let layout = Layout { width: Some(80), ..Layout::default() };
    for format in [Format::Text, Format::Html] {
        report.write(format, layout, &mut std::io::sink()).expect("a sink takes everything");
    }
}
