//! What the time of year does to plants and to the snow line.

use crate::piecewise_linear;

// Each curve is by the day of the year, in the northern hemisphere.
const TURNED: [(f32, f32); 4] = [(20.0, 1.0), (75.0, 0.0), (255.0, 0.0), (315.0, 1.0)];
const FALLEN: [(f32, f32); 4] = [(80.0, 1.0), (112.0, 0.0), (285.0, 0.0), (340.0, 1.0)];
const BLOSSOM: [(f32, f32); 4] = [(92.0, 0.0), (110.0, 1.0), (122.0, 1.0), (142.0, 0.0)];
const FRESHNESS: [(f32, f32); 4] = [(75.0, 0.0), (105.0, 1.0), (130.0, 1.0), (170.0, 0.0)];
const DRYNESS: [(f32, f32); 5] =
    [(60.0, 1.0), (112.0, 0.0), (215.0, 0.0), (295.0, 0.45), (340.0, 1.0)];
/// The metres from the lowest land up to the snow. In summer it is above any mountain.
const SNOW_LINE: [(f32, f32); 8] = [
    (50.0, 160.0),
    (115.0, 700.0),
    (150.0, 2500.0),
    (175.0, 20_000.0),
    (225.0, 20_000.0),
    (255.0, 2500.0),
    (293.0, 950.0),
    (350.0, 160.0),
];

/// The state of plants and snow on one day of the year. All but the snow line run from 0 to 1, and are 0 in summer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SeasonState {
    /// How far leaves that fall have turned.
    pub turned: f32,
    /// How many of those have fallen.
    pub fallen: f32,
    /// How far blossom is out.
    pub blossom: f32,
    /// How pale and young leaves and grass are.
    pub freshness: f32,
    /// How far grass has dried to straw.
    pub dryness: f32,
    /// The metres above the lowest land from which snow lies.
    pub snow_line: f32,
}

impl SeasonState {
    /// The state on a day of the northern year, from 1 to 366.
    pub fn on(day: f32) -> Self {
        Self {
            turned: piecewise_linear(&TURNED, day),
            fallen: piecewise_linear(&FALLEN, day),
            blossom: piecewise_linear(&BLOSSOM, day),
            freshness: piecewise_linear(&FRESHNESS, day),
            dryness: piecewise_linear(&DRYNESS, day),
            snow_line: piecewise_linear(&SNOW_LINE, day),
        }
    }

    /// Whether it is so cold that snow falls on the lowland in place of rain.
    pub fn is_freezing(&self) -> bool {
        self.snow_line < 300.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summer_changes_nothing_and_the_year_has_no_seam() {
        let SeasonState { turned, fallen, blossom, freshness, dryness, .. } =
            SeasonState::on(196.0);
        assert_eq!([turned, fallen, blossom, freshness, dryness], [0.0; 5]);
        assert_eq!(SeasonState::on(366.2), SeasonState::on(1.0));
        assert!(SeasonState::on(20.0).is_freezing() && !SeasonState::on(293.0).is_freezing());
    }
}
