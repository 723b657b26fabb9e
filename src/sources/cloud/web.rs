//! Plain HTTP requests. object_store's own HTTP store refuses a response without a length.

use std::io;
use std::sync::LazyLock;

use futures::{StreamExt, TryStreamExt};
use object_store::HeaderValue;
use object_store::client::{
    HttpClient, HttpConnector, HttpRequest, HttpRequestBody, ReqwestConnector,
};
use url::Url;

use super::download::{Failure, Response};
use super::stores::client_options;

const PARTIAL_CONTENT: u16 = 206;
const TOO_MANY_REQUESTS: u16 = 429;

static CLIENT: LazyLock<object_store::Result<HttpClient>> =
    LazyLock::new(|| ReqwestConnector::default().connect(&client_options()));

/// Asks for the bytes from `offset` on; the server may send them all.
pub(super) async fn get(url: &Url, offset: u64) -> Result<Response, Failure> {
    let mut request = HttpRequest::new(HttpRequestBody::empty());
    *request.uri_mut() = url.as_str().parse().map_err(Failure::lasting)?;
    if offset > 0 {
        let range = HeaderValue::from_str(&format!("bytes={offset}-")).map_err(Failure::lasting)?;
        request.headers_mut().insert("range", range);
    }
    let client = CLIENT.as_ref().map_err(Failure::lasting)?;
    let response = client.execute(request).await.map_err(|error| Failure::passing(&error))?;
    let status = response.status();
    if !status.is_success() {
        let error = io::Error::other(format!("the server answered {status}; check the URL"));
        let may_pass = status.is_server_error() || status.as_u16() == TOO_MANY_REQUESTS;
        return Err(Failure { error, may_pass });
    }
    let version = ["etag", "last-modified"].iter().find_map(|name| response.headers().get(*name));
    Ok(Response {
        start: if status.as_u16() == PARTIAL_CONTENT { offset } else { 0 },
        version: version.and_then(|value| value.to_str().ok()).map(str::to_owned),
        body: response.into_body().bytes_stream().map_err(|error| Failure::passing(&error)).boxed(),
    })
}
