//! Pulls a way through a row of portals taut: Mononen's "simple stupid funnel algorithm".

use glam::DVec2;

/// The corners of the shortest way through `portals`, each with the index of the portal that it is on.
///
/// The first and last portals are single points: the start and the end, which are corners too. Facing
/// a portal, its first point has its second on its positive side.
pub(crate) fn corners(portals: &[[DVec2; 2]]) -> Vec<(usize, DVec2)> {
    let mut corners = vec![(0, portals[0][0])];
    let last = portals.len() - 1;
    while let Some(&(index, apex)) = corners.last()
        && index < last
    {
        corners.push(next_corner(portals, index, apex));
    }
    corners
}

/// Narrows a funnel from `apex`, which is on the portal `first`, until one of its sides crosses the other.
fn next_corner(portals: &[[DVec2; 2]], first: usize, apex: DVec2) -> (usize, DVec2) {
    let turn = |from: DVec2, to: DVec2| (from - apex).perp_dot(to - apex);
    let mut sides = [(first, apex); 2];
    for (index, portal) in portals.iter().enumerate().skip(first + 1) {
        // A portal that the apex lies on does not narrow the funnel.
        let [start, end] = *portal;
        let is_passed = turn(start, end).abs() < 1e-9 && (start - apex).dot(end - apex) <= 0.0;
        if is_passed && sides.iter().all(|&(_, side)| side == apex) {
            continue;
        }
        for (side, inwards) in [(0, 1.0), (1, -1.0)] {
            let (_, own) = sides[side];
            let (_, other) = sides[1 - side];
            if inwards * turn(own, portal[side]) < 0.0 {
                continue;
            }
            if inwards * turn(other, portal[side]) > 0.0 {
                return sides[1 - side];
            }
            sides[side] = (index, portal[side]);
        }
    }
    let last = portals.len() - 1;
    (last, portals[last][0])
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;

    fn corners_through(start: DVec2, gaps: &[(f64, f64, f64)], end: DVec2) -> Vec<DVec2> {
        let mut portals = vec![[start; 2]];
        portals.extend(gaps.iter().map(|&(x, low, high)| [dvec2(x, low), dvec2(x, high)]));
        portals.push([end; 2]);
        corners(&portals).into_iter().map(|(_, corner)| corner).collect()
    }

    #[test]
    fn a_way_bends_only_at_the_ends_of_the_portals_that_are_in_its_way() {
        let start = DVec2::ZERO;
        let end = dvec2(10.0, 0.0);
        assert_eq!(
            corners_through(start, &[(2.0, -1.0, 1.0), (5.0, -3.0, 3.0)], end),
            [start, end]
        );

        let slalom = [(2.0, 1.0, 3.0), (4.0, -5.0, 5.0), (6.0, -4.0, -2.0), (8.0, -5.0, 5.0)];
        assert_eq!(
            corners_through(start, &slalom, end),
            [start, dvec2(2.0, 1.0), dvec2(6.0, -2.0), end]
        );
    }

    #[test]
    fn a_start_on_the_first_portal_goes_straight_on() {
        let end = dvec2(4.0, 0.5);
        assert_eq!(corners_through(DVec2::ZERO, &[(0.0, -1.0, 1.0)], end), [DVec2::ZERO, end]);
    }
}
