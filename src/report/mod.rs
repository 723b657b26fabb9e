//! The report and its writers.

mod atomic;
mod clean;
mod document;
mod format;
mod github;
mod groups;
mod html;
mod join;
mod json;
mod junit;
mod lines;
mod location;
mod markdown;
mod merge;
mod model;
mod sarif;
mod secrets;
mod text;
mod verdict;
mod words;

pub(crate) use atomic::{append_atomically, write_atomically};
pub(crate) use clean::{printable, quotable, without_escapes};
pub use format::{Format, Layout};
pub(crate) use json::write_json_line;
pub(crate) use lines::{write_errors, write_lines};
pub use merge::MergeError;
pub use model::*;
pub(crate) use secrets::{mask_secret_data, mask_secrets};
pub(crate) use words::{first_of, plural, shortened, span};
