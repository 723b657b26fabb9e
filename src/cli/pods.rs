//! `hotloop pods`, which is also `kubectl hotloop`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{LiveArgs, OutputArgs};
use crate::engine::Engine;
use crate::live::pods::{self, PodQuery, Target};
use crate::policy::Policy;
use crate::report::Report;

/// Which pods to read, and from which cluster.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Pods")]
pub struct PodsArgs {
    /// A pod, or deploy/NAME, sts/NAME, ds/NAME, rs/NAME or job/NAME [default: all pods]
    #[arg(value_name = "POD|TYPE/NAME")]
    target: Option<Target>,

    /// The namespace of the pods [default: that of the context]
    #[arg(short = 'n', value_name = "NAMESPACE")]
    pub pod_namespace: Option<String>,

    /// Look for pods in every namespace
    #[arg(long, short = 'A', conflicts_with_all = ["pod_namespace", "target"])]
    pub all_namespaces: bool,

    /// Only pods with these labels, as in app=my-operator
    #[arg(long, short = 'l')]
    selector: Option<String>,

    /// Only this container [default: all, init containers too]
    #[arg(long, short)]
    container: Option<String>,

    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or in-cluster credentials]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl PodsArgs {
    /// Reads the pods' logs and status.
    pub fn run(
        &self,
        live: &LiveArgs,
        engine: &Engine,
        policy: &Policy,
        output: &OutputArgs,
    ) -> anyhow::Result<Report> {
        let Self {
            target,
            pod_namespace,
            all_namespaces,
            selector,
            container,
            kubeconfig,
            context,
        } = self.clone();
        let query = PodQuery {
            kubeconfig,
            context,
            namespace: pod_namespace,
            all_namespaces,
            selector,
            target,
            container,
            follow: live.is_live(),
        };
        live.watch(engine, policy, output, |feed| pods::start(query, feed))
    }
}

/// kubectl runs `kubectl hotloop ARGS` as `kubectl-hotloop ARGS`, which means `hotloop pods ARGS`.
pub fn plugin_arguments(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.collect();
    let program = arguments.first().and_then(|path| Path::new(path).file_stem());
    let is_for_top = |word: &OsString| ["pods", "--version", "-V"].iter().any(|own| word == own);
    if program.is_some_and(|name| name == "kubectl-hotloop")
        && !arguments.get(1).is_some_and(is_for_top)
    {
        arguments.insert(1, "pods".into());
    }
    arguments
}
