//! Brings the bodies of patches and of writes to `scale` into the shape of their object.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::json::{member, offset_in, pointer_keys};

/// A JSON patch as the document that its operations set; any other body as it is.
pub fn as_document(request: &[u8]) -> Cow<'_, [u8]> {
    if !request.starts_with(b"[") {
        return Cow::Borrowed(request);
    }
    let mut document = Json::Object(serde_json::Map::new());
    for operation in serde_json::from_slice::<Vec<Json>>(request).unwrap_or_default() {
        let Some(path) = operation["path"].as_str().filter(|_| operation["op"] != "test") else {
            continue;
        };
        let field = pointer_keys(path).take(32).fold(&mut document, |within, key| {
            if !within.is_object() {
                *within = Json::Null;
            }
            &mut within[key]
        });
        *field = operation["value"].clone();
    }
    Cow::Owned(document.to_string().into_bytes())
}

/// The object's last body, with the replicas that a write to its scale subresource set.
pub fn with_replicas(object: &[u8], scale: &[u8]) -> Vec<u8> {
    let replicas = member(scale, &["spec", "replicas"]).unwrap_or(b"0");
    match member(object, &["spec", "replicas"]) {
        Some(old) => {
            let at = offset_in(object, old);
            [&object[..at], replicas, &object[at + old.len()..]].concat()
        }
        None => [br#"{"spec":{"replicas":"#, replicas, b"}}"].concat(),
    }
}
