//! An error without what varies from one occurrence to the next.

use super::tokens::{Sort, parts};
use super::wording::{Classified, Figure, classify, figure, mix};
use crate::profiles::{Marks, Profiles, word_hash};
use crate::records::text::{contains, lossy};

const LONGEST_ERROR: usize = 600;
/// In a shorter token, words that run together cannot be told from chance.
const SHORTEST_RANDOM: usize = 24;

/// An error, with IDs, addresses, ports, durations and the object's name masked.
#[derive(Clone, Debug, Default)]
pub struct MaskedError {
    /// Leaves out more than the text does: the order of its words, and all that may be random.
    pub key: u32,
    pub progress: u32,
    pub text: String,
    pub nature: Nature,
}

/// Errors that tend to clear by themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Nature {
    /// Something is not found.
    Absence,
    /// An API server does not answer.
    Outage,
    #[default]
    Other,
}

impl Nature {
    fn of(text: &[u8], marks: Marks) -> Self {
        // Go's client quotes the URL only if the request got no response.
        let mut urls =
            text.split(|&byte| byte == b'"').skip(1).filter(|it| it.starts_with(b"https://"));
        let is_api = |url: &[u8]| contains(url, b"/apis/") || contains(url, b"/api/v1/namespaces/");
        if urls.any(is_api) && !contains(text, b"x509") {
            Self::Outage
        } else if marks.contains(Marks::GONE) {
            Self::Absence
        } else {
            Self::Other
        }
    }
}

impl MaskedError {
    /// `marks` are what the rules say of the text.
    pub fn of(text: &[u8], name: &[u8], marks: Marks, profiles: &Profiles) -> Self {
        let text = &text[..text.len().min(2 * LONGEST_ERROR)];
        let list = classify(text, name, profiles);
        let mut masked = Vec::with_capacity(text.len());
        let (mut key, mut progress, mut copied) = (0_u64, 0, 0);
        for (at, Classified { token, hash, .. }) in
            list.iter().enumerate().take_while(|(at, _)| *at < 80)
        {
            masked.extend_from_slice(&text[copied..token.start]);
            copied = token.start + token.text.len();
            let from = masked.len();
            match (token.sort, figure(&list, at)) {
                _ if is_random(token.text) => masked.push(b'*'),
                (Sort::Word, _) => masked.extend_from_slice(token.text),
                (Sort::Name, _) => mask_name(token.text, name, &mut masked),
                (Sort::Number(_) | Sort::Share, Figure::Progress) => {
                    progress = mix(progress, *hash);
                    masked.push(b'*');
                }
                // HTTP statuses tell errors apart, and a reader needs them.
                (Sort::Number(400.0..600.0), Figure::Other) => {
                    masked.extend_from_slice(token.text);
                    continue;
                }
                _ => masked.push(b'*'),
            }
            let counted = if may_be_random(token.text) { b"*" } else { &masked[from..] };
            // Go prints a map's entries in any order.
            key = key.wrapping_add(mix(word_hash(counted), 0));
        }
        if list.len() <= 80 {
            masked.extend_from_slice(&text[copied..]);
        }
        masked.truncate(LONGEST_ERROR);
        masked.iter_mut().filter(|byte| byte.is_ascii_whitespace()).for_each(|byte| *byte = b' ');
        Self {
            key: key as u32,
            progress: progress as u32,
            text: lossy(masked.trim_ascii()),
            nature: Nature::of(text, marks),
        }
    }
}

fn mask_name(token: &[u8], name: &[u8], out: &mut Vec<u8>) {
    let is_boundary = |at: Option<usize>| {
        at.and_then(|at| token.get(at)).is_none_or(|b| !b.is_ascii_alphanumeric())
    };
    let own = (!name.is_empty() && token.len() >= name.len())
        .then(|| {
            (0..=token.len() - name.len()).find(|&at| {
                is_boundary(at.checked_sub(1))
                    && token[at..].starts_with(name)
                    && is_boundary(Some(at + name.len()))
            })
        })
        .flatten();
    let mut mask = |text: &[u8], then: &[u8]| {
        for (part, is_id) in parts(text, true) {
            out.extend_from_slice(if is_id { b"*" } else { part });
        }
        out.extend_from_slice(then);
    };
    match own {
        Some(at) => {
            mask(&token[..at], b"<name>");
            mask(&token[at + name.len()..], b"");
        }
        None => mask(token, b""),
    }
}

/// A temporary file, or letters of both cases that do not run like words. Names in Kubernetes
/// have no capitals, so no error about another object is taken for the same.
fn may_be_random(token: &[u8]) -> bool {
    let is_unspeakable = |word: &[u8]| {
        word.iter().any(u8::is_ascii_lowercase)
            && !word.iter().any(|letter| b"aeiouy".contains(&letter.to_ascii_lowercase()))
    };
    let is_jumbled = |part: &[u8]| {
        let mut words = part.chunk_by(|_, next| next.is_ascii_lowercase());
        part.len() >= 6
            && part[1..].iter().any(u8::is_ascii_uppercase)
            && (part.iter().any(u8::is_ascii_digit) || words.any(is_unspeakable))
    };
    token.starts_with(b"/tmp/") || token.split(|byte| !byte.is_ascii_alphanumeric()).any(is_jumbled)
}

/// Base64 and the like go from capitals to small letters and digits far more often than words do.
fn is_random(token: &[u8]) -> bool {
    let class = |byte: u8| [byte.is_ascii_uppercase(), byte.is_ascii_lowercase()];
    let switches = token.array_windows().filter(|&&[one, next]| {
        class(one) != class(next) && one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric()
    });
    token.len() >= SHORTEST_RANDOM
        && token.iter().any(u8::is_ascii_uppercase)
        && 20 * switches.count() >= 9 * token.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_the_same_once_what_varies_is_masked() {
        let profiles = Profiles::default();
        let masked = |text: &str, name: &str| {
            MaskedError::of(text.as_bytes(), name.as_bytes(), Marks::empty(), &profiles)
        };
        let one = masked(
            "read udp 10.1.0.2:4358->10.0.0.10:53 for pod web-x7k2m after 1.5s (attempt 3)",
            "web",
        );
        let other = masked(
            "read udp 10.1.0.9:51001->10.0.0.10:53 for pod api-bcdfg after 20ms (attempt 4)",
            "api",
        );
        assert_eq!(one.text, "read udp *->* for pod <name>-* after * (attempt *)");
        assert_eq!((one.key, one.progress), (other.key, other.progress));
        assert_ne!(one.key, masked("no such host", "web").key);
        assert_ne!(masked("1/5 ready", "").progress, masked("2/5 ready", "").progress);
    }

    #[test]
    fn a_clock_and_a_random_token_are_masked_but_no_code() {
        let text = "InvalidSubnetID.NotFoundInThisVPC at 10:00:31Z: q7Zp/Kd2+wXy9RbT0aLm4nVe8UcJ=";
        let masked = MaskedError::of(text.as_bytes(), b"", Marks::empty(), &Profiles::default());
        assert_eq!(masked.text, "InvalidSubnetID.NotFoundInThisVPC at *: *=");
    }
}
