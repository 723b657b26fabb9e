//! The API server's audit log, as proof of what a pass wrote.

use crate::{report::Source, sources::Input, timelines::Timeline};

#[derive(Default)]
pub struct AuditLog;
#[derive(Clone, Debug)]
pub struct Proof;

pub fn is_audit_log(_: &[u8]) -> bool {
    false
}
pub fn read(_: &Input, _: &mut dyn std::io::Read) -> (AuditLog, Source) {
    Default::default()
}
pub fn prove(_: &[&AuditLog], _: &mut Vec<Timeline>, _: &mut Vec<String>) {}
