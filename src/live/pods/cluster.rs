//! Connects to the API server as kubectl would, and explains its refusals.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::Selector;
use kube::{Client, Config};

use super::{PodQuery, Target};

pub(super) async fn connect(
    kubeconfig: Option<&Path>,
    context: Option<&str>,
) -> anyhow::Result<Client> {
    let options = KubeConfigOptions { context: context.map(Into::into), ..Default::default() };
    let mut config = match (kubeconfig, context) {
        (Some(path), _) => {
            Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?
        }
        (None, Some(_)) => Config::from_kubeconfig(&options).await?,
        (None, None) => Config::infer().await?,
    };
    // Longer than a watch lasts, so that only a server that has stopped answering runs into it.
    config.read_timeout = Some(Duration::from_secs(300));
    // The client's own retries would hide an outage for minutes.
    config.default_retry = false;
    Ok(Client::try_from(config)?)
}

/// Turns the query's selector and target into the parameters that list its pods.
pub(super) async fn selection(
    client: &Client,
    namespace: &str,
    query: &PodQuery,
) -> anyhow::Result<ListParams> {
    let mut params = ListParams::default();
    let mut labels = Vec::from_iter(query.selector.clone());
    match &query.target {
        None => {}
        Some(Target::Pod(name)) => params = params.fields(&format!("metadata.name={name}")),
        Some(Target::Workload { group, kind, name }) => {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind));
            let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource);
            let plural = format!("{}.{group}", resource.plural);
            let workload = api
                .get(name)
                .await
                .map_err(|error| anyhow!(explain(&error, "get", &plural, Some(namespace))))?;
            let selector: LabelSelector =
                serde_json::from_value(workload.data["spec"]["selector"].clone())
                    .with_context(|| format!("{kind} {name} has no selector; use -l"))?;
            labels.push(Selector::try_from(selector)?.to_string());
        }
    }
    Ok(if labels.is_empty() { params } else { params.labels(&labels.join(",")) })
}

/// The HTTP status with which the API server refused.
pub(super) fn status_code(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}

/// Says what failed, and names the permission if one is missing.
pub(super) fn explain(
    error: &kube::Error,
    verb: &str,
    resource: &str,
    namespace: Option<&str>,
) -> String {
    let place = namespace.map_or("in all namespaces".into(), |name| format!("in namespace {name}"));
    let request = format!("{verb} {resource} {place}");
    match error {
        kube::Error::Api(status) if status.code == 403 => {
            format!("missing permission to {request}; grant it with a role ({})", status.message)
        }
        kube::Error::Api(status) if status.code == 401 => {
            format!("cannot {request}: Unauthorized; renew the credentials in the kubeconfig")
        }
        kube::Error::Api(status) => format!("cannot {request}: {}", status.message),
        _ => {
            let cause = anyhow::Chain::new(error).last().unwrap_or(error);
            format!("cannot reach the API server to {request}: {cause}")
        }
    }
}
