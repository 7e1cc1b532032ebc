//! Faces on models.

mod faces;
