//! Whose log a source is.

/// One stream of bytes to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Input {
    /// The path to show in the report.
    pub path: String,
    /// Whether the user named it. Only then is it an error if it is not a log.
    pub named: bool,
    /// Whose log it is.
    pub origin: Origin,
}

/// Where a log was written, as far as its path tells.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// The cluster or CI run; empty when the input has only one. Runs are judged apart.
    pub run: String,
    /// The pod's namespace.
    pub namespace: Option<String>,
    /// The pod's name.
    pub pod: Option<String>,
    /// The container's name.
    pub container: Option<String>,
    /// Where the pod is not known: the path without its marks of rotation, restart and
    /// compression, so that it is equal for all files of one container. Otherwise empty.
    pub family: String,
    /// Which start of the container wrote it. Rotated files share that of the file they came from.
    pub life: Life,
}

/// One start of a container. Earlier lives sort first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Life {
    /// After this many restarts, as the kubelet numbers its files.
    Numbered(u32),
    /// The one before the current one.
    Previous,
    /// The latest, or the only one known.
    #[default]
    Current,
}

/// `namespace/name/container`, as far as they are known.
pub(crate) fn workload_name(parts: [&str; 3]) -> Option<String> {
    let known: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    (!known.is_empty()).then(|| known.join("/"))
}
