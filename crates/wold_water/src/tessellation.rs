//! Turns rivers and lakes into triangles, and cuts those into squares.

use std::collections::BTreeMap;

use glam::{DVec2, Vec2, Vec3};
use wold_core::Rect;
use wold_core::noise::{mix, smoothstep};
use wold_terrain::Area;

use crate::carving::{LAKE_OVERLAP, grown};
use crate::river::{CORE_SHARE, River};
use crate::{LakeDesign, Network, WaterSheet, WaterVertex};

/// The metres by which a river lies above the water that it overlaps, so that it is the one that shows.
const OVERLAP_LIFT: f64 = 0.004;

/// A corner of a triangle, in world metres. [`WaterVertex`] explains the other fields.
#[derive(Clone, Copy)]
struct Corner {
    place: DVec2,
    height: f64,
    tilt: Vec2,
    flow: Vec2,
    channel_depth: f32,
    foam: f32,
}

impl Corner {
    fn lerp(&self, to: &Self, share: f64) -> Self {
        let narrow_share = share as f32;
        Self {
            place: self.place.lerp(to.place, share),
            height: self.height + (to.height - self.height) * share,
            tilt: self.tilt.lerp(to.tilt, narrow_share),
            flow: self.flow.lerp(to.flow, narrow_share),
            channel_depth: mix(self.channel_depth, to.channel_depth, narrow_share),
            foam: mix(self.foam, to.foam, narrow_share),
        }
    }

    /// This corner in the sheet that starts at `origin`.
    fn to_vertex(self, origin: DVec2) -> WaterVertex {
        let Self { place, height, tilt, flow, channel_depth, foam } = self;
        let offset = (place - origin).as_vec2();
        WaterVertex {
            position: Vec3::new(offset.x, height as f32, offset.y),
            tilt,
            flow,
            channel_depth,
            foam,
        }
    }
}

/// The vertices and triangles of one square, so far.
#[derive(Default)]
struct SheetBuilder {
    vertices: Vec<WaterVertex>,
    triangles: Vec<[u32; 3]>,
}

impl SheetBuilder {
    /// Adds a convex polygon. Neighbouring triangles come one after another, so recent vertices are reused.
    fn add(&mut self, polygon: impl Iterator<Item = WaterVertex>) {
        const REUSED_VERTICES: usize = 16;
        let mut index_of = |vertex: WaterVertex| {
            let first = self.vertices.len().saturating_sub(REUSED_VERTICES);
            let known = self.vertices[first..].iter().position(|known| *known == vertex);
            known.map(|offset| first + offset).unwrap_or_else(|| {
                self.vertices.push(vertex);
                self.vertices.len() - 1
            }) as u32
        };
        let indices: Vec<u32> = polygon.map(&mut index_of).collect();
        self.triangles.extend(
            indices[1..].array_windows().map(|&[second, third]| [indices[0], second, third]),
        );
    }
}

impl Network<'_> {
    /// The surfaces of all rivers and lakes, as one sheet for each square that has any.
    pub fn sheets(&self) -> Vec<WaterSheet> {
        let mut builders: BTreeMap<[i32; 2], SheetBuilder> = BTreeMap::new();
        let mut add = |triangle: [Corner; 3]| {
            let [a, b, c] = triangle.map(|corner| corner.place);
            let [first, last] = [a.min(b).min(c), a.max(b).max(c)].map(|corner| {
                WaterSheet::square_at(corner.clamp(self.world_area.low, self.world_area.high))
            });
            for square in (Rect { first, last }).points() {
                let area = WaterSheet::area_of(square);
                let inside = Area {
                    low: area.low.max(self.world_area.low),
                    high: area.high.min(self.world_area.high),
                };
                let polygon = clipped(triangle, inside);
                if polygon.len() >= 3 && inside.size().min_element() > 0.0 {
                    let vertices = polygon.into_iter().map(|corner| corner.to_vertex(area.low));
                    builders.entry(square).or_default().add(vertices);
                }
            }
        };
        for river in &self.rivers {
            for [upper, lower] in self.rows_of(river).array_windows() {
                for column in 0..3 {
                    add([upper[column], upper[column + 1], lower[column]]);
                    add([lower[column], upper[column + 1], lower[column + 1]]);
                }
            }
        }
        for triangle in self.lakes.iter().flat_map(|lake| lake_triangles(lake.design)) {
            add(triangle);
        }
        let to_sheet = |(square, built): (_, SheetBuilder)| {
            WaterSheet::new(square, built.vertices, built.triangles)
        };
        builders.into_iter().map(to_sheet).collect()
    }

    /// The rows of corners across a river, with one more that rounds off each open end.
    fn rows_of(&self, river: &River) -> Vec<[Corner; 4]> {
        let last = river.sections.len() - 1;
        let mut rows: Vec<[Corner; 4]> = (0..=last).map(|index| row(river, index)).collect();
        let end_cap = |index: usize, sign: f64| {
            let section = river.sections[index];
            let beyond = river.direction(index) * sign * f64::from(section.reach());
            row(river, index).map(|corner| Corner {
                place: section.centre + beyond + 0.5 * (corner.place - section.centre),
                flow: Vec2::ZERO,
                channel_depth: section.channel_depth(section.reach()),
                ..corner
            })
        };
        match river.confluence {
            Some((receiver, segment)) => blend_into(&mut rows, &self.rivers[receiver], segment),
            None => rows.push(end_cap(last, 1.0)),
        }
        rows.insert(0, end_cap(0, -1.0));
        rows
    }
}

/// The corners across the cross-section with an index: at its two edges, and at those of its core.
fn row(river: &River, index: usize) -> [Corner; 4] {
    let section = river.sections[index];
    let direction = river.direction(index);
    // At a bend the row is longer, as a mitre is.
    let mitre = 1.0 / direction.dot(river.segment_direction(index.saturating_sub(1))).max(0.7);
    let core = CORE_SHARE * section.width / 2.0;
    [-section.reach(), -core, core, section.reach()].map(|across| Corner {
        place: section.centre + direction.perp() * f64::from(across) * mitre,
        height: section.height + OVERLAP_LIFT,
        tilt: river.tilt(index),
        flow: direction.as_vec2() * section.speed * section.flow_share(across.abs()),
        channel_depth: section.channel_depth(across.abs()),
        foam: section.foam * section.flow_share(across.abs()),
    })
}

/// Lays the last `rows` of a tributary on the surface of its `receiver`, and turns their flow into that one's.
fn blend_into(rows: &mut [[Corner; 4]], receiver: &River, segment: usize) {
    // Fords have given the receiver more segments since the confluence was found.
    let mouth = rows[rows.len() - 1][1].place;
    let segment = receiver.nearest(mouth, segment..receiver.sections.len() - 1).segment;
    for row in rows.iter_mut().rev() {
        let places = row.map(|corner| receiver.nearest_about(corner.place, segment));
        if places.iter().all(|place| place.metres as f32 > place.section.reach()) {
            return;
        }
        for (corner, place) in row.iter_mut().zip(places) {
            let metres = place.metres as f32;
            let surface = place.surface();
            let inside = 1.0 - smoothstep(place.section.width / 2.0, place.section.reach(), metres);
            let taken_over = place.section.flow_share(metres);
            corner.height +=
                (surface.height + 2.0 * OVERLAP_LIFT - corner.height) * f64::from(inside);
            corner.tilt = corner.tilt.lerp(receiver.tilt(place.segment), inside);
            corner.flow = corner.flow * (1.0 - taken_over) + surface.flow;
            corner.channel_depth = corner.channel_depth.max(place.section.channel_depth(metres));
            corner.foam = mix(corner.foam, place.section.foam * taken_over, inside);
        }
    }
}

fn lake_triangles(lake: &LakeDesign) -> Vec<[Corner; 3]> {
    let corners = grown(&lake.outline.0, if lake.depth.is_some() { LAKE_OVERLAP } else { 0.0 });
    let coordinates: Vec<f64> =
        corners.iter().flat_map(|corner| (corner - corners[0]).to_array()).collect();
    let to_corner = |index: usize| Corner {
        place: corners[index],
        height: lake.level,
        tilt: Vec2::ZERO,
        flow: Vec2::ZERO,
        channel_depth: 0.0,
        foam: 0.0,
    };
    let indices = earcutr::earcut(&coordinates, &[], 2).unwrap_or_default();
    let (triangles, _) = indices.as_chunks::<3>();
    triangles.iter().map(|triangle| triangle.map(to_corner)).collect()
}

/// The part of a triangle that lies in a rectangle, by Sutherland and Hodgman's method.
fn clipped(triangle: [Corner; 3], area: Area) -> Vec<Corner> {
    let mut polygon = triangle.to_vec();
    let sides = [
        (DVec2::X, area.low),
        (DVec2::Y, area.low),
        (-DVec2::X, area.high),
        (-DVec2::Y, area.high),
    ];
    for (inwards, on_side) in sides {
        let inside = |corner: &Corner| (corner.place - on_side).dot(inwards);
        if polygon.iter().all(|corner| inside(corner) >= 0.0) {
            continue;
        }
        let mut kept = Vec::new();
        for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            kept.extend((inside(from) >= 0.0).then_some(*from));
            if inside(from) * inside(to) < 0.0 {
                kept.push(from.lerp(to, inside(from) / (inside(from) - inside(to))));
            }
        }
        polygon = kept;
    }
    polygon
}
