//! Writes what a shipped game needs of a bake, in bundles.
//!
//! Each file has a key that says what it is and where, and a bundle is the largest run of keys with
//! one prefix that is small enough. So an edit changes only the bundles that hold what it touched.

mod listing;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, Progress, Result};
use wold_format::{Bundle, BundleLinks, FileKind, MANIFEST_FILE, WorldReader, verify};
use wold_source::SourceWorld;

use self::listing::{BundledFile, Listing};
use crate::meta_files::write_meta_file;
use crate::store::Store;

/// What a pack holds, and how much of that is new to its folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackReport {
    /// How many files the pack has, the manifest included.
    pub files: u64,
    /// The bytes of all the pack's files.
    pub bytes: u64,
    /// The bytes of the files that the folder did not have: the size of a patch.
    pub new_bytes: u64,
}

/// Packs a world into `folder`. An earlier pack there is replaced, whole or not at all.
///
/// A world that was [baked with errors](BakedWorld::bake_errors) is refused.
pub fn pack(world: &BakedWorld, folder: &Path, progress: Progress) -> Result<PackReport> {
    let refuse = |cause: &str| Err(Error::new(folder, cause, "pack into a folder of its own"));
    if SourceWorld::exists(folder) {
        return refuse("this folder holds a source world");
    }
    if BakedWorld::open(folder).is_ok_and(|old| old.manifest().links.is_none()) {
        return refuse("this folder holds a baked world");
    }
    if let Some(error) = world.bake_errors().into_iter().next() {
        return Err(error);
    }
    let listing = Listing::new(world.reader(), &world.manifest().references())?;
    let store = Store::open(folder)?;
    let report = write_pack(world, &listing, &store, progress).inspect_err(|_| store.roll_back());
    let report = report.and_then(|report| add_meta_files(&listing, folder, report));
    store.close();
    report
}

/// Writes the `.meta` files of the manifest and of the loose files, and counts them into `report`.
fn add_meta_files(listing: &Listing, folder: &Path, mut report: PackReport) -> Result<PackReport> {
    for path in listing.loose.iter().map(|file| file.path()).chain([MANIFEST_FILE.into()]) {
        let Some(meta_file) = write_meta_file(&folder.join(path))? else { continue };
        report.files += 1;
        report.bytes += meta_file.bytes;
        if meta_file.is_new {
            report.new_bytes += meta_file.bytes;
        }
    }
    Ok(report)
}

/// Writes the bundles and the loose files, and then swaps the manifest in.
fn write_pack(
    world: &BakedWorld,
    listing: &Listing,
    store: &Store,
    progress: Progress,
) -> Result<PackReport> {
    let mut writer = BundleWriter {
        reader: world.reader(),
        store,
        bundle_of_file: BTreeMap::new(),
        written: BTreeMap::new(),
    };
    for class in listing.bundled.chunk_by(|a, b| a.class == b.class) {
        for files in split_into_bundles(class) {
            writer.write_bundle(files)?;
            progress("packing", writer.bundle_of_file.len() as u64, listing.bundled.len() as u64);
        }
    }
    for file in &listing.loose {
        let (path, bytes) = world.bytes(&file.path())?;
        verify(&bytes, &path, file.id)?;
        let stored = store.put_as(file.role.extension(), (bytes, file.id))?;
        writer.written.insert(stored.id, stored.bytes);
    }

    let mut manifest = world.manifest().clone();
    manifest.index = None;
    manifest.links = Some(writer.links_to(manifest.references().iter().map(|file| file.id)));
    manifest.data_bytes = writer.written.values().map(|&bytes| u64::from(bytes)).sum();
    let manifest_bytes = manifest.encode().len() as u64;
    let is_manifest_new = store.manifest().as_ref() != Some(&manifest);
    store.publish(&manifest, &writer.written)?;

    let mut new_bytes = if is_manifest_new { manifest_bytes } else { 0 };
    for (_, file) in store.take_added() {
        new_bytes += fs::metadata(file).map_or(0, |metadata| metadata.len());
    }
    Ok(PackReport {
        files: writer.written.len() as u64 + 1,
        bytes: manifest.data_bytes + manifest_bytes,
        new_bytes,
    })
}

/// Writes bundles, and remembers where each file went.
struct BundleWriter<'a> {
    reader: &'a WorldReader,
    store: &'a Store,
    bundle_of_file: BTreeMap<ContentId, ContentId>,
    /// The length of each file in the pack's data folder.
    written: BTreeMap<ContentId, u32>,
}

impl BundleWriter<'_> {
    /// Writes one bundle. The files that these refer to must be in bundles already.
    fn write_bundle(&mut self, files: &[BundledFile]) -> Result<()> {
        let mut contents = Vec::with_capacity(files.len());
        for file in files {
            let (_, bytes) = self.reader.bytes(&file.reference.path())?;
            contents.push((file.reference.id, bytes));
        }
        let links = self.links_to(files.iter().flat_map(|file| file.references.iter().copied()));
        let bundle = self.store.put(FileKind::Bundle, Bundle::encode(&links, &contents))?;
        for file in files {
            self.bundle_of_file.insert(file.reference.id, bundle.id);
        }
        self.written.insert(bundle.id, bundle.bytes);
        Ok(())
    }

    /// Where some files lie. Those that are in no bundle are left out.
    fn links_to(&self, files: impl Iterator<Item = ContentId>) -> BundleLinks {
        let mut links = BundleLinks::new();
        for id in files.collect::<BTreeSet<_>>() {
            if let Some(&bundle) = self.bundle_of_file.get(&id) {
                links.entry(bundle).or_default().push(id);
            }
        }
        links
    }
}

/// Splits the files of one class until each part is small enough. They must be in the order of their keys.
///
/// Each split is at the first bit in which the keys differ, as in a radix tree.
fn split_into_bundles(files: &[BundledFile]) -> Vec<&[BundledFile]> {
    let [first, .., last] = files else { return vec![files] };
    if files.iter().map(|file| file.bytes).sum::<usize>() <= first.class.max_bundle_bytes() {
        return vec![files];
    }
    let mut byte_pairs = first.sort_key.iter().zip(&last.sort_key);
    let Some(byte) = byte_pairs.position(|(low, high)| low != high) else { return vec![files] };
    let bit = 1 << (first.sort_key[byte] ^ last.sort_key[byte]).ilog2();
    let (before, after) =
        files.split_at(files.partition_point(|file| file.sort_key[byte] & bit == 0));
    [split_into_bundles(before), split_into_bundles(after)].concat()
}
