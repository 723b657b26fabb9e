//! Each stage on zap JSON, and the whole scan on each syntax, wrapper and kind of history.
#![allow(missing_docs, dead_code, clippy::unwrap_used)]

#[path = "../tests/cli/logs/history.rs"]
mod history;
#[path = "../tests/cli/logs/syntaxes.rs"]
mod syntaxes;
#[path = "../tests/cli/logs/wrappers.rs"]
mod wrappers;

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use history::{Behaviour, History};
use hotloop::engine::{Engine, Reading};
use hotloop::profiles::Profiles;
use hotloop::sources::Input;
use hotloop::stages;
use syntaxes::zap_json;
use wrappers::{WRAPPERS, write};

const OBJECTS: usize = 1000;

fn read(engine: &Engine, log: &str) -> Reading {
    engine.read(&Input::default(), &mut log.as_bytes())
}

fn each_stage(criterion: &mut Criterion) {
    let log = write(&History::new(0, OBJECTS, true).lines, zap_json, WRAPPERS[0].1);
    let (engine, profiles) = (Engine::default(), Profiles::default());
    let reading = LazyCell::new(|| read(&engine, &log));
    let mut group = criterion.benchmark_group("stage");
    group.throughput(Throughput::BytesDecimal(log.len() as u64));
    group.bench_function("records", |bench| bench.iter(|| stages::records(log.as_bytes())));
    group
        .bench_function("events", |bench| bench.iter(|| stages::events(&profiles, log.as_bytes())));
    group.bench_function("passes", |bench| bench.iter(|| read(&engine, &log)));
    group.bench_function("findings", |bench| {
        bench.iter_batched(
            || vec![reading.clone()],
            |run| engine.judge(run),
            BatchSize::LargeInput,
        );
    });
    group.finish();
    criterion.bench_function("stage/profiles", |bench| bench.iter(Profiles::default));
}

fn each_form(criterion: &mut Criterion) {
    let engine = Engine::default();
    let mut scan = |group: &str, name: &str, log: String| {
        let mut group = criterion.benchmark_group(group);
        group.throughput(Throughput::BytesDecimal(log.len() as u64));
        group.bench_function(name, |bench| bench.iter(|| engine.judge(vec![read(&engine, &log)])));
    };
    let (history, plain) = (History::new(0, OBJECTS, true), WRAPPERS[0].1);
    for (name, syntax) in syntaxes::ALL {
        scan("syntax", name, write(&history.lines, syntax, plain));
    }
    for &(name, wrapper) in &WRAPPERS[1..] {
        scan("wrapper", name, write(&history.lines, zap_json, wrapper));
    }
    scan("history", "no-ids", write(&History::new(0, OBJECTS, false).lines, zap_json, plain));
    for (name, behaviour) in [
        ("errors", Behaviour::Fails),
        ("conflicts", Behaviour::Conflicts),
        ("flaps", Behaviour::Flaps),
    ] {
        let history = History::of(0, std::iter::repeat_n(behaviour, OBJECTS), true);
        scan("history", name, write(&history.lines, zap_json, plain));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    targets = each_stage, each_form
}
criterion_main!(benches);
