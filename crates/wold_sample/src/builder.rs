//! Builds a model from boxes, polygons and shapes of revolution.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, Mat3, Vec2, Vec3, vec3};
use wold_mesh::tools::{Picture, Scene, write_glb};
use wold_mesh::{Alpha, Geometry, Map, Material, Node, Part, Slot};

use crate::shape::pointing;
use crate::surfaces::{REPEAT, Surface};

/// A surface, and a linear colour that multiplies it.
#[derive(Clone, Copy)]
pub(crate) struct Paint(pub(crate) Surface, pub(crate) Vec3);

pub(crate) const STONE: Paint = Paint(Surface::Stone, Vec3::ONE);
pub(crate) const TIMBER: Paint = Paint(Surface::Wood, vec3(0.3, 0.27, 0.26));
pub(crate) const PLANKS: Paint = Paint(Surface::Wood, vec3(0.85, 0.88, 0.92));
pub(crate) const CLAY: Paint = Paint(Surface::Tile, vec3(0.58, 0.22, 0.12));
pub(crate) const SLATE: Paint = Paint(Surface::Tile, vec3(0.2, 0.24, 0.3));
pub(crate) const THATCH: Paint = Paint(Surface::Thatch, Vec3::ONE);
/// Glass, and the dark behind an opening.
pub(crate) const DARK: Paint = Paint(Surface::Wood, vec3(0.05, 0.1, 0.24));

pub(crate) struct Builder {
    parts: BTreeMap<Surface, Geometry>,
    water: Geometry,
    /// Each is a `-col` node.
    colliders: Vec<Geometry>,
    frame: Affine3A,
}

/// A turn about the vertical, which is the same on every processor.
pub(crate) fn turn(radians: f32) -> Mat3 {
    let (sin, cos) = libm::sincosf(radians);
    Mat3::from_cols(vec3(cos, 0.0, -sin), Vec3::Y, vec3(sin, 0.0, cos))
}

impl Builder {
    pub(crate) fn of(build: impl FnOnce(&mut Self)) -> Self {
        let mut builder = Self {
            parts: BTreeMap::new(),
            water: Geometry::default(),
            colliders: Vec::new(),
            frame: Affine3A::IDENTITY,
        };
        build(&mut builder);
        builder
    }

    /// Builds with the axes and the origin moved.
    pub(crate) fn within(&mut self, axes: Mat3, origin: Vec3, build: impl FnOnce(&mut Self)) {
        let outer = self.frame;
        self.frame = outer * Affine3A::from_mat3_translation(axes, origin);
        build(self);
        self.frame = outer;
    }

    /// What `build` makes in stone, here, apart from the model.
    fn apart(&self, build: impl FnOnce(&mut Self)) -> Geometry {
        let mut built = Self::of(|builder| {
            builder.frame = self.frame;
            build(builder);
        });
        built.parts.remove(&Surface::Stone).unwrap_or_default()
    }

    /// Makes what `build` makes in stone a collider, which is not drawn.
    pub(crate) fn collider(&mut self, build: impl FnOnce(&mut Self)) {
        self.colliders.push(self.apart(build));
    }

    /// A box that is drawn, and is a collider too.
    pub(crate) fn solid_block(&mut self, paint: Paint, foot: Vec3, size: Vec3) {
        self.block(paint, foot, size);
        self.collider(|builder| builder.block(STONE, foot, size));
    }

    /// Still water, as a polygon.
    pub(crate) fn water(&mut self, corners: &[Vec3]) {
        self.water = self.apart(|builder| builder.polygon(STONE, corners));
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
            let (axes, [length, depth]) =
                (turn(wall as f32 * FRAC_PI_2), [size[wall % 2], size[1 - wall % 2]]);
            self.within(axes, axes * vec3(0.0, y, depth / 2.0), |builder| {
                build(builder, wall, length)
            });
        }
    }

    /// A fan of triangles, with each corner's place, normal and metres into the texture.
    fn fan(&mut self, Paint(surface, tint): Paint, corners: &[(Vec3, Vec3, Vec2)]) {
        let part = self.parts.entry(surface).or_default();
        let first = part.positions.len() as u32;
        for &(position, normal, metres) in corners {
            let normal = self.frame.transform_vector3(normal);
            part.positions.push(self.frame.transform_point3(position).into());
            part.normals.push(normal.into());
            part.uvs[0].push((metres / REPEAT).into());
            // Little light reaches what faces down.
            part.colors.push((tint * (1.0 + 0.5 * normal.y.min(0.0))).extend(1.0).into());
        }
        part.indices.extend(
            (2..corners.len() as u32)
                .flat_map(|corner| [first, first + corner - 1, first + corner]),
        );
    }

    /// A flat convex polygon, anticlockwise from the front. The texture runs across its first edge.
    pub(crate) fn polygon(&mut self, paint: Paint, corners: &[Vec3]) {
        let across = (corners[1] - corners[0]).normalize();
        let normal = across.cross(corners[2] - corners[0]).normalize();
        let corners: Vec<_> = corners
            .iter()
            .map(|&at| (at, normal, Vec2::new(at.dot(across), at.dot(across.cross(normal)))))
            .collect();
        self.fan(paint, &corners);
    }

    /// A box that stands on `foot`.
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

    /// A square beam.
    pub(crate) fn beam(&mut self, paint: Paint, from: Vec3, to: Vec3, thickness: f32) {
        self.within(pointing(to - from), from, |builder| {
            builder.block(paint, Vec3::ZERO, vec3(thickness, from.distance(to), thickness));
        });
    }

    /// Spins radii and heights, from the bottom up, about the vertical through `foot`.
    pub(crate) fn lathe(&mut self, paint: Paint, foot: Vec3, sides: u32, profile: &[(f32, f32)]) {
        let widest = profile.iter().map(|ring| ring.0).fold(0.0, f32::max);
        let (round, mut climbed) = ((TAU * widest / REPEAT).round().max(1.0) * REPEAT, 0.0);
        for pair in profile.windows(2) {
            let rise = Vec2::from(pair[1]) - Vec2::from(pair[0]);
            let normal = vec3(0.0, -rise.x, rise.y).normalize();
            for side in 0..sides {
                let corner = |side: u32, ring: usize| {
                    let (share, (radius, height)) = (side as f32 / sides as f32, pair[ring]);
                    let axes = turn(TAU * (side % sides) as f32 / sides as f32);
                    (
                        foot + axes * vec3(0.0, height, radius),
                        axes * normal,
                        Vec2::new(share * round, -climbed - ring as f32 * rise.length()),
                    )
                };
                let corners =
                    [corner(side, 0), corner(side + 1, 0), corner(side + 1, 1), corner(side, 1)];
                self.fan(
                    paint,
                    &corners[usize::from(pair[0].0 == 0.0)..4 - usize::from(pair[1].0 == 0.0)],
                );
            }
            climbed += rise.length();
        }
    }

    /// A pitched roof over a rectangle whose walls end at `eaves`, with its ridge along x.
    pub(crate) fn roof(&mut self, cover: Paint, gable: Paint, size: Vec2, eaves: f32, rise: f32) {
        let (half, overhang) = (size.y / 2.0, 0.35 + 0.04 * size.y);
        let thickness = if cover.0 == Surface::Thatch { 0.38 } else { 0.14 };
        let up_slope = vec3(0.0, rise, -half).normalize();
        let slant = Vec2::new(rise, half).length() + overhang + 0.3 * thickness;
        for side in [0.0, 2.0 * FRAC_PI_2] {
            self.within(turn(side), Vec3::Y * eaves, |builder| {
                let x = size.x / 2.0;
                builder
                    .polygon(gable, &[vec3(x, 0.0, half), vec3(x, 0.0, -half), vec3(x, rise, 0.0)]);
                builder.within(
                    Mat3::from_cols(Vec3::X, up_slope, Vec3::X.cross(up_slope)),
                    vec3(0.0, 0.0, half),
                    |builder| {
                        builder.block(
                            cover,
                            vec3(0.0, -overhang, thickness / 2.0),
                            vec3(size.x + 1.6 * overhang, slant, thickness),
                        );
                        for end in [-1.0, 1.0] {
                            builder.block(
                                TIMBER,
                                vec3(end * (x + 0.7 * overhang), -overhang, -0.08),
                                vec3(0.12, slant - 0.1, 0.2),
                            );
                        }
                    },
                );
            });
        }
        let end = vec3(size.x / 2.0 + 0.85 * overhang, eaves + rise + 1.15 * thickness, 0.0);
        self.beam(Paint(cover.0, cover.1 * 0.7), end * vec3(-1.0, 1.0, 1.0), end, 1.5 * thickness);
    }

    /// With a material for each surface, whose textures lie in files of their own.
    pub(crate) fn into_glb(self, name: &str) -> Vec<u8> {
        let mut scene = Scene::default();
        for (surface, geometry) in self.parts {
            let maps = [Slot::BaseColor, Slot::Normal].into_iter().zip(surface.uris()).map(
                |(slot, uri)| {
                    scene.images.push(Picture { uri: Some(uri), ..Picture::default() });
                    Map::new(slot, scene.images.len() - 1)
                },
            );
            scene.materials.push((surface.name(), matte(maps.collect())));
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
        finish(scene, name, self.colliders)
    }

    /// As one primitive, with one embedded texture.
    pub(crate) fn into_plain_glb(self, png: Vec<u8>) -> Vec<u8> {
        let mut all = Geometry::default();
        for part in self.parts.into_values() {
            all.indices.extend(part.indices.iter().map(|index| index + all.positions.len() as u32));
            all.positions.extend(part.positions);
            all.normals.extend(part.normals);
            all.uvs[0].extend(&part.uvs[0]);
            all.colors.extend(part.colors);
        }
        let (materials, images) = (
            vec![("plain".into(), matte(vec![Map::new(Slot::BaseColor, 0)]))],
            vec![Picture { uri: None, name: "plain".into(), bytes: png }],
        );
        finish(
            Scene { geometries: vec![all], materials, images, ..Scene::default() },
            "hut",
            Vec::new(),
        )
    }
}

fn matte(maps: Vec<Map>) -> Material {
    Material { metallic: 0.0, roughness: 0.92, maps, ..Material::default() }
}

fn finish(mut scene: Scene, name: &str, colliders: Vec<Geometry>) -> Vec<u8> {
    let parts = (0..scene.geometries.len())
        .map(|index| Part { geometry: index, material: index })
        .collect();
    scene.model.nodes.push(Node { parts, ..Node::new(name.to_owned()) });
    for (number, geometry) in colliders.into_iter().enumerate() {
        let parts = vec![Part { geometry: scene.geometries.len(), material: 0 }];
        scene.model.nodes.push(Node { parts, ..Node::new(format!("{name}{number}-col")) });
        scene.geometries.push(geometry);
    }
    write_glb(&scene)
}
