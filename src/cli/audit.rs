#[derive(clap::Args)]
pub struct AuditArgs {}
impl AuditArgs {
    pub fn load(&self) -> anyhow::Result<Option<crate::audit::AuditLog>> {
        Ok(None)
    }
}
