//! Locks, merges and syncs a Wold world through git.
