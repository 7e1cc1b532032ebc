//! Turns the URL of a cache into a store.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};
use percent_encoding::percent_decode_str;
use wold_core::{Error, Result};

/// What errors name in place of a URL that may hold credentials.
const FLAG: &str = "--cache";
/// The limits on a request, unless the environment sets others.
const TIMEOUTS: [(ClientConfigKey, &str); 3] = [
    (ClientConfigKey::ConnectTimeout, "5s"),
    (ClientConfigKey::ReadTimeout, "15s"),
    (ClientConfigKey::Timeout, "120s"),
];
/// Any of these names a source of credentials.
const CREDENTIAL_KEYS: [AmazonS3ConfigKey; 5] = [
    AmazonS3ConfigKey::AccessKeyId,
    AmazonS3ConfigKey::WebIdentityTokenFile,
    AmazonS3ConfigKey::ContainerCredentialsRelativeUri,
    AmazonS3ConfigKey::ContainerCredentialsFullUri,
    AmazonS3ConfigKey::MetadataEndpoint,
];

pub(crate) fn open(url: &str) -> Result<Arc<dyn ObjectStore>> {
    match url.split_once("://") {
        None => open_folder(url.into()),
        Some(("file", path)) => {
            let path = percent_decode_str(path).decode_utf8_lossy();
            // `file:///C:/cache` names a drive.
            let has_drive = cfg!(windows) && path.get(2..3) == Some(":");
            open_folder(PathBuf::from(if has_drive { &path[1..] } else { &path }))
        }
        Some(("s3", place)) if place.contains(['@', '?']) => Err(Error::new(
            FLAG,
            "this URL seems to hold credentials, which would end up in logs",
            "write s3://BUCKET/PREFIX, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        )),
        Some(("s3", place)) => open_bucket(place),
        Some(_) => Err(Error::new(
            FLAG,
            "this is not a kind of cache that Wold has",
            "write s3://BUCKET/PREFIX or file://FOLDER; AWS_ENDPOINT names a server of your own",
        )),
    }
}

/// A folder, which is made when the first result is stored.
fn open_folder(folder: PathBuf) -> Result<Arc<dyn ObjectStore>> {
    let prefix = std::path::absolute(&folder).ok().and_then(|absolute| {
        // A store's paths have no `..`, so as much as exists is resolved.
        let existing = absolute.ancestors().find(|ancestor| ancestor.exists())?;
        let real = existing.canonicalize().ok()?.join(absolute.strip_prefix(existing).ok()?);
        object_store::path::Path::from_absolute_path(real).ok()
    });
    let prefix = prefix.ok_or_else(|| {
        Error::new(&folder, "this path cannot name a cache", "give another folder")
    })?;
    Ok(Arc::new(PrefixStore::new(LocalFileSystem::new(), prefix)))
}

/// The bucket and the prefix in `BUCKET/PREFIX`.
fn open_bucket(place: &str) -> Result<Arc<dyn ObjectStore>> {
    let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
    let is_name = !bucket.is_empty()
        && bucket.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter));
    if !is_name {
        return Err(Error::new(FLAG, "this URL names no bucket", "write s3://BUCKET/PREFIX"));
    }
    let retry = RetryConfig {
        max_retries: 3,
        retry_timeout: Duration::from_secs(10),
        ..RetryConfig::default()
    };
    let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
    for (key, limit) in TIMEOUTS {
        if std::env::var_os(format!("AWS_{}", key.as_ref().to_uppercase())).is_none() {
            builder = builder.with_config(AmazonS3ConfigKey::Client(key), limit);
        }
    }

    let endpoints = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint];
    if let Some(endpoint) = endpoints.iter().find_map(|key| builder.get_config_value(key)) {
        if !endpoint.starts_with("http://") && !endpoint.starts_with("https://") {
            return Err(Error::new(
                "AWS_ENDPOINT",
                "this is not a URL",
                "start it with https:// or http://",
            ));
        }
        builder = builder.with_allow_http(endpoint.starts_with("http://"));
    }
    // With no credentials, the library would ask a cloud's metadata service, which is slow to fail anywhere else.
    if CREDENTIAL_KEYS.iter().all(|key| builder.get_config_value(key).is_none()) {
        builder = builder.with_skip_signature(true);
    }

    let store = builder.build().map_err(|_| {
        let help = "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and check the other AWS_ variables";
        Error::new(FLAG, "the bucket's settings in the environment are not complete", help)
    })?;
    Ok(Arc::new(PrefixStore::new(store, prefix)))
}
