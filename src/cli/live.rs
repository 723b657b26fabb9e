#[derive(clap::Args)]
pub struct LiveArgs {}
impl LiveArgs {
    pub fn is_live(&self) -> bool {
        false
    }
    pub fn run(
        &self,
        _: &super::InputArgs,
        _: &crate::engine::Engine,
        _: &crate::policy::Policy,
        _: &super::OutputArgs,
    ) -> anyhow::Result<crate::report::Report> {
        anyhow::bail!("not built yet")
    }
}
