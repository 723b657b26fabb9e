//! A finding's passes over time, as inline SVG.

use std::fmt::Write as _;
use std::io::{self, Write};

use chrono::{DateTime, Utc};

use crate::report::format::Out;
use crate::report::words::{date_time, seconds_between};
use crate::report::{Finding, Strip, span};

/// Each kind of slice: its code, class, name and height. Heights tell them apart without colour.
const BARS: [(char, &str, &str, u8); 3] =
    [('c', "changed", "changed", 22), ('n', "noop", "no-op", 14), ('e', "failed", "error", 30)];
const HEIGHT: u8 = 34;

pub(super) fn write(out: &mut Out, finding: &Finding) -> io::Result<()> {
    let Some(strip) = finding.timeline.as_ref().filter(|strip| !strip.slices.is_empty()) else {
        return Ok(());
    };
    let width = strip.slices.len();
    write!(
        out,
        r#"<figure><svg viewBox="0 0 {width} {HEIGHT}" preserveAspectRatio="none" role="img" aria-label="Passes over time">"#
    )?;
    if let (Some(start), Some(end)) = (finding.start, finding.end) {
        let (left, right) = (position(strip, start).floor(), position(strip, end).ceil());
        write!(
            out,
            r#"<rect class="extent" x="{left}" width="{}" height="{HEIGHT}"/>"#,
            right - left
        )?;
    }
    let mut legend = String::new();
    for (code, class, name, height) in BARS.into_iter().filter(|bar| strip.slices.contains(bar.0)) {
        write!(out, r#"<path class="{class}" d=""#)?;
        for (x, _) in strip.slices.match_indices(code) {
            write!(out, "M{x}.2 {HEIGHT}v-{height}h.6v{height}z")?;
        }
        write!(out, r#""/>"#)?;
        let _ = write!(legend, r#"<i class="{class}"></i>{name} "#);
    }
    legend += r#"<i class="extent"></i>the finding "#;
    if let Some(gap) = longest_gap(strip) {
        let _ = write!(legend, "· longest gap about {}", span(gap));
    }
    let (start, end) = (date_time(strip.start), date_time(strip.end));
    writeln!(
        out,
        "</svg><figcaption><span>{start}</span><span>{legend}</span><span>{end}</span></figcaption></figure>"
    )
}

/// A time's place on the strip, in slices.
fn position(strip: &Strip, time: DateTime<Utc>) -> f64 {
    let whole = seconds_between(strip.start, strip.end).max(f64::EPSILON);
    (seconds_between(strip.start, time) / whole).min(1.0) * strip.slices.len() as f64
}

/// The most seconds between two passes, if that is enough slices to be about right.
fn longest_gap(strip: &Strip) -> Option<f64> {
    let empty = strip.slices.trim_matches('.').split(|code| code != '.').map(str::len).max();
    let slice = seconds_between(strip.start, strip.end) / strip.slices.len() as f64;
    empty.filter(|slices| *slices >= 3).map(|slices| (slices + 1) as f64 * slice)
}
