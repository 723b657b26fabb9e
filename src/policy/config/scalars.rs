//! The config's values, read by the same parsers as the flags.

use std::borrow::Cow;
use std::time::Duration;

use chrono::{DateTime, Utc};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use toml::Value;

use crate::policy::values::{END_OF_DAY, parse_duration, parse_rate, parse_ratio, parse_time};

/// Declares a value that is parsed from its text, whether or not it was written in quotes.
macro_rules! scalar {
    ($name:ident($inner:ty), $parse:expr, $schema:tt) => {
        #[derive(Clone, Copy, Debug, Deserialize)]
        #[serde(try_from = "Value")]
        pub(super) struct $name(pub(super) $inner);

        impl TryFrom<Value> for $name {
            type Error = String;

            fn try_from(value: Value) -> Result<Self, String> {
                match value {
                    Value::String(text) => $parse(&text),
                    Value::Datetime(time) => $parse(&time.to_string()),
                    other => $parse(&other.to_string()),
                }
                .map(Self)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

scalar!(Span(Duration), parse_duration, { "type": "string", "examples": ["30s", "2m"] });
scalar!(Rate(f64), parse_rate, { "type": "string", "examples": ["2/min"] });
scalar!(Ratio(f64), parse_ratio, { "type": ["number", "string"], "minimum": 0, "maximum": 1 });
scalar!(Count(usize), parse_count, { "type": "integer", "minimum": 2 });
scalar!(Expiry(DateTime<Utc>), parse_expiry, { "type": "string", "examples": ["2030-06-30"] });

/// Nothing repeats in fewer than two.
fn parse_count(text: &str) -> Result<usize, String> {
    (text.parse().ok().filter(|count| *count >= 2))
        .ok_or_else(|| "write a whole number, 2 or more".to_owned())
}

fn parse_expiry(text: &str) -> Result<DateTime<Utc>, String> {
    parse_time(text, END_OF_DAY).ok_or_else(|| "write a date such as 2030-06-30".to_owned())
}

/// A string or a list of them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "OneOrMany")]
pub(super) struct List(pub(super) Vec<String>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write a string or a list of strings")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl TryFrom<OneOrMany> for List {
    type Error = &'static str;

    fn try_from(values: OneOrMany) -> Result<Self, Self::Error> {
        match values {
            OneOrMany::One(value) => Ok(Self(vec![value])),
            // It would read as a key that is not set, and so select everything.
            OneOrMany::Many(values) if values.is_empty() => Err("the list is empty"),
            OneOrMany::Many(values) => Ok(Self(values)),
        }
    }
}
