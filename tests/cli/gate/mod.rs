//! Policy and outputs.

mod baseline;
mod config;
mod files;
mod formats;
mod html;
mod packaging;
mod reference;
mod stage;
mod statuses;
mod text;
