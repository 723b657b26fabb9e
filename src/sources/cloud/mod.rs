//! `s3://`, `gs://`, `az://` and `https://` inputs.

mod aws;
mod download;
mod stores;
mod web;

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, LazyLock};

use futures::TryStreamExt;
use globset::GlobBuilder;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::runtime::{Builder, Runtime};
use url::Url;

pub(super) use download::Object;
use download::Remote;
use stores::Cloud;

use super::listing::{Listed, Root, Store};
use super::place::{ancestors, split_last};

/// Its threads only move bytes; all parsing is on rayon's.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.expect("the system can start two more threads")
});

/// Lists what a URL names: an object, all objects under a prefix, or those that match a glob.
pub(super) fn list(scheme: &str, rest: &str) -> io::Result<Root> {
    let scheme = scheme.to_ascii_lowercase();
    if matches!(scheme.as_str(), "http" | "https") {
        return web_page(&format!("{scheme}://{rest}"));
    }
    let cloud = Cloud::of_scheme(&scheme)
        .ok_or_else(|| io::Error::other("unknown scheme; use s3://, gs://, az:// or https://"))?;
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    let bucket = format!("{scheme}://{bucket}");
    let key = key.to_owned();
    futures::executor::block_on(RUNTIME.spawn(list_bucket(cloud, bucket, key)))?
}

fn web_page(url: &str) -> io::Result<Root> {
    let url =
        Url::parse(url).map_err(|error| io::Error::other(format!("not a valid URL: {error}")))?;
    let path = super::listing::without_secrets(url.as_str());
    let address = path.replacen("://", ":/", 1).trim_end_matches('/').to_owned();
    let store = Store::Cloud(Object::new(Remote::Web(url)));
    Ok(Root {
        address,
        files: vec![Listed { path, below: String::new(), named: true, size: None, store }],
    })
}

async fn list_bucket(cloud: Cloud, bucket: String, key: String) -> io::Result<Root> {
    let is_glob = |path: &str| path.contains(['*', '?', '[']);
    let glob = is_glob(&key)
        .then(|| GlobBuilder::new(key.trim_end_matches('/')).literal_separator(true).build())
        .transpose()
        .map_err(io::Error::other)?
        .map(|glob| glob.compile_matcher());
    let prefix = ancestors(&key).find(|folder| !is_glob(folder)).unwrap_or_default();
    let prefix = Path::parse(prefix).map_err(io::Error::other)?;
    let may_be_object = glob.is_none() && !key.is_empty() && !key.ends_with('/');

    let (store, mut objects) =
        cloud.connect(&bucket, |store| objects_at(store, prefix.clone(), may_be_object)).await?;
    if let Some(glob) = glob {
        objects
            .retain(|object| ancestors(object.location.as_ref()).any(|path| glob.is_match(path)));
    }
    drop_folder_markers(&mut objects);
    if objects.is_empty() {
        return Err(io::Error::other("no such object, and none under that prefix; check the URL"));
    }
    let listed = |meta: ObjectMeta| {
        let below = meta.location.as_ref().strip_prefix(prefix.as_ref()).unwrap_or_default();
        Listed {
            path: format!("{bucket}/{}", meta.location),
            below: below.trim_start_matches('/').to_owned(),
            named: below.is_empty(),
            size: Some(meta.size),
            store: Store::Cloud(Object::new(Remote::Bucket { store: Arc::clone(&store), meta })),
        }
    };
    let address = format!("{}/{prefix}", bucket.replacen("://", ":/", 1));
    let address = address.trim_end_matches('/').to_owned();
    Ok(Root { address, files: objects.into_iter().map(listed).collect() })
}

/// The object with this key, or else all objects below it, over all pages of the listing.
async fn objects_at(
    store: Arc<dyn ObjectStore>,
    key: Path,
    may_be_object: bool,
) -> object_store::Result<Vec<ObjectMeta>> {
    let object = if may_be_object { store.head(&key).await.ok() } else { None };
    // An empty one may be the marker of a folder.
    if let Some(object) = object.clone().filter(|object| object.size > 0) {
        return Ok(vec![object]);
    }
    let below: Vec<ObjectMeta> = store.list(Some(&key)).try_collect().await?;
    Ok(if below.is_empty() { object.into_iter().collect() } else { below })
}

/// Consoles and some tools store an empty object for each folder.
fn drop_folder_markers(objects: &mut Vec<ObjectMeta>) {
    let folders =
        objects.iter().flat_map(|object| ancestors(split_last(object.location.as_ref()).0));
    let folders: HashSet<String> =
        folders.collect::<HashSet<_>>().into_iter().map(str::to_owned).collect();
    objects.retain(|object| object.size > 0 || !folders.contains(object.location.as_ref()));
}
