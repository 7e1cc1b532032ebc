//! Sets values that a game may take over.

/// Sets a value to `wanted`, unless the game has changed it from what it was last `given`.
pub(crate) fn drive<T: PartialEq + Clone>(value: &mut T, given: &mut T, wanted: T) {
    if value == given {
        value.clone_from(&wanted);
        *given = wanted;
    }
}
