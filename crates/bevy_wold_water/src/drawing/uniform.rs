//! Tells the water's shader of the sky, the wind, the sea and the cameras that are under water.

use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy::render::render_resource::ShaderType;
use bevy_wold_world::{Quality, Wind, WorldOrigin};
use wold_water::{SeaBed, Waves};

use crate::sea::ActiveSea;
use crate::{SkyOverWater, Water, WaterSettings};

/// Ripples repeat exactly over this many metres, so that a shift of the origin does not move them.
const RIPPLE_PERIOD: f64 = 4096.0;
/// The most cameras that can be under water at once. `bindings.wgsl` has the same number.
const MAX_DIVERS: usize = 4;
/// A camera this many metres above water may have some of its near plane beneath it.
const DIVING_HEIGHT: f32 = 0.3;
/// No wave's crest is this many metres above the sea's level. `water.wgsl` has the same number.
const MAX_WAVE_HEIGHT: f32 = 1.5;

/// The struct `Water` of `bindings.wgsl`, which describes each field.
#[derive(ShaderType, Clone, Copy, Default, PartialEq)]
pub(super) struct WaterUniform {
    waves: [Vec4; Waves::COUNT],
    amplitudes: [Vec4; Waves::COUNT.div_ceil(4)],
    divers: [Vec4; MAX_DIVERS],
    zenith_color: Vec3,
    has_sky_colors: u32,
    horizon_color: Vec3,
    reflection_steps: u32,
    wind: Vec2,
    ripple_offset: Vec2,
    world_center: Vec2,
    world_half_size: Vec2,
    sea_bed_corner: Vec2,
    sea_bed_square: f32,
    sea_level: f32,
    sea_clarity: f32,
    inland_clarity: f32,
    pub(super) diver_count: u32,
}

/// All that the uniform follows from, but for the sea's map.
#[derive(SystemParam)]
pub(super) struct UniformInputs<'w, 's> {
    cameras: Query<'w, 's, &'static GlobalTransform, With<Camera3d>>,
    water: Water<'w, 's>,
    pub(super) sea: Res<'w, ActiveSea>,
    sky: Res<'w, SkyOverWater>,
    settings: Res<'w, WaterSettings>,
    wind: Res<'w, Wind>,
    quality: Res<'w, Quality>,
    origin: Res<'w, WorldOrigin>,
}

impl UniformInputs<'_, '_> {
    /// This frame's uniform, with the map of the sea's `bed` if there is one.
    pub(super) fn uniform(&self, bed: Option<&SeaBed>) -> WaterUniform {
        let origin = self.origin.0;
        let [zenith_color, horizon_color] = self.sky.colors.unwrap_or_default();
        let (center, size) =
            self.sea.world.map_or((origin, DVec2::ZERO), |(_, area)| (area.centre(), area.size()));
        let mut uniform = WaterUniform {
            zenith_color,
            horizon_color,
            has_sky_colors: self.sky.colors.is_some().into(),
            reflection_steps: if self.settings.reflections {
                self.quality.pick([0, 8, 12, 24])
            } else {
                0
            },
            // Unlike `clamp`, this turns NaN into a calm.
            wind: *self.wind.direction
                * if self.wind.strength > 0.0 { self.wind.strength.min(1.0) } else { 0.0 },
            ripple_offset: (origin % RIPPLE_PERIOD).as_vec2(),
            world_center: (center - origin).as_vec2(),
            world_half_size: size.as_vec2() / 2.0,
            sea_level: self.sea.level.unwrap_or(f32::MIN),
            sea_clarity: self.sea.clarity,
            inland_clarity: self.settings.clarity.max(0.01),
            ..default()
        };
        for (index, wave) in self.sea.waves.0.iter().enumerate() {
            let cycles_at_origin = wave.wave_number.dot(origin).fract();
            uniform.waves[index] =
                wave.wave_number.extend(wave.frequency).extend(cycles_at_origin).as_vec4();
            uniform.amplitudes[index / 4][index % 4] = wave.amplitude;
        }
        if let Some(bed) = bed {
            uniform.sea_bed_corner = (bed.corner - origin).as_vec2();
            uniform.sea_bed_square = bed.square_size as f32;
        }
        for (slot, diver) in uniform.divers.iter_mut().zip(self.divers()) {
            *slot = diver;
            uniform.diver_count += 1;
        }
        uniform
    }

    /// The position of each camera that is in or just above water that is drawn, and the height of the surface there.
    fn divers(&self) -> impl Iterator<Item = Vec4> {
        self.cameras.iter().filter_map(|transform| {
            let eye = transform.translation();
            let here = self.water.sample(eye.xz())?;
            let is_at_sea =
                self.sea.level.is_some_and(|level| here.surface < level + MAX_WAVE_HEIGHT);
            let draws_sea = self.settings.draws_sea && !self.sky.is_hidden;
            let is_drawn = if is_at_sea { draws_sea } else { self.settings.draws_inland_water };
            (is_drawn && here.depth_of(eye.y)? > -DIVING_HEIGHT).then_some(eye.extend(here.surface))
        })
    }
}
