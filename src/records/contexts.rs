//! A framework puts the same long run of fields, byte for byte, on every line about an object, and
//! a longer one on every line of a pass. Once a run has been understood, the parsers step over it.

use foldhash::fast::FixedState;
use memchr::memmem::Finder;

use super::runs::Runs;
use super::text::{fingerprint, string_end};

pub struct Contexts {
    pub passes: Runs,
    /// What stands before the last value of an object's run.
    last_key: Option<Finder<'static>>,
    objects: std::collections::HashMap<u64, u32, FixedState>,
}

pub static NO_CONTEXTS: Contexts = Contexts::new();

/// Where a record's fields begin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    /// The text from the first field on; empty where no run can be taken from it.
    pub text: &'a [u8],
    /// The run that it begins with, whose fields the record lacks.
    pub known: Option<Known>,
}

#[derive(Clone, Copy, Debug)]
pub enum Known {
    /// With its slot.
    Pass(u8),
    /// With the number under which it was remembered.
    Object(u32),
}

impl Default for Contexts {
    fn default() -> Self {
        Self::new()
    }
}

impl Contexts {
    const fn new() -> Self {
        Self {
            passes: Runs::new(),
            last_key: None,
            objects: std::collections::HashMap::with_hasher(FixedState::with_seed(0)),
        }
    }

    pub fn forget_objects(&mut self) {
        self.objects.clear();
    }

    /// What `fields` begin with, and how many bytes to step over.
    #[inline(always)]
    pub fn find<'a>(&self, fields: &'a [u8]) -> (Context<'a>, usize) {
        if let Some((slot, len)) = self.passes.find(fields) {
            return (Context { text: fields, known: Some(Known::Pass(slot as u8)) }, len);
        }
        let (known, len) = self.find_object(fields).unzip();
        (Context { text: fields, known: known.map(Known::Object) }, len.unwrap_or(0))
    }

    fn find_object(&self, fields: &[u8]) -> Option<(u32, usize)> {
        let last_key = self.last_key.as_ref()?;
        let mut end = 0;
        // The key may also stand in a nested reference to the object.
        for _ in 0..2 {
            let value = end + last_key.find(&fields[end..])? + last_key.needle().len();
            end = string_end(fields, value)?.0 + 1;
            if let Some(&number) = self.objects.get(&fingerprint(&fields[..end])) {
                return Some((number, end));
            }
        }
        None
    }

    /// Remembers an object's run of whole fields, the last of which is a string after `last_key`.
    /// Says whether the run is new.
    pub fn remember_object(&mut self, run: &[u8], last_key: &[u8], number: u32) -> bool {
        if self.last_key.as_ref().is_none_or(|known| known.needle() != last_key) {
            self.last_key = Some(Finder::new(last_key).into_owned());
        }
        *self.objects.entry(fingerprint(run)).or_insert(number) == number
    }
}
