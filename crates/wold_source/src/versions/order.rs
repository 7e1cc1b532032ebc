//! Merges the order of two lists. It matters: materials are laid in theirs.

use std::collections::{BTreeMap, BTreeSet};

/// Every key of either side, or `None` if both have reordered the base and differ.
pub(super) fn merge<'a, K: Ord>(base: &'a [K], sides: [&'a [K]; 2]) -> Option<Vec<&'a K>> {
    let sets = [base, sides[0], sides[1]].map(|keys| keys.iter().collect::<BTreeSet<_>>());
    let common = |keys: &'a [K]| {
        Vec::from_iter(keys.iter().filter(|key| sets.iter().all(|set| set.contains(key))))
    };
    let orders = sides.map(common);
    let leader =
        usize::from(*super::agreed(&common(base), orders.each_ref(), PartialEq::eq)? != orders[0]);
    // What only the other side has goes after whatever it followed there.
    let (mut followers, mut latest) = (BTreeMap::<Option<&K>, Vec<&K>>::new(), None);
    for key in sides[1 - leader] {
        if sets[1 + leader].contains(key) {
            latest = Some(key);
        } else {
            followers.entry(latest).or_default().push(key);
        }
    }
    let keys = [None].into_iter().chain(sides[leader].iter().map(Some));
    Some(
        keys.flat_map(|key| key.into_iter().chain(followers.remove(&key).into_iter().flatten()))
            .collect(),
    )
}
