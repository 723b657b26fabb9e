//! Reads the logs and status of pods from an API server, with get, list and watch only.

mod cluster;
mod container;
mod cursor;
mod roster;
mod target;

use std::path::PathBuf;
use std::thread;

use anyhow::{anyhow, bail};
use futures::TryStreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, ApiResource, DynamicObject, ListParams, WatchEvent, WatchParams};

use self::cluster::explain;
use self::container::RETRY;
use self::roster::Roster;
pub(crate) use self::target::Target;
use super::feed::{Event, Feed};

/// Which pods to read, and from which cluster.
pub(crate) struct PodQuery {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// By default that of the context.
    pub namespace: Option<String>,
    pub all_namespaces: bool,
    pub selector: Option<String>,
    pub target: Option<Target>,
    /// By default all containers.
    pub container: Option<String>,
    /// Whether to go on with new lines and new pods.
    pub follow: bool,
}

/// Starts to send the pods' logs to the feed.
pub(crate) fn start(query: PodQuery, feed: Feed) -> anyhow::Result<()> {
    // One thread is enough to move bytes, and a full queue then holds back every stream.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    thread::spawn(move || {
        if let Err(error) = runtime.block_on(read(&query, &feed)) {
            feed.send(Event::Failed(format!("{error:#}")));
        }
    });
    Ok(())
}

async fn read(query: &PodQuery, feed: &Feed) -> anyhow::Result<()> {
    let client =
        cluster::connect(query.kubeconfig.as_deref(), query.context.as_deref()).await.map_err(
            |error| anyhow!("cannot find the cluster: {error}; check --kubeconfig and --context"),
        )?;
    let namespace = query.namespace.as_deref().unwrap_or(client.default_namespace());
    // Untyped, because the typed Pod drops the null times that `bad-timestamp` reports.
    let resource = ApiResource::erase::<Pod>(&());
    let pods = Pods {
        params: cluster::selection(&client, namespace, query).await?,
        namespace: (!query.all_namespaces).then_some(namespace),
        api: match query.all_namespaces {
            true => Api::all_with(client.clone(), &resource),
            false => Api::namespaced_with(client.clone(), namespace, &resource),
        },
    };
    let mut roster = Roster::new(client.clone(), query, feed.clone());
    let version =
        pods.list(&mut roster).await.map_err(|error| anyhow!(pods.explain(&error, "list")))?;
    if query.follow {
        return pods.follow(version, &mut roster, feed).await;
    }
    if roster.is_empty() {
        bail!(
            "no pods or containers match in {}; check -n, -l, -c and the name",
            pods.namespace.map_or("any namespace".into(), |name| format!("namespace {name}"))
        );
    }
    roster.finish().await;
    Ok(())
}

struct Pods<'a> {
    api: Api<DynamicObject>,
    namespace: Option<&'a str>,
    params: ListParams,
}

impl Pods<'_> {
    /// Gives the resource version from which to watch.
    async fn list(&self, roster: &mut Roster) -> kube::Result<String> {
        let list = self.api.list(&self.params).await?;
        roster.replace(&list.items);
        Ok(list.metadata.resource_version.unwrap_or_default())
    }

    async fn watch(&self, version: &str, roster: &mut Roster) -> kube::Result<()> {
        let params = WatchParams {
            label_selector: self.params.label_selector.clone(),
            field_selector: self.params.field_selector.clone(),
            ..Default::default()
        };
        let mut events = std::pin::pin!(self.api.watch(&params, version).await?);
        while let Some(event) = events.try_next().await? {
            match event {
                WatchEvent::Added(pod) | WatchEvent::Modified(pod) => roster.update(&pod),
                WatchEvent::Deleted(pod) => roster.remove(&pod),
                WatchEvent::Bookmark(_) => {}
                WatchEvent::Error(_) => break,
            }
        }
        Ok(())
    }

    /// However a watch ends, a fresh list makes up for what it missed.
    async fn follow(
        &self,
        mut version: String,
        roster: &mut Roster,
        feed: &Feed,
    ) -> anyhow::Result<()> {
        loop {
            if let Err(error) = self.watch(&version, roster).await
                && cluster::status_code(&error) == Some(403)
            {
                bail!(self.explain(&error, "watch"));
            }
            version = loop {
                tokio::time::sleep(RETRY).await;
                match self.list(roster).await {
                    Ok(version) => break version,
                    Err(error) => feed.send(Event::Outage(Some(self.explain(&error, "list")))),
                }
            };
            feed.send(Event::Outage(None));
        }
    }

    fn explain(&self, error: &kube::Error, verb: &str) -> String {
        explain(error, verb, "pods", self.namespace)
    }
}
