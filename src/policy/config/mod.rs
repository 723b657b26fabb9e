//! `hotloop.toml`: thresholds, budgets and allowances.

mod keys;
mod parse;
mod scalars;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use toml::Spanned;

use super::allowances::Allowance;
use super::overrides::Scope;
use super::{globs, text_file};
use crate::kinds::Kind;
use crate::settings::{Selector, Thresholds};
pub use keys::Config;
use keys::{Allow, Override, ThresholdTable};
use scalars::List;

/// Anything longer is some other file, named by mistake.
const LONGEST_FILE: u64 = 4 << 20;

/// The file that a config was read from, to say where a mistake is.
#[derive(Clone, Debug, Default)]
struct Origin {
    path: PathBuf,
    text: String,
}

impl Origin {
    /// The file and the line of a byte offset.
    fn place(&self, offset: usize) -> String {
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        format!("{}:{line}", self.path.display())
    }
}

impl Config {
    /// Reads a config file. The paths in it are taken from its folder.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let mut text = String::new();
        text_file::open(path)
            .and_then(|file| file.take(LONGEST_FILE + 1).read_to_string(&mut text))
            .with_context(|| format!("cannot read config {}", path.display()))?;
        ensure!(text.len() as u64 <= LONGEST_FILE, "config {} is over 4 MiB", path.display());
        let origin = Origin { path: path.to_owned(), text };
        let mut config = parse::parse(&origin)?;
        config.origin = origin;
        for named in config.profiles.iter_mut().chain(&mut config.baseline) {
            *named = path.with_file_name("").join(&named);
        }
        Ok(config)
    }

    /// The limits for objects that no override selects.
    pub fn thresholds(&self) -> Thresholds {
        self.laid_over(&Thresholds::default())
    }

    /// The overrides, each laid over `base`.
    pub fn scopes(&self, base: &Thresholds) -> anyhow::Result<Vec<(Selector, Thresholds)>> {
        self.each(&self.overrides, |entry, _| Ok((objects_of(entry)?, entry.laid_over(base))))
    }

    /// The report to compare with.
    pub fn baseline(&self) -> Option<&Path> {
        self.baseline.as_deref()
    }

    pub(super) fn allowances(&self) -> anyhow::Result<Vec<Allowance>> {
        self.each(&self.allow, allowance)
    }

    pub(super) fn overrides(&self) -> anyhow::Result<Vec<Scope>> {
        self.each(&self.overrides, |entry, place| {
            Ok(Scope { place: place.to_owned(), objects: objects_of(entry)?, keys: entry.keys() })
        })
    }

    /// Converts the entries of an array of tables; an error names the entry's line.
    fn each<T, U>(
        &self,
        entries: &[Spanned<T>],
        convert: impl Fn(&T, &str) -> anyhow::Result<U>,
    ) -> anyhow::Result<Vec<U>> {
        let converted = entries.iter().map(|entry| {
            let place = self.origin.place(entry.span().start);
            convert(entry.get_ref(), &place).context(place)
        });
        converted.collect()
    }
}

fn objects_of(entry: &Override) -> anyhow::Result<Selector> {
    let Override { controller, kind, namespace, name, .. } = entry;
    if let Some(kind) = kind.0.iter().find_map(|name| finding_kind(name)) {
        bail!("`kind` selects objects here, such as Deployment, and {kind} is a finding");
    }
    let objects = selector([&controller.0, &kind.0, &namespace.0, &name.0])?;
    ensure!(objects.is_set(), "an override needs a controller, kind, namespace or name");
    Ok(objects)
}

fn allowance(entry: &Allow, place: &str) -> anyhow::Result<Allowance> {
    let Allow { id, controller, kind, namespace, name, reason, expires } = entry;
    ensure!(!reason.trim().is_empty(), "an allowance needs a reason");
    let parts = [
        ("id", id),
        ("kind", kind),
        ("controller", controller),
        ("namespace", namespace),
        ("name", name),
    ];
    let given = parts.iter().filter(|(_, values)| !values.0.is_empty());
    let given: Vec<_> =
        given.map(|(key, List(values))| format!("{key} {}", values.join(","))).collect();
    ensure!(!given.is_empty(), "an allowance needs an id, kind, controller, namespace or name");

    let object_kinds: Vec<_> =
        kind.0.iter().filter(|name| finding_kind(name).is_none()).cloned().collect();
    // No kind of object has a hyphen, and most kinds of finding do.
    if let Some(typo) = object_kinds.iter().find(|name| name.contains(['-', '_'])) {
        let nearest = parse::nearest(typo, Kind::ALL.map(Kind::name)).unwrap_or_default();
        bail!("unknown kind `{typo}`; did you mean `{nearest}`?");
    }
    Ok(Allowance {
        label: format!("{place} ({})", given.join(", ")),
        reason: reason.clone(),
        expires: expires.map(|expiry| expiry.0),
        ids: id.0.clone(),
        kinds: kind.0.iter().filter_map(|name| finding_kind(name)).collect(),
        objects: selector([&controller.0, &object_kinds, &namespace.0, &name.0])?,
    })
}

fn finding_kind(name: &str) -> Option<Kind> {
    Kind::ALL.into_iter().find(|kind| kind.name() == name)
}

fn selector(patterns: [&[String]; 4]) -> Result<Selector, globset::Error> {
    let [controller, kind, namespace, name] = patterns.map(globs);
    Ok(Selector { controller: controller?, kind: kind?, namespace: namespace?, name: name? })
}
