//! Writes what a shipped game needs of a bake, in bundles.
//!
//! Each file has a key that says what it is and where, and a bundle is the largest run of keys with
//! one prefix that is small enough. So an edit changes only the bundles that hold what it touched.

mod listing;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, Progress, Result};
use wold_format::{Bundle, Kind, Links};
use wold_source::SourceWorld;

use self::listing::{Listed, Listing};
use crate::store::Store;

/// What a pack holds, and how much of that is new to its folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackReport {
    /// Its files, the manifest included.
    pub files: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The bytes of those that the folder did not have: the size of a patch.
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
    let listing = Listing::of(world)?;
    let store = Store::open(folder)?;
    let report = write(world, listing, &store, progress).inspect_err(|_| store.roll_back());
    store.close();
    report
}

fn write(
    world: &BakedWorld,
    mut listing: Listing,
    store: &Store,
    progress: Progress,
) -> Result<PackReport> {
    let (mut homes, mut kept) = (BTreeMap::new(), BTreeMap::new());
    listing.files.sort_by(|a, b| (a.shelf, &a.key).cmp(&(b.shelf, &b.key)));
    for shelf in listing.files.chunk_by(|a, b| a.shelf == b.shelf) {
        for group in groups(shelf) {
            let files = group
                .iter()
                .map(|file| Ok((file.id, world.bytes(&file.path)?.1)))
                .collect::<Result<Vec<_>>>()?;
            let bundle = store.put(
                Kind::Bundle,
                Bundle::encode(&links(group.iter().flat_map(|file| &file.names), &homes), &files),
            )?;
            homes.extend(group.iter().map(|file| (file.id, bundle.id)));
            kept.insert(bundle.id, bundle.bytes);
            progress("packing", homes.len() as u64, listing.files.len() as u64);
        }
    }
    for (id, extension, bytes) in listing.loose.iter().map(|(id, extension)| {
        (*id, extension, world.bytes(&wold_format::data_path(*id, extension)))
    }) {
        let (file, bytes) = bytes?;
        wold_format::verify(&bytes, &file, id)?;
        kept.insert(id, store.put_as(extension, (bytes, id))?.bytes);
    }
    let mut manifest = world.manifest().clone();
    (manifest.index, manifest.links) = (None, Some(links(listing.named.iter(), &homes)));
    manifest.data_bytes = kept.values().map(|&bytes| u64::from(bytes)).sum();
    let (own, is_new) =
        (manifest.encode().len() as u64, store.manifest().as_ref() != Some(&manifest));
    store.publish(&manifest, &kept)?;
    let added =
        store.take_added().into_iter().filter_map(|(_, file)| Some(fs::metadata(file).ok()?.len()));
    Ok(PackReport {
        files: kept.len() as u64 + 1,
        bytes: manifest.data_bytes + own,
        new_bytes: added.sum::<u64>() + own * u64::from(is_new),
    })
}

/// Where those of some files lie that are in bundles already.
fn links<'a>(
    named: impl Iterator<Item = &'a ContentId>,
    homes: &BTreeMap<ContentId, ContentId>,
) -> Links {
    let mut links = Links::new();
    for (&id, &home) in named
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .filter_map(|id| homes.get_key_value(id))
    {
        links.entry(home).or_default().push(id);
    }
    links
}

/// Splits files, which are in the order of their keys, where those first differ, until each part is small enough.
fn groups(files: &[Listed]) -> Vec<&[Listed]> {
    let (first, last) = (&files[0].key, &files[files.len() - 1].key);
    let fits = files.iter().map(|file| file.bytes).sum::<usize>() <= files[0].shelf.bundle_bytes();
    let Some((byte, (low, high))) =
        first.iter().zip(last).enumerate().find(|(_, (low, high))| low != high).filter(|_| !fits)
    else {
        return vec![files];
    };
    let bit = 1 << (low ^ high).ilog2();
    let (before, after) = files.split_at(files.partition_point(|file| file.key[byte] & bit == 0));
    [groups(before), groups(after)].concat()
}
