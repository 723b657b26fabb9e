use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::mask_secrets;

fn cases(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The line as it is, inside a JSON string, and inside that once more.
fn escapings(line: &str) -> [String; 3] {
    let escape = |text: &str| serde_json::json!({ "log": text }).to_string();
    let line = line.replace('¶', "\n");
    [line.clone(), escape(&line), escape(&escape(&line))]
}

const SECRETS: &str = include_str!("../../../fixtures/gate/secrets.txt");

#[test]
fn secrets_are_masked_at_any_depth_of_escaping() {
    let mut leaks = Vec::new();
    for case in cases(SECRETS) {
        let secrets: Vec<_> = case.split(['«', '»']).skip(1).step_by(2).collect();
        assert!(!secrets.is_empty(), "{case}");
        for line in escapings(&case.replace(['«', '»'], "")) {
            let masked = mask_secrets(&line);
            let is_kept = masked.contains("kept") == line.contains("kept");
            let is_settled = mask_secrets(&masked) == masked;
            if secrets.iter().any(|secret| masked.contains(secret)) || !is_kept || !is_settled {
                leaks.push(format!("{line}\n{masked}\n"));
            }
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

#[test]
fn ordinary_lines_are_left_alone() {
    let lines = cases(include_str!("../../../fixtures/gate/not-secrets.txt")).flat_map(escapings);
    let changed: Vec<_> = (lines.filter(|line| mask_secrets(line) != *line))
        .map(|line| mask_secrets(&line).into_owned())
        .collect();
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn spliced_lines_are_masked_without_a_panic(
        pieces in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize), 1..8),
    ) {
        let characters: Vec<char> = SECRETS.chars().collect();
        let piece = |(start, length): &(prop::sample::Index, usize)| {
            characters.iter().skip(start.index(characters.len())).take(*length)
        };
        let line: String = pieces.iter().flat_map(piece).collect();
        let masked = mask_secrets(&line);
        prop_assert!(masked == line || masked.contains("***"));
    }
}
