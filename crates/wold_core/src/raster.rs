//! A rectangle of values that knows where it lies.

use std::ops::{Index, IndexMut};

use crate::Rect;

/// One value for each point of a [`Rect`], row by row from the north, indexed by `[x, z]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Raster<T> {
    rect: Rect,
    values: Vec<T>,
}

impl<T: Copy> Raster<T> {
    /// Wraps `values`, of which there must be one for each point.
    pub fn new(rect: Rect, values: Vec<T>) -> Self {
        assert_eq!(values.len(), rect.area(), "one value for each point");
        Self { rect, values }
    }

    /// `value` everywhere.
    pub fn filled(rect: Rect, value: T) -> Self {
        Self { rect, values: vec![value; rect.area()] }
    }

    /// The value of `at` for each point.
    pub fn from_fn(rect: Rect, mut at: impl FnMut([i32; 2]) -> T) -> Self {
        let mut values = Vec::with_capacity(rect.area());
        for z in rect.first[1]..=rect.last[1] {
            values.extend((rect.first[0]..rect.last[0] + 1).map(|x| at([x, z])));
        }
        Self { rect, values }
    }

    /// Where it lies.
    pub fn rect(&self) -> Rect {
        self.rect
    }

    /// All values, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// All values, row by row.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// All values, row by row.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// `count` values eastwards from `from`.
    #[inline]
    pub fn run(&self, from: [i32; 2], count: usize) -> &[T] {
        &self.values[self.offset(from)..][..count]
    }

    /// `count` values eastwards from `from`.
    #[inline]
    pub fn run_mut(&mut self, from: [i32; 2], count: usize) -> &mut [T] {
        let offset = self.offset(from);
        &mut self.values[offset..][..count]
    }

    /// The same values, moved.
    #[must_use]
    pub fn shifted(self, by: [i32; 2]) -> Self {
        Self { rect: self.rect.shifted(by), values: self.values }
    }

    /// Each value through `convert`.
    pub fn map<U>(&self, convert: impl FnMut(T) -> U) -> Raster<U> {
        Raster { rect: self.rect, values: self.values.iter().copied().map(convert).collect() }
    }

    /// Copies what `other` has of this rectangle.
    pub fn paste(&mut self, other: &Self) {
        self.merge(other, |mine, theirs| *mine = theirs);
    }

    /// Calls `merge` for each point that `other` has too.
    pub fn merge<U: Copy>(&mut self, other: &Raster<U>, mut merge: impl FnMut(&mut T, U)) {
        let Some(both) = self.rect.intersection(&other.rect) else { return };
        for z in both.first[1]..=both.last[1] {
            let from = [both.first[0], z];
            let theirs = other.run(from, both.width());
            for (mine, &theirs) in self.run_mut(from, both.width()).iter_mut().zip(theirs) {
                merge(mine, theirs);
            }
        }
    }

    /// The values over `rect`, repeating the edge where `rect` reaches past it.
    #[must_use]
    pub fn reframed(&self, rect: Rect) -> Self {
        if self.rect.intersection(&rect) != Some(rect) {
            return Self::from_fn(rect, |point| self[self.rect.clamp(point)]);
        }
        let mut values = Vec::with_capacity(rect.area());
        for z in rect.first[1]..=rect.last[1] {
            values.extend_from_slice(self.run([rect.first[0], z], rect.width()));
        }
        Self { rect, values }
    }

    #[inline]
    fn offset(&self, point: [i32; 2]) -> usize {
        debug_assert!(self.rect.contains(point), "{point:?} is outside {:?}", self.rect);
        let first = self.rect.first;
        (point[1] - first[1]) as usize * self.rect.width() + (point[0] - first[0]) as usize
    }
}

impl<T: Copy> Index<[i32; 2]> for Raster<T> {
    type Output = T;

    #[inline]
    fn index(&self, point: [i32; 2]) -> &T {
        &self.values[self.offset(point)]
    }
}

impl<T: Copy> IndexMut<[i32; 2]> for Raster<T> {
    #[inline]
    fn index_mut(&mut self, point: [i32; 2]) -> &mut T {
        let offset = self.offset(point);
        &mut self.values[offset]
    }
}
