//! Simplifies a whole model to flat-coloured triangles.
//!
//! Shape is simplified with no regard to seams, which would stop it early. Each new triangle
//! then takes the colour of the nearest original surface that faces its way.

use glam::{Affine2, Vec2, Vec3, Vec4};
use meshopt::SimplifyOptions;
use wold_core::noise;

use super::Scene;
use super::optimise::{adapter, by_first_use};
use super::pieces::Pieces;
use crate::{Level, Part, Sketch, Slot, Topology};

const SAMPLES: usize = 4096;
/// A separate piece that is thinner than this many times the error lends only its colour.
const THINNEST: f32 = 1.0;
const MAX_TRIANGLES: usize = 4000;
/// Where on a new triangle its colour is looked up.
const PROBES: [[f32; 3]; 4] =
    [[0.34, 0.33, 0.33], [0.66, 0.17, 0.17], [0.17, 0.66, 0.17], [0.17, 0.17, 0.66]];

struct Triangle {
    corners: [Vec3; 3],
    part: Part,
    vertices: [usize; 3],
}

struct Sample {
    position: Vec3,
    normal: Vec3,
    color: Vec3,
}

/// The model's radius about its origin, and sketches from the coarsest to the finest.
///
/// `texel` gives the linear colour and alpha of one of the scene's images at a coordinate.
pub fn sketches(scene: &Scene, texel: impl Fn(usize, Vec2) -> Vec4) -> (f32, Vec<Level<Sketch>>) {
    let triangles = triangles(scene);
    let positions: Vec<[f32; 3]> =
        triangles.iter().flat_map(|triangle| triangle.corners.map(Into::into)).collect();
    let radius = positions.iter().map(|&at| Vec3::from(at).length()).fold(0.0, f32::max);
    let (samples, mut levels) = (samples(scene, &triangles, texel), Vec::<Level<Sketch>>::new());
    if samples.is_empty() || !radius.is_normal() {
        return (if radius.is_finite() { radius } else { 0.0 }, levels);
    }
    // Even an unused twin of a vertex would count as a seam.
    let (order, joined) =
        by_first_use(meshopt::generate_position_remap(&adapter(&positions)), positions.len());
    let positions: Vec<[f32; 3]> = order.iter().map(|&index| positions[index as usize]).collect();
    let vertices = adapter(&positions);
    let pieces = Pieces::of(&positions, &joined);
    for halvings in 2..9 {
        let (error, options) = (
            radius / (1 << halvings) as f32,
            SimplifyOptions::ErrorAbsolute | SimplifyOptions::Prune,
        );
        let mut indices = meshopt::simplify(
            &pieces.at_least(THINNEST * error),
            &vertices,
            0,
            error,
            options,
            None,
        );
        if indices.len() > 3 * MAX_TRIANGLES && levels.is_empty() {
            indices =
                meshopt::simplify_sloppy(&joined, &vertices, 3 * MAX_TRIANGLES / 8, 1.0, None);
        }
        match levels.last_mut() {
            _ if indices.len() > 3 * MAX_TRIANGLES => break,
            _ if indices.is_empty() => {}
            Some(last) if 3 * last.shape.triangles.len() >= indices.len() => last.error = error,
            _ => {
                levels.push(Level { error, shape: painted(&positions, indices, &samples, radius) })
            }
        }
    }
    (radius, levels)
}

fn triangles(scene: &Scene) -> Vec<Triangle> {
    let mut triangles = Vec::new();
    for (transform, part) in scene.model.resting_parts() {
        let geometry = &scene.geometries[part.geometry];
        let indices =
            if geometry.topology == Topology::Triangles { &geometry.indices[..] } else { &[] };
        triangles.extend(indices.as_chunks().0.iter().map(|&[a, b, c]| {
            let vertices = if transform.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
                .map(|index| index as usize);
            let corners =
                vertices.map(|index| transform.transform_point3(geometry.positions[index].into()));
            Triangle { corners, part, vertices }
        }));
    }
    triangles
}

/// Points spread evenly over the surface, less those where it is see-through, from west to east.
fn samples(
    scene: &Scene,
    triangles: &[Triangle],
    texel: impl Fn(usize, Vec2) -> Vec4,
) -> Vec<Sample> {
    let cross = |Triangle { corners: [a, b, c], .. }: &Triangle| (b - a).cross(c - a);
    let step = triangles.iter().map(|triangle| f64::from(cross(triangle).length())).sum::<f64>()
        / SAMPLES as f64;
    let (mut samples, mut owed, mut drawn) = (Vec::new(), 0.0, 0);
    for triangle in triangles.iter().filter(|_| step.is_normal()) {
        let (geometry, material) =
            (&scene.geometries[triangle.part.geometry], &scene.materials[triangle.part.material].1);
        owed += f64::from(cross(triangle).length()) / step;
        while owed >= 0.5 {
            (owed, drawn) = (owed - 1.0, drawn + 1);
            let (across, along) = (noise::unit(1, drawn, 0).sqrt(), noise::unit(2, drawn, 0));
            let shares = [1.0 - across, across * (1.0 - along), across * along];
            let blend = |value: &dyn Fn(usize) -> Option<Vec4>| {
                (0..3).map(|i| Some(value(triangle.vertices[i])? * shares[i])).sum::<Option<Vec4>>()
            };
            let mut color = Vec4::from(material.base_color)
                * blend(&|index| Some((*geometry.colors.get(index)?).into())).unwrap_or(Vec4::ONE);
            if let Some(map) = material.map(Slot::BaseColor) {
                let uvs = &geometry.uvs[usize::from(map.uses_second_uv)];
                let uv = blend(&|index| uvs.get(index).map(|&[u, v]| Vec4::new(u, v, 0.0, 0.0)))
                    .unwrap_or_default();
                color *= texel(
                    map.image,
                    Affine2::from_cols_array(&material.uv_transform)
                        .transform_point2(Vec2::new(uv.x, uv.y)),
                );
            }
            if color.w > 0.3 || material.alpha == crate::Alpha::Opaque {
                let position = (0..3).map(|i| triangle.corners[i] * shares[i]).sum();
                samples.push(Sample {
                    position,
                    normal: cross(triangle).normalize_or_zero(),
                    color: color.truncate(),
                });
            }
        }
    }
    samples.sort_by(|a: &Sample, b| a.position.x.total_cmp(&b.position.x));
    samples
}

/// Looks outwards from `at` along x, until x alone is a worse fit than the best so far.
fn nearest_color(samples: &[Sample], at: Vec3, misfit: impl Fn(&Sample) -> f32) -> Vec3 {
    let (west, east) = samples.split_at(samples.partition_point(|sample| sample.position.x < at.x));
    let (mut west, mut east, mut best) =
        (west.iter().rev(), east.iter(), (f32::INFINITY, Vec3::ZERO));
    let mut consider = |sample: Option<&Sample>| {
        let sample = sample.filter(|sample| (sample.position.x - at.x).powi(2) < best.0);
        if let Some(better) =
            sample.map(|sample| (misfit(sample), sample.color)).filter(|other| other.0 < best.0)
        {
            best = better;
        }
        sample.is_some()
    };
    while consider(west.next()) | consider(east.next()) {}
    best.1
}

fn painted(positions: &[[f32; 3]], indices: Vec<u32>, samples: &[Sample], radius: f32) -> Sketch {
    let (order, indices) = by_first_use(indices, positions.len());
    let positions: Vec<[f32; 3]> = order.iter().map(|&index| positions[index as usize]).collect();
    let triangles = indices.as_chunks::<3>().0.iter().map(|indices| {
        let [a, b, c] = indices.map(|index| Vec3::from(positions[index as usize]));
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let nearest = PROBES.iter().map(|&[x, y, z]| {
            let at = a * x + b * y + c * z;
            let misfit = |sample: &Sample| {
                sample.position.distance_squared(at)
                    + 0.05 * radius * radius * (1.0 - sample.normal.dot(normal))
            };
            nearest_color(samples, at, misfit)
        });
        let color = nearest.sum::<Vec3>() / PROBES.len() as f32;
        (
            indices.map(|index| index as u16),
            color.to_array().map(|channel| (channel.sqrt() * 255.0 + 0.5) as u8),
        )
    });
    Sketch { triangles: triangles.collect(), positions }
}
