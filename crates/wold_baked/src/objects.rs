//! The objects of a baked world, as the game has left them.

use glam::Vec3Swizzles;
use wold_core::{ObjectId, Placement, Result};
use wold_format::{
    BakedObject, Catalogue, ColliderFile, CustomFile, Landmark, ObjectOrigin, ZoneFile, sections,
};
use wold_mesh::Solid;
use wold_runtime::Landmarks;
use wold_save::Origin;
use wold_terrain::Area;
use wold_terrain::stamps::Owner;

use crate::BakedWorld;

/// An object of a baked world, as the game has left it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ListedObject {
    /// What games and saves know it by.
    pub id: ObjectId,
    /// The name of its prefab, or the path of its model.
    pub blueprint: String,
    /// Where it stands.
    pub placement: Placement,
    /// Where in the source it comes from. What a game has placed or moved has none, and nor has an old bake.
    pub origin: Option<ObjectOrigin>,
}

impl BakedWorld {
    /// Reads the world's zones, prefabs and resources.
    pub fn catalogue(&self) -> Result<Catalogue> {
        match self.manifest().section(sections::OBJECTS) {
            Some(id) => self.read(id),
            None => Ok(Catalogue::default()),
        }
    }

    /// The id, blueprint's name and place of each object whose origin lies in `area`, as the game has left them.
    pub fn objects(
        &self,
        catalogue: &Catalogue,
        area: Area,
    ) -> Result<Vec<(ObjectId, String, Placement)>> {
        let objects = self.listed_objects(catalogue, area)?.into_iter();
        Ok(objects.map(|object| (object.id, object.blueprint, object.placement)).collect())
    }

    /// The same objects as [`Self::objects`] gives, each with where it comes from.
    pub fn listed_objects(&self, catalogue: &Catalogue, area: Area) -> Result<Vec<ListedObject>> {
        let mut objects = Vec::new();
        for zone in &catalogue.zones {
            let [low, high] = zone.outline.bounds();
            if !area.overlaps(&Area { low, high }) {
                continue;
            }
            let (zone_file, _bytes) = zone.file;
            let file: ZoneFile = self.read(zone_file)?;
            for (index, object) in file.objects.iter().enumerate() {
                if let Some(placement) = self.placement_in_zone(object) {
                    let blueprint = file.blueprints[object.blueprint as usize].clone();
                    let origin = file.origin(index).cloned();
                    objects.push(ListedObject { id: object.id, blueprint, placement, origin });
                }
            }
        }
        for (id, record) in self.save().records() {
            if let Some((prefab, placement)) = record.loose() {
                objects.push(ListedObject {
                    id,
                    blueprint: prefab.to_owned(),
                    placement,
                    origin: None,
                });
            }
        }
        objects.retain(|object| area.distance(object.placement.position.xz()) == 0.0);
        Ok(objects)
    }

    /// The object, path or road with a name, as the game has left it. A path is also found by its `id`.
    pub fn named(&self, name: &str) -> Result<Option<Landmark>> {
        Ok(self.landmarks()?.named(name, self.save()))
    }

    /// The objects, paths and roads with a tag, as the game has left them.
    pub fn tagged(&self, tag: &str) -> Result<Vec<Landmark>> {
        Ok(self.landmarks()?.tagged(tag, self.save()))
    }

    /// Reads the landmarks, the first time that they are needed.
    fn landmarks(&self) -> Result<&Landmarks> {
        if let Some(landmarks) = self.landmarks.get() {
            return Ok(landmarks);
        }
        let mut all = Vec::new();
        if let Some(id) = self.manifest().section(sections::LANDMARKS) {
            let (file, bytes) = self.bytes(&CustomFile::path(id))?;
            all = CustomFile::decode(&bytes, &file, id)?;
        }
        Ok(self.landmarks.get_or_init(|| Landmarks::new(all)))
    }

    /// What the objects whose origins lie in `area` collide with, as the game has left them.
    pub fn colliders(&self, area: Area) -> Result<Vec<(ObjectId, Placement, Vec<Solid>)>> {
        let catalogue = self.catalogue()?;
        let mut colliders = Vec::new();
        for (id, name, placement) in self.objects(&catalogue, area)? {
            let Some(index) = catalogue.blueprint(&name) else { continue };
            for (inner, file) in catalogue.blueprints[index].colliders() {
                let ColliderFile(solids) = self.read(file)?;
                colliders.push((id, placement.then(&inner), solids));
            }
        }
        Ok(colliders)
    }

    /// Where a baked object stands now, unless the game has destroyed it or taken it out of its zone.
    pub(crate) fn placement_in_zone(&self, object: &BakedObject) -> Option<Placement> {
        if let Some(record) = self.save().record(object.id) {
            if record.origin != Origin::Baked {
                return None;
            }
            if record.placement.is_some() {
                return record.placement;
            }
        }
        // The game's stamps may have moved the ground that it rests on.
        let mut placement = object.placement;
        if let Some(lift) = object.lift
            && let Some(ground) =
                self.terrain().resting_height(placement.position.xz(), Owner::Object(object.id))
        {
            placement.position.y = ground + f64::from(lift);
        }
        Some(placement)
    }
}
