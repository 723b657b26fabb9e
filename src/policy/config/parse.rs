//! Turns the config's text into its keys, or into an error that names the line and the way out.

use anyhow::anyhow;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer, Error};

use super::{Config, Origin};
use crate::report::printable;

pub(super) fn parse(origin: &Origin) -> anyhow::Result<Config> {
    let config = DeTable::parse(&origin.text).and_then(|mut table| {
        hyphenate(table.get_mut());
        Config::deserialize(Deserializer::from(table))
    });
    config.map_err(|error| anyhow!(explain(&error, origin)))
}

/// Keys are spelled like flags; the spelling of the report's fields means the same.
fn hyphenate(table: &mut DeTable) {
    for (key, mut value) in std::mem::take(table) {
        if let DeValue::Array(entries) = value.get_mut() {
            for entry in entries.iter_mut() {
                if let DeValue::Table(entry) = entry.get_mut() {
                    hyphenate(entry);
                }
            }
        }
        table.insert(Spanned::new(key.span(), key.get_ref().replace('_', "-").into()), value);
    }
}

fn explain(error: &Error, origin: &Origin) -> String {
    let (span, message) = (error.span().unwrap_or_default(), error.message());
    let written = origin.text.get(span.clone()).unwrap_or_default().trim_matches(['"', '\'']);
    // Serde quotes the unknown name, and then each valid one.
    let mut names = message.split('`').skip(1).step_by(2);
    let problem = match names.next().and_then(|unknown| nearest(unknown, names)) {
        Some(nearest) if message.starts_with("unknown ") => {
            let what = if message.starts_with("unknown field") { "key" } else { "value" };
            format!("unknown {what} `{written}`; did you mean `{nearest}`?")
        }
        _ if message == "invalid type: map, expected a sequence" => {
            "this is a list: write a table of it with two brackets, as in [[allow]]".to_owned()
        }
        _ => message.to_owned(),
    };
    let before = origin.text.get(..span.start).unwrap_or_default();
    let number = before.matches('\n').count();
    let line: String =
        origin.text.lines().nth(number).unwrap_or_default().chars().take(120).collect();
    let (place, problem) = (origin.place(span.start), printable(&problem));
    format!("{place}: {problem}\n  line {}: {}", number + 1, printable(&line))
}

/// The valid name that is most like a mistyped one.
pub(super) fn nearest<'a>(typo: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typo = typo.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&typo, name);
    valid.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
