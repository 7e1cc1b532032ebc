//! Gathers the triangles that a tile is built from: the ground, objects' colliders, trunks and rocks.

use std::borrow::Cow;

use glam::{DVec3, Vec3, Vec3A, Vec3Swizzles};
use parry3d::shape::Cuboid;
use parry3d::transformation::try_convex_hull;
use wold_baked::{BakedWorld, NearbyObject};
use wold_core::{ObjectId, Placement, Result};
use wold_mesh::Solid;
use wold_terrain::Area;

use crate::marks::world_from_object;

/// The most metres by which the triangles stray from stamped ground.
const GROUND_TOLERANCE: f64 = 0.05;
/// A trunk or a rock collides up to this many metres from its foot.
pub(crate) const PLANT_REACH: f64 = 8.0;

/// All that can be stood on or run into in an area.
pub(super) struct Geometry {
    pub(super) area: Area,
    /// The place that the triangles count from: the area's north-west corner, at a whole metre's height.
    pub(super) origin: DVec3,
    /// Each is anticlockwise from outside.
    pub(super) triangles: Vec<[Vec3A; 3]>,
    /// The objects and planted trees that it has, or would have if they were there.
    pub(super) objects: Vec<ObjectId>,
}

/// Whether an object has a collider that may reach into an area.
pub(crate) fn may_collide_in(object: &NearbyObject, area: Area) -> bool {
    let radius = object.blueprint.radius * object.placement.max_scale();
    area.distance(object.placement.position.xz()) <= f64::from(radius)
        && object.blueprint.colliders().next().is_some()
}

impl Geometry {
    pub(super) fn gather(world: &BakedWorld, area: Area) -> Result<Self> {
        let terrain = world.terrain();
        let height = terrain.untouched_height(terrain.nearest_inside(area.centre()));
        let origin = DVec3::new(area.low.x, height.unwrap_or(0.0).round(), area.low.y);
        let mut geometry = Self { area, origin, triangles: Vec::new(), objects: Vec::new() };

        let ground = terrain.triangles(area, GROUND_TOLERANCE, origin);
        for corners in &ground.indices {
            geometry.triangles.push(corners.map(|index| ground.positions[index as usize].into()));
        }
        world.visit_objects_near(
            area,
            |object| may_collide_in(object, area),
            |object| geometry.add_object(world, object),
        )?;
        for plant in world.vegetation(area.grown(PLANT_REACH))? {
            if let Some(solid) = &plant.solid {
                geometry.objects.push(plant.id);
                geometry.add_solid(solid, plant.placement);
            }
        }
        Ok(geometry)
    }

    fn add_object(&mut self, world: &BakedWorld, object: &NearbyObject) -> Result<()> {
        self.objects.push(object.id);
        if !object.is_there {
            return Ok(());
        }
        for (inner, file) in object.blueprint.colliders() {
            for solid in &world.collider_file(file)?.0 {
                self.add_solid(solid, object.placement.then(&inner));
            }
        }
        Ok(())
    }

    fn add_solid(&mut self, solid: &Solid, placement: Placement) {
        let within_area = Placement { position: placement.position - self.origin, ..placement };
        let area_from_model = world_from_object(within_area);
        let place = |point: Vec3| area_from_model.transform_point3(point.as_dvec3()).as_vec3a();
        let size = self.area.size().as_vec2();
        let reaches_area = |corners: &[Vec3A]| {
            let low = corners.iter().copied().fold(Vec3A::INFINITY, Vec3A::min);
            let high = corners.iter().copied().fold(Vec3A::NEG_INFINITY, Vec3A::max);
            low.xz().cmple(size).all() && high.xz().min_element() >= 0.0
        };
        // Working out a hull's faces costs more than this.
        if let Solid::Hull(points) = solid
            && !reaches_area(&points.iter().copied().map(place).collect::<Vec<_>>())
        {
            return;
        }

        let (positions, triangles) = triangles_of(solid);
        let positions: Vec<Vec3A> = positions.iter().copied().map(place).collect();
        for indices in triangles.iter() {
            let mut corners = indices.map(|index| positions[index as usize]);
            if placement.is_mirrored() {
                corners.reverse();
            }
            if reaches_area(&corners) {
                self.triangles.push(corners);
            }
        }
    }
}

/// The vertices and triangles of a shape's surface.
fn triangles_of(solid: &Solid) -> (Cow<'_, [Vec3]>, Cow<'_, [[u32; 3]]>) {
    let (positions, triangles) = match solid {
        Solid::Mesh { positions, triangles } => return (positions.into(), triangles.into()),
        Solid::Box { centre, size } => {
            let (corners, triangles) = Cuboid::new(*size / 2.0).to_trimesh();
            (corners.into_iter().map(|corner| corner + *centre).collect(), triangles)
        }
        // Physics gives no collider to points that have no hull either.
        Solid::Hull(points) => try_convex_hull(points).unwrap_or_default(),
        _ => Default::default(),
    };
    (positions.into(), triangles.into())
}
