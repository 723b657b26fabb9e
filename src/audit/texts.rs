//! Keeps each distinct string once, in one buffer.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

/// A string in [`Texts`]. The default is the empty string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(pub(super) u32);

impl Text {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Debug, Default)]
pub struct Texts {
    buffer: String,
    ends: Vec<usize>,
    /// Keyed by halves of the digest, which pack tighter than a `u64`.
    ids: HashMap<[u32; 2], Text>,
}

fn digest(bytes: &[u8]) -> [u32; 2] {
    let digest = xxh3_64(bytes);
    [digest as u32, (digest >> 32) as u32]
}

impl Texts {
    pub fn intern(&mut self, bytes: &[u8]) -> Text {
        if bytes.is_empty() {
            return Text::EMPTY;
        }
        *self.ids.entry(digest(bytes)).or_insert_with(|| {
            self.buffer.push_str(&String::from_utf8_lossy(bytes));
            self.ends.push(self.buffer.len());
            Text(self.ends.len() as u32)
        })
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn find(&self, bytes: &[u8]) -> Option<Text> {
        if bytes.is_empty() { Some(Text::EMPTY) } else { self.ids.get(&digest(bytes)).copied() }
    }

    pub fn get(&self, text: Text) -> &str {
        match text.0 as usize {
            0 => "",
            1 => &self.buffer[..self.ends[0]],
            id => &self.buffer[self.ends[id - 2]..self.ends[id - 1]],
        }
    }

    /// Adds all of `other`, and returns a function from its ids to ours.
    pub fn adopt(&mut self, other: &Self) -> impl Fn(Text) -> Text + use<> {
        let ids: Vec<Text> = (0..=other.ends.len() as u32)
            .map(|id| self.intern(other.get(Text(id)).as_bytes()))
            .collect();
        move |text| ids[text.0 as usize]
    }
}
