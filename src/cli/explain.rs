#[derive(clap::Args)]
pub struct ExplainArgs {}
impl ExplainArgs {
    pub fn run(&self, _: crate::engine::Engine, _: &crate::policy::Policy) -> anyhow::Result<u8> {
        anyhow::bail!("not built yet")
    }
}
