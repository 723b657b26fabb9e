//! Names without the parts that Kubernetes generates.

use crate::records::text::is_generated;

/// `web` for `web-6756b45b66-x7k2m`, `web-6756b45b66`, `web-x7k2m` and `web-29984804`.
pub fn without_generated_suffix(name: &str) -> &str {
    let strip = |name| {
        let (stem, suffix) = str::rsplit_once(name, '-')?;
        let is_counter = suffix.len() >= 5 && suffix.bytes().all(|b| b.is_ascii_digit());
        let is_hash = suffix.len() >= 8 && suffix.bytes().all(|b| b.is_ascii_hexdigit());
        (is_counter
            || is_hash
            || ((5..=10).contains(&suffix.len()) && is_generated(suffix.as_bytes())))
        .then_some(stem)
    };
    let once = strip(name).unwrap_or(name);
    strip(once).unwrap_or(once)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_generated_parts_go() {
        for name in ["web-6756b45b66-x7k2m", "web-6756b45b66", "web-x7k2m", "web-29984804-bcdfg"] {
            assert_eq!(without_generated_suffix(name), "web");
        }
        for name in ["web-0", "web-admin", "web-app-17"] {
            assert_eq!(without_generated_suffix(name), name);
        }
    }
}
