//! The containers in a run's pod status files.

use crate::records::pods::{Container, Pod};
use crate::report::{Evidence, ObjectRef};
use crate::sources::workload_name;
use crate::timelines::{Run, without_generated_suffix};

pub struct Status<'a> {
    pub pod: &'a Pod,
    pub container: &'a Container,
    pub is_init: bool,
    path: &'a str,
    /// The lines from the pod's name on.
    lines: &'a [(u64, String)],
}

/// Each container once, although a bundle lists a pod in several files.
pub fn containers(run: &Run) -> Vec<Status<'_>> {
    let mut all = Vec::new();
    for (path, file) in &run.pod_files {
        let mut lines = &file.lines[..];
        for pod in &file.pods {
            lines = &lines
                [lines.iter().position(|(_, text)| names(text, &pod.metadata.name)).unwrap_or(0)..];
            for (containers, is_init) in [
                (&pod.status.init_container_statuses, true),
                (&pod.status.container_statuses, false),
            ] {
                all.extend(containers.iter().map(|container| Status {
                    pod,
                    container,
                    is_init,
                    path,
                    lines,
                }));
            }
        }
    }
    all.sort_by_key(|status| (status.place(), std::cmp::Reverse(status.container.restart_count)));
    all.dedup_by_key(|status| status.place());
    all
}

fn names(line: &str, name: &str) -> bool {
    line.split_once(':').is_some_and(|(key, value)| {
        key.contains("name") && value.trim_matches([' ', '"', '\'', ',']) == name
    })
}

pub fn pod_ref(namespace: &str, name: &str) -> ObjectRef {
    ObjectRef {
        kind: Some("Pod".into()),
        namespace: (!namespace.is_empty()).then(|| namespace.to_owned()),
        name: name.to_owned(),
    }
}

impl<'a> Status<'a> {
    /// Namespace, pod and container.
    pub fn place(&self) -> [&'a str; 3] {
        [
            self.pod.metadata.namespace.as_deref().unwrap_or_default(),
            &self.pod.metadata.name,
            &self.container.name,
        ]
    }

    pub fn workload(&self) -> Option<String> {
        let [namespace, pod, container] = self.place();
        workload_name([namespace, without_generated_suffix(pod), container])
    }

    /// The container's first line that `is_wanted` accepts, or else the one that names it.
    pub fn evidence(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Evidence> {
        let after = |lines: &'a [(u64, String)], test: &dyn Fn(&str) -> bool| {
            lines.iter().position(|(_, text)| test(text)).map(|at| &lines[at..])
        };
        let list = if self.is_init { "initContainerStatuses" } else { "containerStatuses" };
        let statuses = after(self.lines, &|text| text.contains(list)).unwrap_or(self.lines);
        let own = after(statuses, &|text| names(text, &self.container.name)).unwrap_or(statuses);
        let line = own.iter().take(8).find(|(_, text)| is_wanted(text)).or(own.first());
        let (line, text) =
            line.cloned().unwrap_or_else(|| (1, format!("name: {}", self.container.name)));
        vec![Evidence { source: self.path.to_owned(), line, text }]
    }
}
