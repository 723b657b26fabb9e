//! A tiny operator that keeps an annotation on each ConfigMap.

use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Api, ResourceExt};
use serde_json::json;
use tracing::{info, warn};

/// The annotation that the operator owns.
pub const SUMMARY: &str = "example.com/summary";

/// Says what the annotation should be.
pub type Summarise = fn(&ConfigMap) -> String;

struct Context {
    maps: Api<ConfigMap>,
    summarise: Summarise,
}

/// Runs the operator for as long as the stream is polled. It yields after each pass that succeeds.
pub fn run(maps: Api<ConfigMap>, summarise: Summarise) -> impl Stream<Item = ()> {
    Controller::new(maps.clone(), watcher::Config::default())
        .run(reconcile, retry, Arc::new(Context { maps, summarise }))
        .filter_map(async |result| match result {
            Ok(pass) => {
                info!("reconciled {pass:?}");
                Some(())
            }
            Err(error) => {
                warn!("reconcile failed: {error}");
                None
            }
        })
}

async fn reconcile(map: Arc<ConfigMap>, context: Arc<Context>) -> kube::Result<Action> {
    let summary = (context.summarise)(&map);
    if map.annotations().get(SUMMARY) == Some(&summary) {
        info!("summary is up to date");
    } else {
        let patch = Patch::Merge(json!({"metadata": {"annotations": {SUMMARY: summary}}}));
        context.maps.patch(&map.name_any(), &PatchParams::default(), &patch).await?;
        info!(summary, "updated the summary");
    }
    Ok(Action::await_change())
}

fn retry(_: Arc<ConfigMap>, error: &kube::Error, _: Arc<Context>) -> Action {
    warn!(%error, "will retry");
    Action::requeue(Duration::from_secs(1))
}
