//! Turns a stamp at a placement into primitives.

use glam::{DVec2, Vec2, Vec3, Vec3Swizzles};
use wold_core::{Grid, Placement};

use super::{LEVEL_STEPS_PER_METRE, PrimitiveShape, StampPrimitive};
use crate::Area;
use crate::stamps::polygon::{fan_area, perimeter};
use crate::stamps::{Effect, Owner, Painting, Shape, Stamp, StampError};

/// An unevenly scaled circle becomes a polygon: a square whose corners are doubled this many times.
const ELLIPSE_SUBDIVISIONS: u32 = 4;
/// A circle stays a circle while its larger scale is at most this many times its smaller.
const MAX_CIRCLE_STRETCH: f32 = 1.001;
/// Metres by which a primitive's area reaches past its outline.
pub(super) const AREA_PADDING: f64 = 0.01;

/// A height in metres as the whole steps that a primitive levels to.
pub(super) fn level_steps(metres: f64) -> i32 {
    let max_height = f64::from(Grid::MAX_HEIGHT);
    (metres.clamp(-max_height, max_height) * LEVEL_STEPS_PER_METRE).round() as i32
}

impl Stamp {
    /// The stamp's primitives at `placement`. `materials` are the names of the world's materials,
    /// and one that is not among them is left out.
    pub fn primitives(
        &self,
        owner: Owner,
        placement: &Placement,
        materials: &[String],
    ) -> Result<Vec<StampPrimitive>, StampError> {
        self.check()?;
        let is_in_range = placement.is_finite() && placement.position.length() < 1e9;
        if !is_in_range {
            return Err(StampError::new("at", "its place is not a finite number of metres"));
        }
        let placed = PlacedStamp::new(self, owner, placement, materials);
        let has_extent = placed.transform.min_scale() > 1e-6;
        if !has_extent {
            return Err(StampError::new("scale", "its scale is zero"));
        }

        let primitives = match &self.shape {
            Shape::Circle { radius } => vec![placed.circle(*radius)],
            Shape::Rectangle { size } => vec![placed.rectangle(*size)],
            Shape::Polygon { corners } => vec![placed.polygon(corners.iter().copied())],
            Shape::Painted { size, painting, channels } => {
                placed.painted(*size, painting, channels)
            }
            Shape::Road { points, width } => placed.road(points, *width)?,
        };

        let sizes = primitives.iter().map(|primitive| primitive.area.size());
        let widest = sizes.fold(DVec2::ZERO, DVec2::max).max_element();
        // A turned square's area is wider than its side.
        let fits = widest <= 1.5 * f64::from(Self::MAX_SIZE);
        if !fits {
            let cause = format!("it is {widest:.0} m across, and the limit is {}", Self::MAX_SIZE);
            return Err(StampError::new("scale", cause));
        }
        Ok(primitives)
    }
}

/// The rotation and scale of a placement, as seen from above.
pub(super) struct PlanarTransform {
    /// The unit direction of the stamp's own x axis.
    axis: Vec2,
    /// Along the stamp's own x and z, negative where it is mirrored.
    scale: Vec2,
}

impl PlanarTransform {
    fn of(placement: &Placement) -> Self {
        let right = (placement.rotation * Vec3::X).xz();
        let back = (placement.rotation * Vec3::Z).xz();
        let axis = right.try_normalize().or((-back.perp()).try_normalize()).unwrap_or(Vec2::X);
        // Taking a mirrored matrix apart can leave it upside down, with the mirror in the rotation.
        let mirror = if right.perp_dot(back) < 0.0 { -1.0 } else { 1.0 };
        Self { axis, scale: placement.scale.xz() * Vec2::new(1.0, mirror) }
    }

    /// Scales and turns a point of the stamp into its offset from the stamp's place.
    pub(super) fn apply(&self, point: Vec2) -> Vec2 {
        self.axis.rotate(point * self.scale)
    }

    /// The smaller of the two scales, which applies to lengths that have no direction.
    pub(super) fn min_scale(&self) -> f32 {
        self.scale.abs().min_element()
    }
}

/// A stamp with all that its primitives are made from.
pub(super) struct PlacedStamp<'a> {
    pub(super) stamp: &'a Stamp,
    owner: Owner,
    pub(super) placement: &'a Placement,
    pub(super) transform: PlanarTransform,
    /// The names of the world's materials.
    materials: &'a [String],
}

impl<'a> PlacedStamp<'a> {
    pub(super) fn new(
        stamp: &'a Stamp,
        owner: Owner,
        placement: &'a Placement,
        materials: &'a [String],
    ) -> Self {
        Self { stamp, owner, placement, transform: PlanarTransform::of(placement), materials }
    }

    fn circle(&self, radius: f32) -> StampPrimitive {
        let scale = self.transform.min_scale();
        if self.transform.scale.abs().max_element() > MAX_CIRCLE_STRETCH * scale {
            return self.polygon(unit_circle().into_iter().map(|corner| corner * radius));
        }
        let radius = radius * scale;
        let half = Vec2::splat(radius);
        let shape = PrimitiveShape::Box { axis: Vec2::X, half, round: radius };
        self.with_shape(shape, &[half, -half], radius, 2.0 * radius)
    }

    fn rectangle(&self, size: Vec2) -> StampPrimitive {
        let half = size * self.transform.scale.abs() / 2.0;
        self.with_box_shape(
            PrimitiveShape::Box { axis: self.transform.axis, half, round: 0.0 },
            half,
        )
    }

    fn polygon(&self, local_corners: impl Iterator<Item = Vec2>) -> StampPrimitive {
        let corners: Vec<Vec2> = local_corners.map(|corner| self.transform.apply(corner)).collect();
        let perimeter = perimeter(&corners);
        // This is exact for any polygon whose sides all touch one circle.
        let inradius = 2.0 * fan_area(&corners) / perimeter;
        self.with_shape(PrimitiveShape::Polygon(corners.clone()), &corners, inradius, perimeter)
    }

    /// One primitive for each channel that drives an effect, after one in which red drives all the
    /// effects that are left.
    fn painted(
        &self,
        size: Vec2,
        painting: &Painting,
        channels: &[Option<Effect>; 4],
    ) -> Vec<StampPrimitive> {
        let stamp = self.stamp;
        let axis = self.transform.axis;
        let half = size * self.transform.scale / 2.0;
        let weighted_by = |channel: u8| {
            let shape = PrimitiveShape::Painted { axis, half, painting: painting.id(), channel };
            StampPrimitive { painting: Some(painting.clone()), ..self.with_box_shape(shape, half) }
        };

        let mut primitives = vec![weighted_by(0)];
        for (channel, effect) in (0..).zip(channels) {
            let Some(effect) = effect else { continue };
            let mut driven = StampPrimitive {
                depth: 0.0,
                level: None,
                hole: false,
                tint: 0.0,
                material: None,
                ..weighted_by(channel)
            };
            let rest = &mut primitives[0];
            match effect {
                Effect::Depth => {
                    driven.depth = stamp.depth;
                    rest.depth = 0.0;
                }
                Effect::Level => {
                    driven.level = Some(self.flat_level(stamp.level.unwrap_or(0.0)));
                    rest.level = None;
                }
                Effect::Hole => {
                    driven.hole = true;
                    rest.hole = false;
                }
                Effect::Tint => {
                    driven.tint = if stamp.tint > 0.0 { stamp.tint } else { 1.0 };
                    rest.tint = 0.0;
                }
                Effect::Material(name) => driven.material = self.material(name),
            }
            primitives.push(driven);
        }
        primitives
    }

    /// A primitive with all the stamp's effects, and an empty shape for the caller to replace.
    pub(super) fn effects(&self) -> StampPrimitive {
        let stamp = self.stamp;
        let centre = self.placement.position.xz();
        StampPrimitive {
            owner: self.owner,
            centre,
            shape: PrimitiveShape::Polygon(Vec::new()),
            area: Area::around(centre, 0.0),
            size: 0.0,
            thickness: 0.0,
            soft: 0.0,
            depth: stamp.depth,
            level: stamp.level.map(|above| self.flat_level(above)),
            hole: stamp.hole,
            tint: stamp.tint,
            material: stamp.material.as_deref().and_then(|name| self.material(name)),
            painting: None,
        }
    }

    /// A primitive with all the stamp's effects, whose `shape` lies within the bounds of `corners`.
    /// Its soft edge is no wider than `inradius`, the distance from its outline to its middle.
    fn with_shape(
        &self,
        shape: PrimitiveShape,
        corners: &[Vec2],
        inradius: f32,
        thickness: f32,
    ) -> StampPrimitive {
        let effects = self.effects();
        let area = corners
            .iter()
            .map(|corner| Area::around(effects.centre + corner.as_dvec2(), AREA_PADDING))
            .reduce(|all, one| all.union(&one))
            .unwrap_or(effects.area);
        let soft = match (self.stamp.soft, &shape) {
            (Some(soft), _) => soft * self.transform.min_scale(),
            (None, PrimitiveShape::Painted { .. }) => 0.0,
            (None, _) => inradius / 4.0,
        };
        let size = area.size().max_element() as f32;
        StampPrimitive { shape, area, size, thickness, soft: soft.min(inradius), ..effects }
    }

    /// A primitive with all the stamp's effects, whose `shape` reaches `half` along the stamp's axes.
    fn with_box_shape(&self, shape: PrimitiveShape, half: Vec2) -> StampPrimitive {
        let corners = [Vec2::ONE, Vec2::new(1.0, -1.0), -Vec2::ONE, Vec2::new(-1.0, 1.0)]
            .map(|signs| self.transform.axis.rotate(half * signs));
        let inradius = half.abs().min_element();
        self.with_shape(shape, &corners, inradius, 2.0 * inradius)
    }

    /// The start and end levels of a flat primitive, `above` metres over the stamp's place.
    fn flat_level(&self, above: f32) -> [i32; 2] {
        [level_steps(self.placement.position.y + f64::from(above)); 2]
    }

    /// The index of a material and the stamp's opacity, if the world has that material.
    fn material(&self, name: &str) -> Option<(u8, f32)> {
        let index = self.materials.iter().position(|known| known == name)?;
        Some((index as u8, self.stamp.opacity))
    }
}

/// The corners of a regular polygon on the unit circle. They are found by halving angles, which,
/// unlike sines, gives the same bits on every CPU.
fn unit_circle() -> Vec<Vec2> {
    let mut corners = vec![Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y];
    for _ in 0..ELLIPSE_SUBDIVISIONS {
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        corners = edges.flat_map(|(&from, &to)| [from, (from + to).normalize()]).collect();
    }
    corners
}
