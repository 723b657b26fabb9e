//! Tells what has become of each finding since the last look.

use std::io;

use indexmap::IndexMap;

use super::ledger::{FindingKey, keyed};
use crate::report::Finding;

/// Takes an event's name and its finding.
pub(crate) type Announce<'a> = &'a dyn Fn(&str, &Finding) -> io::Result<()>;

#[derive(Default)]
pub(super) struct Herald {
    told: IndexMap<FindingKey, Finding>,
}

impl Herald {
    pub(super) fn tell(&mut self, findings: &[Finding], announce: Announce<'_>) -> io::Result<()> {
        let now: IndexMap<_, _> = keyed(findings.iter().cloned()).collect();
        for (key, finding) in &now {
            match self.told.get(key) {
                None => announce("found", finding)?,
                Some(told) if told.ongoing && !finding.ongoing => announce("ended", finding)?,
                Some(told)
                    if (told.ongoing, told.severity) != (finding.ongoing, finding.severity) =>
                {
                    announce("changed", finding)?;
                }
                Some(_) => {}
            }
        }
        // Later lines may show that it was another kind of fault, or none.
        let mut withdrawn = self.told.iter().filter(|(key, _)| !now.contains_key(*key));
        withdrawn.try_for_each(|(_, finding)| announce("withdrawn", finding))?;
        self.told = now;
        Ok(())
    }
}
