//! Where a save's bytes are kept: in a file, or in a browser in the page's local storage.

#[cfg(target_arch = "wasm32")]
pub(crate) use self::browser::{read, replace};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use self::disk::{read, replace};

#[cfg(not(target_arch = "wasm32"))]
mod disk {
    use std::fs::{self, File};
    use std::io::{self, Write};
    use std::path::Path;

    use wold_core::{IoContext, ObjectId, Result, retry_while_in_use};

    pub(crate) fn read(file: &Path) -> Result<Vec<u8>> {
        fs::read(file).in_file(file)
    }

    /// Gives `file` new contents, whole or not at all, even if the power fails.
    pub(crate) fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
        let temporary = file.with_extension(format!("{}.part", ObjectId::random()));
        let outcome = write_and_flush(&temporary, bytes)
            .and_then(|()| retry_while_in_use(|| fs::rename(&temporary, file)));
        if outcome.is_err() {
            fs::remove_file(&temporary).ok();
        }
        outcome.in_file(file)
    }

    /// Writes a new file, and waits until its bytes are on the disk.
    fn write_and_flush(file: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut opened = File::create(file)?;
        opened.write_all(bytes)?;
        opened.sync_all()
    }
}

/// Local storage holds only text, so each save is there as Base64, under the key `wold:` and its path.
#[cfg(target_arch = "wasm32")]
mod browser {
    use std::path::Path;

    use base64::Engine;
    use base64::engine::general_purpose::STANDARD as BASE64;
    use wold_core::{Error, ErrorKind, Result};

    pub(crate) fn read(file: &Path) -> Result<Vec<u8>> {
        let stored = local_storage(file)?.get_item(&key_of(file));
        let Some(text) = stored.map_err(|_| storage_is_blocked(file))? else {
            let error = Error::new(file, "this browser has no such save", "save the game first");
            return Err(error.with_kind(ErrorKind::NotFound));
        };
        BASE64.decode(text).map_err(|cause| {
            let cause = format!("this save is damaged: {cause}");
            Error::new(file, cause, "load an earlier save").with_kind(ErrorKind::Corrupt)
        })
    }

    /// Gives `file` new contents. A browser that has no room for them keeps the old ones.
    pub(crate) fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
        local_storage(file)?.set_item(&key_of(file), &BASE64.encode(bytes)).map_err(|_| {
            let cause = format!("the browser has no room for a save of {} bytes", bytes.len());
            let help = "delete this site's other saves; all of them may take about 3 MB";
            Error::new(file, cause, help).with_kind(ErrorKind::Io)
        })
    }

    fn key_of(file: &Path) -> String {
        format!("wold:{}", file.display())
    }

    fn local_storage(file: &Path) -> Result<web_sys::Storage> {
        let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
        storage.ok_or_else(|| storage_is_blocked(file))
    }

    fn storage_is_blocked(file: &Path) -> Error {
        let cause = "the browser does not let this page store anything";
        Error::new(file, cause, "allow site data for this page").with_kind(ErrorKind::Io)
    }
}
