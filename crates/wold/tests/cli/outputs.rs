//! Commands that write files never replace or delete the wrong ones.
