//! Keeps a reader running for each container of the selected pods, and passes their status on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kube::api::{Api, DynamicObject};
use kube::{Client, ResourceExt};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;

use super::PodQuery;
use super::container::{Container, Phase, State};
use crate::live::feed::{Event, Feed};
use crate::sources::{Input, Origin};

/// How many containers are downloaded at once when not following.
const DOWNLOADS: usize = 8;

/// The fields of a pod's spec that list containers, and those of its status that describe them.
const CONTAINER_LISTS: [(&str, &str); 3] = [
    ("initContainers", "initContainerStatuses"),
    ("containers", "containerStatuses"),
    ("ephemeralContainers", "ephemeralContainerStatuses"),
];

pub(super) struct Roster {
    client: Client,
    feed: Feed,
    only: Option<String>,
    follow: bool,
    /// By pod uid and container name. Dropping a sender tells the reader that its pod is gone.
    states: HashMap<(Option<String>, String), watch::Sender<State>>,
    readers: JoinSet<()>,
    downloads: Arc<Semaphore>,
}

impl Roster {
    pub(super) fn new(client: Client, query: &PodQuery, feed: Feed) -> Self {
        Self {
            client,
            feed,
            only: query.container.clone(),
            follow: query.follow,
            states: HashMap::new(),
            readers: JoinSet::new(),
            downloads: Arc::new(Semaphore::new(DOWNLOADS)),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    pub(super) fn replace(&mut self, pods: &[DynamicObject]) {
        pods.iter().for_each(|pod| self.update(pod));
        let present: HashSet<_> = pods.iter().map(ResourceExt::uid).collect();
        self.states.retain(|(uid, _), _| present.contains(uid));
    }

    pub(super) fn remove(&mut self, pod: &DynamicObject) {
        self.states.retain(|(uid, _), _| *uid != pod.metadata.uid);
    }

    pub(super) fn update(&mut self, pod: &DynamicObject) {
        while self.readers.try_join_next().is_some() {}
        let origin =
            Origin { namespace: pod.namespace(), pod: Some(pod.name_any()), ..Origin::default() };
        let mut status = pod.data["status"].clone();
        let wanted = self.only.clone();
        let is_wanted = |item: &Value| wanted.as_ref().is_none_or(|name| item["name"] == **name);
        for (specs, statuses) in CONTAINER_LISTS {
            if let Some(Value::Array(statuses)) = status.get_mut(statuses) {
                statuses.retain(is_wanted);
            }
            for spec in items(&pod.data["spec"][specs]).filter(|spec| is_wanted(spec)) {
                let found = items(&status[statuses]).find(|status| status["name"] == spec["name"]);
                let name = spec["name"].as_str().unwrap_or_default();
                self.update_container(pod, &origin, name, state_of(pod, found));
            }
        }
        self.send_status(pod, origin, &status);
    }

    fn update_container(&mut self, pod: &DynamicObject, origin: &Origin, name: &str, state: State) {
        let key = (pod.uid(), name.to_owned());
        if let Some(sender) = self.states.get(&key) {
            if *sender.borrow() != state {
                sender.send_replace(state);
            }
            return;
        }
        let (sender, states) = watch::channel(state);
        self.states.insert(key, sender);
        let api = Api::namespaced(self.client.clone(), &pod.namespace().unwrap_or_default());
        let origin = Origin { container: Some(name.into()), ..origin.clone() };
        let container = Container::new(api, origin, states, self.feed.clone());
        if self.follow {
            self.readers.spawn(container.follow());
        } else {
            let downloads = Arc::clone(&self.downloads);
            self.readers.spawn(async move {
                let _turn = downloads.acquire().await;
                container.download().await;
            });
        }
    }

    /// The spec and annotations stay behind: they may hold secrets, and no finding needs them.
    fn send_status(&self, pod: &DynamicObject, origin: Origin, status: &Value) {
        let (namespace, name) = (pod.namespace().unwrap_or_default(), pod.name_any());
        let document = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "name": name,
                "namespace": namespace,
                "creationTimestamp": pod.creation_timestamp(),
                "ownerReferences": pod.owner_references(),
            },
            "status": status,
        });
        let input = Input { path: format!("{namespace}/{name}/pod.json"), named: false, origin };
        self.feed.send(Event::Document(input, format!("{document:#}\n").into_bytes()));
    }

    /// Waits until every download has ended.
    pub(super) async fn finish(self) {
        self.readers.join_all().await;
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn state_of(pod: &DynamicObject, status: Option<&Value>) -> State {
    let status = status.unwrap_or(&Value::Null);
    let restarts = status["restartCount"].as_u64().and_then(|n| n.try_into().ok()).unwrap_or(0);
    let has_ended_before = status["lastState"]["terminated"].is_object();
    let waiting = &status["state"]["waiting"];
    let pod_is_over = matches!(pod.data["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
    let phase = if status["state"]["terminated"].is_object() {
        Phase::Ended
    } else if waiting.is_object() || pod.data["spec"]["nodeName"].is_null() {
        let reason = waiting["reason"].as_str().unwrap_or("Pending").to_owned();
        match (has_ended_before || restarts > 0, pod_is_over) {
            (true, _) => Phase::BackingOff(reason),
            (false, false) => Phase::Unstarted(reason),
            (false, true) => Phase::Ended,
        }
    } else {
        Phase::Running
    };
    State { restarts, phase }
}
