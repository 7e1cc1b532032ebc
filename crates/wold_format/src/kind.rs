//! The kinds of file in the data folder, and their paths.

use std::path::PathBuf;

use wold_core::ContentId;

/// The folder, beside the manifest, that holds all other files of a baked world.
pub const DATA_FOLDER: &str = "data";

/// What a file in the data folder holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A [`TileFile`](crate::TileFile).
    Tile,
    /// A [`GroundTexture`](crate::GroundTexture).
    Texture,
    /// What the next bake needs to know. Games do not read it.
    Index,
    /// The zones, prefabs and resources of a world.
    Catalogue,
    /// A zone's objects.
    Zone,
    /// What a zone looks like from far away.
    StandIn,
    /// A model's nodes, skins and animations.
    Model,
    /// Vertices and indices, at each level of detail.
    Geometry,
    /// A model's material.
    Material,
    /// A model's texture.
    Image,
    /// What a model collides with.
    Collider,
    /// Where the stamps' files lie, and the stamps of prefabs.
    Stamps,
    /// The stamps of one size in one part of the world.
    StampChunk,
    /// The vegetation layers, and where their files lie.
    Vegetation,
    /// Where some probability maps or vegetation cells lie.
    Directory,
    /// A sector's probability maps.
    Maps,
    /// One vegetation layer's instances in one part of the world.
    Cell,
    /// A vegetation layer's meshes, textures and impostors.
    Species,
    /// Several other files, in a packed world.
    Bundle,
    /// A [`CustomFile`](crate::CustomFile), which holds a game's own content.
    Custom,
}

impl FileKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Tile,
        Self::Texture,
        Self::Index,
        Self::Catalogue,
        Self::Zone,
        Self::StandIn,
        Self::Model,
        Self::Geometry,
        Self::Material,
        Self::Image,
        Self::Collider,
        Self::Stamps,
        Self::StampChunk,
        Self::Vegetation,
        Self::Directory,
        Self::Maps,
        Self::Cell,
        Self::Species,
        Self::Bundle,
        Self::Custom,
    ];

    /// The extension of files of this kind, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Tile => "wtile",
            Self::Texture => "wtex",
            Self::Index => "windex",
            Self::Catalogue => "wcat",
            Self::Zone => "wzone",
            Self::StandIn => "wfar",
            Self::Model => "wmodel",
            Self::Geometry => "wgeo",
            Self::Material => "wmat",
            Self::Image => "ktx2",
            Self::Collider => "wcol",
            Self::Stamps => "wstamps",
            Self::StampChunk => "wsheet",
            Self::Vegetation => "wveg",
            Self::Directory => "wdir",
            Self::Maps => "wmaps",
            Self::Cell => "wplot",
            Self::Species => "wspecies",
            Self::Bundle => "wpak",
            Self::Custom => "wdata",
        }
    }

    /// The path of the file with this content, from the manifest's folder.
    pub fn path(self, id: ContentId) -> PathBuf {
        data_path(id, self.extension())
    }
}

/// The path of any file in the data folder, from the manifest's folder.
///
/// Files are spread over 16 folders by the first digit of their ids.
pub fn data_path(id: ContentId, extension: &str) -> PathBuf {
    let name = id.to_string();
    format!("{DATA_FOLDER}/{}/{name}.{extension}", &name[..1]).into()
}
