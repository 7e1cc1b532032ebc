//! All that is known of a world's objects before any zone loads.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glam::{DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Outline, Placement, Properties, Reach};
use wold_stream::Pool;

use crate::manifest::{Kind, data_path};

/// A world's zones, what their objects are copies of, and the graph of what those need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    /// In the order of their names.
    pub zones: Vec<ZoneInfo>,
    /// In the order of their names.
    pub blueprints: Vec<Blueprint>,
    /// Everything that a zone or a placed prefab can need.
    pub resources: BTreeMap<ContentId, Resource>,
    /// The resource of each file that a property names.
    pub assets: BTreeMap<String, ContentId>,
    /// Metres along the side of an automatic zone.
    pub cell: f32,
    /// From how far an automatic zone matters.
    pub reach: Reach,
    /// Once it is [patched](Self::patched): the index of each current zone, and of each current blueprint.
    #[serde(skip)]
    pub current: Option<[BTreeMap<String, usize>; 2]>,
}

impl Default for Catalogue {
    fn default() -> Self {
        Self {
            zones: Vec::new(),
            blueprints: Vec::new(),
            resources: BTreeMap::new(),
            assets: BTreeMap::new(),
            cell: 256.0,
            current: None,
            reach: Reach { load: 300.0, precache: 450.0, stand_in: None },
        }
    }
}

/// A zone, seen from outside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ZoneInfo {
    /// What games and commands call it.
    pub name: String,
    /// It holds the origins of all its objects.
    pub outline: Outline,
    /// The lowest and highest that its objects reach.
    pub heights: [f32; 2],
    /// From how far it matters.
    pub reach: Reach,
    /// Higher ones load first.
    pub priority: i32,
    /// How many objects it has.
    pub objects: u32,
    /// Its [`ZoneFile`](super::ZoneFile), and the bytes that it takes in memory.
    pub file: (ContentId, u64),
    /// The same for each tier of its [`StandInFile`](super::StandInFile): none, a near one, or a far one too.
    pub stand_ins: Vec<(ContentId, u64)>,
}

impl ZoneInfo {
    /// The far stand-in shows from this many times the load distance, and is as many times coarser.
    pub const FAR: f32 = 4.0;

    /// Metres from `position` to the nearest place inside.
    pub fn distance(&self, position: DVec3) -> f64 {
        let [low, high] = self.heights.map(f64::from);
        let above = (low - position.y).max(position.y - high).max(0.0);
        (self.outline.distance(position.xz()).powi(2) + above * above).sqrt()
    }
}

/// A prefab with those inside it unfolded, or a bare model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blueprint {
    /// The prefab's name or the model's path. It is empty for an object that is only a place.
    pub name: String,
    /// The model on the object's own entity.
    pub mesh: Option<ContentId>,
    /// That model's [`ColliderFile`](super::ColliderFile).
    pub collider: Option<ContentId>,
    /// The components on that entity.
    pub properties: Properties,
    /// Its children.
    pub parts: Vec<BlueprintPart>,
    /// The resources that all those properties name.
    pub assets: Vec<ContentId>,
    /// Metres from its origin to its farthest point.
    pub radius: f32,
}

/// A child of a [`Blueprint`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlueprintPart {
    /// Its model.
    pub mesh: Option<ContentId>,
    /// That model's collider.
    pub collider: Option<ContentId>,
    /// Relative to the whole.
    pub placement: Placement,
    /// Its components.
    pub properties: Properties,
}

impl Blueprint {
    /// Each collider's file, with its place in the whole.
    pub fn colliders(&self) -> impl Iterator<Item = (Placement, ContentId)> {
        let parts = self.parts.iter().filter_map(|part| Some((part.placement, part.collider?)));
        self.collider.map(|own| (Placement::at(DVec3::ZERO), own)).into_iter().chain(parts)
    }

    /// The model of the object's own entity, and then of each part that has one.
    pub fn meshes(&self) -> impl Iterator<Item = ContentId> {
        self.mesh.into_iter().chain(self.parts.iter().filter_map(|part| part.mesh))
    }

    /// The resources that it names itself: its models, and then its assets.
    pub fn resources(&self) -> impl Iterator<Item = ContentId> {
        self.meshes().chain(self.assets.iter().copied())
    }
}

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
        /// Several samplers may share one.
        file: ContentId,
        /// How it is read.
        sampler: wold_mesh::Sampler,
        /// Whether it is sRGB.
        is_color: bool,
    },
    /// The pipelines that a kind of material needs, by an example of it.
    Shader(Box<wold_mesh::Material>),
    /// A copy of a file that a property names.
    Asset {
        /// What its name ends in, by which an engine picks a loader.
        extension: String,
    },
}

/// A node of the dependency graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    /// What it is.
    pub kind: ResourceKind,
    /// Where it came from: the first such place, if there are several.
    pub name: String,
    /// What it takes in memory.
    pub bytes: u64,
    /// What must be there before it.
    pub needs: Vec<ContentId>,
}

impl Resource {
    /// Where its bytes count.
    pub fn pool(&self) -> Pool {
        match self.kind {
            _ if self.label() == "texture" => Pool::TEXTURES,
            ResourceKind::Asset { .. } => Pool::GAME,
            _ => Pool::MESHES,
        }
    }

    /// Its kind, as a word.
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

    /// The content and path of its file, given its own id. A shader has none.
    pub fn file(&self, id: ContentId) -> Option<(ContentId, PathBuf)> {
        let (id, extension) = match &self.kind {
            ResourceKind::Mesh => (id, Kind::Model.extension()),
            ResourceKind::Geometry => (id, Kind::Geometry.extension()),
            ResourceKind::Material => (id, Kind::Material.extension()),
            ResourceKind::Texture { file, .. } => (*file, Kind::Image.extension()),
            ResourceKind::Shader(_) => return None,
            ResourceKind::Asset { extension } => (id, extension.as_str()),
        };
        Some((id, data_path(id, extension)))
    }
}

impl Catalogue {
    /// The index of a zone.
    pub fn zone(&self, name: &str) -> Option<usize> {
        if let Some([zones, _]) = &self.current {
            return zones.get(name).copied();
        }
        self.zones.binary_search_by(|zone| zone.name.as_str().cmp(name)).ok()
    }

    /// The index of a blueprint.
    pub fn blueprint(&self, name: &str) -> Option<usize> {
        if let Some([_, blueprints]) = &self.current {
            return blueprints.get(name).copied();
        }
        self.blueprints.binary_search_by(|blueprint| blueprint.name.as_str().cmp(name)).ok()
    }

    /// This, with what a new bake has changed added at the end, so that every index stays valid.
    ///
    /// A zone that is the same in both counts as changed if `is_stale` says so, given its index and the result so far.
    pub fn patched(&self, new: Self, is_stale: impl Fn(usize, &Self) -> bool) -> Self {
        let (mut all, mut zones, mut blueprints) = (self.clone(), BTreeMap::new(), BTreeMap::new());
        for blueprint in new.blueprints {
            let old = self
                .blueprint(&blueprint.name)
                .filter(|&index| self.blueprints[index] == blueprint);
            blueprints.insert(blueprint.name.clone(), old.unwrap_or(all.blueprints.len()));
            all.blueprints.extend(old.is_none().then_some(blueprint));
        }
        all.current = Some([BTreeMap::new(), blueprints]);
        for zone in new.zones {
            let old = self
                .zone(&zone.name)
                .filter(|&index| self.zones[index] == zone && !is_stale(index, &all));
            zones.insert(zone.name.clone(), old.unwrap_or(all.zones.len()));
            all.zones.extend(old.is_none().then_some(zone));
        }
        all.current = all.current.map(|[_, blueprints]| [zones, blueprints]);
        all.resources.extend(new.resources);
        Self { assets: new.assets, reach: new.reach, ..all }
    }

    /// Whether a patch has replaced or removed the zone with an index.
    pub fn is_retired(&self, zone: usize) -> bool {
        self.current.is_some() && self.zone(&self.zones[zone].name) != Some(zone)
    }

    /// `roots` and all that they need, once each, prerequisites first.
    pub fn closure(&self, roots: impl IntoIterator<Item = ContentId>) -> Vec<ContentId> {
        let mut all = Vec::new();
        roots.into_iter().for_each(|root| self.visit(root, &mut all));
        all
    }

    fn visit(&self, id: ContentId, all: &mut Vec<ContentId>) {
        if let Some(resource) = self.resources.get(&id).filter(|_| !all.contains(&id)) {
            resource.needs.iter().for_each(|&need| self.visit(need, all));
            all.push(id);
        }
    }

    /// Every file that it names.
    pub fn files(&self) -> BTreeMap<ContentId, PathBuf> {
        let zones = self.zones.iter().flat_map(|zone| {
            let stand_ins = zone.stand_ins.iter().map(|&(id, _)| (id, Kind::StandIn.path(id)));
            stand_ins.chain([(zone.file.0, Kind::Zone.path(zone.file.0))])
        });
        let colliders = self
            .blueprints
            .iter()
            .flat_map(Blueprint::colliders)
            .map(|(_, id)| (id, Kind::Collider.path(id)));
        zones
            .chain(colliders)
            .chain(self.resources.iter().filter_map(|(&id, resource)| resource.file(id)))
            .collect()
    }
}
