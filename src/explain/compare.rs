//! What differs between two passes.

use serde::Serialize;

use super::lines::Line;

/// Longer lines are compared in their first words.
const MOST_WORDS: usize = 300;

/// A line of each pass, word by word. A side is empty if its pass lacks the line.
pub type Row = [Vec<Word>; 2];

#[derive(Debug, PartialEq)]
pub struct Word {
    pub text: String,
    pub differs: bool,
}

/// Words of one pass, and those that stand in their place in the next.
#[derive(Debug, PartialEq, Serialize)]
pub struct Difference {
    pub before: String,
    pub after: String,
}

pub fn compare(before: &[Line], after: &[Line]) -> (Vec<Row>, Vec<Difference>) {
    let [old, new] =
        [before, after].map(|lines| lines.iter().map(Line::template).collect::<Vec<_>>());
    let (mut rows, mut differences) = (Vec::new(), Vec::new());
    for pair in align(&old, &new) {
        let texts = [pair[0].map(|at| before[at].text()), pair[1].map(|at| after[at].text())];
        let words = texts.each_ref().map(|text| {
            text.iter().flat_map(|text| words_of(text)).take(MOST_WORDS).collect::<Vec<_>>()
        });
        let pairs = align(&words[0], &words[1]);
        let differs = |pair: &[Option<usize>; 2]| pair.contains(&None);
        let side = |side: usize, pairs: &[[Option<usize>; 2]]| -> Vec<Word> {
            let word = |pair: &[Option<usize>; 2]| {
                Some(Word { text: words[side][pair[side]?].to_owned(), differs: differs(pair) })
            };
            pairs.iter().filter_map(word).collect()
        };
        for run in pairs.chunk_by(|a, b| differs(a) == differs(b)).filter(|run| differs(&run[0])) {
            let [before, after] = [0, 1].map(|at| {
                side(at, run).into_iter().map(|word| word.text).collect::<Vec<_>>().join(" ")
            });
            differences.push(Difference { before, after });
        }
        rows.push([side(0, &pairs), side(1, &pairs)]);
    }
    (rows, differences)
}

/// JSON is cut after its commas, so that one member of it can stand out.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().flat_map(|word| word.split_inclusive(','))
}

/// Pairs the indices of a longest common subsequence, and leaves the others alone, in order.
fn align<T: PartialEq>(old: &[T], new: &[T]) -> Vec<[Option<usize>; 2]> {
    let mut common = vec![vec![0_u16; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            common[i][j] = if old[i] == new[j] {
                common[i + 1][j + 1] + 1
            } else {
                common[i + 1][j].max(common[i][j + 1])
            };
        }
    }
    let (mut i, mut j, mut pairs) = (0, 0, Vec::new());
    while i < old.len() || j < new.len() {
        let pair = match (old.get(i), new.get(j)) {
            (Some(a), Some(b)) if a == b => [Some(i), Some(j)],
            (Some(_), Some(_)) if common[i + 1][j] >= common[i][j + 1] => [Some(i), None],
            (Some(_), None) => [Some(i), None],
            _ => [None, Some(j)],
        };
        (i, j) = (i + usize::from(pair[0].is_some()), j + usize::from(pair[1].is_some()));
        pairs.push(pair);
    }
    pairs
}
