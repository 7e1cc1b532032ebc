//! Puts a stamp in its place.

use glam::{DVec2, Vec2, Vec3, Vec3Swizzles};
use wold_core::{Grid, Placement};

use super::{Form, LEVEL_STEPS, Mark, road};
use crate::Area;
use crate::stamps::{Effect, Owner, Shape, Stamp, StampFault, check::measure};

/// How many times a square's corners double, in the polygon that stands for an unevenly scaled circle.
const ELLIPSE_HALVINGS: u32 = 4;

pub(super) fn level_steps(metres: f64) -> i32 {
    let most = f64::from(Grid::MAX_HEIGHT);
    (metres.clamp(-most, most) * LEVEL_STEPS).round() as i32
}

/// How a stamp lies on the map.
pub(super) struct Frame {
    axis: Vec2,
    scale: Vec2,
}

impl Frame {
    fn of(placement: &Placement) -> Self {
        let (right, back) =
            ((placement.rotation * Vec3::X).xz(), (placement.rotation * Vec3::Z).xz());
        let axis = right.try_normalize().or((-back.perp()).try_normalize()).unwrap_or(Vec2::X);
        // Taking a mirrored matrix apart can leave it upside down, with the mirror in the rotation.
        let mirror = if right.perp_dot(back) < 0.0 { -1.0 } else { 1.0 };
        Self { axis, scale: placement.scale.xz() * Vec2::new(1.0, mirror) }
    }

    pub(super) fn offset(&self, point: Vec2) -> Vec2 {
        self.axis.rotate(point * self.scale)
    }

    /// What lengths with no direction are multiplied by.
    pub(super) fn factor(&self) -> f32 {
        self.scale.abs().min_element()
    }
}

impl Stamp {
    /// Its marks at `placement`. A material that is not among `materials` is left out.
    #[doc(hidden)]
    pub fn marks(
        &self,
        owner: Owner,
        placement: &Placement,
        materials: &[String],
    ) -> Result<Vec<Mark>, StampFault> {
        self.check()?;
        StampFault::unless(
            placement.is_finite() && placement.position.length() < 1e9,
            "at",
            || "its place is not a finite number of metres".into(),
        )?;
        let frame = Frame::of(placement);
        StampFault::unless(frame.factor() > 1e-6, "scale", || "its scale is zero".into())?;
        let material = |name: &str| {
            materials
                .iter()
                .position(|known| known == name)
                .map(|index| (index as u8, self.opacity))
        };
        let centre = placement.position.xz();
        let level = |above: f32| [level_steps(placement.position.y + f64::from(above)); 2];
        let plain = Mark {
            owner,
            centre,
            form: Form::Polygon(Vec::new()),
            area: Area::around(centre, 0.0),
            size: 0.0,
            thickness: 0.0,
            soft: 0.0,
            depth: self.depth,
            level: self.level.map(level),
            hole: self.hole,
            tint: self.tint,
            material: self.material.as_deref().and_then(material),
            painting: None,
        };
        let shaped = |form: Form, corners: &[Vec2], inradius: f32, thickness: f32| {
            let area = corners
                .iter()
                .map(|corner| Area::around(centre + corner.as_dvec2(), 0.01))
                .reduce(|all, one| all.union(&one))
                .unwrap_or(plain.area);
            let usual = if matches!(form, Form::Painted { .. }) { 0.0 } else { inradius / 4.0 };
            let soft = self.soft.map_or(usual, |soft| soft * frame.factor()).min(inradius);
            Mark {
                form,
                area,
                size: area.size().max_element() as f32,
                thickness,
                soft,
                ..plain.clone()
            }
        };
        let boxed = |form: Form, half: Vec2| {
            let corners = [Vec2::ONE, Vec2::new(1.0, -1.0), -Vec2::ONE, Vec2::new(-1.0, 1.0)]
                .map(|signs| frame.axis.rotate(half * signs));
            shaped(form, &corners, half.abs().min_element(), 2.0 * half.abs().min_element())
        };
        let polygon = |corners: Vec<Vec2>| {
            let (area, length) = measure(&corners);
            shaped(Form::Polygon(corners.clone()), &corners, 2.0 * area / length, length)
        };
        let marks = match &self.shape {
            Shape::Circle { radius }
                if frame.scale.abs().max_element() > 1.001 * frame.factor() =>
            {
                vec![polygon(
                    unit_circle()
                        .into_iter()
                        .map(|corner| frame.offset(corner * *radius))
                        .collect(),
                )]
            }
            Shape::Circle { radius } => {
                let round = radius * frame.factor();
                let half = Vec2::splat(round);
                vec![shaped(
                    Form::Box { axis: Vec2::X, half, round },
                    &[half, -half],
                    round,
                    2.0 * round,
                )]
            }
            Shape::Rectangle { size } => {
                let half = *size * frame.scale.abs() / 2.0;
                vec![boxed(Form::Box { axis: frame.axis, half, round: 0.0 }, half)]
            }
            Shape::Polygon { corners } => {
                vec![polygon(corners.iter().map(|&corner| frame.offset(corner)).collect())]
            }
            Shape::Painted { size, painting, channels } => {
                let half = *size * frame.scale / 2.0;
                let of_channel = |channel: u8| Mark {
                    painting: Some(painting.clone()),
                    ..boxed(
                        Form::Painted { axis: frame.axis, half, painting: painting.id(), channel },
                        half,
                    )
                };
                let mut marks = vec![of_channel(0)];
                for (channel, effect) in (0..)
                    .zip(channels)
                    .filter_map(|(channel, effect)| Some((channel, effect.as_ref()?)))
                {
                    let mut own = Mark {
                        depth: 0.0,
                        level: None,
                        hole: false,
                        tint: 0.0,
                        material: None,
                        ..of_channel(channel)
                    };
                    let rest = &mut marks[0];
                    match effect {
                        Effect::Depth => (own.depth, rest.depth) = (self.depth, 0.0),
                        Effect::Level => {
                            (own.level, rest.level) = (Some(level(self.level.unwrap_or(0.0))), None)
                        }
                        Effect::Hole => (own.hole, rest.hole) = (true, false),
                        Effect::Tint => {
                            (own.tint, rest.tint) =
                                (if self.tint > 0.0 { self.tint } else { 1.0 }, 0.0)
                        }
                        Effect::Material(name) => own.material = material(name),
                    }
                    marks.push(own);
                }
                marks
            }
            Shape::Road { points, width } => {
                road::marks(self, points, *width, (placement, &frame), &plain)?
            }
        };
        let widest =
            marks.iter().map(|mark| mark.area.size()).fold(DVec2::ZERO, DVec2::max).max_element();
        // A turned square's area is wider than its side.
        StampFault::unless(widest <= 1.5 * f64::from(Self::MAX_SIZE), "scale", || {
            format!("it is {widest:.0} m across, and the limit is {}", Self::MAX_SIZE)
        })?;
        Ok(marks)
    }
}

/// By halving angles, which gives the same bits on every processor.
fn unit_circle() -> Vec<Vec2> {
    (0..ELLIPSE_HALVINGS).fold(vec![Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y], |corners, _| {
        corners
            .iter()
            .zip(corners.iter().cycle().skip(1))
            .flat_map(|(&from, &to)| [from, (from + to).normalize()])
            .collect()
    })
}
