//! Coarse tiles that stand in for ground whose sectors have not been baked yet.

use glam::Vec2;
use wold_core::{Grid, Raster, SECTOR_CELLS, TileKey};

use crate::canopy::{CANOPY_STRIDE, CANOPY_TEXELS};
use crate::patch::{PATCH_CELLS, PatchBounds, extremes};
use crate::pyramid::halving_error;
use crate::tile::PATCHES;
use crate::weights::round_small;
use crate::{Canopy, CanopyMap, Quadrant, Surface, Tile};

impl Tile {
    /// A provisional coarse tile, from a sector of the `coarse_grid` whose cells are as wide as that tile's.
    ///
    /// `key` is that sector's. `over` and `canopy_at` take a place in its cells, and give a linear
    /// colour with premultiplied alpha to lay over the ground, and the crowns there.
    #[must_use]
    pub fn to_provisional(
        &self,
        coarse_grid: &Grid,
        key: TileKey,
        palette: &[[f32; 3]],
        over: impl Fn(Vec2) -> [f32; 4],
        canopy_at: Option<impl Fn(Vec2) -> Canopy>,
    ) -> Self {
        // Finer ground strays from a tile by about half as much as that tile does from the next coarser.
        let patches = Raster::from_fn(PATCHES, |at| {
            let error =
                halving_error(&self.heights, at.map(|index| (index & !1) * PATCH_CELLS)) / 2;
            PatchBounds { error, ..self.patches[at] }
        });
        let mut tile = Self {
            heights: self.heights.reframed(Self::SAMPLES),
            patches,
            surface: Surface::Bare,
            colors: None,
            canopy: None,
        };
        let Surface::Materials(weights) = &self.surface else { return tile };

        let corner_normals = self.sector_normals(coarse_grid, key);
        let normals = Raster::from_fn(Self::CELLS, |[x, z]| {
            let corners = [[x, z], [x + 1, z], [x, z + 1], [x + 1, z + 1]]
                .map(|corner| corner_normals[corner]);
            [0, 1].map(|axis| {
                ((corners.iter().map(|normal| u16::from(normal[axis])).sum::<u16>() + 2) / 4) as u8
            })
        });
        let colors = Raster::from_fn(Self::CELLS, |[x, z]| {
            let [color @ .., alpha] = over(Vec2::new(x as f32, z as f32) + 0.5);
            let shares = weights[[x, z]].shares();
            std::array::from_fn(|channel| {
                let of_material = |&(material, share): &(usize, f32)| {
                    share * palette.get(material).map_or(0.0, |own| own[channel])
                };
                let ground: f32 = shares.iter().map(of_material).sum();
                round_small((ground * (1.0 - alpha) + color[channel]).min(1.0).sqrt() * 255.0) as u8
            })
        });
        tile.surface = Surface::Filtered { normals, colors };
        tile.canopy = canopy_at.map(|canopy_at| {
            let centre =
                |[x, z]: [i32; 2]| (Vec2::new(x as f32, z as f32) + 0.5) * CANOPY_STRIDE as f32;
            CanopyMap(Raster::from_fn(CANOPY_TEXELS, |texel| canopy_at(centre(texel)).to_bytes()))
        });
        tile
    }

    /// A provisional coarse tile that is level at a height of zero, and has no maps.
    pub fn blank() -> Self {
        Self {
            heights: Raster::filled(Self::SAMPLES, 0),
            patches: Raster::filled(PATCHES, PatchBounds::default()),
            surface: Surface::Bare,
            colors: None,
            canopy: None,
        }
    }

    /// Replaces a part of this provisional tile, whose key is `key`, by what the finer tile `child` gives.
    ///
    /// A child of a neighbour gives only the heights on their shared edge, so that no crack opens there.
    pub fn lay_quadrant(&mut self, key: TileKey, child: TileKey, quadrant: &Quadrant) {
        let parent = child.parent();
        let offset = [parent.x - key.x, parent.z - key.z].map(|tiles| tiles * SECTOR_CELLS);
        self.heights.paste(&quadrant.heights.clone().shifted(offset));
        if parent != key {
            return;
        }
        self.patches.paste(&quadrant.patches);
        if let (Surface::Filtered { normals, colors }, Some(maps)) =
            (&mut self.surface, &quadrant.maps)
        {
            normals.paste(&maps.normals);
            colors.paste(&maps.colors);
            if let Some(part) = &quadrant.canopy {
                let CanopyMap(canopy) = self
                    .canopy
                    .get_or_insert_with(|| CanopyMap(Raster::filled(CANOPY_TEXELS, [0; 3])));
                canopy.paste(part);
            }
        }
    }

    /// Widens each patch's bounds to hold its heights, after [quadrants were laid](Self::lay_quadrant) beside it.
    pub fn refit_bounds(&mut self) {
        for patch in PATCHES.points() {
            let [x, z] = patch.map(|index| index * PATCH_CELLS);
            for row in z..=z + PATCH_CELLS {
                let (low, high) = extremes(self.heights.run([x, row], PATCH_CELLS as usize + 1));
                self.patches[patch] =
                    self.patches[patch].union(PatchBounds { low, high, error: 0 });
            }
        }
    }
}
