//! Sorts by a text that lies behind pointers. Comparing two such texts misses the cache twice, so
//! each item carries a few bytes of its own, and gets the next few only where those are equal.

use rayon::prelude::*;

/// The bytes of text in a key. Its last byte says how many of them there are, or that more follow.
const STEP: usize = 15;
/// So few items stay in the cache.
const FEW: usize = 64;
/// Bounds the recursion. No name in Kubernetes is longer.
const DEEPEST: usize = 253;

/// An item with room for its key.
pub struct Keyed<T> {
    key: u128,
    pub item: T,
}

impl<T> From<T> for Keyed<T> {
    fn from(item: T) -> Self {
        Self { key: 0, item }
    }
}

/// Sorts stably by `text`, and calls `visit` with each run of items whose texts are equal.
pub fn sort_into_runs<T: Send>(
    items: &mut [Keyed<T>],
    text: impl Fn(&T) -> &str + Sync,
    visit: impl Fn(&mut [Keyed<T>]) + Sync,
) {
    sort_from(0, items, &text, &visit);
}

/// The texts are equal in their first `depth` bytes.
fn sort_from<T: Send>(
    depth: usize,
    items: &mut [Keyed<T>],
    text: &(impl Fn(&T) -> &str + Sync),
    visit: &(impl Fn(&mut [Keyed<T>]) + Sync),
) {
    if items.len() <= FEW || depth > DEEPEST {
        items.sort_by(|a, b| text(&a.item).cmp(text(&b.item)));
        return items.chunk_by_mut(|a, b| text(&a.item) == text(&b.item)).for_each(visit);
    }
    (items.par_iter_mut().with_min_len(4096))
        .for_each(|keyed| keyed.key = key(&text(&keyed.item).as_bytes()[depth..]));
    // Unlike the parallel sort, it is quick where few keys differ, as namespaces do.
    items.sort_by_key(|keyed| keyed.key);
    items.par_chunk_by_mut(|a, b| a.key == b.key).for_each(|run| {
        let goes_on = usize::from(run[0].key as u8) > STEP;
        if goes_on { sort_from(depth + STEP, run, text, visit) } else { visit(run) }
    });
}

fn key(text: &[u8]) -> u128 {
    let mut bytes = [0; STEP + 1];
    let len = text.len().min(STEP + 1);
    bytes[..len].copy_from_slice(&text[..len]);
    bytes[STEP] = len as u8;
    u128::from_be_bytes(bytes)
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_equals_a_stable_sort(
            shared in "(a{5}|a{13}|a{28}|a{250})?",
            endings in prop::collection::vec("(a{15})?[a\u{0}é]{0,3}", 0..600),
        ) {
            let mut expected: Vec<_> = endings.iter().map(|end| shared.clone() + end).zip(0..).collect();
            let mut items: Vec<Keyed<(String, u32)>> = expected.iter().cloned().map(Keyed::from).collect();
            let runs = Mutex::new(Vec::new());
            sort_into_runs(&mut items, |item| &item.0, |run| {
                runs.lock().unwrap().push(Vec::from_iter(run.iter().map(|keyed| keyed.item.clone())));
            });
            let mut runs = runs.into_inner().unwrap();
            runs.sort();
            expected.sort();
            prop_assert!(items.iter().map(|keyed| &keyed.item).eq(&expected));
            prop_assert!(runs.iter().eq(expected.chunk_by(|a, b| a.0 == b.0)));
        }
    }
}
