//! A pod or workload, named as kubectl takes it.

use std::str::FromStr;

/// Each workload's group and kind, and the short name that kubectl has for it.
const WORKLOADS: [(&str, &str, &str); 5] = [
    ("apps", "Deployment", "deploy"),
    ("apps", "StatefulSet", "sts"),
    ("apps", "DaemonSet", "ds"),
    ("apps", "ReplicaSet", "rs"),
    ("batch", "Job", "job"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Pod(String),
    Workload { group: &'static str, kind: &'static str, name: String },
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (resource, name) = text.split_once('/').unwrap_or(("pod", text));
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '.';
        if name.is_empty() || !name.chars().all(is_name) {
            return Err(format!("`{name}` is not the name of a pod or workload"));
        }
        let resource = resource.split('.').next().unwrap_or_default().to_lowercase();
        let is = |kind: &str, short: &str| {
            resource == short || resource.trim_end_matches('s').eq_ignore_ascii_case(kind)
        };
        if is("Pod", "po") {
            return Ok(Self::Pod(name.into()));
        }
        WORKLOADS
            .into_iter()
            .find(|(_, kind, short)| is(kind, short))
            .map(|(group, kind, _)| Self::Workload { group, kind, name: name.into() })
            .ok_or_else(|| format!("`{resource}` is not one of pod, deploy, sts, ds, rs and job"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_spellings_are_understood() {
        let deployment = Target::Workload { group: "apps", kind: "Deployment", name: "a".into() };
        for text in ["deploy/a", "deployment/a", "Deployments/a", "deployment.apps/a"] {
            assert_eq!(text.parse().as_ref(), Ok(&deployment));
        }
        for text in ["a", "po/a", "pods/a"] {
            assert_eq!(text.parse(), Ok(Target::Pod("a".into())));
        }
        for text in ["svc/a", "deploy/", "a,spec.nodeName=b"] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}
