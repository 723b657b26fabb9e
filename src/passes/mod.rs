//! Records to passes: which object a line is about, which pass it belongs to, and what it says.

mod assemble;
mod changes;
mod clock;
mod directory;
mod event;
mod fields;
mod forget;
mod interpret;
mod meaning;
mod naming;
mod pass;
mod process;
mod quotes;
mod read;
mod reading;
mod segment;
mod session;
mod tokens;
mod track;
mod wording;

pub(crate) use assemble::Scope;
pub(crate) use changes::Change;
pub(crate) use directory::controller_stem;
pub(crate) use event::{Batch, ClueKind};
pub(crate) use forget::{Forgetful, Plan, next_forgetting};
pub(crate) use interpret::interpret;
pub(crate) use pass::{Outcome, Pass};
pub(crate) use process::{Process, Stretch};
pub(crate) use quotes::{Line, Quote, Topic, is_due, keep};
pub(crate) use read::Reader;
pub use reading::Reading;
pub(crate) use reading::{Content, PodFile};
pub use session::Session;
pub(crate) use track::{CONFLICT_KEY, Clue, Failure, Identity, LONGEST_RETRY, Track};
