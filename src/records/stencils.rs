//! Runs of fields with gaps for an object's name and namespace and for a pass's ID. One stencil
//! serves all objects of a controller, so their number costs nothing.

use std::collections::HashMap;

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::text::{fingerprint, object_name_len, position};

/// The stencils that are tried for one controller, whose objects may lack a namespace.
const TRIED: usize = 3;

/// What stands in a gap. Where a run has one several times, all are the same.
#[derive(Clone, Copy, Debug)]
pub enum Gap {
    Name,
    Namespace,
    Pass,
}

/// A stencil that fits a text.
#[derive(Clone, Copy, Debug)]
pub struct Filled {
    pub number: u16,
    /// The end of the fields that name the object.
    pub object_end: u16,
    gaps: [(u16, u16); 3],
}

impl Filled {
    /// Empty where the stencil has no such gap.
    #[inline(always)]
    pub fn get<'a>(&self, gap: Gap, text: &'a [u8]) -> &'a [u8] {
        let (start, end) = self.gaps[gap as usize];
        &text[start.into()..end.into()]
    }

    #[inline(always)]
    pub fn has_pass(&self) -> bool {
        self.gaps[Gap::Pass as usize].1 != 0
    }

    /// The bytes that it covers, with the last closing quote.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.object_end.max(self.gaps[Gap::Pass as usize].1 + 1).into()
    }
}

struct Stencil {
    /// The run that it was cut from.
    run: Box<[u8]>,
    /// Where that has its gaps, in order.
    gaps: SmallVec<(u16, u16, Gap), 4>,
    /// What leads from there to the pass's ID; empty until a line has had one.
    before_pass: Vec<u8>,
    /// It fits no text without that ID.
    needs_pass: bool,
    /// The one before it with the same lead.
    older: Option<u16>,
}

impl Stencil {
    #[inline(always)]
    fn fit(&self, number: u16, text: &[u8]) -> Option<Filled> {
        let text = &text[..text.len().min(u16::MAX.into())];
        let mut filled = Filled { number, object_end: 0, gaps: [(0, 0); 3] };
        let (mut rest, mut from) = (text, 0);
        let place = |rest: &[u8]| (text.len() - rest.len()) as u16;
        for &(start, end, gap) in &self.gaps {
            rest = rest.strip_prefix(&self.run[from..start.into()])?;
            from = end.into();
            if let known @ [_, ..] = filled.get(gap, text) {
                rest = rest.strip_prefix(known)?;
            } else {
                let (name, after) = rest.split_at(object_name_len(rest)?);
                filled.gaps[gap as usize] = (place(rest), place(after));
                rest = (name != b"null").then_some(after)?;
            }
        }
        rest = rest.strip_prefix(&self.run[from..])?;
        filled.object_end = place(rest);
        if let Some(id) = rest.strip_prefix(&self.before_pass[..])
            && !self.before_pass.is_empty()
            && let Some(len @ 1..) = position(id, b'"', b'\\').filter(|&len| id[len] == b'"')
        {
            filled.gaps[Gap::Pass as usize] = (place(id), place(&id[len..]));
        }
        Some(filled)
    }
}

pub struct Stencils {
    list: Vec<Stencil>,
    /// The newest for each lead: the text up to the first quote from `lead_from` on.
    by_lead: HashMap<u64, u16, FixedState>,
    lead_from: usize,
}

impl Stencils {
    pub const fn new() -> Self {
        let by_lead = HashMap::with_hasher(FixedState::with_seed(0));
        Self { list: Vec::new(), by_lead, lead_from: usize::MAX }
    }

    #[inline(always)]
    fn lead(&self, text: &[u8]) -> Option<u64> {
        let rest = position(text.get(self.lead_from..)?, b'"', b'"')?;
        Some(fingerprint(&text[..self.lead_from + rest]))
    }

    /// The stencil that `text` starts with.
    #[inline(never)]
    pub fn find(&self, text: &[u8]) -> Option<Filled> {
        let mut number = *self.by_lead.get(&self.lead(text)?)?;
        for _ in 0..TRIED {
            let stencil = &self.list[usize::from(number)];
            if let Some(filled) = stencil.fit(number, text)
                && (filled.has_pass() || !stencil.needs_pass)
            {
                return Some(filled);
            }
            number = stencil.older?;
        }
        None
    }

    /// Cuts the next stencil from a `run` of whole fields. `controller` is the place of the value
    /// that tells runs apart, and `gaps` has the place and length of each gap.
    pub fn remember(
        &mut self,
        run: &[u8],
        controller: usize,
        gaps: impl Iterator<Item = (usize, usize, Gap)>,
        needs_pass: bool,
    ) -> Option<Filled> {
        let number = u16::try_from(self.list.len()).ok()?;
        u16::try_from(run.len()).ok()?;
        let mut gaps: SmallVec<_, _> =
            gaps.map(|(start, len, gap)| (start as u16, (start + len) as u16, gap)).collect();
        gaps.sort_unstable_by_key(|gap: &(u16, u16, Gap)| gap.0);
        let is_apart = gaps.windows(2).all(|pair| pair[0].1 < pair[1].0);
        if !is_apart || usize::from(gaps.first()?.0) <= controller {
            return None;
        }
        let stencil =
            Stencil { run: run.into(), gaps, before_pass: Vec::new(), needs_pass, older: None };
        let filled = stencil.fit(number, run).filter(|filled| filled.len() == run.len())?;
        self.lead_from = controller;
        let older = self.by_lead.insert(self.lead(run)?, number);
        self.list.push(Stencil { older, ..stencil });
        Some(filled)
    }

    /// Lets a stencil go on over `text`, which ends in the opening quote of the pass's ID.
    pub fn extend(&mut self, number: u16, text: &[u8]) {
        text.clone_into(&mut self.list[usize::from(number)].before_pass);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUN: &str = r#" controller="widget" Widget="shop/web" namespace="shop" name="web""#;

    fn stencils() -> Stencils {
        let gaps = (RUN.match_indices("shop").map(|(at, _)| (at, 4, Gap::Namespace)))
            .chain(RUN.match_indices("web").map(|(at, _)| (at, 3, Gap::Name)));
        let mut stencils = Stencils::new();
        stencils.remember(RUN.as_bytes(), RUN.find("widget").unwrap(), gaps, false).unwrap();
        stencils.extend(0, br#" id=""#);
        stencils
    }

    #[test]
    fn it_fits_any_object_of_its_controller() {
        let run = RUN.replace("shop", "a").replace("web", "a-long-name.with-dots-and-digits-0123");
        for (rest, id) in [(r#" id="7" more"#, "7"), (r#" id="\"7""#, ""), (r#" id="7"#, "")] {
            let text = (run.clone() + rest).into_bytes();
            let filled = stencils().find(&text).unwrap();
            assert_eq!(filled.get(Gap::Namespace, &text), b"a");
            assert_eq!(filled.get(Gap::Name, &text), b"a-long-name.with-dots-and-digits-0123");
            assert_eq!(filled.get(Gap::Pass, &text), id.as_bytes());
            assert_eq!(filled.len(), run.len() + if id.is_empty() { 0 } else { 7 });
        }
    }

    #[test]
    fn it_fits_nothing_that_would_read_differently() {
        let others = [
            RUN.replace("widget", "gadget"),
            RUN.replace(r#"name="web"#, r#"name="web-child"#),
            RUN.replace("shop", "Shop"),
            RUN.replace("shop", "null"),
            RUN.replace("shop", ""),
            RUN.replace("web", "a/b"),
            RUN.replace("web", &"a".repeat(254)),
            RUN[..RUN.len() - 1].to_owned(),
        ];
        for text in others {
            assert!(stencils().find(text.as_bytes()).is_none(), "{text}");
        }
    }
}
