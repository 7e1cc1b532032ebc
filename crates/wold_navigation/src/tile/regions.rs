//! Cuts a tile's floors into regions that have no holes, by a sweep from north to south.
//!
//! This is Recast's monotone partitioning, which `rerecast` 0.4 lacks. Its watershed leaves a hole in a
//! region for each trunk, and it cannot triangulate those.

use rerecast::{CompactHeightfield, RegionId};

/// Recast's codes for the directions from a span to its neighbours.
const WEST: u8 = 0;
const NORTH: u8 = 3;
/// The four sides of the border are regions 1 to 4.
const BORDER_REGIONS: u16 = 4;

/// Spans of one row that are connected and have the same cost.
#[derive(Clone, Copy, Default)]
struct Run {
    north: Touches,
    south: Touches,
    region: u16,
}

/// Which runs of the next row a run is connected with.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Touches {
    #[default]
    None,
    /// The one with this index.
    One(usize),
    Several,
}

impl Touches {
    fn add(&mut self, run: usize) {
        let is_only = matches!(*self, Self::None) || *self == Self::One(run);
        *self = if is_only { Self::One(run) } else { Self::Several };
    }
}

/// Gives a region to each span that can be walked on. Returns `None` if there would be more than Recast can count.
pub(super) fn assign(field: &mut CompactHeightfield, border: u16) -> Option<()> {
    let (mut runs, run_of_span) = find_runs(field, border);
    // A run goes on with a region only where that neither forks nor joins another.
    let mut last_region = BORDER_REGIONS;
    for index in 0..runs.len() {
        runs[index].region = match runs[index].north {
            Touches::One(north) if runs[north].south == Touches::One(index) => runs[north].region,
            _ => {
                last_region =
                    Some(last_region + 1).filter(|&next| next < RegionId::BORDER_REGION.bits())?;
                last_region
            }
        };
    }

    let far = field.width - border;
    for z in 0..field.height {
        for x in 0..field.width {
            let side = [z < border, z >= far, x < border, x >= far]
                .iter()
                .position(|&is_beyond| is_beyond);
            for span in field.cell_at(x, z).index_range() {
                field.spans[span].region = match (run_of_span[span], side) {
                    (Some(run), _) => RegionId::from(runs[run].region),
                    (_, Some(side)) if field.areas[span].is_walkable() => {
                        RegionId::from(side as u16 + 1) | RegionId::BORDER_REGION
                    }
                    _ => RegionId::NONE,
                };
            }
        }
    }
    field.border_size = border;
    field.max_region = RegionId::from(last_region + 1);
    Some(())
}

/// The runs inside the border, row by row, and the index of the one that each span is in.
fn find_runs(field: &CompactHeightfield, border: u16) -> (Vec<Run>, Vec<Option<usize>>) {
    let mut runs: Vec<Run> = Vec::new();
    let mut run_of_span: Vec<Option<usize>> = vec![None; field.spans.len()];
    for z in border..field.height - border {
        for x in border..field.width - border {
            for span in
                field.cell_at(x, z).index_range().filter(|&span| field.areas[span].is_walkable())
            {
                let run_towards = |direction: u8| {
                    let layer = field.spans[span].con(direction)?;
                    let (_, _, neighbour) = field.con_indices(x.into(), z.into(), direction, layer);
                    run_of_span[neighbour].filter(|_| field.areas[neighbour] == field.areas[span])
                };
                let run = run_towards(WEST).unwrap_or_else(|| {
                    runs.push(Run::default());
                    runs.len() - 1
                });
                if let Some(north) = run_towards(NORTH) {
                    runs[run].north.add(north);
                    runs[north].south.add(run);
                }
                run_of_span[span] = Some(run);
            }
        }
    }
    (runs, run_of_span)
}
