//! The shape of a game's own kind of table.

use bevy::math::DVec2;
use wold_core::Outline;
use wold_source::CustomContent;
use wold_source::editing::{Defaults, TableEntry};

use super::{Motion, Shape, closed, rounded_pair};

/// A game's own table. It can be moved, and all else about it is edited in the inspector.
struct CustomShape<T>(T);

/// The [`ReadShape`](super::ReadShape) of the custom kind `T`.
pub(crate) fn read_custom<T: CustomContent>(entry: &TableEntry) -> Option<Box<dyn Shape>> {
    Some(Box::new(CustomShape(entry.read::<T>()?)))
}

/// The line that shows a game's own table, which ends at its first point.
pub(crate) fn closed_outline(value: &impl CustomContent) -> Vec<DVec2> {
    let Outline(corners) = value.outline();
    closed(corners)
}

impl<T: CustomContent> Shape for CustomShape<T> {
    fn anchor(&self) -> Option<DVec2> {
        Some(self.0.area().centre())
    }

    fn outline(&self) -> Vec<DVec2> {
        closed_outline(&self.0)
    }

    fn transform(&mut self, motion: &Motion) {
        let centre = self.0.area().centre();
        let moved = motion.move_place(centre);
        if moved != centre {
            self.0.move_to(rounded_pair(moved).into());
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(&self.0, Defaults::LeaveOut);
    }
}
