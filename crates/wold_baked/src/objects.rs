//! The objects of a baked world, as the game has left them.

use glam::Vec3Swizzles;
use wold_core::{ObjectId, Placement, Result};
use wold_format::{BakedObject, Catalogue, ColliderFile, ZoneFile, sections};
use wold_mesh::Solid;
use wold_save::Origin;
use wold_terrain::Area;
use wold_terrain::stamps::Owner;

use crate::BakedWorld;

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
        let mut objects = Vec::new();
        for zone in &catalogue.zones {
            let [low, high] = zone.outline.bounds();
            if !area.overlaps(&Area { low, high }) {
                continue;
            }
            let (zone_file, _bytes) = zone.file;
            let file: ZoneFile = self.read(zone_file)?;
            for object in &file.objects {
                if let Some(placement) = self.placement_in_zone(object) {
                    let blueprint = file.blueprints[object.blueprint as usize].clone();
                    objects.push((object.id, blueprint, placement));
                }
            }
        }
        for (id, record) in self.save().records() {
            if let Some((prefab, placement)) = record.loose() {
                objects.push((id, prefab.to_owned(), placement));
            }
        }
        objects.retain(|(_, _, placement)| area.distance(placement.position.xz()) == 0.0);
        Ok(objects)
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
    fn placement_in_zone(&self, object: &BakedObject) -> Option<Placement> {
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
