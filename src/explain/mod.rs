//! One object's story: its timeline, a typical pass, and what differs from one pass to the next.

mod compare;
mod lines;
mod name;
mod story;
mod text;

pub(crate) use name::Name;
pub(crate) use story::Story;
pub(crate) use text::write;
