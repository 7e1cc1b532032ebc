//! Merges the order of two lists. It can matter: materials are painted in theirs.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Side, Versions};

/// Every key of either side in one order, or `None` if the sides have reordered the base differently.
pub(super) fn merge<K: Ord>(lists: Versions<&[K]>) -> Option<Vec<&K>> {
    // Only the keys that every version has can show a reordering.
    let sets = lists.map(BTreeSet::from_iter);
    let is_shared = |key: &&K| sets.iter().all(|set| set.contains(key));
    let orders = lists.map(|keys| Vec::from_iter(keys.iter().filter(is_shared)));
    let leader = orders.winner_by(Vec::eq)?;
    Some(follow(lists, leader))
}

/// Every key of either side, in the order that the side `leader` has.
pub(super) fn follow<K: Ord>(lists: Versions<&[K]>, leader: Side) -> Vec<&K> {
    let leading = *lists.side(leader);
    let leading_keys = BTreeSet::from_iter(leading);

    // A key that only the other side has goes after whichever shared key it followed there.
    let mut followers: BTreeMap<Option<&K>, Vec<&K>> = BTreeMap::new();
    let mut latest_shared = None;
    for key in *lists.side(leader.other()) {
        if leading_keys.contains(key) {
            latest_shared = Some(key);
        } else {
            followers.entry(latest_shared).or_default().push(key);
        }
    }

    let mut keys = followers.remove(&None).unwrap_or_default();
    for key in leading {
        keys.push(key);
        keys.extend(followers.remove(&Some(key)).unwrap_or_default());
    }
    keys
}
