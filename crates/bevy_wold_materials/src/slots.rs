//! Puts material files on the meshes of a model, by the names of their glTF materials.

use std::collections::BTreeMap;

use bevy::asset::UntypedAssetId;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::gltf::GltfMaterialName;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use wold_material::{FileUsage, MaterialDefinition};

use crate::{CookTorrance, CookTorranceMaterial, GlassMaterial, MaterialFile};
#[cfg(feature = "video")]
use bevy_wold_video::{Video, VideoMaterial};

/// Replaces the materials of this entity's meshes and of those beneath it, now or when they spawn.
///
/// Each key is a material's name in the glTF file, or `*` for all others. The nearest entity above a mesh wins.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::shading::slots"]
pub struct SlotMaterials(pub BTreeMap<String, Handle<MaterialFile>>);

impl SlotMaterials {
    /// For one slot.
    pub fn new(slot: &str, material: Handle<MaterialFile>) -> Self {
        Self(BTreeMap::from([(slot.to_owned(), material)]))
    }
}

/// What a mesh had before, and the file that replaced it.
#[derive(Component)]
pub(crate) struct Replaced(Handle<StandardMaterial>, AssetId<MaterialFile>);

#[cfg(feature = "video")]
type Screen = MeshMaterial3d<VideoMaterial>;
#[cfg(not(feature = "video"))]
type Screen = ();
type Replacements =
    (Replaced, MeshMaterial3d<CookTorranceMaterial>, MeshMaterial3d<GlassMaterial>, Screen);

/// An object's own entity outlasts its model.
pub(crate) fn forget(
    removed: On<Remove, Mesh3d>,
    replaced: Query<(), With<Replaced>>,
    mut commands: Commands,
) {
    if replaced.contains(removed.entity) {
        commands.entity(removed.entity).try_remove::<Replacements>();
    }
}

#[derive(SystemParam)]
pub(crate) struct Tree<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
    owners: Query<'w, 's, (Entity, Ref<'static, SlotMaterials>)>,
    gltf_names: Query<'w, 's, &'static GltfMaterialName>,
    #[cfg(feature = "objects")]
    baked_names: Query<'w, 's, &'static bevy_wold_objects::MaterialSlot>,
}

impl Tree<'_, '_> {
    fn file_for(&self, mesh: Entity) -> Option<AssetId<MaterialFile>> {
        let slot = self.gltf_names.get(mesh).ok().map(|name| name.0.as_str());
        #[cfg(feature = "objects")]
        let slot = slot.or(self.baked_names.get(mesh).ok().map(|name| &***name));
        let mut owners = [mesh]
            .into_iter()
            .chain(self.parents.iter_ancestors(mesh))
            .filter_map(|entity| self.owners.get(entity).ok());
        owners.find_map(|(_, own)| {
            own.0.get(slot.unwrap_or("material")).or(own.0.get("*")).map(Handle::id)
        })
    }
}

#[derive(SystemParam)]
pub(crate) struct Makers<'w, 's> {
    files: Res<'w, Assets<MaterialFile>>,
    standard: Res<'w, Assets<StandardMaterial>>,
    shiny: ResMut<'w, Assets<CookTorranceMaterial>>,
    glass: ResMut<'w, Assets<GlassMaterial>>,
    #[cfg(feature = "video")]
    video: Option<ResMut<'w, Assets<VideoMaterial>>>,
    /// So that copies share a material, which goes with the last of them.
    made: Local<'s, HashMap<Pair, UntypedAssetId>>,
}

type Pair = (AssetId<StandardMaterial>, AssetId<MaterialFile>);

fn shared<M: Material>(
    assets: &mut Assets<M>,
    made: &mut HashMap<Pair, UntypedAssetId>,
    pair: Pair,
    make: impl FnOnce() -> M,
) -> MeshMaterial3d<M> {
    let handle = made
        .get(&pair)
        .and_then(|id| assets.get_strong_handle(id.try_typed().ok()?))
        .unwrap_or_else(|| assets.add(make()));
    made.insert(pair, handle.id().untyped());
    MeshMaterial3d(handle)
}

impl Makers<'_, '_> {
    /// Gives `None` if the material cannot be had yet.
    fn put_on(
        &mut self,
        mut mesh: EntityCommands,
        original: &Handle<StandardMaterial>,
        id: AssetId<MaterialFile>,
    ) -> Option<()> {
        let (file, base, pair) =
            (self.files.get(id)?, self.standard.get(original)?, (original.id(), id));
        let mesh = mesh.try_remove::<Replacements>();
        match file.definition {
            MaterialDefinition::CookTorrance(shiny) => {
                mesh.try_insert(shared(&mut self.shiny, &mut self.made, pair, || {
                    let (mut own, mut base) = (CookTorrance::of(shiny), base.clone());
                    (own.rtnl, own.ramp) =
                        (file.file(FileUsage::Rtnl), file.file(FileUsage::Ramp).or(own.ramp));
                    if let Some(color) = shiny
                        .color
                        .or(file.files.contains_key(&FileUsage::Albedo).then_some([1.0; 3]))
                    {
                        (base.base_color, base.base_color_texture) = (
                            LinearRgba::from_f32_array_no_alpha(color).into(),
                            file.file(FileUsage::Albedo).or(base.base_color_texture),
                        );
                    }
                    base.normal_map_texture =
                        file.file(FileUsage::Normal).or(base.normal_map_texture);
                    own.over(base)
                }))
            }
            MaterialDefinition::Glass(glass) => {
                mesh.try_insert(shared(&mut self.glass, &mut self.made, pair, || {
                    GlassMaterial::of(glass)
                }))
            }
            #[cfg(feature = "video")]
            MaterialDefinition::Video(video) => {
                mesh.try_insert(shared(self.video.as_mut()?, &mut self.made, pair, || {
                    Video::of(file.file(FileUsage::Film).unwrap_or_default(), video)
                        .over(base.clone())
                }))
            }
            #[cfg(not(feature = "video"))]
            MaterialDefinition::Video(_) => return None,
        };
        mesh.try_remove::<MeshMaterial3d<StandardMaterial>>()
            .try_insert(Replaced(original.clone(), id));
        Some(())
    }
}

type Worn<'a> = (Option<&'a MeshMaterial3d<StandardMaterial>>, Option<&'a Replaced>);
type Dressed = Changed<MeshMaterial3d<StandardMaterial>>;

pub(crate) fn assign(
    mut commands: Commands,
    (tree, mut makers): (Tree, Makers),
    (meshes, dressed): (Query<Worn>, Query<Entity, Dressed>),
    (mut events, mut removed): (
        MessageReader<AssetEvent<MaterialFile>>,
        RemovedComponents<SlotMaterials>,
    ),
    mut waiting: Local<EntityHashSet>,
) {
    let changed: HashSet<_> = events
        .read()
        .filter_map(|event| {
            if let AssetEvent::Modified { id } | AssetEvent::Removed { id } = event {
                Some(*id)
            } else {
                None
            }
        })
        .collect();
    if !changed.is_empty() {
        makers.made.retain(|(_, file), _| !changed.contains(file));
    }
    let owners = tree
        .owners
        .iter()
        .filter(|(_, own)| {
            own.is_changed() || own.0.values().any(|file| changed.contains(&file.id()))
        })
        .map(|(entity, _)| entity);
    waiting.extend(
        owners
            .chain(removed.read())
            .flat_map(|owner| tree.children.iter_descendants(owner).chain([owner])),
    );
    if !tree.owners.is_empty() {
        waiting.extend(&dressed);
    }
    waiting.retain(|&entity| {
        let Ok((standard, replaced)) = meshes.get(entity) else { return false };
        let Some(original) =
            standard.map(|standard| &standard.0).or(replaced.map(|replaced| &replaced.0))
        else {
            return false;
        };
        match (tree.file_for(entity), replaced) {
            (Some(file), Some(replaced))
                if standard.is_none() && replaced.1 == file && !changed.contains(&file) =>
            {
                false
            }
            (Some(file), _) => makers.put_on(commands.entity(entity), original, file).is_none(),
            (None, Some(_)) => {
                commands
                    .entity(entity)
                    .try_remove::<Replacements>()
                    .try_insert(MeshMaterial3d(original.clone()));
                false
            }
            (None, None) => false,
        }
    });
}
