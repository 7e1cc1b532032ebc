//! The ground as heightfields and as triangles, each only as fine as its stamps need.

use glam::{DVec2, DVec3, Vec3};
use wold_core::{Raster, Rect, TileKey};

use crate::marks::{FULL, Lattice, Sum};
use crate::{Area, Terrain};

/// Lattice cells along the side of a piece of level 0.
const PIECE_CELLS: i32 = 64;

/// A rectangle of ground. Each cell is split from x+1,z to x,z+1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Heightfield {
    /// Where it lies.
    pub area: Area,
    /// In metres, from `[0, 0]` in the north-west.
    pub heights: Raster<f64>,
    /// For each cell, whether it is a hole.
    pub holes: Raster<bool>,
}

/// Ground as a mesh.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Triangles {
    /// In metres from the origin that was asked for.
    pub positions: Vec<Vec3>,
    /// Anticlockwise from above.
    pub indices: Vec<[u32; 3]>,
}

impl Heightfield {
    /// The level of the largest pieces.
    #[doc(hidden)]
    pub const BLOCK_LEVEL: u8 = 2;

    /// The pieces of [`Self::BLOCK_LEVEL`] that overlap `area`, within the world.
    #[doc(hidden)]
    pub fn blocks(lattice: &Lattice, area: Area) -> impl Iterator<Item = TileKey> + use<> {
        let side = PIECE_CELLS << Self::BLOCK_LEVEL;
        let blocks = lattice
            .squares(area, side.into())
            .intersection(&lattice.fine.cells().in_blocks_of(side));
        blocks.into_iter().flat_map(Rect::points).map(|[x, z]| TileKey {
            level: Self::BLOCK_LEVEL,
            x,
            z,
        })
    }

    /// Where a piece lies.
    #[doc(hidden)]
    pub fn area_of(lattice: &Lattice, piece: TileKey) -> Area {
        lattice.area(piece.samples(PIECE_CELLS))
    }

    /// Every `stride`th point, if that keeps every hole and strays no more than `tolerance` metres.
    fn thinned(&self, stride: i32, tolerance: f64) -> Option<Self> {
        let fits = |[x, z]: [i32; 2]| {
            let [west, north] = self.holes.rect().clamp([x, z]).map(|v| v / stride * stride);
            let (east, south) =
                (f64::from(x - west) / f64::from(stride), f64::from(z - north) / f64::from(stride));
            let corner = |dx: i32, dz: i32| self.heights[[west + dx * stride, north + dz * stride]];
            let coarse = match east + south <= 1.0 {
                true => {
                    corner(0, 0) * (1.0 - east - south) + corner(1, 0) * east + corner(0, 1) * south
                }
                false => {
                    corner(1, 1) * (east + south - 1.0)
                        + corner(1, 0) * (1.0 - south)
                        + corner(0, 1) * (1.0 - east)
                }
            };
            (coarse - self.heights[[x, z]]).abs() <= tolerance
                && self.holes[self.holes.rect().clamp([x, z])] == self.holes[[west, north]]
        };
        self.heights.rect().points().all(fits).then(|| Self {
            area: self.area,
            heights: Raster::from_fn(self.heights.rect().in_blocks_of(stride), |at| {
                self.heights[at.map(|v| v * stride)]
            }),
            holes: Raster::from_fn(self.holes.rect().in_blocks_of(stride), |at| {
                self.holes[at.map(|v| v * stride)]
            }),
        })
    }
}

impl Terrain<'_> {
    fn lattice(&self) -> Lattice {
        self.marks.map_or_else(|| Lattice::of(self.grid), |marks| *marks.lattice())
    }

    fn is_reshaped(&self, area: Area) -> bool {
        let (mut any, reach) = (false, (area.size().length() / 2.0) as f32 + 0.01);
        self.visit(area, |mark| {
            any = any || mark.reshapes() && mark.distance(area.centre()) <= reach
        });
        any
    }

    /// The pieces that make up a block: small ones under stamps, and large ones elsewhere.
    #[doc(hidden)]
    pub fn pieces(&self, block: TileKey) -> Vec<TileKey> {
        match block.level > 0 && self.is_reshaped(Heightfield::area_of(&self.lattice(), block)) {
            true => block.children().into_iter().flat_map(|child| self.pieces(child)).collect(),
            false => vec![block],
        }
    }

    /// One of [`Self::pieces`], unless it lies outside the world.
    #[doc(hidden)]
    pub fn heightfield(&self, piece: TileKey, tolerance: f64) -> Option<Heightfield> {
        let lattice = self.lattice();
        let points = piece
            .samples(PIECE_CELLS)
            .intersection(&lattice.fine.samples)
            .filter(|points| points.width() > 1 && points.height() > 1)?;
        let (area, coarsest) =
            (lattice.area(points), (1 << lattice.refinement).min(PIECE_CELLS << piece.level));
        let marks = self.marks.filter(|_| self.is_reshaped(area));
        let stride = if marks.is_some() { 1 } else { coarsest };
        let local = points.shifted(points.first.map(|v| -v)).in_blocks_of(stride);
        let position = |[x, z]: [i32; 2]| {
            lattice.position([points.first[0] + x * stride, points.first[1] + z * stride])
        };
        let heights: Option<Vec<f64>> =
            local.points().map(|at| self.untouched_height(position(at))).collect();
        let cells = Rect { last: local.last.map(|v| v - 1), ..local };
        let mut field = Heightfield {
            area,
            heights: Raster::new(local, heights?),
            holes: Raster::filled(cells, false),
        };
        let Some(marks) = marks else { return Some(field) };

        let (mut sums, mut holes) =
            (Raster::filled(local, Sum::default()), Raster::filled(cells, 0_u32));
        self.visit(area, |mark| {
            let touched = lattice.squares(mark.area, 1.0).shifted(points.first.map(|v| -v));
            for at in touched
                .intersection(&local)
                .filter(|_| mark.has_relief())
                .into_iter()
                .flat_map(Rect::points)
            {
                sums[at].add(mark, position(at), marks.max_depth());
            }
            for at in touched
                .intersection(&cells)
                .filter(|_| mark.hole)
                .into_iter()
                .flat_map(Rect::points)
            {
                holes[at] = holes[at]
                    .saturating_add(mark.hole_at(position(at) + lattice.fine.spacing / 2.0));
            }
        });
        field.heights.merge(&sums, |height, sum| *height += sum.rise(*height, marks.max_depth()));
        field.holes = holes.map(|hole| hole > FULL / 2);
        (1..=coarsest.ilog2())
            .rev()
            .find_map(|halvings| field.thinned(1 << halvings, tolerance))
            .or(Some(field))
    }

    /// Heightfields that cover `area`, and may reach past it. Under stamps they are as coarse as they
    /// can be within `tolerance` metres of [`Self::height`].
    pub fn heightfields(&self, area: Area, tolerance: f64) -> impl Iterator<Item = Heightfield> {
        let lattice = self.lattice();
        let pieces = Heightfield::blocks(&lattice, area).flat_map(|block| self.pieces(block));
        pieces
            .filter(move |&piece| Heightfield::area_of(&lattice, piece).overlaps(&area))
            .filter_map(move |piece| self.heightfield(piece, tolerance))
    }

    /// The cells of [`Self::heightfields`] that overlap `area` and are no hole, as one mesh for a
    /// navmesh builder. Pieces of unlike fineness share no vertices.
    pub fn triangles(&self, area: Area, tolerance: f64, origin: DVec3) -> Triangles {
        let mut mesh = Triangles::default();
        for field in self.heightfields(area, tolerance) {
            let cell = field.area.size().x / field.holes.rect().width() as f64;
            let place = |at: [i32; 2]| field.area.low + DVec2::from(at.map(f64::from)) * cell;
            let mut numbers = Raster::filled(field.heights.rect(), None);
            let is_wanted = |&at: &[i32; 2]| {
                !field.holes[at]
                    && Area::new(place(at), place(at) + cell).grown(-1e-6).overlaps(&area)
            };
            for [x, z] in field.holes.rect().points().filter(is_wanted) {
                let [own, east, south, far] =
                    [[x, z], [x + 1, z], [x, z + 1], [x + 1, z + 1]].map(|at| {
                        *numbers[at].get_or_insert_with(|| {
                            mesh.positions.push(
                                (DVec3::new(place(at).x, field.heights[at], place(at).y) - origin)
                                    .as_vec3(),
                            );
                            mesh.positions.len() as u32 - 1
                        })
                    });
                mesh.indices.extend([[own, south, east], [east, south, far]]);
            }
        }
        mesh
    }
}
