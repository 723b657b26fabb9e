//! Why a loop goes round.

pub fn diagnose(
    _: &mut crate::report::Finding,
    _: &crate::timelines::Timeline,
    _: &[&crate::audit::AuditLog],
) {
}
