//! A seeded history of an operator at work, which tests and benchmarks write out in many forms.

use chrono::{DateTime, Utc};
use fastrand::Rng;

/// 2025-03-04T10:00:00Z, in milliseconds.
pub const START: i64 = 1_741_082_400_000;
pub const NAMESPACE: &str = "shop";

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub millis: i64,
    pub name: String,
    /// Empty in a log without IDs.
    pub id: String,
    pub message: String,
    pub fields: Vec<(&'static str, String)>,
    pub error: Option<String>,
}

impl Line {
    pub fn time(&self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.millis).unwrap()
    }
}

/// How an operator words its passes: opening, nothing to do, a write, a condition, the close.
pub const VOICES: [[&str; 5]; 4] = [
    [
        "Reconciling Gadget",
        "Service is up to date",
        "Updating Service",
        "Condition changed",
        "Finished reconciling",
    ],
    [
        "sync started",
        "service unchanged",
        "patched the service",
        "setting condition",
        "sync complete",
    ],
    [
        "Looking at gadget",
        "nothing to do for the service",
        "Rewrote service",
        "marking condition",
        "All done",
    ],
    ["begin work", "compared service", "service replaced", "recorded condition", "end of work"],
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Behaviour {
    Polls,
    Spins,
    Fails,
    Conflicts,
    Flaps,
    Hangs,
    Edited,
    Resyncs,
    RollsOut,
    Recovers,
}

impl Behaviour {
    pub const ALL: [Self; 10] = [
        Self::Polls,
        Self::Spins,
        Self::Fails,
        Self::Conflicts,
        Self::Flaps,
        Self::Hangs,
        Self::Edited,
        Self::Resyncs,
        Self::RollsOut,
        Self::Recovers,
    ];

    /// The kind that must be reported.
    pub fn fault(self) -> Option<&'static str> {
        Some(match self {
            Self::Polls => "noop-loop",
            Self::Spins => "hot-loop",
            Self::Fails => "error-loop",
            Self::Conflicts => "conflict-loop",
            Self::Flaps => "flapping",
            Self::Hangs => "stuck",
            _ => return None,
        })
    }
}

pub struct History {
    pub lines: Vec<Line>,
    /// Each object's name, behaviour and number of passes.
    pub objects: Vec<(String, Behaviour, u64)>,
    rng: Rng,
    voice: [&'static str; 5],
    with_ids: bool,
}

enum Step {
    Quiet,
    Write,
    Condition(bool),
    Wait(u32),
    Fail(String),
    Hang,
}

impl History {
    /// Four minutes of `objects` objects, which take each behaviour in turn.
    pub fn new(seed: u64, objects: usize, with_ids: bool) -> Self {
        Self::of(seed, Behaviour::ALL.into_iter().cycle().take(objects), with_ids)
    }

    pub fn of(seed: u64, behaviours: impl Iterator<Item = Behaviour>, with_ids: bool) -> Self {
        let voice = VOICES[seed as usize % VOICES.len()];
        let mut history = Self {
            lines: Vec::new(),
            objects: Vec::new(),
            rng: Rng::with_seed(seed),
            voice,
            with_ids,
        };
        for (number, behaviour) in behaviours.enumerate() {
            let letters: String =
                (0..4).map(|_| history.rng.choice(['a', 'e', 'i', 'o', 'u']).unwrap()).collect();
            history.objects.push((format!("g{letters}-{number}"), behaviour, 0));
            history.act(behaviour);
        }
        history.lines.sort_by_key(|line| line.millis);
        history
    }

    /// What must be reported, as sorted `kind name` texts.
    pub fn faults(&self) -> Vec<String> {
        let faults = self
            .objects
            .iter()
            .filter_map(|(name, behaviour, _)| Some(format!("{} {name}", behaviour.fault()?)));
        let mut faults: Vec<_> = faults.collect();
        faults.sort();
        faults
    }

    fn act(&mut self, behaviour: Behaviour) {
        const END: i64 = 240_000;
        let first = self.rng.i64(0..3000);
        let every = |period: i64| (first + period..END).step_by(period as usize);
        let (period, name) = (self.rng.i64(5000..15_000), self.objects.last().unwrap().0.clone());
        self.pass(first, Step::Write);
        self.pass(first + 20, Step::Quiet);
        match behaviour {
            Behaviour::Polls => every(period).for_each(|at| self.pass(at, Step::Quiet)),
            Behaviour::Resyncs => every(70_000).for_each(|at| self.pass(at, Step::Quiet)),
            Behaviour::Spins => {
                (END - 12_000..END).step_by(200).for_each(|at| self.pass(at, Step::Write))
            }
            Behaviour::Hangs => self.pass(first + 30_000, Step::Hang),
            Behaviour::Fails | Behaviour::Recovers => {
                let tries = if behaviour == Behaviour::Fails { 14 } else { 8 };
                for attempt in 0..tries {
                    let error = format!(
                        "dial tcp 10.0.0.7:{}: connect: connection refused",
                        self.rng.u16(30_000..)
                    );
                    self.pass(first + 5000 + (20 << attempt), Step::Fail(error));
                }
                if behaviour == Behaviour::Recovers {
                    self.pass(first + 11_000, Step::Write);
                }
            }
            Behaviour::RollsOut => (1..12)
                .for_each(|ready| self.pass(first + 5000 * i64::from(ready), Step::Wait(ready))),
            Behaviour::Edited | Behaviour::Flaps | Behaviour::Conflicts => {
                for (turn, at) in every(period).enumerate() {
                    if behaviour == Behaviour::Conflicts {
                        let error = format!(
                            "Operation cannot be fulfilled on gadgets.example.com \"{name}\": the object has been modified; please apply your changes to the latest version and try again"
                        );
                        self.pass(at - 100, Step::Fail(error));
                    }
                    self.pass(
                        at,
                        if behaviour == Behaviour::Flaps {
                            Step::Condition(turn % 2 == 0)
                        } else {
                            Step::Write
                        },
                    );
                    self.pass(at + 20, Step::Quiet);
                }
            }
        }
    }

    fn pass(&mut self, at: i64, step: Step) {
        let [opening, quiet, write, condition, close] = self.voice;
        let text = |text: &str| text.to_owned();
        let took = vec![("took", format!("{}ms", self.rng.u8(1..)))];
        let lines = match step {
            Step::Quiet => vec![(quiet, vec![], None), (close, took, None)],
            Step::Write => vec![(write, vec![], None), (close, took, None)],
            Step::Wait(ready) => vec![
                ("Waiting for pods", vec![("ready", ready.to_string())], None),
                (close, took, None),
            ],
            Step::Condition(up) => {
                let (status, reason) =
                    if up { ("True", "ProbePassed") } else { ("False", "ProbeFailed") };
                vec![
                    (
                        condition,
                        vec![
                            ("type", text("Ready")),
                            ("status", text(status)),
                            ("reason", text(reason)),
                        ],
                        None,
                    ),
                    (close, took, None),
                ]
            }
            Step::Fail(error) => vec![("Could not bring the gadget up", vec![], Some(error))],
            Step::Hang => vec![("Calling the registry", vec![], None)],
        };
        let hex = format!("{:032x}", self.rng.u128(..));
        let id = if self.with_ids {
            [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
        } else {
            String::new()
        };
        let object = self.objects.last_mut().unwrap();
        object.2 += 1;
        for (step, (message, fields, error)) in
            (0..).zip(std::iter::once((opening, vec![], None)).chain(lines))
        {
            self.lines.push(Line {
                millis: START + at + 3 * step,
                name: object.0.clone(),
                id: id.clone(),
                message: text(message),
                fields,
                error,
            });
        }
    }
}
