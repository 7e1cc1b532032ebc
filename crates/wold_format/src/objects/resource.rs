//! The nodes of the catalogue's dependency graph.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wold_core::ContentId;
use wold_stream::Pool;

use crate::{FileKind, data_path};

/// What a [`Resource`] is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ResourceKind {
    /// A [`ModelFile`](super::ModelFile), which draws geometry with materials.
    Mesh,
    /// A [`GeometryFile`](super::GeometryFile).
    Geometry,
    /// A [`MaterialFile`](super::MaterialFile).
    Material,
    /// A KTX2 file.
    Texture {
        /// The texture's file, which several samplers may share.
        file: ContentId,
        /// How the texture is filtered and wrapped.
        sampler: wold_mesh::Sampler,
        /// Whether the texture is sRGB.
        is_color: bool,
    },
    /// The pipelines that a kind of material needs, by an example of it.
    Shader(Box<wold_mesh::Material>),
    /// A copy of a file that a property names.
    Asset {
        /// The file's extension, by which an engine picks a loader.
        extension: String,
    },
}

/// Something that objects need in memory: a node of the catalogue's dependency graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    /// What the resource is.
    pub kind: ResourceKind,
    /// The source that the resource came from: the first, if there are several.
    pub name: String,
    /// The bytes that the resource takes in memory.
    pub bytes: u64,
    /// The resources that must be loaded before this one.
    pub needs: Vec<ContentId>,
}

impl Resource {
    /// The pool in which the resource's bytes count.
    pub fn pool(&self) -> Pool {
        match self.kind {
            _ if self.label() == "texture" => Pool::TEXTURES,
            ResourceKind::Asset { .. } => Pool::GAME,
            _ => Pool::MESHES,
        }
    }

    /// The resource's kind, as a word for people to read.
    pub fn label(&self) -> &'static str {
        match &self.kind {
            // A slot's material and what it needs load as any asset does.
            ResourceKind::Asset { extension } if extension == "wslot" => "material",
            ResourceKind::Asset { extension } if extension == "wtexels" => "texture",
            ResourceKind::Asset { extension } if extension == "wfilm" => "film",
            ResourceKind::Mesh => "mesh",
            ResourceKind::Geometry => "geometry",
            ResourceKind::Material => "material",
            ResourceKind::Texture { .. } => "texture",
            ResourceKind::Shader(_) => "shader",
            ResourceKind::Asset { .. } => "asset",
        }
    }

    /// The id and path of the resource's file, given the resource's own id. A shader has none.
    pub fn file(&self, id: ContentId) -> Option<(ContentId, PathBuf)> {
        let (id, extension) = match &self.kind {
            ResourceKind::Mesh => (id, FileKind::Model.extension()),
            ResourceKind::Geometry => (id, FileKind::Geometry.extension()),
            ResourceKind::Material => (id, FileKind::Material.extension()),
            ResourceKind::Texture { file, .. } => (*file, FileKind::Image.extension()),
            ResourceKind::Shader(_) => return None,
            ResourceKind::Asset { extension } => (id, extension.as_str()),
        };
        Some((id, data_path(id, extension)))
    }
}
