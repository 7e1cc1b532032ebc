//! Drops the points that a line can do without, by Douglas and Peucker's method.

/// The indices of those to keep of `count` points, in order. It keeps both ends, and each that `must_keep`.
///
/// For a point and the two kept ones around it, `stray` says how far it is from the line between
/// those, as a share of what is allowed.
pub(super) fn thinned(
    count: usize,
    must_keep: impl Fn(usize) -> bool,
    stray: impl Fn(usize, [usize; 2]) -> f64,
) -> Vec<usize> {
    let mut kept: Vec<usize> =
        (0..count).filter(|&index| index == 0 || index == count - 1 || must_keep(index)).collect();
    let mut stretches: Vec<[usize; 2]> = kept.array_windows().copied().collect();
    while let Some(stretch @ [from, to]) = stretches.pop() {
        let strays = (from + 1..to).map(|index| (index, stray(index, stretch)));
        if let Some((farthest, share)) = strays.max_by(|a, b| a.1.total_cmp(&b.1))
            && share > 1.0
        {
            kept.push(farthest);
            stretches.extend([[from, farthest], [farthest, to]]);
        }
    }
    kept.sort_unstable();
    kept
}
