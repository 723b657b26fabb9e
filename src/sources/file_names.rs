//! The marks of compression, rotation and restart in a file's name.

use super::Life;

const COMPRESSED: [&str; 6] = [".gz", ".zst", ".zstd", ".xz", ".bz2", ".gzip"];
const ARCHIVES: [&str; 7] = [".tar", ".zip", ".tgz", ".tzst", ".txz", ".tbz", ".tbz2"];
const SEPARATORS: [char; 3] = ['-', '_', '.'];
const LIVES: [(&str, Life); 3] =
    [("previous", Life::Previous), ("prev", Life::Previous), ("current", Life::Current)];

/// A log's file name, taken apart.
#[derive(Debug, PartialEq)]
pub(super) struct LogName<'a> {
    /// What all files of one container share; empty for `current.log` and `previous.log`.
    pub stem: &'a str,
    /// With its dot, or empty.
    pub extension: &'a str,
    /// The number or time that rotation added, or empty.
    pub rotation: &'a str,
    pub life: Life,
}

impl<'a> LogName<'a> {
    pub fn parse(name: &'a str) -> Self {
        let (name, rotation) = split_rotation(without_compression(name));
        let (name, life_at_end) = split_life(name);
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let stem = strip_suffix(stem, ".insecure").unwrap_or(stem);
        let (stem, life) = split_life(stem);
        Self { stem, extension, rotation, life: life.or(life_at_end).unwrap_or_default() }
    }

    pub fn has_log_extension(&self) -> bool {
        self.extension.eq_ignore_ascii_case(".log")
    }
}

/// The path without its ending, if that is an archive's.
pub(super) fn archive_stem(path: &str) -> Option<&str> {
    let path = without_compression(path);
    ARCHIVES.iter().find_map(|ending| strip_suffix(path, ending))
}

/// Whether it is the kubelet's half-written compressed copy of a rotated log.
pub(super) fn is_temporary(name: &str) -> bool {
    name.strip_suffix(".tmp").is_some_and(|name| LogName::parse(name).has_log_extension())
}

fn without_compression(mut name: &str) -> &str {
    while let Some(rest) = COMPRESSED.iter().find_map(|ending| strip_suffix(name, ending)) {
        name = rest;
    }
    name
}

/// Splits `x.log.1`, `x.log-20250304` and `0.log.20250304-100000` after the extension.
fn split_rotation(name: &str) -> (&str, &str) {
    let rest = name.trim_end_matches(|c: char| c.is_ascii_digit() || SEPARATORS.contains(&c));
    let rotation = &name[rest.len()..];
    let follows_extension = [".log", ".txt", ".json", ".jsonl"]
        .iter()
        .any(|ending| strip_suffix(rest, ending).is_some());
    if follows_extension && rotation.starts_with(SEPARATORS) {
        (rest, rotation)
    } else {
        (name, "")
    }
}

/// Takes a word such as `previous` off the end of a name, or a full one off its start.
fn split_life(name: &str) -> (&str, Option<Life>) {
    for (word, life) in LIVES {
        let before = strip_suffix(name, word).and_then(|rest| {
            if rest.is_empty() { Some(rest) } else { rest.strip_suffix(SEPARATORS) }
        });
        let after = || name.strip_prefix(word)?.strip_prefix(['-', '_']);
        if let Some(rest) = before.or_else(after) {
            return (rest, Some(life));
        }
    }
    (name, None)
}

/// As `str::strip_suffix`, in any letter case.
fn strip_suffix<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_come_off_the_stem() {
        for (name, stem, rotation, life) in [
            ("op.log", "op", "", Life::Current),
            ("op-previous.log", "op", "", Life::Previous),
            ("op.previous.log.gz", "op", "", Life::Previous),
            ("op_PREVIOUS.LOG", "op", "", Life::Previous),
            ("op.log.previous", "op", "", Life::Previous),
            ("previous-op.log", "op", "", Life::Previous),
            ("previous.insecure.log", "", "", Life::Previous),
            ("current.log", "", "", Life::Current),
            ("op.log.2.gz", "op", ".2", Life::Current),
            ("0.log.20250304-100000", "0", ".20250304-100000", Life::Current),
            ("op-2.log", "op-2", "", Life::Current),
            ("concurrent.log", "concurrent", "", Life::Current),
            ("é.log", "é", "", Life::Current),
        ] {
            let parsed = LogName::parse(name);
            assert_eq!(
                (parsed.stem, parsed.rotation, parsed.life),
                (stem, rotation, life),
                "{name}"
            );
            assert!(parsed.has_log_extension(), "{name}");
        }
    }
}
