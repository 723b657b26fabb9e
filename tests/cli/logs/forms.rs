//! One history gives the same findings in every syntax, wrapper and saved form.

use hotloop::engine::Engine;
use hotloop::report::Report;
use hotloop::sources::Input;
use serde_json::json;

use super::history::{Behaviour, History, Line, START};
use super::syntaxes::{self, klog, zap_console, zap_json};
use super::wrappers::{SAVERS, WRAPPERS, fluent_bit, gcp, values, write};
use crate::support::{alarms, counts, scan};

pub fn judge(engine: &Engine, log: &[u8]) -> Report {
    let input = Input { path: "operator.log".into(), named: true, ..Input::default() };
    Report::join(vec![engine.judge(vec![engine.read(&input, &mut &*log)])])
}

/// What is wrong with the report, if anything.
fn fault(report: &Report, history: &History) -> Option<String> {
    let miscounted =
        history.objects.iter().find(|(name, _, passes)| counts(report, name).0 != *passes);
    match miscounted {
        _ if alarms(report) != history.faults() => {
            Some(format!("{:?} {:?}", alarms(report), report.sources[0].error))
        }
        Some((name, behaviour, passes)) => {
            Some(format!("{behaviour:?} has {} passes, not {passes}", counts(report, name).0))
        }
        None => None,
    }
}

fn assert_all_right(history: &History, logs: impl Iterator<Item = (String, Vec<u8>)>) {
    let engine = Engine::default();
    let faults: Vec<_> = logs
        .filter_map(|(form, log)| {
            Some(format!("{form}: {}", fault(&judge(&engine, &log), history)?))
        })
        .collect();
    assert!(faults.is_empty(), "wanted {:?}\n{}", history.faults(), faults.join("\n"));
}

#[test]
fn every_syntax_in_every_wrapper() {
    for (seed, (name, syntax)) in (0..).zip(syntaxes::ALL) {
        let history = History::new(seed, 10, seed % 3 != 0);
        let logs = WRAPPERS.into_iter().map(|(outer, wrapper)| {
            (format!("{name} in {outer}"), write(&history.lines, syntax, wrapper).into())
        });
        assert_all_right(&history, logs);
    }
}

#[test]
fn every_syntax_in_every_saved_form() {
    for (seed, (name, syntax)) in (0..).zip(syntaxes::ALL) {
        let history = History::new(seed + 101, 10, seed % 2 == 0);
        let logs = (0..).zip(SAVERS).flat_map(|(turn, (form, save))| {
            let wrappers = [WRAPPERS[0], WRAPPERS[(3 + seed as usize + turn) % WRAPPERS.len()]];
            wrappers.map(|(outer, wrapper)| {
                (
                    format!("{name} in {outer}, {form}"),
                    save(&write(&history.lines, syntax, wrapper)),
                )
            })
        });
        assert_all_right(&history, logs);
    }
}

#[test]
fn indented_lines_keep_values_of_several_lines_and_the_blanks_of_split_ones() {
    let (_, indent) = SAVERS.into_iter().find(|(form, _)| *form == "indented").unwrap();
    for (seed, (name, syntax)) in (0..).zip(syntaxes::ALL) {
        if ["klog", "spring"].contains(&name) {
            let history = History::new(seed + 101, 10, seed % 2 == 0);
            let logs = WRAPPERS.into_iter().map(|(outer, wrapper)| {
                (format!("{name} in {outer}"), indent(&write(&history.lines, syntax, wrapper)))
            });
            assert_all_right(&history, logs);
        }
    }
}

#[test]
fn other_words_names_and_times_give_the_same_findings() {
    for seed in 0..24 {
        let mut history = History::new(seed, 10, seed % 8 < 4);
        history.lines.iter_mut().for_each(|line| line.millis -= seed as i64 * 3_333_333_333);
        assert_all_right(
            &history,
            [(format!("seed {seed}"), write(&history.lines, zap_json, WRAPPERS[0].1).into())]
                .into_iter(),
        );
    }
}

#[test]
fn json_documents() {
    let history = History::new(5, 10, true);
    let pretty = |value: &serde_json::Value| format!("{value:#}\n");
    let records = values(&write(&history.lines, zap_json, WRAPPERS[0].1));
    let mut entries = values(&write(&history.lines, klog, gcp));
    entries.reverse();
    let event = |line: &Line| json!({"timestamp": line.millis, "message": fluent_bit(&zap_console(line), line), "logStreamName": "s"});
    let events =
        json!({"events": history.lines.iter().map(event).collect::<Vec<_>>(), "nextToken": "x"});
    let pairs: Vec<_> = history
        .lines
        .iter()
        .rev()
        .map(|line| json!([(line.millis * 1_000_000).to_string(), klog(line)]))
        .collect();
    let loki = json!({"status": "success", "data": {"result": [{"stream": {"pod": "p"}, "values": pairs}]}});
    let row = |line: &Line| {
        let cells = [
            ("@timestamp", line.time().format("%F %T%.3f").to_string()),
            ("@message", zap_console(line)),
            ("@ptr", "Cm8K".into()),
        ];
        json!(cells.map(|(field, value)| json!({"field": field, "value": value})))
    };
    let rows: Vec<_> = history.lines.iter().rev().map(row).collect();
    let query =
        json!({"queryLanguage": "CWLI", "results": rows, "statistics": {"bytesScanned": 1.0}});
    let logs = [
        ("aws query", pretty(&query)),
        ("aws query on one line", json!({"results": rows, "status": "Complete"}).to_string()),
        (
            "aws with the token first",
            pretty(&json!({"nextForwardToken": "f/1", "events": events["events"]})),
        ),
        ("jq", records.iter().map(pretty).collect()),
        ("jq -s", pretty(&json!(records))),
        ("gcloud", pretty(&json!(entries))),
        ("gcloud on one line", json!(entries).to_string()),
        ("aws", pretty(&events)),
        ("aws on one line", events.to_string()),
        ("loki", loki.to_string()),
    ];
    assert_all_right(
        &history,
        logs.into_iter().map(|(form, log): (_, String)| (form.into(), log.into())),
    );
}

#[test]
fn one_file_may_mix_syntaxes() {
    let history = History::new(6, 10, true);
    let log: String = history
        .lines
        .iter()
        .enumerate()
        .map(|(at, line)| syntaxes::ALL[at % 10].1(line) + "\n")
        .collect();
    assert_all_right(&history, [("mixed".into(), log.into())].into_iter());
}

#[test]
fn a_log_pasted_on_one_line() {
    let history = History::of(0, [Behaviour::Polls].into_iter(), true);
    let logs = [zap_json, zap_console, klog].map(|syntax| {
        let records = write(&history.lines, syntax, WRAPPERS[0].1).replace(['\n', '\t'], " ");
        (records[..40].to_owned(), format!("It never settles: {records}\nAny idea?\n").into())
    });
    assert_all_right(&history, logs.into_iter());
}

#[test]
fn evidence_points_at_its_line_in_every_saved_form() {
    let history = History::new(2, 10, true);
    let log = write(&history.lines, zap_console, WRAPPERS[0].1);
    for (form, save) in
        SAVERS.into_iter().filter(|(form, _)| !["utf-16", "coloured", "cr"].contains(form))
    {
        let saved = String::from_utf8(save(&log)).unwrap();
        let lines: Vec<_> = saved.lines().collect();
        let report = scan(saved.clone());
        for finding in &report.findings {
            assert!(!finding.evidence.is_empty(), "{form}: {}", finding.kind);
            for evidence in &finding.evidence {
                let words = |text: &str| text.split_whitespace().collect::<String>();
                assert_eq!(
                    words(&evidence.text),
                    words(lines[evidence.line as usize - 1]),
                    "{form}"
                );
            }
        }
        let source = &report.sources[0];
        assert_eq!(source.records, history.lines.len() as u64, "{form}");
        assert_eq!(
            source.records + source.continuation_lines + source.blank_lines + source.unparsed_lines,
            lines.len() as u64,
            "{form}"
        );
    }
}

#[test]
fn merged_pods_are_sorted_back() {
    // Each replica resyncs once a minute; together they would look like a loop of 30 s.
    let log: String = (0..20)
        .map(|turn| {
            let line = Line {
                millis: START + turn * 30_000,
                name: "web".into(),
                message: "Reconciling".into(),
                ..Line::default()
            };
            format!(
                "[pod/op-7c9d8f6b54-{}/manager] {}\n",
                ["x7k2m", "bq4zt"][turn as usize % 2],
                zap_json(&line)
            )
        })
        .collect();
    let report = scan(log);
    assert_eq!(alarms(&report), [""; 0]);
    assert_eq!(
        report.objects.iter().map(|object| object.period_s).collect::<Vec<_>>(),
        [Some(60.0); 2]
    );
}

#[test]
fn a_log_printed_later_keeps_its_own_times() {
    let history = History::of(0, [Behaviour::Polls, Behaviour::Spins].into_iter(), true);
    for syntax in [klog, zap_json] {
        let log = write(&history.lines, syntax, WRAPPERS[0].1);
        let verdicts = |report: Report| {
            report.findings.iter().map(|f| (f.kind, f.severity, f.count)).collect::<Vec<_>>()
        };
        // Some of its lines are exactly half an hour older than the job's time.
        let job = format!("Run kubectl logs deploy/gadgets\n{log}Cleaning up\n");
        let printed: String =
            job.lines().map(|line| format!("2025-03-04T10:33:55.0000000Z {line}\n")).collect();
        assert_eq!(verdicts(scan(printed)), verdicts(scan(log)));
    }
}

#[test]
fn a_wrapper_gives_local_times_their_zone() {
    let history = History::of(0, [Behaviour::Polls].into_iter(), true);
    let local = |line: &Line| klog(&Line { millis: line.millis + 330 * 60_000, ..line.clone() });
    let report = scan(write(&history.lines, local, WRAPPERS[1].1));
    assert_eq!(report.summary.start, Some(history.lines[0].time()));
}

#[test]
fn klog_crosses_new_year() {
    let mut history = History::of(0, [Behaviour::Polls].into_iter(), true);
    let new_year = 1_735_689_600_000;
    history.lines.iter_mut().for_each(|line| line.millis += new_year - 100_000 - START);
    let report = scan(write(&history.lines, klog, WRAPPERS[0].1));
    assert_eq!(alarms(&report), history.faults());
    assert!((report.summary.end.unwrap() - report.summary.start.unwrap()).num_seconds() < 240);
    assert!(report.summary.start.unwrap() < chrono::Utc::now());
}
