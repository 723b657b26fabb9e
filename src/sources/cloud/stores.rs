//! Connects to a bucket with its cloud's usual credentials, or with none.

use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{ClientOptions, HeaderMap, HeaderValue, ObjectStore, RetryConfig};

use super::aws;

const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// With the default backoff, a server that is down is reported within a few seconds.
const RETRIES: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Cloud {
    Aws,
    Google,
    Azure,
}

/// What the environment says about the way into a store.
pub(super) struct Access {
    pub has_credentials: bool,
    /// False for a store at another endpoint, which the machine's cloud identity is not meant for.
    pub may_use_machine_identity: bool,
}

/// A store that is set up but for whether it signs its requests.
pub(super) type Build =
    Box<dyn Fn(bool) -> object_store::Result<Arc<dyn ObjectStore>> + Send + Sync>;

impl Cloud {
    pub fn of_scheme(scheme: &str) -> Option<Self> {
        match scheme {
            "s3" | "s3a" => Some(Self::Aws),
            "gs" => Some(Self::Google),
            "az" | "azure" | "abfs" | "abfss" => Some(Self::Azure),
            _ => None,
        }
    }

    /// Returns a store on which `first_request` worked, and its result. Without credentials it is
    /// tried anonymously first, so that a public bucket never waits for a metadata service.
    pub async fn connect<T, F: Future<Output = object_store::Result<T>>>(
        self,
        bucket: &str,
        first_request: impl Fn(Arc<dyn ObjectStore>) -> F,
    ) -> io::Result<(Arc<dyn ObjectStore>, T)> {
        let (access, build) = match self {
            Self::Aws => aws::configure(bucket).await?,
            Self::Google => google(bucket),
            Self::Azure => azure(bucket),
        };
        let attempt = async |anonymous| {
            let store = build(anonymous)?;
            Ok::<_, object_store::Error>((Arc::clone(&store), first_request(store).await?))
        };
        let error = match attempt(!access.has_credentials).await {
            Ok(found) => return Ok(found),
            Err(error) => error,
        };
        if !access.has_credentials
            && access.may_use_machine_identity
            && let Ok(found) = attempt(false).await
        {
            return Ok(found);
        }
        Err(io::Error::other(format!(
            "{error}; check the URL, the endpoint and the credentials ({})",
            self.variables()
        )))
    }

    fn variables(self) -> &'static str {
        match self {
            Self::Aws => "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
            Self::Google => "GOOGLE_APPLICATION_CREDENTIALS",
            Self::Azure => {
                "AZURE_STORAGE_ACCOUNT_NAME with a key or SAS token, or AZURE_USE_AZURE_CLI"
            }
        }
    }
}

fn google(bucket: &str) -> (Access, Build) {
    // Prow stores logs with a gzip encoding. Unless told that it is welcome, Google decodes them
    // on the fly, and then neither gives their length nor serves ranges.
    let mut headers = HeaderMap::new();
    headers.insert("accept-encoding", HeaderValue::from_static("gzip"));
    let builder = GoogleCloudStorageBuilder::from_env()
        .with_url(bucket)
        .with_retry(retry())
        .with_client_options(client_options().with_default_headers(headers));
    let has_login =
        [("HOME", ".config/gcloud"), ("APPDATA", "gcloud")].iter().any(|(home, folder)| {
            let file = |home| {
                std::path::PathBuf::from(home)
                    .join(folder)
                    .join("application_default_credentials.json")
            };
            env::var_os(home).is_some_and(|home| file(home).exists())
        });
    let is_set = |key| builder.get_config_value(&key).is_some();
    let keys = [
        GoogleConfigKey::ServiceAccount,
        GoogleConfigKey::ServiceAccountKey,
        GoogleConfigKey::ApplicationCredentials,
        GoogleConfigKey::BearerToken,
    ];
    let access = Access {
        has_credentials: has_login || keys.into_iter().any(is_set),
        may_use_machine_identity: !is_set(GoogleConfigKey::BaseUrl),
    };
    let build = move |anonymous| {
        let builder =
            if anonymous { builder.clone().with_skip_signature(true) } else { builder.clone() };
        Ok(Arc::new(builder.build()?) as _)
    };
    (access, Box::new(build))
}

fn azure(bucket: &str) -> (Access, Build) {
    let mut builder = MicrosoftAzureBuilder::from_env()
        .with_url(bucket)
        .with_retry(retry())
        .with_client_options(client_options());
    // The names that the `az` command uses.
    for (name, key) in [
        ("AZURE_STORAGE_ACCOUNT", AzureConfigKey::AccountName),
        ("AZURE_STORAGE_KEY", AzureConfigKey::AccessKey),
    ] {
        if let (Some(value), None) = (variable(name), builder.get_config_value(&key)) {
            builder = builder.with_config(key, value);
        }
    }
    let is_set = |key| builder.get_config_value(&key).is_some_and(|value| value != "false");
    let keys = [
        AzureConfigKey::AccessKey,
        AzureConfigKey::SasKey,
        AzureConfigKey::Token,
        AzureConfigKey::ClientId,
        AzureConfigKey::MsiEndpoint,
        AzureConfigKey::UseAzureCli,
        AzureConfigKey::UseEmulator,
    ];
    let access = Access {
        has_credentials: keys.into_iter().any(is_set),
        may_use_machine_identity: !is_set(AzureConfigKey::Endpoint),
    };
    let build = move |anonymous| {
        let builder =
            if anonymous { builder.clone().with_skip_signature(true) } else { builder.clone() };
        Ok(Arc::new(builder.build()?) as _)
    };
    (access, Box::new(build))
}

/// A download may take any time, so long as it keeps moving. Plain HTTP is only ever used for an
/// endpoint that the user gave as such.
pub(super) fn client_options() -> ClientOptions {
    ClientOptions::new()
        .with_timeout_disabled()
        .with_read_timeout(READ_TIMEOUT)
        .with_allow_http(true)
}

pub(super) fn retry() -> RetryConfig {
    RetryConfig { max_retries: RETRIES, ..RetryConfig::default() }
}

/// CI systems set a secret that is not available to the empty string.
pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
