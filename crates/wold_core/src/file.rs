//! The header of every binary file: eight bytes of magic, a version, and a checksum.

use std::fmt::{self, Display};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, IoContext, Result};

/// Fails if `start`, a file's first 24 bytes or more, is what Git LFS leaves until the file is fetched.
pub fn refuse_lfs_pointer(start: &[u8], file: &Path) -> Result<()> {
    if start.starts_with(b"version https://git-lfs") {
        let cause = "this is a Git LFS pointer, not the file itself";
        return Err(Error::new(file, cause, "run `git lfs pull`").with_kind(ErrorKind::Corrupt));
    }
    Ok(())
}

/// The first 16 bytes of a BLAKE3 hash. It is both a file's checksum and a baked file's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ContentId([u8; 16]);

impl ContentId {
    /// The id of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        let hash = blake3::hash(bytes);
        Self(std::array::from_fn(|i| hash.as_bytes()[i]))
    }

    /// The id of a list of ids.
    pub fn of_all(ids: impl IntoIterator<Item = Self>) -> Self {
        Self::of(ids.into_iter().map(|id| id.0).collect::<Vec<_>>().as_flattened())
    }

    /// The id of all that `reader` gives.
    pub fn of_reader(reader: impl std::io::Read) -> std::io::Result<Self> {
        let hash = blake3::Hasher::new().update_reader(reader)?.finalize();
        Ok(Self(std::array::from_fn(|i| hash.as_bytes()[i])))
    }

    /// Reads the 32 hexadecimal digits that an id prints as.
    pub fn parse(digits: &str) -> Option<Self> {
        let number = u128::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 32)?;
        Some(Self(number.to_be_bytes()))
    }

    /// The id of a value's serialised form.
    pub fn of_value(value: &impl Serialize) -> Self {
        Self::of(&postcard::to_stdvec(value).expect("plain data serialises"))
    }
}

impl Display for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// One kind of binary file.
#[derive(Clone, Copy, Debug)]
pub struct FileFormat {
    /// The bytes that every file of this format starts with.
    pub magic: [u8; 8],
    /// The newest version that this build reads, and the one that it writes.
    pub version: u32,
    /// What error messages call a file of this format.
    pub name: &'static str,
    /// What error messages advise when such a file is damaged.
    pub help: &'static str,
}

impl FileFormat {
    /// The length of the header.
    pub const HEADER_BYTES: usize = 28;

    /// The bytes of a file that holds `value`, and their id.
    pub fn encode(&self, value: &impl Serialize) -> (Vec<u8>, ContentId) {
        let header = vec![0; Self::HEADER_BYTES];
        let mut bytes = postcard::to_extend(value, header).expect("plain data serialises");
        let id = ContentId::of(&bytes[Self::HEADER_BYTES..]);
        bytes[..8].copy_from_slice(&self.magic);
        bytes[8..12].copy_from_slice(&self.version.to_le_bytes());
        bytes[12..Self::HEADER_BYTES].copy_from_slice(&id.0);
        (bytes, id)
    }

    /// Whether `bytes` are a whole file, of any kind, with this id.
    pub fn holds(bytes: &[u8], id: ContentId) -> bool {
        let parts = bytes.split_at_checked(Self::HEADER_BYTES);
        parts.is_some_and(|(header, payload)| {
            header.starts_with(b"WOLD") && header.ends_with(&id.0) && ContentId::of(payload) == id
        })
    }

    /// The id that a file's header states. `bytes` may be the header alone.
    pub fn stated_id(&self, bytes: &[u8], file: &Path) -> Result<ContentId> {
        let Some(header) = bytes.first_chunk::<{ Self::HEADER_BYTES }>() else {
            return Err(self.damaged(file, "it is cut off"));
        };
        if !header.starts_with(b"WOLD")
            && bytes.windows(8).take(200).any(|word| word == b"<<<<<<< ")
        {
            return Err(Error::new(
                file,
                "a merge left conflict markers here",
                "run `wold git-setup`, and then `wold resolve`",
            )
            .with_kind(ErrorKind::Corrupt));
        }
        refuse_lfs_pointer(header, file)?;
        if header[..8] != self.magic {
            return Err(self.damaged(file, "it starts with the wrong bytes"));
        }
        match u32::from_le_bytes(std::array::from_fn(|i| header[8 + i])) {
            0 => Err(self.damaged(file, "its version is 0")),
            version if version > self.version => {
                let cause = format!(
                    "this {} has format version {version}, and this Wold reads up to {}",
                    self.name, self.version
                );
                Err(Error::new(file, cause, "update Wold").with_kind(ErrorKind::NewerVersion))
            }
            _ => Ok(ContentId(std::array::from_fn(|i| header[12 + i]))),
        }
    }

    /// The format version that a file's header states, from 1 to [`Self::version`].
    pub fn stated_version(&self, bytes: &[u8], file: &Path) -> Result<u32> {
        self.stated_id(bytes, file)?;
        Ok(u32::from_le_bytes(std::array::from_fn(|i| bytes[8 + i])))
    }

    /// The value in a file of the newest version, after checking its header and checksum.
    ///
    /// A format with several versions matches on [`Self::stated_version`], and reads each older
    /// one into a type of its own with [`Self::decode_version`].
    pub fn decode<'a, T: Deserialize<'a>>(&self, bytes: &'a [u8], file: &Path) -> Result<T> {
        self.decode_version(self.version, bytes, file)
    }

    /// The value in a file, where `T` is the layout of `version`.
    ///
    /// The payload is positional, so one version's bytes may parse as another version's type and
    /// mean something else. A file of any other version is therefore refused.
    pub fn decode_version<'a, T: Deserialize<'a>>(
        &self,
        version: u32,
        bytes: &'a [u8],
        file: &Path,
    ) -> Result<T> {
        let stated_version = self.stated_version(bytes, file)?;
        if stated_version != version {
            let cause = format!(
                "this {} has format version {stated_version}, where version {version} is expected",
                self.name
            );
            return Err(Error::new(file, cause, self.help));
        }
        let payload = &bytes[Self::HEADER_BYTES..];
        if self.stated_id(bytes, file)? != ContentId::of(payload) {
            return Err(self.damaged(file, "its checksum is wrong, so it is cut off or corrupt"));
        }
        postcard::from_bytes(payload).map_err(|error| self.damaged(file, error))
    }

    /// The error for a damaged file of this kind.
    pub fn damaged(&self, file: &Path, why: impl Display) -> Error {
        Error::new(file, format!("this {} is damaged: {why}", self.name), self.help)
            .with_kind(ErrorKind::Corrupt)
    }
}

/// Writes a file whole or not at all, whenever the process dies. The folder must exist.
///
/// If the process is killed, it may leave a file beside it whose name ends in `.part`.
pub fn replace_file(file: &Path, bytes: &[u8]) -> Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    let unique = WRITES.fetch_add(1, Ordering::Relaxed);
    let part = file.with_extension(format!("{}-{unique}.part", std::process::id()));
    let written = fs::write(&part, bytes)
        .and_then(|()| crate::retry_while_in_use(|| fs::rename(&part, file)));
    if written.is_err() {
        fs::remove_file(&part).ok();
    }
    written.in_file(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: FileFormat =
        FileFormat { magic: *b"WOLDNOTE", version: 2, name: "note", help: "write it again" };

    fn decode(bytes: &[u8]) -> Result<String> {
        NOTE.decode(bytes, Path::new("a.note"))
    }

    #[test]
    fn a_file_cut_off_or_changed_at_any_byte_is_refused() {
        let (bytes, _) = NOTE.encode(&"hills");
        assert_eq!(decode(&bytes).unwrap(), "hills");
        for at in 0..bytes.len() {
            assert!(decode(&bytes[..at]).is_err(), "cut at {at}");
            let mut changed = bytes.clone();
            changed[at] ^= 0x40;
            assert!(decode(&changed).is_err(), "changed at {at}");
        }
    }

    #[test]
    fn a_newer_version_asks_for_an_update() {
        let (bytes, _) = FileFormat { version: 3, ..NOTE }.encode(&"hills");
        assert_eq!(decode(&bytes).unwrap_err().help, "update Wold");
        assert_eq!(decode(&bytes).unwrap_err().kind, ErrorKind::NewerVersion);
    }

    #[test]
    fn an_older_version_is_read_only_by_its_own_layout() {
        let file = Path::new("a.note");
        let (bytes, _) = FileFormat { version: 1, ..NOTE }.encode(&(2_u8, b'h', b'i'));
        assert_eq!(NOTE.stated_version(&bytes, file), Ok(1));
        assert_eq!(NOTE.decode_version(1, &bytes, file), Ok((2_u8, b'h', b'i')));
        // These bytes would also parse as version 2's string "hi".
        assert!(decode(&bytes).unwrap_err().cause.contains("format version 1"));
    }

    #[test]
    fn a_failed_replacement_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let taken = folder.path().join("taken");
        fs::create_dir(&taken).unwrap();
        assert!(replace_file(&taken, b"x").is_err());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
