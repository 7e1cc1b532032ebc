//! Reads one file from an asset source, with a time limit and clear errors where that is a web server.

use std::time::Duration;

use bevy::asset::AssetPath;
use bevy::asset::io::AssetReaderError;
use bevy::prelude::*;
use bevy::tasks::futures_lite::FutureExt;
use wold_core::{Error, ErrorKind, Result};

use crate::IS_IN_BROWSER;

/// How worlds are read from web servers. A world takes these when it opens.
#[derive(Resource, Clone, Copy, Debug)]
pub struct WebSettings {
    /// How long the first request for a file may take. Each further one gets twice as long, for slow connections.
    pub timeout: Duration,
}

impl Default for WebSettings {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(20) }
    }
}

impl WebSettings {
    /// The time limit of a request for a file for which some have failed already.
    pub(crate) fn timeout_after(&self, failures: u32) -> Duration {
        self.timeout.saturating_mul(1 << failures.min(5))
    }
}

/// Whether a path is served by Bevy's `http` or `https` asset source, or by the server of a browser's page.
pub(crate) fn is_on_the_web(path: &AssetPath) -> bool {
    path.source().as_str().map_or(IS_IN_BROWSER, |source| matches!(source, "http" | "https"))
}

/// Reads all bytes of a baked file. A web server gets `timeout` to send them.
pub(crate) async fn read_asset(
    server: &AssetServer,
    path: &AssetPath<'static>,
    timeout: Duration,
) -> Result<Vec<u8>> {
    if !is_on_the_web(path) {
        return read_from_source(server, path).await;
    }
    let time_is_up = async {
        futures_timer::Delay::new(timeout).await;
        let cause = format!("the server has not sent this file within {timeout:.0?}");
        let help = "check the connection and the server, or raise `WebSettings::timeout`";
        Err(Error::new(path.path(), cause, help).with_kind(ErrorKind::Io))
    };
    let bytes = request(server, path).or(time_is_up).await?;
    if is_web_page(&bytes) {
        let cause =
            "the server sent a web page in place of this file, as some do for a missing one";
        return Err(Error::new(path.path(), cause, UPLOAD_HELP).with_kind(ErrorKind::NotFound));
    }
    Ok(bytes)
}

/// Asks a web server for a file, on a thread of its own.
///
/// Bevy's web reader blocks its thread until a reply ends, so no timer on that thread could fire.
#[cfg(not(target_arch = "wasm32"))]
async fn request(server: &AssetServer, path: &AssetPath<'static>) -> Result<Vec<u8>> {
    let reply = std::sync::Arc::new(async_lock::OnceCell::new());
    let wait_for_server = {
        let reply = reply.clone();
        let server = server.clone();
        let path = path.clone();
        move || drop(reply.set_blocking(bevy::tasks::block_on(read_from_source(&server, &path))))
    };
    std::thread::Builder::new()
        .spawn(wait_for_server)
        .map_err(|cause| Error::new(path.path(), cause, "close other programs"))?;
    reply.wait().await.clone()
}

/// Has the browser ask a web server for a file.
#[cfg(target_arch = "wasm32")]
async fn request(server: &AssetServer, path: &AssetPath<'static>) -> Result<Vec<u8>> {
    read_from_source(server, path).await
}

const UPLOAD_HELP: &str =
    "check the address, and that all of the pack's folder is uploaded and public";

/// Whether some bytes are HTML or XML. No baked file starts like those.
fn is_web_page(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    text.trim_ascii_start().starts_with(b"<")
}

/// Reads all bytes of a baked file, with no time limit.
pub(crate) async fn read_from_source(
    server: &AssetServer,
    path: &AssetPath<'_>,
) -> Result<Vec<u8>> {
    let help = if is_on_the_web(path) {
        UPLOAD_HELP
    } else {
        "bake or pack the world again, and copy all of its folder"
    };
    let error = |kind: ErrorKind, cause: &dyn std::fmt::Display| {
        Error::new(path.path(), cause, help).with_kind(kind)
    };
    let source = server.get_source(path.source()).map_err(|cause| error(ErrorKind::Io, &cause))?;
    let mut reader = source.reader().read(path.path()).await.map_err(|cause| match cause {
        AssetReaderError::NotFound(_) => error(ErrorKind::NotFound, &"this baked file is missing"),
        AssetReaderError::HttpError(403) => error(
            ErrorKind::Io,
            &"the server refuses this file with status 403, as S3 does for a missing one",
        ),
        _ => error(ErrorKind::Io, &cause),
    })?;
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await.map_err(|cause| error(ErrorKind::Io, &cause))?;
    Ok(bytes)
}
