//! Runs the operator against a real API server, and gates on what it logged.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::StreamExt;
use hotloop::kinds::Kind;
use hotloop::report::Report;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use k8s_openapi::jiff::Timestamp;
use kube::api::{DeleteParams, PostParams};
use kube::config::Kubeconfig;
use kube::{Api, Client, ResourceExt};
use kube_rs_operator::Summarise;
use serde_json::{from_value, json};
use tempfile::NamedTempFile;
use tokio::time::timeout;

/// The operator has settled when no pass has ended for this long.
const QUIET: Duration = Duration::from_secs(2);
/// One that has not settled by then is stopped. A `hot-loop` takes 20 passes.
const MOST_PASSES: usize = 50;

#[tokio::test]
async fn an_operator_that_settles_passes() -> Result<()> {
    let report = reconcile_one_map(|map| format!("{} keys", keys(map))).await?;

    assert!(report.gate.passed, "{report}");
    // One pass wrote the annotation, and the write brought on another that found nothing to do.
    assert_eq!((report.summary.reconciles, report.summary.noop), (2, 1), "{report}");
    Ok(())
}

#[tokio::test]
async fn one_that_writes_the_time_in_each_pass_fails() -> Result<()> {
    let report =
        reconcile_one_map(|map| format!("{} keys at {}", keys(map), Timestamp::now())).await?;

    assert_eq!(report.exit_status(), 1, "{report}");
    let finding = &report.findings[0];
    assert_eq!(finding.kind, Kind::HotLoop, "{report}");
    assert_eq!(finding.object.as_ref().map(|object| object.name.as_str()), Some("menu"));
    Ok(())
}

fn keys(map: &ConfigMap) -> usize {
    map.data.as_ref().map_or(0, |data| data.len())
}

async fn reconcile_one_map(summarise: Summarise) -> Result<Report> {
    // A `tokio::test` runs all its tasks on one thread, so this captures no other test's lines.
    let log = NamedTempFile::new()?;
    let subscriber = tracing_subscriber::fmt().with_writer(Arc::new(log.reopen()?)).finish();
    let _capture = tracing::subscriber::set_default(subscriber);

    let client = connect().await?;
    let namespaces = Api::<Namespace>::all(client.clone());
    let namespace = from_value(json!({"metadata": {"generateName": "example-"}}))?;
    let namespace = namespaces.create(&PostParams::default(), &namespace).await?.name_any();
    let maps = Api::namespaced(client, &namespace);
    let menu = from_value(json!({"metadata": {"name": "menu"}, "data": {"soup": "leek"}}))?;
    maps.create(&PostParams::default(), &menu).await?;

    let mut passes = pin!(kube_rs_operator::run(maps, summarise).take(MOST_PASSES));
    timeout(Duration::from_secs(60), passes.next()).await.context("no pass succeeded")?;
    while let Ok(Some(())) = timeout(QUIET, passes.next()).await {}
    namespaces.delete(&namespace, &DeleteParams::default()).await?;

    Ok(hotloop::check::log(log.reopen()?))
}

/// Never the current context: that may be a cluster that matters.
async fn connect() -> Result<Client> {
    let path = std::env::var_os("HOTLOOP_TEST_KUBECONFIG")
        .context("HOTLOOP_TEST_KUBECONFIG is not set; see `scripts/services up cluster`")?;
    let config = Kubeconfig::read_from(path)?;
    Ok(kube::Config::from_custom_kubeconfig(config, &Default::default()).await?.try_into()?)
}
