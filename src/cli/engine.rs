//! The flags that say how logs are read.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::audit::AuditArgs;
use super::policy::PolicyArgs;
use crate::engine::Engine;
use crate::policy::Policy;
use crate::profiles::Profiles;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct EngineArgs {
    #[command(flatten)]
    pub audit: AuditArgs,

    /// What an operator's own keys and messages mean, as TOML; repeatable
    #[arg(long, value_name = "FILE")]
    profile: Vec<PathBuf>,

    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Bytes that a thread parses at a time; the report does not depend on it
    #[arg(long, value_name = "BYTES", hide = true)]
    block_size: Option<NonZeroUsize>,
}

impl EngineArgs {
    /// Starts the threads, and reads the config, the profiles and the audit log.
    pub fn build(&self, policy: &PolicyArgs) -> anyhow::Result<(Engine, Policy)> {
        let threads = self.threads.map_or(0, usize::from);
        rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
        let (settings, policy) = policy.resolve()?;
        let profiles = Profiles::load(&[policy.profiles(), &self.profile].concat())?;
        let mut engine = Engine::new(settings, profiles).allow_empty(policy.allow_empty());
        if let Some(bytes) = self.block_size {
            engine = engine.block_size(bytes.get());
        }
        let audit = self.audit.load(&engine);
        Ok((engine.with_audit(audit), policy))
    }
}
