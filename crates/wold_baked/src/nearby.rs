//! Finds the objects that reach into a small area, quickly enough to be asked for each tile of a navigation mesh.

use std::sync::{Arc, OnceLock};

use quick_cache::sync::Cache;
use wold_core::{ContentId, ObjectId, Placement, Properties, Result};
use wold_format::{Blueprint, Catalogue, ColliderFile, ZoneFile, ZoneInfo};
use wold_save::Origin;
use wold_save::fields::merge_properties;
use wold_terrain::Area;

use crate::BakedWorld;

const CACHED_ZONES: usize = 64;
const CACHED_COLLIDERS: usize = 256;
const CACHED_OBJECTS: usize = 4096;

/// The objects' files that a [`BakedWorld`] has read lately.
#[derive(Debug)]
pub(crate) struct ObjectCache {
    /// With it, the area that the objects of each zone reach.
    catalogue: OnceLock<(Catalogue, Vec<Area>)>,
    zones: Cache<ContentId, Arc<ZoneFile>>,
    colliders: Cache<ContentId, Arc<ColliderFile>>,
    /// The baked objects that have been looked for by their ids.
    found: Cache<ObjectId, Option<Arc<FoundObject>>>,
}

/// An object as it was baked.
#[derive(Debug)]
struct FoundObject {
    prefab: String,
    properties: Properties,
    placement: Placement,
}

impl Default for ObjectCache {
    fn default() -> Self {
        Self {
            catalogue: OnceLock::new(),
            zones: Cache::new(CACHED_ZONES),
            colliders: Cache::new(CACHED_COLLIDERS),
            found: Cache::new(CACHED_OBJECTS),
        }
    }
}

/// An object that [`BakedWorld::visit_objects_near`] has found.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NearbyObject<'a> {
    /// What games and saves know it by.
    pub id: ObjectId,
    /// What it is a copy of.
    pub blueprint: &'a Blueprint,
    /// Where it stands, or where it stood if it is not there.
    pub placement: Placement,
    /// Its components, before the game's changes to them.
    pub properties: &'a Properties,
    /// It is `false` for a baked object that is destroyed, has moved away, or is kept away by a switch.
    pub is_there: bool,
}

/// The area that the models and volumes of a zone's objects reach.
fn reach_of(zone: &ZoneInfo) -> Area {
    let [low, high] = zone.outline.bounds();
    // A zone's heights span the bounding sphere of each of its objects.
    let [bottom, top] = zone.heights;
    Area { low, high }.grown(f64::from(top - bottom) / 2.0)
}

impl BakedWorld {
    /// The world's zones, prefabs and resources, which are read once and then kept.
    pub fn cached_catalogue(&self) -> Result<&Catalogue> {
        Ok(&self.catalogue_and_reaches()?.0)
    }

    /// The objects of a zone, as they were baked.
    pub fn zone_file(&self, zone: &ZoneInfo) -> Result<Arc<ZoneFile>> {
        let (id, _bytes) = zone.file;
        self.objects.zones.get_or_insert_with(&id, || self.read(id).map(Arc::new))
    }

    /// The shapes in one of the files that [`Blueprint::colliders`] names.
    pub fn collider_file(&self, id: ContentId) -> Result<Arc<ColliderFile>> {
        self.objects.colliders.get_or_insert_with(&id, || self.read(id).map(Arc::new))
    }

    /// The zones that have an object whose model or volume may reach into `area`.
    pub fn zones_near(&self, area: Area) -> Result<impl Iterator<Item = &ZoneInfo>> {
        let (catalogue, reaches) = self.catalogue_and_reaches()?;
        let zones = catalogue.zones.iter().zip(reaches);
        Ok(zones.filter(move |(_, reach)| reach.overlaps(&area)).map(|(zone, _)| zone))
    }

    /// Calls `each` for every object whose model or volume reaches into `area`, and that `is_wanted`.
    ///
    /// `is_wanted` gets many more objects, in the place that they were baked or put, and must pick among them.
    pub fn visit_objects_near(
        &self,
        area: Area,
        is_wanted: impl Fn(&NearbyObject) -> bool,
        mut each: impl FnMut(&NearbyObject) -> Result<()>,
    ) -> Result<()> {
        let catalogue = self.cached_catalogue()?;
        let blueprint_of = |name: &str| Some(&catalogue.blueprints[catalogue.blueprint(name)?]);

        for zone in self.zones_near(area)? {
            let file = self.zone_file(zone)?;
            let blueprints: Vec<Option<&Blueprint>> =
                file.blueprints.iter().map(|name| blueprint_of(name)).collect();
            for baked in &file.objects {
                let Some(blueprint) = blueprints[baked.blueprint as usize] else { continue };
                let mut object = NearbyObject {
                    id: baked.id,
                    blueprint,
                    placement: baked.placement,
                    properties: &file.properties[baked.properties as usize],
                    is_there: false,
                };
                if !is_wanted(&object) {
                    continue;
                }
                // One that has moved while it was not spawned is among those of the save.
                if let Some(placement) = self.placement_in_zone(baked) {
                    let record = self.save().record(baked.id);
                    object.is_there = record.is_none_or(|record| record.placement.is_none());
                    object.placement = if object.is_there { placement } else { baked.placement };
                }
                each(&object)?;
            }
        }

        let mut outcome = Ok(());
        for (id, record) in self.save().records() {
            if record.placement.is_some() {
                self.visit_changed_object(id, |object| {
                    if outcome.is_ok() && is_wanted(object) {
                        outcome = each(object);
                    }
                })?;
            }
        }
        outcome
    }

    /// Calls `visit` for an object that the game has placed, moved or given a component, as it is now.
    ///
    /// The first call for a baked object that has not been adopted looks through every zone.
    pub fn visit_changed_object(
        &self,
        id: ObjectId,
        visit: impl FnOnce(&NearbyObject),
    ) -> Result<()> {
        let Some(record) = self.save().record(id) else { return Ok(()) };
        let baked = if record.origin == Origin::Baked { self.find_baked_object(id)? } else { None };
        let (prefab, own_properties) = match (&record.origin, &baked) {
            (Origin::Placed(prefab), _) => (prefab, None),
            (Origin::Adopted(adoption), _) => (&adoption.prefab, Some(&adoption.properties)),
            (_, Some(baked)) => (&baked.prefab, Some(&baked.properties)),
            _ => return Ok(()),
        };
        let catalogue = self.cached_catalogue()?;
        let placement = record.placement.or(baked.as_ref().map(|baked| baked.placement));
        if let Some((index, placement)) = catalogue.blueprint(prefab).zip(placement) {
            let blueprint = &catalogue.blueprints[index];
            let merged = own_properties.map(|own| merge_properties(&blueprint.properties, own));
            let properties = merged.as_ref().unwrap_or(&blueprint.properties);
            visit(&NearbyObject { id, blueprint, placement, properties, is_there: true });
        }
        Ok(())
    }

    /// Looks through every zone for an object, and remembers the answer.
    fn find_baked_object(&self, id: ObjectId) -> Result<Option<Arc<FoundObject>>> {
        self.objects.found.get_or_insert_with(&id, || {
            for zone in &self.cached_catalogue()?.zones {
                let file = self.zone_file(zone)?;
                if let Some(object) = file.objects.iter().find(|object| object.id == id) {
                    return Ok(Some(Arc::new(FoundObject {
                        prefab: file.blueprints[object.blueprint as usize].clone(),
                        properties: file.properties[object.properties as usize].clone(),
                        placement: object.placement,
                    })));
                }
            }
            Ok(None)
        })
    }

    fn catalogue_and_reaches(&self) -> Result<&(Catalogue, Vec<Area>)> {
        if let Some(cached) = self.objects.catalogue.get() {
            return Ok(cached);
        }
        let catalogue = self.catalogue()?;
        let reaches = catalogue.zones.iter().map(reach_of).collect();
        Ok(self.objects.catalogue.get_or_init(|| (catalogue, reaches)))
    }
}
