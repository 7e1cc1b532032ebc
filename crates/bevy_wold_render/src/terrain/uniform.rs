//! The uniform that all of the ground's shaders read. `bindings.wgsl` mirrors these structs.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy::render::render_resource::ShaderType;
use wold_terrain::primitives::{BLOCK_TEXELS, CLIPMAP_LEVELS, ClipmapLevel};
use wold_terrain::{MAX_MATERIALS, SlopeRule, SoftRange};

use super::{SeasonUniform, TerrainScene};

/// The most cameras that get a clipmap of the stamps' masks. Any more see those of the others.
pub const MAX_CLIPMAPS: usize = 4;
const MAX_CLIPMAP_LEVELS: usize = MAX_CLIPMAPS * CLIPMAP_LEVELS as usize;

/// Material textures repeat exactly over this many metres, so their coordinates stay small. `materials.wgsl` has it too.
const TEXTURE_PERIOD: f64 = 1024.0;
/// Broad noise repeats over this many metres. It needs less precision, and must not be seen to repeat.
const NOISE_PERIOD: f64 = 65_536.0;
/// How many times larger a material's texture is drawn in the distance.
const FAR_TEXTURE_SIZE: f32 = 9.0;

/// One world's ground in one frame. Positions are relative to the floating origin.
#[derive(ShaderType)]
pub(crate) struct TerrainUniform {
    /// The north-west point of the world's lattice, counted from the anchor.
    pub(crate) first_point: IVec2,
    /// The south-east point of the world's lattice, counted from the anchor.
    pub(crate) last_point: IVec2,
    /// The x and z of the anchor, which is the world's sample nearest to the origin.
    anchor_position: Vec2,
    /// Metres between the samples of the world's grid.
    sample_spacing: f32,
    /// Metres in one step of a tile's heights.
    height_step: f32,
    /// Added to a position, it gives texture coordinates that do not move with the origin.
    texture_offset: Vec2,
    /// Added to a position, it gives noise coordinates that do not move with the origin.
    pub(crate) noise_offset: Vec2,
    /// What this frame's shift of the origin has added to x and z.
    pub(crate) origin_shift: Vec2,
    /// The most pixels that a texel of the normal and colour maps may cover.
    texel_pixels: f32,
    /// A bit for each material whose texture has been uploaded.
    textured_materials: u32,
    /// Metres across a cell of the lattice.
    lattice_spacing: f32,
    /// How many times the grid's cells are halved to give the lattice's.
    refinement: i32,
    /// The most metres by which stamps can lower the ground.
    max_depth: f32,
    clipmap_level_count: u32,
    /// A picture with more rows than this gets the detail of one that has this many.
    max_rows: f32,
    slope_rule_count: u32,
    /// A bit for each material whose texture turns with a road that lays it.
    road_materials: u32,
    pub(crate) season: SeasonUniform,
    materials: [MaterialUniform; MAX_MATERIALS],
    slope_rules: [SlopeRuleUniform; SlopeRule::MAX_COUNT],
    /// The levels of all cameras' clipmaps that are in use, the finest first.
    clipmap_levels: [ClipmapLevelUniform; MAX_CLIPMAP_LEVELS],
}

impl TerrainUniform {
    pub(super) fn new(scene: &TerrainScene) -> Self {
        let grid = &scene.manifest.grid;
        let lattice = scene.lattice();
        let anchor = scene.anchor();
        let origin_in_grid = scene.origin - DVec2::from(grid.origin);

        let mut materials = [MaterialUniform::BARE; MAX_MATERIALS];
        let mut road_materials = 0;
        let layout = scene.materials.layout();
        for (index, material) in scene.manifest.materials.iter().enumerate() {
            road_materials |= u32::from(material.follows_roads) << index;
            let place = layout.places[index];
            materials[index] = MaterialUniform {
                color: material.color.into(),
                roughness: material.roughness,
                near_scale: copies_per_metre(material.repeat),
                far_scale: copies_per_metre(material.repeat * FAR_TEXTURE_SIZE),
                layer: place.layer + u32::from(place.is_large) * MAX_MATERIALS as u32,
                layer_share: place.size as f32 / layout.set_of(place).size as f32,
            };
        }
        let mut slope_rules = [SlopeRuleUniform::default(); SlopeRule::MAX_COUNT];
        for (uniform, rule) in slope_rules.iter_mut().zip(&scene.manifest.slope_rules) {
            *uniform = SlopeRuleUniform::new(rule);
        }
        let mut clipmap_levels = [ClipmapLevelUniform::default(); MAX_CLIPMAP_LEVELS];
        for (uniform, level) in clipmap_levels.iter_mut().zip(scene.clipmap_levels) {
            *uniform = ClipmapLevelUniform::new(level, scene.origin, origin_in_grid);
        }

        Self {
            first_point: IVec2::from(lattice.fine.samples.first) - anchor,
            last_point: IVec2::from(lattice.fine.samples.last) - anchor,
            anchor_position: (lattice.position(anchor.into()) - scene.origin).as_vec2(),
            sample_spacing: grid.spacing as f32,
            height_step: grid.step(),
            texture_offset: (origin_in_grid % TEXTURE_PERIOD).as_vec2(),
            noise_offset: (origin_in_grid % NOISE_PERIOD).as_vec2(),
            origin_shift: scene.origin_shift.xz(),
            texel_pixels: scene.texel_pixels,
            textured_materials: scene.textured_materials,
            lattice_spacing: lattice.fine.spacing as f32,
            refinement: lattice.refinement.into(),
            max_depth: scene.manifest.max_depth,
            clipmap_level_count: scene.clipmap_levels.len() as u32,
            max_rows: scene.max_rows,
            slope_rule_count: scene.manifest.slope_rules.len() as u32,
            road_materials,
            season: scene.season,
            materials,
            slope_rules,
            clipmap_levels,
        }
    }
}

/// The copies in a metre of a texture that is about `metres` wide, and fits [`TEXTURE_PERIOD`] a whole number of times.
fn copies_per_metre(metres: f32) -> f32 {
    let period = TEXTURE_PERIOD as f32;
    (period / metres).round().max(1.0) / period
}

#[derive(Clone, Copy, ShaderType)]
struct MaterialUniform {
    /// The mean linear colour of its texture.
    color: Vec3,
    roughness: f32,
    /// Copies of its texture in a metre, up close.
    near_scale: f32,
    /// Copies of its texture in a metre, in the distance.
    far_scale: f32,
    /// Its layer in its set of textures, with 32 added if that is the large set.
    layer: u32,
    /// The share of that layer's width that one copy of its texture takes.
    layer_share: f32,
}

impl MaterialUniform {
    /// What an index shows that the world has no material for.
    const BARE: Self = Self {
        color: Vec3::splat(0.25),
        roughness: 1.0,
        near_scale: 1.0,
        far_scale: 1.0,
        layer: 0,
        layer_share: 1.0,
    };
}

/// A [`SlopeRule`]. Each range is its start, its end and the width of its soft ends.
#[derive(Clone, Copy, Default, ShaderType)]
struct SlopeRuleUniform {
    degrees: Vec3,
    material: u32,
    height: Vec3,
    strength: f32,
}

impl SlopeRuleUniform {
    fn new(rule: &SlopeRule) -> Self {
        let vector = |range: SoftRange| vec3(range.from, range.to, range.fade);
        Self {
            degrees: vector(rule.degrees),
            material: rule.material.into(),
            height: vector(rule.height),
            strength: rule.strength,
        }
    }
}

#[derive(Clone, Copy, Default, ShaderType)]
struct ClipmapLevelUniform {
    /// The x and z of its north-west texel.
    corner: Vec2,
    /// Its north-west texel, counted from the lattice's point 0,0.
    first_texel: IVec2,
    centre: Vec2,
    texel_metres: f32,
    /// Its weight against the next coarser level, from 0 to 1.
    strength: f32,
    /// Its layer in the masks' texture.
    layer: u32,
    /// Its number in its clipmap, where 0 is the finest.
    number: u32,
    /// The elements of a uniform array are a multiple of 16 bytes apart.
    padding: UVec2,
}

impl ClipmapLevelUniform {
    /// `origin_in_grid` is the floating origin, in metres from the lattice's point 0,0.
    fn new(level: &ClipmapLevel, origin: DVec2, origin_in_grid: DVec2) -> Self {
        let first_texel = IVec2::from(level.blocks.first) * BLOCK_TEXELS;
        Self {
            corner: (first_texel.as_dvec2() * level.texel - origin_in_grid).as_vec2(),
            first_texel,
            centre: (level.centre - origin).as_vec2(),
            texel_metres: level.texel as f32,
            strength: level.strength,
            layer: level.layer,
            number: level.level.into(),
            padding: UVec2::ZERO,
        }
    }
}
