//! The graph of a world's files: what each one refers to, and the one walk over them all.
//!
//! The bake's clean-up, `wold pack` and `wold check` all use [`walk`], so a new kind of file only
//! has to list its references here.

use std::collections::HashSet;
use std::path::PathBuf;

use glam::DVec2;
use wold_core::{ContentId, Result, TileKey};

use crate::{
    Catalogue, CustomFile, DirectoryKind, FileKind, Manifest, ResourceKind, StampIndex, TileFile,
    VegetationDirectory, VegetationIndex, WorldReader, data_path, sections,
};

/// Metres along the side of the cells in which [`Locality::near`] counts positions.
const LOCALITY_CELL: f64 = 64.0;

/// A file, as the file that refers to it knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// The file's content.
    pub id: ContentId,
    /// What the file is.
    pub role: FileRole,
    /// Which other files are likely to be wanted with it.
    pub locality: Locality,
}

/// What a file is, with whatever else it takes to read it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// The terrain tile with this key.
    Tile(TileKey),
    /// The texture of one of the ground's materials.
    GroundTexture,
    /// The root of the objects' section.
    Catalogue,
    /// A zone's objects.
    Zone,
    /// A zone's stand-in.
    StandIn {
        /// 0 for the near stand-in, and 1 for the far one.
        tier: u8,
    },
    /// What a model collides with.
    Collider,
    /// A model's nodes, skins and animations.
    Model,
    /// A model's vertices and indices.
    Geometry,
    /// A model's material.
    Material,
    /// A model's texture.
    Image,
    /// A file that an engine's own loader reads by its path.
    Asset {
        /// The extension by which the engine picks that loader.
        extension: String,
    },
    /// The root of the stamps' section.
    StampIndex,
    /// The stamps of one size in one part of the world.
    StampChunk,
    /// The root of the vegetation's section.
    VegetationIndex,
    /// A vegetation layer's meshes, textures and impostors.
    Species,
    /// A list of probability maps or of vegetation cells.
    Directory(DirectoryKind),
    /// A sector's probability maps.
    Maps,
    /// The instances of one vegetation layer in one cell.
    VegetationCell {
        /// The index of the layer.
        layer: usize,
    },
    /// A file of a section that Wold does not bake itself.
    Custom {
        /// The name of the section through which the file was reached.
        section: String,
    },
}

/// Files with the same role and a similar locality tend to be wanted together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Locality {
    /// Nothing is known.
    None,
    /// A cell in a grid over the world. All files with one role share the grid.
    Cell([i32; 2]),
    /// The name of the file's source. Names that start alike belong together.
    Name(String),
}

impl Locality {
    /// The locality of content at an `x, z` in metres.
    fn near(position: DVec2) -> Self {
        Self::Cell((position / LOCALITY_CELL).as_ivec2().into())
    }
}

impl FileRole {
    /// The extension of files in this role, without the dot.
    pub fn extension(&self) -> &str {
        let kind = match self {
            Self::Asset { extension } => return extension,
            Self::Tile(_) => FileKind::Tile,
            Self::GroundTexture => FileKind::Texture,
            Self::Catalogue => FileKind::Catalogue,
            Self::Zone => FileKind::Zone,
            Self::StandIn { .. } => FileKind::StandIn,
            Self::Collider => FileKind::Collider,
            Self::Model => FileKind::Model,
            Self::Geometry => FileKind::Geometry,
            Self::Material => FileKind::Material,
            Self::Image => FileKind::Image,
            Self::StampIndex => FileKind::Stamps,
            Self::StampChunk => FileKind::StampChunk,
            Self::VegetationIndex => FileKind::Vegetation,
            Self::Species => FileKind::Species,
            Self::Directory(_) => FileKind::Directory,
            Self::Maps => FileKind::Maps,
            Self::VegetationCell { .. } => FileKind::Cell,
            Self::Custom { .. } => FileKind::Custom,
        };
        kind.extension()
    }
}

impl Reference {
    fn new(id: ContentId, role: FileRole, locality: Locality) -> Self {
        Self { id, role, locality }
    }

    fn tile(id: ContentId, key: TileKey) -> Self {
        Self::new(id, FileRole::Tile(key), Locality::Cell([key.x, key.z]))
    }

    /// The path of the file, from the manifest's folder.
    pub fn path(&self) -> PathBuf {
        data_path(self.id, self.role.extension())
    }

    /// Lists the files that this one refers to. A file whose role has none is not read.
    pub fn references(&self, reader: &WorldReader) -> Result<Vec<Reference>> {
        let id = self.id;
        match &self.role {
            FileRole::Tile(key) if key.level > 0 => {
                let (file, bytes) = reader.bytes(&self.path())?;
                let children = TileFile::children(&bytes, &file, id)?;
                let children = children.into_iter().zip(key.children());
                Ok(children.filter_map(|(id, key)| Some(Self::tile(id?, key))).collect())
            }
            FileRole::Catalogue => Ok(reader.read::<Catalogue>(id)?.references()),
            FileRole::StampIndex => Ok(reader.read::<StampIndex>(id)?.references()),
            FileRole::VegetationIndex => Ok(reader.read::<VegetationIndex>(id)?.references()),
            FileRole::Directory(listed) => {
                Ok(reader.read::<VegetationDirectory>(id)?.references(*listed))
            }
            FileRole::Custom { .. } => {
                let (file, bytes) = reader.bytes(&self.path())?;
                let references = CustomFile::references(&bytes, &file, id)?;
                let references = references.into_iter().map(|other| {
                    let locality = other.position.map_or(Locality::None, Locality::near);
                    Self::new(other.id, self.role.clone(), locality)
                });
                Ok(references.collect())
            }
            // The catalogue itself lists the files that zones, models and materials need.
            _ => Ok(Vec::new()),
        }
    }
}

impl Manifest {
    /// The files that a game hears of from the manifest: root tiles, ground textures and the sections' roots.
    pub fn references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        for (key, &id) in self.grid.roots().zip(&self.roots) {
            references.push(Reference::tile(id, key));
        }
        for material in &self.materials {
            let locality = Locality::Name(material.name.clone());
            references.push(Reference::new(material.texture, FileRole::GroundTexture, locality));
        }
        references.extend(self.section_references());
        references
    }

    /// The root file of each section.
    pub fn section_references(&self) -> Vec<Reference> {
        let references = self.sections.iter().map(|(name, section)| {
            let role = match name.as_str() {
                sections::OBJECTS => FileRole::Catalogue,
                sections::STAMPS => FileRole::StampIndex,
                sections::VEGETATION => FileRole::VegetationIndex,
                _ => FileRole::Custom { section: name.clone() },
            };
            Reference::new(section.root, role, Locality::None)
        });
        references.collect()
    }
}

impl Catalogue {
    /// The files of every zone, stand-in, collider and resource.
    pub fn references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        for zone in &self.zones {
            let [corner, _] = zone.outline.bounds();
            let locality = Locality::near(corner);
            let (zone_file, _bytes) = zone.file;
            references.push(Reference::new(zone_file, FileRole::Zone, locality.clone()));
            for (tier, &(id, _bytes)) in (0..=u8::MAX).zip(&zone.stand_ins) {
                references.push(Reference::new(id, FileRole::StandIn { tier }, locality.clone()));
            }
        }
        for blueprint in &self.blueprints {
            for (_, id) in blueprint.colliders() {
                let locality = Locality::Name(blueprint.name.clone());
                references.push(Reference::new(id, FileRole::Collider, locality));
            }
        }
        for (&id, resource) in &self.resources {
            let (id, role) = match &resource.kind {
                ResourceKind::Mesh => (id, FileRole::Model),
                ResourceKind::Geometry => (id, FileRole::Geometry),
                ResourceKind::Material => (id, FileRole::Material),
                ResourceKind::Texture { file, .. } => (*file, FileRole::Image),
                ResourceKind::Asset { extension } => {
                    (id, FileRole::Asset { extension: extension.clone() })
                }
                ResourceKind::Shader(_) => continue,
            };
            references.push(Reference::new(id, role, Locality::Name(resource.name.clone())));
        }
        references
    }
}

impl StampIndex {
    /// The file of every chunk of stamps.
    pub fn references(&self) -> Vec<Reference> {
        let references = self.chunks.iter().map(|chunk| {
            Reference::new(chunk.id, FileRole::StampChunk, Locality::near(chunk.area.low))
        });
        references.collect()
    }
}

impl VegetationIndex {
    /// The file of every species and directory.
    pub fn references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        for layer in &self.layers {
            let locality = Locality::Name(layer.name.clone());
            references.push(Reference::new(layer.species, FileRole::Species, locality));
        }
        for (&(listed, at), &id) in &self.directories {
            references.push(Reference::new(id, FileRole::Directory(listed), Locality::Cell(at)));
        }
        references
    }
}

impl VegetationDirectory {
    /// The file of every entry, given what the directory lists.
    pub fn references(&self, listed: DirectoryKind) -> Vec<Reference> {
        let role = match listed {
            DirectoryKind::Maps => FileRole::Maps,
            DirectoryKind::Cells(layer) => FileRole::VegetationCell { layer },
        };
        let references = self
            .0
            .iter()
            .map(|(&at, entry)| Reference::new(entry.id, role.clone(), Locality::Cell(at)));
        references.collect()
    }
}

/// A file that a [`walk`] has reached.
#[derive(Clone, Debug)]
pub struct VisitedFile {
    /// The first reference that led to the file.
    pub file: Reference,
    /// The files that it refers to, whether or not the walk has been to them before.
    pub references: Vec<Reference>,
}

/// Visits each file that can be reached from `roots` once, depth first, and before the files that it refers to.
///
/// A file whose references cannot be read gives an error in its place, and the walk goes on with
/// the rest. Files that refer to nothing are not read, so they may be missing or damaged.
///
/// ```no_run
/// use wold_format::{WorldReader, walk};
///
/// let (reader, manifest) = WorldReader::open("island/baked".as_ref())?;
/// for visited in walk(&reader, manifest.references()) {
///     println!("{}", visited?.file.path().display());
/// }
/// # Ok::<(), wold_core::Error>(())
/// ```
pub fn walk(
    reader: &WorldReader,
    roots: Vec<Reference>,
) -> impl Iterator<Item = Result<VisitedFile>> {
    let mut stack: Vec<Reference> = roots.into_iter().rev().collect();
    let mut seen = HashSet::new();
    std::iter::from_fn(move || {
        let mut file = stack.pop()?;
        while !seen.insert(file.path()) {
            file = stack.pop()?;
        }
        let visited = file.references(reader).map(|references| {
            stack.extend(references.iter().rev().cloned());
            VisitedFile { file, references }
        });
        Some(visited)
    })
}
