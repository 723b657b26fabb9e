#[derive(clap::Args)]
pub struct PodsArgs {
    #[arg(short = 'n')]
    pub pod_namespace: Option<String>,
}
pub fn plugin_arguments(arguments: std::env::ArgsOs) -> std::env::ArgsOs {
    arguments
}
impl PodsArgs {
    pub fn run(
        &self,
        _: &super::LiveArgs,
        _: &crate::engine::Engine,
        _: &crate::policy::Policy,
        _: &super::OutputArgs,
    ) -> anyhow::Result<crate::report::Report> {
        anyhow::bail!("not built yet")
    }
}
