//! Copies, pastes, duplicates and mirrors the selection.

use std::f64::consts::PI;

use bevy::math::{DQuat, DVec2, DVec3, Vec3Swizzles};
use wold_core::Result;
use wold_source::editing::{TableEntry, TableRef};
use wold_source::layers::layer_of;

use crate::Editor;
use crate::shapes::{Motion, Placed};

/// A duplicate lands to the right of its original, by this share of the distance to what is in view.
const DUPLICATE_OFFSET: f64 = 0.08;

/// The mean of some shapes' anchors.
fn middle_of(shapes: &[Placed]) -> DVec2 {
    shapes.iter().map(|placed| placed.anchor).sum::<DVec2>() / shapes.len().max(1) as f64
}

impl Editor<'_, '_, '_> {
    /// The selected tables of which there can be copies.
    fn copyable_shapes(&self) -> Vec<Placed> {
        let mut shapes = self.selected_shapes();
        shapes.retain(|placed| placed.kind().has_id());
        shapes
    }

    /// Keeps the selection for pasting.
    pub(crate) fn copy(&mut self) {
        self.state.clipboard = self.copyable_shapes();
        self.say(format!("Copied {} things", self.state.clipboard.len()));
    }

    /// Adds what was copied to the active layer: where it was if it is to be `in_place`, and else under the pointer.
    pub(crate) fn paste(&mut self, in_place: bool) {
        let originals = self.state.clipboard.clone();
        let mut shift = DVec3::ZERO;
        if !in_place {
            let from = middle_of(&originals);
            let to = self
                .snapped(self.state.viewport.pointed_ground.unwrap_or_else(|| self.looked_at()));
            shift = self.on_ground(to) - self.on_ground(from);
        }
        let tables = originals.iter().map(|original| {
            // What rests on the ground rises with that by itself.
            let rests = original.shape.position(&|_| DVec3::NAN).is_none_or(DVec3::is_nan);
            let motion = Motion::from_translation(if rests { shift.with_y(0.0) } else { shift });
            (original.kind(), original.moved(&motion).table)
        });
        let tables = tables.collect();
        let layer = self.target_layer();
        if let Some(copies) = self.edit("paste", |draft| draft.add_all(&layer, tables)) {
            self.select(copies);
        }
    }

    /// Adds a copy of each selected thing to its layer, `in_place` or beside it, and selects the copies.
    pub(crate) fn duplicate(&mut self, in_place: bool) {
        let camera = self.state.camera;
        let distance =
            if in_place { 0.0 } else { DUPLICATE_OFFSET * camera.eye.distance(self.looked_at()) };
        let aside = Motion::from_translation(camera.right().with_y(0.0) * distance);
        let originals = self.copyable_shapes();

        let added = self.edit("duplicate", |draft| -> Result<Vec<TableRef>> {
            let mut copies = Vec::new();
            for of_file in originals.chunk_by(|a, b| a.item().file == b.item().file) {
                let tables =
                    of_file.iter().map(|original| (original.kind(), original.moved(&aside).table));
                copies.extend(draft.add_all(layer_of(&of_file[0].item().file), tables.collect())?);
            }
            Ok(copies)
        });
        if let Some(copies) = added {
            self.select(copies);
        }
    }

    /// Swaps the left and the right of the selection as a whole, as the camera sees it, to the nearest axis.
    pub(crate) fn mirror(&mut self) {
        let originals = self.selected_shapes();
        let pivot = middle_of(&originals);
        let mirror = Motion { pivot, mirrors: true, ..Motion::from_translation(DVec3::ZERO) };
        // Swapping north and south is swapping east and west, and then turning about.
        let right = self.state.camera.right().xz().abs();
        let half_turn = Motion { rotation: DQuat::from_rotation_y(PI), mirrors: false, ..mirror };
        let mirrored = originals.iter().map(|original| {
            let mirrored = original.edited(|shape| shape.transform(&mirror));
            if right.x >= right.y { mirrored.entry } else { mirrored.moved(&half_turn) }
        });
        let entries: Vec<TableEntry> = mirrored.collect();
        self.edit("mirror", |draft| draft.replace(&entries));
    }
}
