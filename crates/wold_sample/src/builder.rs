//! Builds a model from boxes, polygons and shapes of revolution.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Affine3A, Mat3, Vec2, Vec3, vec3};
use wold_mesh::tools::{EncodedImage, Scene, write_glb};
use wold_mesh::{
    Alpha, Geometry, Light, LightKind, Material, MeshPrimitive, Node, TextureMap, TextureSlot,
};

use crate::math::{axes_along, axes_up_slope, rotation_y};
use crate::surfaces::{Surface, TEXTURE_METRES};

/// What a face of a building is made of.
#[derive(Clone, Copy)]
pub(crate) struct Paint {
    pub(crate) surface: Surface,
    /// A linear colour that multiplies the surface's texture.
    pub(crate) tint: Vec3,
}

impl Paint {
    pub(crate) const fn new(surface: Surface, tint: Vec3) -> Self {
        Self { surface, tint }
    }
}

pub(crate) const STONE: Paint = Paint::new(Surface::Stone, Vec3::ONE);
pub(crate) const TIMBER: Paint = Paint::new(Surface::Wood, vec3(0.3, 0.27, 0.26));
pub(crate) const PLANKS: Paint = Paint::new(Surface::Wood, vec3(0.85, 0.88, 0.92));
pub(crate) const CLAY: Paint = Paint::new(Surface::Tile, vec3(0.58, 0.22, 0.12));
pub(crate) const SLATE: Paint = Paint::new(Surface::Tile, vec3(0.2, 0.24, 0.3));
pub(crate) const THATCH: Paint = Paint::new(Surface::Thatch, Vec3::ONE);
/// Glass, and the dark behind an opening.
pub(crate) const DARK: Paint = Paint::new(Surface::Wood, vec3(0.05, 0.1, 0.24));

/// The linear colour of a flame's light.
const FLAME_COLOR: [f32; 3] = [1.0, 0.52, 0.17];

/// A corner of a face, in the builder's current frame.
struct Corner {
    position: Vec3,
    normal: Vec3,
    /// The texture coordinates, in metres.
    uv: Vec2,
}

/// A building under construction.
pub(crate) struct Builder {
    /// What is drawn, with one primitive for each surface.
    parts: BTreeMap<Surface, Geometry>,
    water: Geometry,
    /// Panes that glow at night.
    glow: Geometry,
    /// Where each flame is.
    flames: Vec<Vec3>,
    /// Each becomes a node whose name ends in `-col`.
    colliders: Vec<Geometry>,
    /// The transform from the current frame to the model's.
    frame: Affine3A,
}

impl Builder {
    /// A building with all that `build` adds to it.
    pub(crate) fn of(build: impl FnOnce(&mut Self)) -> Self {
        let mut builder = Self {
            parts: BTreeMap::new(),
            water: Geometry::default(),
            glow: Geometry::default(),
            flames: Vec::new(),
            colliders: Vec::new(),
            frame: Affine3A::IDENTITY,
        };
        build(&mut builder);
        builder
    }

    /// Runs `build` in a frame that has these axes and this origin within the current one.
    pub(crate) fn within(&mut self, axes: Mat3, origin: Vec3, build: impl FnOnce(&mut Self)) {
        let outer = self.frame;
        self.frame = outer * Affine3A::from_mat3_translation(axes, origin);
        build(self);
        self.frame = outer;
    }

    /// What `build` makes in stone, in the current frame. It is not added to the model.
    fn build_apart(&self, build: impl FnOnce(&mut Self)) -> Geometry {
        let mut built = Self::of(|builder| {
            builder.frame = self.frame;
            build(builder);
        });
        built.parts.remove(&Surface::Stone).unwrap_or_default()
    }

    /// Makes what `build` makes in stone a collider, which is not drawn.
    pub(crate) fn collider(&mut self, build: impl FnOnce(&mut Self)) {
        self.colliders.push(self.build_apart(build));
    }

    /// Adds a box that is drawn, and is a collider too.
    pub(crate) fn solid_block(&mut self, paint: Paint, foot: Vec3, size: Vec3) {
        self.block(paint, foot, size);
        self.collider(|builder| builder.block(STONE, foot, size));
    }

    /// Sets the model's polygon of still water.
    pub(crate) fn water(&mut self, corners: &[Vec3]) {
        self.water = self.build_apart(|builder| builder.polygon(STONE, corners));
    }

    /// Makes what `build` makes in stone a dark pane, which glows at night.
    pub(crate) fn glowing(&mut self, build: impl FnOnce(&mut Self)) {
        let pane = self.build_apart(build);
        append(&mut self.glow, pane);
    }

    /// Adds a lantern with a flame in it, which stands on `foot`.
    pub(crate) fn lantern(&mut self, foot: Vec3) {
        self.glowing(|builder| {
            builder.lathe(STONE, foot, 6, &[(0.0, 0.0), (0.1, 0.0), (0.14, 0.3)])
        });
        let cap = [(0.0, 0.0), (0.19, 0.0), (0.02, 0.15), (0.02, 0.22)];
        self.lathe(DARK, foot + Vec3::Y * 0.3, 6, &cap);
        self.flames.push(self.frame.transform_point3(foot + Vec3::Y * 0.12));
    }

    /// Builds on each wall of a rectangle, starting with the front at +z. In each call x runs
    /// along the wall from its middle, and z out of it. `build` gets the wall's number and length.
    pub(crate) fn on_walls(
        &mut self,
        size: Vec2,
        y: f32,
        mut build: impl FnMut(&mut Self, usize, f32),
    ) {
        for wall in 0..4 {
            let axes = rotation_y(wall as f32 * FRAC_PI_2);
            let [length, depth] = if wall % 2 == 0 { [size.x, size.y] } else { [size.y, size.x] };
            self.within(axes, axes * vec3(0.0, y, depth / 2.0), |builder| {
                build(builder, wall, length)
            });
        }
    }

    /// Adds a convex face, as a fan of triangles.
    fn fan(&mut self, Paint { surface, tint }: Paint, corners: &[Corner]) {
        let part = self.parts.entry(surface).or_default();
        let first = part.positions.len() as u32;
        for &Corner { position, normal, uv } in corners {
            let normal = self.frame.transform_vector3(normal);
            part.positions.push(self.frame.transform_point3(position).into());
            part.normals.push(normal.into());
            part.uvs[0].push((uv / TEXTURE_METRES).into());
            // Little light reaches what faces down.
            part.colors.push((tint * (1.0 + 0.5 * normal.y.min(0.0))).extend(1.0).into());
        }
        for corner in 2..corners.len() as u32 {
            part.indices.extend([first, first + corner - 1, first + corner]);
        }
    }

    /// Adds a flat convex polygon, anticlockwise from the front. The texture runs across its first edge.
    pub(crate) fn polygon(&mut self, paint: Paint, corners: &[Vec3]) {
        let across = (corners[1] - corners[0]).normalize();
        let normal = across.cross(corners[2] - corners[0]).normalize();
        let down = across.cross(normal);
        let corner = |&position: &Vec3| Corner {
            position,
            normal,
            uv: Vec2::new(position.dot(across), position.dot(down)),
        };
        let corners: Vec<Corner> = corners.iter().map(corner).collect();
        self.fan(paint, &corners);
    }

    /// Adds a box, with the middle of its bottom at `foot`.
    pub(crate) fn block(&mut self, paint: Paint, foot: Vec3, size: Vec3) {
        let corner = |x: f32, y: f32, z: f32| foot + vec3(x - 0.5, y, z - 0.5) * size;
        let plan = [(0.0, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 0.0)];
        for (side, (x, z)) in plan.into_iter().enumerate() {
            let (next_x, next_z) = plan[(side + 1) % 4];
            self.polygon(
                paint,
                &[
                    corner(x, 0.0, z),
                    corner(next_x, 0.0, next_z),
                    corner(next_x, 1.0, next_z),
                    corner(x, 1.0, z),
                ],
            );
        }
        self.polygon(paint, &plan.map(|(x, z)| corner(x, 1.0, z)));
        self.polygon(paint, &plan.map(|(x, z)| corner(x, 0.0, 1.0 - z)));
    }

    /// Adds a square beam.
    pub(crate) fn beam(&mut self, paint: Paint, from: Vec3, to: Vec3, thickness: f32) {
        self.within(axes_along(to - from), from, |builder| {
            builder.block(paint, Vec3::ZERO, vec3(thickness, from.distance(to), thickness));
        });
    }

    /// Adds a surface of revolution about the vertical through `foot`. `profile` is radii and heights, from the bottom up.
    pub(crate) fn lathe(&mut self, paint: Paint, foot: Vec3, sides: u32, profile: &[(f32, f32)]) {
        // The texture goes round a whole number of times, so that it has no seam.
        let max_radius = profile.iter().map(|&(radius, _)| radius).fold(0.0, f32::max);
        let texture_girth = (TAU * max_radius / TEXTURE_METRES).round().max(1.0) * TEXTURE_METRES;

        let mut climbed = 0.0;
        for &[lower, upper] in profile.array_windows() {
            let [lower, upper] = [lower, upper].map(Vec2::from);
            let rise = upper - lower;
            let normal = vec3(0.0, -rise.x, rise.y).normalize();
            let corner = |side: u32, ring: Vec2, metres_up: f32| {
                let axes = rotation_y(TAU * (side % sides) as f32 / sides as f32);
                Corner {
                    position: foot + axes * vec3(0.0, ring.y, ring.x),
                    normal: axes * normal,
                    uv: Vec2::new(side as f32 / sides as f32 * texture_girth, -climbed - metres_up),
                }
            };
            for side in 0..sides {
                let quad = [
                    corner(side, lower, 0.0),
                    corner(side + 1, lower, 0.0),
                    corner(side + 1, upper, rise.length()),
                    corner(side, upper, rise.length()),
                ];
                // Where a ring has no radius, its two corners are one.
                let start = if lower.x == 0.0 { 1 } else { 0 };
                let end = if upper.x == 0.0 { 3 } else { 4 };
                self.fan(paint, &quad[start..end]);
            }
            climbed += rise.length();
        }
    }

    /// Adds a pitched roof over a rectangle whose walls end at the height `eaves`. Its ridge runs along x, `rise` higher.
    pub(crate) fn roof(&mut self, cover: Paint, gable: Paint, size: Vec2, eaves: f32, rise: f32) {
        let Vec2 { x: half_length, y: half_width } = size / 2.0;
        let overhang = 0.35 + 0.04 * size.y;
        let thickness = if cover.surface == Surface::Thatch { 0.38 } else { 0.14 };
        let slope_axes = axes_up_slope(vec3(0.0, rise, -half_width).normalize());
        let slope_length = Vec2::new(rise, half_width).length() + overhang + 0.3 * thickness;

        let gable_corners = [
            vec3(half_length, 0.0, half_width),
            vec3(half_length, 0.0, -half_width),
            vec3(half_length, rise, 0.0),
        ];
        // A slab, with a rafter beneath each end.
        let slope = |builder: &mut Self| {
            let slab_size = vec3(size.x + 1.6 * overhang, slope_length, thickness);
            builder.block(cover, vec3(0.0, -overhang, thickness / 2.0), slab_size);
            for end in [-1.0, 1.0] {
                let foot = vec3(end * (half_length + 0.7 * overhang), -overhang, -0.08);
                builder.block(TIMBER, foot, vec3(0.12, slope_length - 0.1, 0.2));
            }
        };
        for radians in [0.0, PI] {
            self.within(rotation_y(radians), Vec3::Y * eaves, |builder| {
                builder.polygon(gable, &gable_corners);
                builder.within(slope_axes, vec3(0.0, 0.0, half_width), slope);
            });
        }

        let ridge_end = vec3(half_length + 0.85 * overhang, eaves + rise + 1.15 * thickness, 0.0);
        let ridge_paint = Paint::new(cover.surface, cover.tint * 0.7);
        self.beam(ridge_paint, ridge_end * vec3(-1.0, 1.0, 1.0), ridge_end, 1.5 * thickness);
    }

    /// The model as a `.glb`, with a material for each surface, whose textures lie in files of their own.
    pub(crate) fn into_glb(self, name: &str) -> Vec<u8> {
        let mut scene = Scene::default();
        for (surface, geometry) in self.parts {
            let mut maps = Vec::new();
            for (slot, uri) in
                [TextureSlot::BaseColor, TextureSlot::Normal].into_iter().zip(surface.uris())
            {
                maps.push(TextureMap::new(slot, scene.images.len()));
                scene.images.push(EncodedImage { uri: Some(uri), ..EncodedImage::default() });
            }
            scene.materials.push((surface.name(), matte(maps)));
            scene.geometries.push(geometry);
        }
        if !self.water.indices.is_empty() {
            let water = Material {
                base_color: [0.02, 0.16, 0.17, 0.62],
                metallic: 0.0,
                roughness: 0.08,
                alpha: Alpha::Blend,
                ..Material::default()
            };
            scene.materials.push(("water".into(), water));
            scene.geometries.push(self.water);
        }
        if !self.glow.indices.is_empty() {
            let pane = Material {
                base_color: [0.015, 0.02, 0.03, 1.0],
                metallic: 0.0,
                roughness: 0.3,
                emissive: FLAME_COLOR.map(|channel| 2.0 * channel),
                ..Material::default()
            };
            scene.materials.push(("pane".into(), pane));
            scene.geometries.push(self.glow);
        }
        write_model(scene, name, self.colliders, &self.flames)
    }

    /// The model as a `.glb` of one primitive, with one embedded texture.
    pub(crate) fn into_plain_glb(self, png: Vec<u8>) -> Vec<u8> {
        let mut all = Geometry::default();
        for part in self.parts.into_values() {
            append(&mut all, part);
        }
        let scene = Scene {
            geometries: vec![all],
            materials: vec![(
                "plain".into(),
                matte(vec![TextureMap::new(TextureSlot::BaseColor, 0)]),
            )],
            images: vec![EncodedImage { uri: None, name: "plain".into(), bytes: png }],
            ..Scene::default()
        };
        write_model(scene, "hut", Vec::new(), &[])
    }
}

/// Adds the triangles of `part` to `all`.
fn append(all: &mut Geometry, part: Geometry) {
    all.indices.extend(part.indices.iter().map(|index| index + all.positions.len() as u32));
    all.positions.extend(part.positions);
    all.normals.extend(part.normals);
    all.uvs[0].extend(&part.uvs[0]);
    all.colors.extend(part.colors);
}

fn matte(maps: Vec<TextureMap>) -> Material {
    Material { metallic: 0.0, roughness: 0.92, maps, ..Material::default() }
}

/// Writes a `.glb` whose first node has each geometry with the material of its index. A node follows for each collider, and for each flame.
fn write_model(mut scene: Scene, name: &str, colliders: Vec<Geometry>, flames: &[Vec3]) -> Vec<u8> {
    let parts = (0..scene.geometries.len())
        .map(|index| MeshPrimitive { geometry: index, material: index })
        .collect();
    scene.model.nodes.push(Node { parts, ..Node::new(name.to_owned()) });
    for (number, geometry) in colliders.into_iter().enumerate() {
        let parts = vec![MeshPrimitive { geometry: scene.geometries.len(), material: 0 }];
        scene.model.nodes.push(Node { parts, ..Node::new(format!("{name}{number}-col")) });
        scene.geometries.push(geometry);
    }
    for &flame in flames {
        let light =
            Light { kind: LightKind::Point, color: FLAME_COLOR, candela: 55.0, range: Some(16.0) };
        let transform = (Vec3::ONE, glam::Quat::IDENTITY, flame);
        scene.model.nodes.push(Node { light: Some(light), transform, ..Node::new("flame".into()) });
    }
    write_glb(&scene)
}
