//! Finds each file that a game can ask for, and gives it a place among the others.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::{ContentId, Result};
use wold_format::{
    DirectoryKind, FileRole, Locality, Reference, VisitedFile, WorldReader, verify, walk,
};

/// Files that may share a bundle. A file refers only to files of earlier classes, so that their
/// bundles are known by the time that it is written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BundleClass {
    /// Sectors that lie in several places, as level sea does. All those places name their bundles,
    /// which must not change with a neighbour.
    RepeatedSectors,
    Tiles {
        level: u8,
    },
    GroundTextures,
    Images,
    Models,
    Colliders,
    Zones,
    StandIns,
    StampChunks,
    Species,
    Vegetation(DirectoryKind),
    Directories(DirectoryKind),
    // The roots of sections each have a bundle, since edits change them often, and apart.
    Catalogue,
    StampIndex,
    VegetationIndex,
    Custom {
        /// The longest chain of references that starts at the file.
        depth: usize,
        section: String,
    },
}

impl BundleClass {
    /// A bundle of several files is no larger than this many bytes.
    pub(super) fn max_bundle_bytes(&self) -> usize {
        match self {
            Self::RepeatedSectors => 0,
            // Every stroke changes one of each, and a game needs some before it can show anything.
            Self::Tiles { level: 2.. } | Self::Directories(_) => 64 << 10,
            Self::Vegetation(_)
            | Self::Zones
            | Self::StandIns
            | Self::StampChunks
            | Self::Custom { .. } => 256 << 10,
            _ => 768 << 10,
        }
    }
}

/// A file that goes into a bundle.
pub(super) struct BundledFile {
    pub(super) reference: Reference,
    pub(super) class: BundleClass,
    /// Files that are wanted together have keys that start alike. No key starts with another.
    pub(super) sort_key: Vec<u8>,
    pub(super) bytes: usize,
    /// The files that this one refers to.
    pub(super) references: Vec<ContentId>,
}

/// All the files of a pack.
#[derive(Default)]
pub(super) struct Listing {
    /// In the order of their classes and keys.
    pub(super) bundled: Vec<BundledFile>,
    /// The files that an engine's own loaders read by path, which cannot be in bundles.
    pub(super) loose: Vec<Reference>,
}

impl Listing {
    /// Lists every file that can be reached from `roots`, and checks that those for bundles are whole.
    pub(super) fn new(reader: &WorldReader, roots: &[Reference]) -> Result<Self> {
        let files: Vec<VisitedFile> = walk(reader, roots.to_vec()).collect::<Result<_>>()?;
        let repeated = repeated_files(roots, &files);
        let depths = custom_depths(&files);

        let mut listing = Self::default();
        for VisitedFile { file, references } in files {
            let depth = depths.get(&file.id).copied().unwrap_or(0);
            let Some(class) = bundle_class(&file.role, repeated.contains(&file.id), depth) else {
                listing.loose.push(file);
                continue;
            };
            let (path, bytes) = reader.bytes(&file.path())?;
            verify(&bytes, &path, file.id)?;
            listing.bundled.push(BundledFile {
                class,
                sort_key: sort_key(&file),
                bytes: bytes.len(),
                references: references.iter().map(|other| other.id).collect(),
                reference: file,
            });
        }
        listing.bundled.sort_by(|a, b| a.class.cmp(&b.class).then(a.sort_key.cmp(&b.sort_key)));
        Ok(listing)
    }
}

/// The files that are referred to more than once.
fn repeated_files(roots: &[Reference], files: &[VisitedFile]) -> BTreeSet<ContentId> {
    let mut seen = BTreeSet::new();
    let mut repeated = BTreeSet::new();
    for reference in roots.iter().chain(files.iter().flat_map(|visited| &visited.references)) {
        if !seen.insert(reference.id) {
            repeated.insert(reference.id);
        }
    }
    repeated
}

/// For each custom file that refers to others, the length of the longest chain that starts at it.
fn custom_depths(files: &[VisitedFile]) -> BTreeMap<ContentId, usize> {
    let is_custom = |visited: &&VisitedFile| matches!(visited.file.role, FileRole::Custom { .. });
    let mut depths = BTreeMap::new();
    // A walk lists most files before those that they refer to, so few passes in reverse settle all.
    // Files are named by their content, so there is no cycle.
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for VisitedFile { file, references } in files.iter().rev().filter(is_custom) {
            let depth_of = |other: &Reference| depths.get(&other.id).copied().unwrap_or(0);
            if let Some(deepest) = references.iter().map(depth_of).max() {
                has_changed |= depths.insert(file.id, deepest + 1) != Some(deepest + 1);
            }
        }
    }
    depths
}

/// The class of bundle for a file, or `None` if it lies loose.
fn bundle_class(role: &FileRole, is_repeated: bool, depth: usize) -> Option<BundleClass> {
    Some(match role {
        FileRole::Asset { .. } => return None,
        FileRole::Tile(key) if key.level == 0 && is_repeated => BundleClass::RepeatedSectors,
        FileRole::Tile(key) => BundleClass::Tiles { level: key.level },
        FileRole::GroundTexture => BundleClass::GroundTextures,
        FileRole::Image => BundleClass::Images,
        FileRole::Model | FileRole::Geometry | FileRole::Material => BundleClass::Models,
        FileRole::Collider => BundleClass::Colliders,
        FileRole::Zone => BundleClass::Zones,
        FileRole::StandIn { .. } => BundleClass::StandIns,
        FileRole::StampChunk => BundleClass::StampChunks,
        FileRole::Species => BundleClass::Species,
        FileRole::Maps => BundleClass::Vegetation(DirectoryKind::Maps),
        FileRole::VegetationCell { layer } => BundleClass::Vegetation(DirectoryKind::Cells(*layer)),
        FileRole::Directory(listed) => BundleClass::Directories(*listed),
        FileRole::Catalogue => BundleClass::Catalogue,
        FileRole::StampIndex => BundleClass::StampIndex,
        FileRole::VegetationIndex => BundleClass::VegetationIndex,
        FileRole::Custom { section } => BundleClass::Custom { depth, section: section.clone() },
    })
}

/// A key by which a file sorts among its class: its locality, and then its id.
fn sort_key(file: &Reference) -> Vec<u8> {
    let mut key = Vec::new();
    match file.role {
        FileRole::StandIn { tier } => key.push(tier),
        // Only in this class do some files have a place and others none.
        FileRole::Custom { .. } => key.push(u8::from(file.locality == Locality::None)),
        _ => {}
    }
    match &file.locality {
        Locality::None => {}
        Locality::Cell(at) => key.extend(morton_code(*at).to_be_bytes()),
        Locality::Name(name) => {
            // A zero ends the name, so that none starts with another.
            key.extend(name.bytes().filter(|&byte| byte != 0));
            key.push(0);
        }
    }
    key.extend(file.id.to_string().bytes());
    key
}

/// The place of a cell in Z-order, in which each square of a quadtree is one run.
fn morton_code(at: [i32; 2]) -> u64 {
    // Flipping the sign bit keeps the order of negative indices.
    let [x, z] = at.map(|index| u64::from(index.cast_unsigned() ^ (1 << 31)));
    let mut code = 0;
    for bit in 0..32 {
        code |= (x >> bit & 1) << (2 * bit);
        code |= (z >> bit & 1) << (2 * bit + 1);
    }
    code
}
