//! Woods, fields and other areas.

use wold_source::editing::TableKind;
use wold_terrain::Area;

use super::{Matched, Output, all_on_ground};
use crate::geometry::{clipped, stamp_outlines};

/// Writes an `[[area]]` for each polygon in the `world`, or several for one that has holes or is too large for a stamp.
pub(super) fn make(world: Area, areas: &[Matched], output: &mut Output) {
    for area in areas {
        let mut tables = Vec::new();
        for polygon in clipped(&area.feature.shape.polygons(), world) {
            let outlines = stamp_outlines(&polygon);
            for outline in &outlines {
                let mut table = area.keys();
                table.insert("polygon".into(), all_on_ground(outline));
                // A piece that faded out at its edges would show where it was cut.
                if outlines.len() > 1 {
                    table.insert("soft".into(), 0.into());
                }
                tables.push(table);
            }
        }
        let count = tables.len();
        for (index, table) in tables.into_iter().enumerate() {
            output.add(area.feature.id_of_part(index, count), TableKind::Area, area.feature, table);
        }
    }
}
