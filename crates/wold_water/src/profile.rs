//! The steps that shape one river's long profile: its heights from source to mouth.

use wold_core::noise::smoothstep;

use crate::FREEBOARD;
use crate::river::{River, Section};
use crate::surroundings::{StillWater, Surroundings};

/// A river's flow dies away over this many of its widths, in still water.
const FLOW_FADE_WIDTHS: f32 = 3.0;

/// Puts each cross-section just below the lowest of the ground at its middle and its two banks.
pub(crate) fn rest_on_ground(river: &mut River, surroundings: &Surroundings) {
    for index in 0..river.sections.len() {
        let Section { centre, width, .. } = river.sections[index];
        let to_bank = river.direction(index).perp() * f64::from(width) / 2.0;
        let heights =
            [centre - to_bank, centre, centre + to_bank].map(|at| surroundings.ground_height(at));
        river.sections[index].height = heights.into_iter().fold(f64::MAX, f64::min) - FREEBOARD;
    }
}

/// Carries a river that ends in the sea on through the shallows, ever wider, until the sea is as deep as it is.
pub(crate) fn reach_open_sea(river: &mut River, surroundings: &Surroundings) {
    const MAX_STEPS: usize = 10;
    const WIDENING: f32 = 1.16;

    let Some(level) = surroundings.sea_level.filter(|&level| river.last().height <= level) else {
        return;
    };
    let direction = river.direction(river.sections.len() - 1);
    for _ in 0..MAX_STEPS {
        let mouth = river.last();
        let length = f64::from(mouth.width);
        let centre = mouth.centre + direction * length;
        let is_deep_enough =
            surroundings.ground_height(mouth.centre) <= level - f64::from(mouth.depth);
        if is_deep_enough || surroundings.ground_height(centre) > level {
            return;
        }
        river.sections.push(Section {
            centre,
            distance: mouth.distance + length,
            width: WIDENING * mouth.width,
            ..mouth
        });
    }
}

/// Makes heights never rise: the river cuts through what is in its way, and backs up behind each `fixed` height.
pub(crate) fn force_downhill(sections: &mut [Section], fixed: &[Option<f64>]) {
    let mut ceiling = f64::MAX;
    for (section, fixed) in sections.iter_mut().zip(fixed) {
        ceiling = fixed.unwrap_or(section.height.min(ceiling));
        section.height = ceiling;
    }
    let mut floor = f64::MIN;
    for section in sections.iter_mut().rev() {
        floor = floor.max(section.height);
        section.height = floor;
    }
}

/// Averages each height that is not `fixed` with its neighbours', which keeps them in order.
pub(crate) fn smooth(sections: &mut [Section], fixed: &[Option<f64>]) {
    let heights: Vec<f64> = sections.iter().map(|section| section.height).collect();
    for (index, &[before, own, after]) in (1..).zip(heights.array_windows()) {
        if fixed[index].is_none() {
            sections[index].height = own.midpoint(before.midpoint(after)).clamp(after, before);
        }
    }
}

/// Where a river lies in `still` water, lets its flow die away and keeps its banks from rising as dykes.
pub(crate) fn merge_into_still_water(sections: &mut [Section], still: &[Option<StillWater>]) {
    let is_submerged = |index: usize| {
        still[index].is_some_and(|water| water.bed.is_none_or(|bed| bed < water.level))
    };
    let last = sections.len() - 1;
    // The metres from each cross-section to the nearest that is not submerged, looking up and then down.
    let mut metres_in = vec![f64::MAX; sections.len()];
    for indices in [Vec::from_iter(0..=last), Vec::from_iter((0..=last).rev())] {
        let mut shore = None;
        for index in indices {
            if !is_submerged(index) {
                shore = Some(sections[index].distance);
            }
            let metres =
                shore.map_or(f64::MAX, |shore: f64| (sections[index].distance - shore).abs());
            metres_in[index] = metres_in[index].min(metres);
        }
    }
    for (index, section) in sections.iter_mut().enumerate() {
        let Some(water) = still[index] else { continue };
        let is_open_end = (index == 0 || index == last) && is_submerged(index);
        let faded =
            smoothstep(0.0, FLOW_FADE_WIDTHS * section.width, metres_in[index].min(1e6) as f32);
        let share = if is_open_end { 0.0 } else { 1.0 - faded };
        section.speed *= share;
        section.foam *= share;
        section.is_submerged = is_submerged(index);
        section.bank = water.bed.map_or(section.bank, |bed| bed.min(section.bank));
    }
}
