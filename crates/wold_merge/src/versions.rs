//! The three versions that every merge starts from.

/// What a file holds, or `None` where there is no such file.
pub type Version<'a> = Option<&'a [u8]>;

/// One of the two sides of a merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The side that git calls "ours".
    First,
    /// The side that git calls "theirs".
    Second,
}

impl Side {
    /// The opposite side.
    #[must_use]
    pub fn other(self) -> Self {
        match self {
            Self::First => Self::Second,
            Self::Second => Self::First,
        }
    }
}

/// Something as it was, and as each of two sides has left it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Versions<T> {
    /// The version that both sides started from.
    pub base: T,
    /// What the first side made of it.
    pub first: T,
    /// What the second side made of it.
    pub second: T,
}

impl<T> Versions<T> {
    /// Borrows each version.
    pub fn as_ref(&self) -> Versions<&T> {
        Versions { base: &self.base, first: &self.first, second: &self.second }
    }

    /// Borrows each version mutably.
    pub fn as_mut(&mut self) -> Versions<&mut T> {
        Versions { base: &mut self.base, first: &mut self.first, second: &mut self.second }
    }

    /// Converts each version.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Versions<U> {
        Versions {
            base: convert(self.base),
            first: convert(self.first),
            second: convert(self.second),
        }
    }

    /// Pairs each version with the same version of something else.
    pub fn zip<U>(self, other: Versions<U>) -> Versions<(T, U)> {
        Versions {
            base: (self.base, other.base),
            first: (self.first, other.first),
            second: (self.second, other.second),
        }
    }

    /// Visits the base, the first side and the second side.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.as_ref().into_iter()
    }

    /// One side's version.
    pub fn side(&self, side: Side) -> &T {
        match side {
            Side::First => &self.first,
            Side::Second => &self.second,
        }
    }

    /// The first side and the second side.
    pub fn sides(&self) -> [&T; 2] {
        [&self.first, &self.second]
    }

    /// The side whose version a merge keeps whole, or `None` if both changed it in different ways.
    pub fn winner_by(&self, is_same: impl Fn(&T, &T) -> bool) -> Option<Side> {
        if is_same(&self.first, &self.second) || is_same(&self.base, &self.second) {
            Some(Side::First)
        } else if is_same(&self.base, &self.first) {
            Some(Side::Second)
        } else {
            None
        }
    }

    /// The version that a merge keeps whole, or `None` if both sides changed it in different ways.
    pub fn agreed(&self) -> Option<&T>
    where
        T: PartialEq,
    {
        self.winner_by(T::eq).map(|side| self.side(side))
    }
}

impl<T> Versions<Option<T>> {
    /// All three versions, or `None` if one is missing.
    pub fn all(self) -> Option<Versions<T>> {
        Some(Versions { base: self.base?, first: self.first?, second: self.second? })
    }
}

impl Versions<Option<Vec<u8>>> {
    /// Borrows the bytes of each version of a file.
    pub fn as_bytes(&self) -> Versions<Version<'_>> {
        self.as_ref().map(Option::as_deref)
    }
}

impl<T, E> Versions<Result<T, E>> {
    /// All three versions, or the first error.
    pub fn transpose(self) -> Result<Versions<T>, E> {
        Ok(Versions { base: self.base?, first: self.first?, second: self.second? })
    }
}

impl<T> IntoIterator for Versions<T> {
    type Item = T;
    type IntoIter = std::array::IntoIter<T, 3>;

    fn into_iter(self) -> Self::IntoIter {
        [self.base, self.first, self.second].into_iter()
    }
}
