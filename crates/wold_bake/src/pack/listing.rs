//! Finds each file that a game can ask for, and gives it a place among the others.

use std::collections::BTreeSet;
use std::path::PathBuf;

use wold_baked::BakedWorld;
use wold_core::{ContentId, Result, TileKey};
use wold_format::{Directory, Kind, ResourceKind, StampIndex, TileFile, VegetationIndex, verify};

/// Files that may share a bundle. Each names only files on earlier shelves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shelf {
    /// Sectors that lie in several places, as level sea does. All those places name their bundles, which must not change with a neighbour.
    Repeated,
    Tiles(u8),
    GroundTextures,
    Images,
    Models,
    Colliders,
    Zones,
    StandIns,
    Sheets,
    Species,
    Vegetation(wold_format::Shelf),
    Directories(wold_format::Shelf),
    /// The catalogue, and the indices of stamps and vegetation. Edits change them often, and apart.
    Index(&'static str),
}

impl Shelf {
    /// A bundle of several files is no larger than this.
    pub(super) fn bundle_bytes(self) -> usize {
        match self {
            Self::Repeated => 0,
            // Every stroke changes one of each, and a game needs some before it can show anything.
            Self::Tiles(2..) | Self::Directories(_) => 64 << 10,
            Self::Vegetation(_) | Self::Zones | Self::StandIns | Self::Sheets => 256 << 10,
            _ => 768 << 10,
        }
    }
}

pub(super) struct Listed {
    pub(super) shelf: Shelf,
    /// Files that are wanted together start alike. It ends in the file's id, so none starts with another.
    pub(super) key: Vec<u8>,
    pub(super) id: ContentId,
    pub(super) path: PathBuf,
    pub(super) bytes: usize,
    /// The files that a game hears of from it.
    pub(super) names: Vec<ContentId>,
}

pub(super) struct Listing<'a> {
    world: &'a BakedWorld,
    seen: BTreeSet<ContentId>,
    repeated: BTreeSet<ContentId>,
    pub(super) files: Vec<Listed>,
    /// What an engine's own loaders read by path, with its extension.
    pub(super) loose: Vec<(ContentId, String)>,
    /// The files that the manifest names.
    pub(super) named: Vec<ContentId>,
}

/// Z-order, in which each square of a quadtree is one run.
fn place_key(at: [i32; 2]) -> Vec<u8> {
    let [x, z] = at.map(|index| u64::from(index.cast_unsigned() ^ 1 << 31));
    (0..32)
        .fold(0_u64, |key, bit| key | (x >> bit & 1) << (2 * bit) | (z >> bit & 1) << (2 * bit + 1))
        .to_be_bytes()
        .into()
}

fn name_key(name: &str) -> Vec<u8> {
    name.bytes().filter(|&byte| byte != 0).chain([0]).collect()
}

impl<'a> Listing<'a> {
    pub(super) fn of(world: &'a BakedWorld) -> Result<Self> {
        let manifest = world.manifest();
        let textures = manifest.materials.iter().map(|material| material.texture);
        let named = manifest
            .roots
            .iter()
            .copied()
            .chain(textures)
            .chain([manifest.catalogue, manifest.stamps, manifest.vegetation].into_iter().flatten())
            .collect();
        let mut listing = Self {
            world,
            seen: BTreeSet::new(),
            repeated: BTreeSet::new(),
            files: Vec::new(),
            loose: Vec::new(),
            named,
        };
        for (key, &id) in manifest.grid.roots().zip(&manifest.roots) {
            listing.tiles(key, id)?;
        }
        for file in &mut listing.files {
            if file.shelf == Shelf::Tiles(0) && listing.repeated.contains(&file.id) {
                file.shelf = Shelf::Repeated;
            }
        }
        for material in &manifest.materials {
            listing.add(
                Shelf::GroundTextures,
                name_key(&material.name),
                Kind::Texture,
                material.texture,
                Vec::new(),
            )?;
        }
        manifest.catalogue.map(|id| listing.objects(id)).transpose()?;
        manifest.stamps.map(|id| listing.stamps(id)).transpose()?;
        manifest.vegetation.map(|id| listing.vegetation(id)).transpose()?;
        Ok(listing)
    }

    fn add(
        &mut self,
        shelf: Shelf,
        mut key: Vec<u8>,
        kind: Kind,
        id: ContentId,
        names: Vec<ContentId>,
    ) -> Result<()> {
        if self.seen.insert(id) {
            let path = kind.path(id);
            let (file, bytes) = self.world.bytes(&path)?;
            verify(&bytes, &file, id)?;
            key.extend(id.to_string().bytes());
            self.files.push(Listed { shelf, key, id, path, bytes: bytes.len(), names });
        }
        Ok(())
    }

    fn tiles(&mut self, key: TileKey, id: ContentId) -> Result<()> {
        if self.seen.contains(&id) {
            self.repeated.insert(id);
            return Ok(());
        }
        let children = match key.level {
            0 => [None; 4],
            _ => self
                .world
                .bytes(&Kind::Tile.path(id))
                .and_then(|(file, bytes)| TileFile::children(&bytes, &file, id))?,
        };
        self.add(
            Shelf::Tiles(key.level),
            place_key([key.x, key.z]),
            Kind::Tile,
            id,
            children.into_iter().flatten().collect(),
        )?;
        (0..4)
            .filter_map(|quadrant| Some((quadrant, children[quadrant]?)))
            .try_for_each(|(quadrant, id)| self.tiles(key.children()[quadrant], id))
    }

    fn objects(&mut self, id: ContentId) -> Result<()> {
        let catalogue = self.world.catalogue()?;
        for zone in &catalogue.zones {
            let key = place_key((zone.outline.bounds()[0] / 64.0).as_ivec2().into());
            self.add(Shelf::Zones, key.clone(), Kind::Zone, zone.file.0, Vec::new())?;
            for (tier, &(id, _)) in (0..).zip(&zone.stand_ins) {
                self.add(
                    Shelf::StandIns,
                    [&[tier], &key[..]].concat(),
                    Kind::StandIn,
                    id,
                    Vec::new(),
                )?;
            }
        }
        for blueprint in &catalogue.blueprints {
            blueprint.colliders().try_for_each(|(_, id)| {
                self.add(
                    Shelf::Colliders,
                    name_key(&blueprint.name),
                    Kind::Collider,
                    id,
                    Vec::new(),
                )
            })?;
        }
        for (&id, resource) in &catalogue.resources {
            let (shelf, kind, id) = match &resource.kind {
                ResourceKind::Mesh => (Shelf::Models, Kind::Model, id),
                ResourceKind::Geometry => (Shelf::Models, Kind::Geometry, id),
                ResourceKind::Material => (Shelf::Models, Kind::Material, id),
                ResourceKind::Texture { file, .. } => (Shelf::Images, Kind::Image, *file),
                ResourceKind::Shader(_) => continue,
                ResourceKind::Asset { extension } => {
                    self.loose.push((id, extension.clone()));
                    continue;
                }
            };
            self.add(shelf, name_key(&resource.name), kind, id, Vec::new())?;
        }
        self.index(Kind::Catalogue, id, catalogue.files().into_keys().collect())
    }

    fn index(&mut self, kind: Kind, id: ContentId, names: Vec<ContentId>) -> Result<()> {
        self.add(Shelf::Index(kind.extension()), Vec::new(), kind, id, names)
    }

    fn stamps(&mut self, id: ContentId) -> Result<()> {
        let sheets = self.world.read::<StampIndex>(id)?.sheets;
        for sheet in &sheets {
            self.add(
                Shelf::Sheets,
                place_key((sheet.area.low / 64.0).as_ivec2().into()),
                Kind::Sheet,
                sheet.id,
                Vec::new(),
            )?;
        }
        self.index(Kind::Stamps, id, sheets.iter().map(|sheet| sheet.id).collect())
    }

    fn vegetation(&mut self, id: ContentId) -> Result<()> {
        let index: VegetationIndex = self.world.read(id)?;
        for layer in &index.layers {
            self.add(
                Shelf::Species,
                name_key(&layer.name),
                Kind::Species,
                layer.species,
                Vec::new(),
            )?;
        }
        for (&(shelf, at), &id) in &index.directories {
            let (Directory(entries), kind) = (
                self.world.read(id)?,
                if shelf == wold_format::Shelf::Maps { Kind::Maps } else { Kind::Plot },
            );
            for (&at, entry) in &entries {
                self.add(Shelf::Vegetation(shelf), place_key(at), kind, entry.id, Vec::new())?;
            }
            self.add(
                Shelf::Directories(shelf),
                place_key(at),
                Kind::Directory,
                id,
                entries.values().map(|entry| entry.id).collect(),
            )?;
        }
        self.index(
            Kind::Vegetation,
            id,
            index
                .layers
                .iter()
                .map(|layer| layer.species)
                .chain(index.directories.into_values())
                .collect(),
        )
    }
}
