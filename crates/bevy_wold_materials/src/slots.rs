//! Puts material files on the meshes of a model, by the names of their glTF materials.

use std::collections::BTreeMap;
use std::iter;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::gltf::GltfMaterialName;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use crate::MaterialFile;
use crate::instances::{InstanceComponents, MaterialInstances};

/// The key that matches every slot which has no key of its own.
const ANY_SLOT: &str = "*";
/// The slot of a mesh whose material has no name.
const UNNAMED_SLOT: &str = "material";

/// Replaces the materials of this entity's meshes and of those beneath it, now or when they spawn.
///
/// Each key is a slot: a material's name in the glTF file, or `*` for all others. If several
/// entities above a mesh have a file for its slot, the nearest wins.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::shading::slots"]
pub struct SlotMaterials(pub BTreeMap<String, Handle<MaterialFile>>);

impl SlotMaterials {
    /// Replaces the material of one slot.
    pub fn new(slot: &str, material: Handle<MaterialFile>) -> Self {
        Self(BTreeMap::from([(slot.to_owned(), material)]))
    }
}

/// Marks a mesh whose standard material has been replaced by a file's.
#[derive(Component)]
pub(crate) struct ReplacedMaterial {
    /// The mesh's own material, which returns if no file applies any more.
    original: Handle<StandardMaterial>,
    file: AssetId<MaterialFile>,
}

/// All that replacing its material adds to a mesh.
type ReplacementComponents = (ReplacedMaterial, InstanceComponents);

/// Drops a replaced material along with its mesh, since an object's entity outlasts its model.
pub(crate) fn clear_on_mesh_removal(
    removed: On<Remove, Mesh3d>,
    replaced: Query<(), With<ReplacedMaterial>>,
    mut commands: Commands,
) {
    if replaced.contains(removed.entity) {
        commands.entity(removed.entity).try_remove::<ReplacementComponents>();
    }
}

/// Gives each mesh that may be affected by a change the material that its slot calls for.
///
/// A mesh stays in `pending` from frame to frame while its file or its own material is loading.
pub(crate) fn assign_materials(
    mut changes: SlotChanges,
    mut assigner: Assigner,
    mut pending: Local<EntityHashSet>,
) {
    let changed_files = changes.changed_files();
    assigner.instances.invalidate(&changed_files);
    changes.add_affected_entities(&changed_files, &mut pending);
    pending.retain(|&entity| {
        let is_done = assigner.assign(entity, &changed_files);
        !is_done
    });
}

/// What has happened since the last frame that can change a mesh's material.
#[derive(SystemParam)]
pub(crate) struct SlotChanges<'w, 's> {
    file_events: MessageReader<'w, 's, AssetEvent<MaterialFile>>,
    owners: Query<'w, 's, (Entity, Ref<'static, SlotMaterials>)>,
    former_owners: RemovedComponents<'w, 's, SlotMaterials>,
    new_materials: Query<'w, 's, Entity, Changed<MeshMaterial3d<StandardMaterial>>>,
    children: Query<'w, 's, &'static Children>,
}

impl SlotChanges<'_, '_> {
    /// The material files that were modified or removed.
    fn changed_files(&mut self) -> HashSet<AssetId<MaterialFile>> {
        let mut files = HashSet::new();
        for event in self.file_events.read() {
            if let AssetEvent::Modified { id } | AssetEvent::Removed { id } = event {
                files.insert(*id);
            }
        }
        files
    }

    /// Adds to `entities` all that lie at or beneath a [`SlotMaterials`] which changed, went, or
    /// names one of `changed_files`, and all meshes that have a new standard material.
    fn add_affected_entities(
        &mut self,
        changed_files: &HashSet<AssetId<MaterialFile>>,
        entities: &mut EntityHashSet,
    ) {
        let mut roots: Vec<Entity> = self.former_owners.read().collect();
        for (owner, slots) in &self.owners {
            let names_changed_file =
                slots.0.values().any(|file| changed_files.contains(&file.id()));
            if slots.is_changed() || names_changed_file {
                roots.push(owner);
            }
        }
        for root in roots {
            entities.insert(root);
            entities.extend(self.children.iter_descendants(root));
        }
        if !self.owners.is_empty() {
            entities.extend(&self.new_materials);
        }
    }
}

/// Swaps a mesh's material for that of a file, or back.
#[derive(SystemParam)]
pub(crate) struct Assigner<'w, 's> {
    commands: Commands<'w, 's>,
    standard_materials: Query<'w, 's, &'static MeshMaterial3d<StandardMaterial>>,
    replaced_materials: Query<'w, 's, &'static ReplacedMaterial>,
    slots: SlotLookup<'w, 's>,
    instances: MaterialInstances<'w, 's>,
}

impl Assigner<'_, '_> {
    /// Gives `entity` the material that it should have, if it is a mesh. Returns `false` if that
    /// must be tried again, because an asset has not loaded.
    fn assign(&mut self, entity: Entity, changed_files: &HashSet<AssetId<MaterialFile>>) -> bool {
        let replaced = self.replaced_materials.get(entity).ok();
        // A mesh has both if something has given it a new standard material since it was replaced.
        let standard = self.standard_materials.get(entity).ok();
        let original = match (standard, replaced) {
            (Some(standard), _) => &standard.0,
            (None, Some(replaced)) => &replaced.original,
            (None, None) => return true,
        };

        let Some(file) = self.slots.file_for(entity) else {
            if replaced.is_some() {
                let mut mesh = self.commands.entity(entity);
                mesh.try_remove::<ReplacementComponents>();
                mesh.try_insert(MeshMaterial3d(original.clone()));
            }
            return true;
        };
        let has_file = standard.is_none() && replaced.is_some_and(|replaced| replaced.file == file);
        if has_file && !changed_files.contains(&file) {
            return true;
        }

        let Some(instance) = self.instances.get(original.id(), file) else { return false };
        let mut mesh = self.commands.entity(entity);
        mesh.try_remove::<ReplacementComponents>();
        instance.insert_into(&mut mesh);
        mesh.try_remove::<MeshMaterial3d<StandardMaterial>>();
        mesh.try_insert(ReplacedMaterial { original: original.clone(), file });
        true
    }
}

/// Finds a mesh's slot, and the file that applies to it.
#[derive(SystemParam)]
struct SlotLookup<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    owners: Query<'w, 's, &'static SlotMaterials>,
    gltf_names: Query<'w, 's, &'static GltfMaterialName>,
    #[cfg(feature = "objects")]
    baked_names: Query<'w, 's, &'static bevy_wold_objects::MaterialSlot>,
}

impl SlotLookup<'_, '_> {
    /// The file that the nearest [`SlotMaterials`] at or above `mesh` has for its slot.
    fn file_for(&self, mesh: Entity) -> Option<AssetId<MaterialFile>> {
        let slot = self.slot_of(mesh);
        iter::once(mesh)
            .chain(self.parents.iter_ancestors(mesh))
            .filter_map(|entity| self.owners.get(entity).ok())
            .find_map(|SlotMaterials(files)| files.get(slot).or(files.get(ANY_SLOT)))
            .map(Handle::id)
    }

    /// The name of a mesh's material, in a glTF scene or in a baked model.
    fn slot_of(&self, mesh: Entity) -> &str {
        if let Ok(name) = self.gltf_names.get(mesh) {
            return &name.0;
        }
        #[cfg(feature = "objects")]
        if let Ok(name) = self.baked_names.get(mesh) {
            return name;
        }
        UNNAMED_SLOT
    }
}
