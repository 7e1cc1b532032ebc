//! The ground that objects cover, which plants and scattered things keep out of.

use glam::{BVec3, DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::{Condition, ContentId, Outline, Placement, Result};
use wold_source::layers::{LayerFile, Layers, Object, ZoneShare};
use wold_terrain::Area;
use wold_terrain::primitives::SpatialIndex;

use crate::objects::Library;

/// The ground that one model of an object covers.
pub(crate) struct Footprint<'a> {
    pub(crate) outline: Outline,
    /// What must hold for the object to be there.
    pub(crate) condition: Option<&'a Condition>,
    /// Whether scattered plants keep out of the object.
    pub(crate) clears_plants: bool,
}

/// Finds the footprints of `[[object]]`s, and reads only the layer files that have some nearby.
pub(crate) struct Footprints<'a> {
    library: &'a Library,
    groups: SpatialIndex<ObjectGroup<'a>>,
}

/// The objects that one layer file gives to one zone.
struct ObjectGroup<'a> {
    file: &'a LayerFile,
    share: &'a ZoneShare,
    /// A rectangle that holds all of their footprints.
    area: Area,
}

impl<'a> Footprints<'a> {
    pub(super) fn new(layers: &'a Layers, library: &'a Library) -> Self {
        let mut groups = SpatialIndex::default();
        for file in layers.files() {
            let radius_of =
                |source| library.blueprint(source).map_or(0.0, |blueprint| blueprint.radius);
            let radii: Vec<f32> = file.sources().iter().map(radius_of).collect();
            for share in file.shares().values() {
                let radius =
                    share.sources.iter().map(|&source| radii[source as usize]).fold(0.0, f32::max);
                if radius > 0.0 {
                    let [low, high] = share.bounds;
                    // A box's corners lie further out than any point of its model.
                    let area = Area { low, high }.grown(f64::from(2.0 * radius * share.max_scale));
                    groups.insert(
                        area,
                        area.size().max_element() as f32,
                        ObjectGroup { file, share, area },
                    );
                }
            }
        }
        Self { library, groups }
    }

    /// Rectangles that together hold every footprint.
    pub(crate) fn areas(&self) -> impl Iterator<Item = Area> {
        self.groups.items().map(|group| group.area)
    }

    /// A hash that changes whenever a footprint in `area` does.
    pub(crate) fn hash(&self, area: Area) -> ContentId {
        let mut hashes = Vec::new();
        self.groups.visit(area, 0.0, |ObjectGroup { file, share, .. }| {
            let sources = share.sources.iter().map(|&source| &file.sources()[source as usize]);
            let blueprints: Vec<_> =
                sources.map(|source| self.library.blueprint_hash(source)).collect();
            hashes.push(ContentId::of_value(&(share.digest, file.condition(), blueprints)));
        });
        hashes.sort_unstable();
        ContentId::of_all(hashes)
    }

    /// The footprints that may overlap `area`.
    pub(crate) fn within(&self, area: Area) -> Result<Vec<Footprint<'a>>> {
        let mut groups = Vec::new();
        self.groups.visit(area, 0.0, |group| groups.push(group));
        let mut footprints = Vec::new();
        for &ObjectGroup { file, share, .. } in groups {
            let objects = file.objects()?;
            for object in share.objects.iter().map(|&index| &objects[index as usize]) {
                for outline in outlines_of(self.library, object, area) {
                    footprints.push(Footprint {
                        outline,
                        condition: file.condition(),
                        clears_plants: object.clears_plants,
                    });
                }
            }
        }
        Ok(footprints)
    }
}

/// The eight corners of a box, once it has a placement.
pub(crate) fn corners_of([low, high]: [Vec3; 2], placement: &Placement) -> [DVec3; 8] {
    std::array::from_fn(|index| {
        let corner =
            Vec3::select(BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0), high, low);
        placement.position + (placement.rotation * (corner * placement.scale)).as_dvec3()
    })
}

/// The rectangle on the map around each of an object's models, unless it lies outside `area`.
pub(crate) fn outlines_of(library: &Library, object: &Object, area: Area) -> Vec<Outline> {
    let boxes = library
        .blueprint(&object.source)
        .into_iter()
        .flat_map(|blueprint| library.boxes(blueprint));
    let outlines = boxes.map(|(inner, bounds)| {
        let placement = object.placement.then(&inner);
        // The rectangle is turned as the model is.
        let axis = (placement.rotation * Vec3::X).xz().as_dvec2().normalize_or(DVec2::X);
        let inverse = DVec2::new(axis.x, -axis.y);
        let turned = corners_of(bounds, &placement).map(|corner| inverse.rotate(corner.xz()));
        let [low, high] = Outline(turned.to_vec()).bounds();
        let Outline(corners) = Outline::rectangle(low, high);
        Outline(corners.into_iter().map(|corner| axis.rotate(corner)).collect())
    });
    let overlaps = |outline: &Outline| {
        let [low, high] = outline.bounds();
        area.overlaps(&Area { low, high })
    };
    outlines.filter(overlaps).collect()
}
