//! Writes a short log in every syntax, wrapper and saved form of the tests into the given folder.
#![allow(dead_code)]

#[path = "../../../tests/cli/logs/history.rs"]
mod history;
#[path = "../../../tests/cli/logs/syntaxes.rs"]
mod syntaxes;
#[path = "../../../tests/cli/logs/wrappers.rs"]
mod wrappers;

use std::path::PathBuf;

use history::{Behaviour, History};
use wrappers::{SAVERS, WRAPPERS, write};

/// Short inputs are run faster. The fixtures have the long ones that make a finding.
const LINES: usize = 8;

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("usage: seeds FOLDER"));
    let mut behaviours = (0..).zip(Behaviour::ALL.into_iter().cycle());
    let mut log = |syntax, wrapper| {
        let (seed, behaviour) = behaviours.next().expect("a cycle has no end");
        let lines = History::of(seed, std::iter::once(behaviour), seed % 3 != 0).lines;
        write(&lines[lines.len().saturating_sub(LINES)..], syntax, wrapper)
    };
    for (name, syntax) in syntaxes::ALL {
        for (outer, wrapper) in WRAPPERS {
            std::fs::write(folder.join(format!("{name}-in-{outer}")), log(syntax, wrapper))?;
        }
        for (form, save) in SAVERS {
            let saved = save(&log(syntax, WRAPPERS[0].1));
            std::fs::write(folder.join(format!("{name}-saved-{form}")), saved)?;
        }
    }
    Ok(())
}
