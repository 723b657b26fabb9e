//! Times each output format beside the scan that it follows, on 100,000 objects.
//!
//!     cargo bench --bench outputs

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use chrono::DateTime;
use clap::ValueEnum;
use hotloop::report::{Format, Layout, Report};

const OBJECTS: usize = 100_000;
const ROUNDS: usize = 5;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (log, output) = (folder.path().join("operator.log"), folder.path().join("output"));
    for (title, looping) in [("1 in 100 loops", OBJECTS / 100), ("all loop", OBJECTS)] {
        write_log(&log, looping)?;
        scan(&log, "json", File::create(&output)?.into())?;
        let report: Report = serde_json::from_slice(&fs::read(&output)?)?;
        ensure!(report.objects.len() == OBJECTS && report.findings.len() == looping);

        // Annotations are few whatever was found, so this is the time of the scan alone.
        let scan = fastest(|| scan(&log, "github", Stdio::null()))?;
        let megabytes = log.metadata()?.len() / 1_000_000;
        println!("{title}: scan of {megabytes} MB: {} ms", scan.as_millis());
        for format in Format::value_variants() {
            let time = fastest(|| {
                Ok(report.write(*format, Layout::default(), &mut File::create(&output)?)?)
            })?;
            let share = 100.0 * time.as_secs_f64() / scan.as_secs_f64();
            let (name, size) = (format!("{format:?}"), output.metadata()?.len() / 1000);
            println!("  {name:9}{:5} ms {share:4.0}% of the scan {size:8} kB", time.as_millis());
        }
    }
    Ok(())
}

/// Looping objects get 8 passes 10 s apart, and the others 2.
fn write_log(path: &Path, looping: usize) -> Result<()> {
    let mut log = BufWriter::new(File::create(path)?);
    for pass in 0..8 {
        for object in 0..if pass < 2 { OBJECTS } else { looping } {
            let micros = 1_740_823_200_000_000 + pass * 10_000_000 + object as i64 * 50;
            let time = DateTime::from_timestamp_micros(micros).unwrap_or_default();
            let namespace = object % 500;
            for message in ["Reconciling", "Deployment is up to date"] {
                writeln!(
                    log,
                    r#"{{"level":"info","ts":"{time:?}","msg":"{message}","controller":"cart","controllerKind":"Cart","namespace":"shop-{namespace}","name":"cart-{object}","reconcileID":"{object:08x}-0000-4000-8000-{pass:012x}"}}"#
                )?;
            }
        }
    }
    Ok(log.flush()?)
}

fn scan(log: &Path, format: &str, stdout: Stdio) -> Result<()> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hotloop"));
    command.arg(log).args(["--format", format]).env_remove("GITHUB_STEP_SUMMARY");
    ensure!(command.stdout(stdout).stderr(Stdio::null()).status()?.code() == Some(1));
    Ok(())
}

fn fastest(mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
    (0..ROUNDS).try_fold(Duration::MAX, |best, _| {
        let start = Instant::now();
        work()?;
        Ok(best.min(start.elapsed()))
    })
}
