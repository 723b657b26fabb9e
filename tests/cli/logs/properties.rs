//! Seeded properties: block sizes, threads, cuts, order and damage.

use hotloop::engine::Engine;
use hotloop::report::Severity;
use hotloop::sources::Input;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use super::forms::judge;
use super::history::{Behaviour, History};
use super::syntaxes::{self, zap_json};
use super::wrappers::{WRAPPERS, write};
use crate::support::{alarms, counts, run};

fn any_log() -> impl Strategy<Value = String> {
    (any::<u64>(), 0..syntaxes::ALL.len(), 0..WRAPPERS.len(), any::<bool>()).prop_map(
        |(seed, syntax, wrapper, with_ids)| {
            write(
                &History::new(seed, 10, with_ids).lines,
                syntaxes::ALL[syntax].1,
                WRAPPERS[wrapper].1,
            )
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn the_report_is_the_same_at_any_block_size_and_thread_count(log in any_log().no_shrink(), size in 1usize..9000, threads in 2usize..9) {
        let whole = run(&["--threads", "1", "--block-size", "99000000"], log.clone());
        let split = run(&["--threads", &threads.to_string(), "--block-size", &size.to_string()], log);
        prop_assert!(whole.stdout == split.stdout);
    }

    #[test]
    fn a_log_fed_in_pieces_equals_one_read_whole(log in any_log(), size in 1usize..5000) {
        let engine = Engine::default();
        let mut session = engine.session(&Input { path: "operator.log".into(), named: true, ..Input::default() });
        log.as_bytes().chunks(size).for_each(|piece| session.feed(piece));
        let fed = hotloop::report::Report::join(vec![engine.judge(vec![session.finish()])]);
        prop_assert!(fed == judge(&engine, log.as_bytes()));
    }

    #[test]
    fn a_loop_fails_the_gate_wherever_the_log_is_cut(seed: u64, syntax in 0..syntaxes::ALL.len(), with_ids: bool, from: Index, to: Index) {
        let history = History::of(seed, [Behaviour::Polls, Behaviour::Edited, Behaviour::Resyncs].into_iter(), with_ids);
        let log = write(&history.lines, syntaxes::ALL[syntax].1, WRAPPERS[0].1);
        let fifth = log.len() / 5;
        let report = judge(&Engine::default(), &log.as_bytes()[from.index(fifth)..log.len() - to.index(fifth)]);
        prop_assert_eq!(alarms(&report), history.faults());
        prop_assert_eq!(report.findings[0].severity, Severity::Error);
    }

    #[test]
    fn lines_with_ids_may_come_in_any_order(seed: u64, reach in 2usize..400) {
        let mut history = History::of(seed, [Behaviour::Polls, Behaviour::Spins, Behaviour::Fails, Behaviour::Edited].into_iter(), true);
        let mut rng = fastrand::Rng::with_seed(seed);
        history.lines.chunks_mut(reach).for_each(|lines| rng.shuffle(lines));
        let report = judge(&Engine::default(), write(&history.lines, zap_json, WRAPPERS[0].1).as_bytes());
        prop_assert_eq!(alarms(&report), history.faults());
        for (name, _, passes) in &history.objects {
            prop_assert_eq!(counts(&report, name).0, *passes);
        }
    }

    #[test]
    fn damage_costs_only_the_damaged_lines(seed: u64, syntax in 0..syntaxes::ALL.len(), damage in prop::collection::vec((any::<Index>(), any::<u8>()), 1..6)) {
        let history = History::of(seed, [Behaviour::Polls, Behaviour::Spins, Behaviour::Edited, Behaviour::Edited].into_iter(), true);
        let mut log = write(&history.lines, syntaxes::ALL[syntax].1, WRAPPERS[0].1).into_bytes();
        for (at, byte) in &damage {
            *at.get_mut(&mut log) = *byte;
        }
        let report = judge(&Engine::default(), &log);
        prop_assert!(report.summary.records + 2 * damage.len() as u64 >= history.lines.len() as u64);
        prop_assert!(history.faults().iter().all(|fault| alarms(&report).contains(fault)), "{:?}", alarms(&report));
    }
}
