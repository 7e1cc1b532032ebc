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
    Some(follow(sides, leader))
}

/// Every key of either side, in the order of the side with the index `leader`.
pub(super) fn follow<K: Ord>(sides: [&[K]; 2], leader: usize) -> Vec<&K> {
    // What only the other side has goes after whatever it followed there.
    let leaders_keys: BTreeSet<&K> = sides[leader].iter().collect();
    let mut followers: BTreeMap<Option<&K>, Vec<&K>> = BTreeMap::new();
    let mut latest = None;
    for key in sides[1 - leader] {
        if leaders_keys.contains(key) {
            latest = Some(key);
        } else {
            followers.entry(latest).or_default().push(key);
        }
    }
    let mut keys = followers.remove(&None).unwrap_or_default();
    for key in sides[leader] {
        keys.push(key);
        keys.extend(followers.remove(&Some(key)).unwrap_or_default());
    }
    keys
}
