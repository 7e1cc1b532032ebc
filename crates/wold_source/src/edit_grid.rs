//! The grid that a file of sculpting, paint, holes or imported maps was made for.

use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_core::{Error, FileFormat, Grid, Result};

use crate::MANIFEST_FILE;

/// Where a world's samples lie. Edits are stored by sample, so on another grid they would move.
///
/// From version 2 of their formats on, the files of edits start with this.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EditGrid {
    /// Metres between samples.
    pub(crate) spacing: f64,
    /// The x and z of sample 0,0.
    pub(crate) origin: [f64; 2],
}

impl EditGrid {
    /// The part of a grid that edits depend on.
    pub(crate) fn of(grid: &Grid) -> Self {
        Self { spacing: grid.spacing, origin: grid.origin }
    }

    /// The grid in a file of edits, and the value after it. Version 1 has the value alone.
    pub(crate) fn decode<'a, T: Deserialize<'a>>(
        format: &FileFormat,
        bytes: &'a [u8],
        file: &Path,
    ) -> Result<(Option<Self>, T)> {
        if format.stated_version(bytes, file)? == 1 {
            return Ok((None, format.decode_version(1, bytes, file)?));
        }
        let (grid, value): (Self, T) = format.decode(bytes, file)?;
        let is_valid = grid.spacing.is_normal()
            && grid.spacing > 0.0
            && grid.origin.iter().all(|metres| metres.is_finite());
        if !is_valid {
            return Err(format.damaged(file, "its grid is no grid"));
        }
        Ok((Some(grid), value))
    }

    /// The value in a file of edits, unless those were made for another grid than `grid`.
    pub(crate) fn decode_for<'a, T: Deserialize<'a>>(
        grid: &Grid,
        format: &FileFormat,
        bytes: &'a [u8],
        file: &Path,
    ) -> Result<T> {
        let (stated, value) = Self::decode(format, bytes, file)?;
        let Self { spacing, origin } = match stated {
            Some(stated) if stated != Self::of(grid) => stated,
            _ => return Ok(value),
        };
        let cause = format!(
            "these edits were made for another grid, with spacing = {spacing:?} and \
             origin = {origin:?}, and would lie elsewhere on this one"
        );
        let help = format!(
            "restore those under [grid] in {MANIFEST_FILE}; or run `wold regrid WORLD` to keep the \
             edits where they are, or with --stretch to have them move with the samples"
        );
        Err(Error::new(file, cause, help))
    }
}
