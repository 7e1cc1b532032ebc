//! Takes the results of work from a shared cache, and puts new ones there.
//!
//! A result is one of the index's entries with all of its files, named by the hash of its inputs.
//! Whatever comes from the cache is checked against its own hashes, so a damaged result is a missing one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wold_cache::{SharedCache, Upload};
use wold_core::{ContentId, FileFormat, Progress};
use wold_format::{data_path, verify};

use crate::index::{INDEX, Index};
use crate::store::{Store, StoredFile};
use crate::{BAKE_VERSION, BakeReport};

const RESULT: FileFormat =
    FileFormat { magic: *b"WOLDRSLT", version: 1, name: "cached result", help: "delete it" };

/// One of the index's entries, which can be shared through a cache.
pub(crate) trait Shareable: Serialize + DeserializeOwned {
    /// The folder of its kind in the cache.
    const KIND: &str;

    /// Each file that it names, with that file's extension.
    fn shared_files(&self) -> Vec<(&str, StoredFile)>;
}

/// Where a result lies in the cache: its kind, and the hash of its inputs.
type ResultKey = (&'static str, ContentId);

/// An entry that is ready to be shared.
pub(crate) struct Offer {
    key: ResultKey,
    entry: Vec<u8>,
    files: Vec<(String, StoredFile)>,
}

impl Offer {
    pub(crate) fn new<T: Shareable>(input_hash: ContentId, entry: &T) -> Self {
        let files =
            entry.shared_files().into_iter().map(|(extension, file)| (extension.to_owned(), file));
        Self {
            key: (T::KIND, input_hash),
            entry: postcard::to_stdvec(entry).expect("an entry is plain data"),
            files: files.collect(),
        }
    }

    /// The bytes to store in the cache, unless one of its files cannot be read.
    fn encode(&self, store: &Store) -> Option<Vec<u8>> {
        let mut contents = Vec::new();
        for (extension, file) in &self.files {
            contents.push(fs::read(store.folder().join(data_path(file.id, extension))).ok()?);
        }
        let (_, input_hash) = self.key;
        let files = contents.iter().map(|bytes| Bytes(bytes)).collect();
        let (bytes, _id) =
            RESULT.encode(&StoredResult { input_hash, entry: Bytes(&self.entry), files });
        Some(bytes)
    }
}

/// A result as the cache has it. The files are in the order of [`Shareable::shared_files`].
#[derive(Serialize, Deserialize)]
struct StoredResult<'a> {
    input_hash: ContentId,
    #[serde(borrow)]
    entry: Bytes<'a>,
    #[serde(borrow)]
    files: Vec<Bytes<'a>>,
}

/// Bytes that are stored in one piece. Serde would take a plain slice a byte at a time.
#[derive(Deserialize)]
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// What one bake has asked of a shared cache.
pub(crate) struct ResultCache {
    shared: Arc<SharedCache>,
    /// Whether every result is to be made anew, and sent.
    is_write_only: bool,
    /// The entry of each result that has been asked for, or `None` if the cache lacks it.
    answers: Mutex<BTreeMap<ResultKey, Option<Vec<u8>>>>,
}

fn name_of((kind, input_hash): ResultKey) -> String {
    let digits = input_hash.to_string();
    format!("v{BAKE_VERSION}.{}/{kind}/{}/{digits}", INDEX.version, &digits[..2])
}

/// The name of an empty file, which says that the cache has been given all results of an index.
fn marker_of(index: &Index) -> String {
    let (_, id) = index.encode();
    name_of(("bakes", id))
}

impl ResultCache {
    pub(crate) fn new(shared: Arc<SharedCache>, is_write_only: bool) -> Self {
        Self { shared, is_write_only, answers: Mutex::default() }
    }

    /// Asks for many results at once, so that [`Self::fetch`] need not wait for each in turn.
    pub(crate) fn prefetch<T: Shareable>(
        &self,
        store: &Store,
        input_hashes: &[ContentId],
        progress: Progress,
    ) {
        if self.is_write_only {
            return;
        }
        let names: Vec<String> =
            input_hashes.iter().map(|&hash| name_of((T::KIND, hash))).collect();
        let mut done = 0;
        self.shared.get_all(&names, |index, bytes| {
            self.take_answer::<T>(store, input_hashes[index], bytes);
            done += 1;
            progress("fetching", done, names.len() as u64);
        });
    }

    /// The entry of the result with these inputs, if the cache has it. Its files are then in `store`.
    pub(crate) fn fetch<T: Shareable>(&self, store: &Store, input_hash: ContentId) -> Option<T> {
        let key = (T::KIND, input_hash);
        if !self.is_write_only && !self.answers.lock().contains_key(&key) {
            self.take_answer::<T>(store, input_hash, self.shared.get(&name_of(key)));
        }
        postcard::from_bytes(self.answers.lock().get(&key)?.as_ref()?).ok()
    }

    fn take_answer<T: Shareable>(
        &self,
        store: &Store,
        input_hash: ContentId,
        bytes: Option<Vec<u8>>,
    ) {
        let entry = bytes.and_then(|bytes| self.unpack::<T>(store, input_hash, &bytes));
        self.answers.lock().insert((T::KIND, input_hash), entry);
    }

    /// Puts a result's files into `store`, and returns its entry's bytes.
    fn unpack<T: Shareable>(
        &self,
        store: &Store,
        input_hash: ContentId,
        bytes: &[u8],
    ) -> Option<Vec<u8>> {
        let Some((result, entry)) = decode::<T>(input_hash, bytes) else {
            self.shared.report_damage();
            return None;
        };
        for ((extension, file), Bytes(content)) in
            entry.shared_files().into_iter().zip(result.files)
        {
            // If the disk fails here, it fails again when the result is baked, and that stops the bake.
            store.put_as(extension, (content.to_vec(), file.id)).ok()?;
        }
        Some(result.entry.0.to_vec())
    }

    /// Sends the results of a whole bake that the cache may lack. `old` is the index that the bake started from.
    pub(crate) fn share_bake(
        &self,
        store: &Store,
        index: &Index,
        old: &Index,
        report: &mut BakeReport,
        progress: Progress,
    ) {
        let mut offers = index.offers();
        // Asking after every result would make the smallest edit slow.
        if !self.is_write_only && self.shared.get(&marker_of(old)).is_some() {
            let shared_before: BTreeSet<(ResultKey, Vec<u8>)> =
                old.offers().into_iter().map(|offer| (offer.key, offer.entry)).collect();
            offers.retain(|offer| !shared_before.contains(&(offer.key, offer.entry.clone())));
        }
        self.share(store, offers, report, progress);
        self.shared.put_all([Upload {
            name: marker_of(index),
            may_exist: false,
            bytes: || Some(Vec::new()),
        }]);
    }

    /// Sends those of some results that did not come from the cache, and counts both kinds in `report`.
    pub(crate) fn share(
        &self,
        store: &Store,
        mut offers: Vec<Offer>,
        report: &mut BakeReport,
        progress: Progress,
    ) {
        let answers = self.answers.lock();
        offers.sort_by_key(|offer| offer.key);
        offers.dedup_by_key(|offer| offer.key);
        offers
            .retain(|offer| answers.get(&offer.key).and_then(Option::as_ref) != Some(&offer.entry));
        let uploads = (1..).zip(&offers).map(|(number, offer)| {
            progress("sharing", number, offers.len() as u64);
            let may_exist = !self.is_write_only && !answers.contains_key(&offer.key);
            Upload { name: name_of(offer.key), may_exist, bytes: || offer.encode(store) }
        });
        report.results_shared = self.shared.put_all(uploads);
        report.results_fetched = answers.values().flatten().count() as u64;
    }
}

/// A result and its entry, if the bytes are whole and are those of `input_hash`.
fn decode<T: Shareable>(input_hash: ContentId, bytes: &[u8]) -> Option<(StoredResult<'_>, T)> {
    let result: StoredResult = RESULT.decode(bytes, Path::new("")).ok()?;
    let entry: T = postcard::from_bytes(result.entry.0).ok()?;
    let files = entry.shared_files();
    let is_whole = |((extension, file), Bytes(content)): (&(&str, StoredFile), &Bytes)| {
        // An extension becomes a part of a path.
        let is_plain = extension.chars().all(|letter| letter.is_ascii_alphanumeric());
        is_plain
            && content.len() == file.bytes as usize
            && verify(content, Path::new(""), file.id).is_ok()
    };
    let is_sound = result.input_hash == input_hash
        && files.len() == result.files.len()
        && files.iter().zip(&result.files).all(is_whole);
    is_sound.then_some((result, entry))
}
